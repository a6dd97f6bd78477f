import pytest
from conflang import ParseError, parse


def test_values_of_every_kind():
    text = 'a = -1, b = 2.5\nc = [true, false, []]  # a comment\nd = { e = "# text" }'
    assert parse(text) == {"a": -1, "b": 2.5, "c": [True, False, []], "d": {"e": "# text"}}


def test_an_empty_document():
    assert parse(" # nothing\n") == {}


def test_escapes():
    assert parse(r'a = "\"\x41\t\\n\n"') == {"a": '"A\t\\n\n'}


def test_each_table_has_its_own_names():
    assert parse("a = { a = 1 } B = { a = 2 }") == {"a": {"a": 1}, "B": {"a": 2}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\n\nA = 2", "line 3: A is set twice"),
        ("a = 1\nb = ?\n", "line 2: unexpected '?'"),
        ('\na = "\\q"', "line 2: unknown escape \\q"),
        ("a\n= [1,\n", "line 3: expected a value"),
        ("a = {\n1\n}", "line 2: expected name = value"),
    ],
)
def test_errors_name_their_line(text, message):
    with pytest.raises(ParseError) as caught:
        parse(text)
    assert str(caught.value) == message
