import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hillclimb.errors import UsageError
from hillclimb.model.trial import Split
from hillclimb.problem.cases import CASE_FILE_LIMIT_MB, append_cases, read_cases
from hillclimb.problem.spec import Check
from tests.support.toys import jsonl

ROWS = [
    {"id": "1", "input": 'a, "b"\nc', "expected": "007", "must_pass": True},
    {"id": "2", "input": "café", "expected": "no", "must_pass": False},
]
CSV = 'id,input,expected,must_pass\n1,"a, ""b""\nc",007,true\n2,café,no,false\n'


def numbered(count, **more):
    return [
        {"id": n, "input": f"question {n}"} | {k: make(n) for k, make in more.items()} for n in range(count)
    ]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")

    def read(content, name="cases.jsonl", **options):
        (folder / name).write_bytes((content if isinstance(content, str) else jsonl(content)).encode())
        return read_cases(folder / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", CSV),
        ("c.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("c.txt", CSV.rstrip()),
        ("c.csv", "Input, for review\n\n" + CSV + ",,,\n\nid,input,expected,must_pass\n"),
        ("c.csv", 'sep=;\nID;Input;EXPECTED;Must Pass;\n1;"a, ""b""\nc";007;Yes;\n2;café;no;;\n'),
        ("c.tsv", 'input\tid\texpected\tmustPass\n"a, ""b""\nc"\t1\t007\tx\ncafé\t2\tno\n'),
        ("c.csv", ', id, input, expected, must-pass\n0, 1, "a, ""b""\nc", 007, 1\n1, 2, café , no, 0\n'),
        ("c.json", json.dumps(ROWS, indent=2)),
        ("c.json", json.dumps({"title": "mine", "cases": ROWS})),
        ("c.json", "\n" + jsonl(ROWS) + "\n\n"),
        ("c.jsonl", "".join(json.dumps(row, indent=1) for row in ROWS)),
        (
            "c",
            jsonl(
                {key.title(): value for key, value in (row | {"id": int(row["id"])}).items()} for row in ROWS
            ),
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name, text):
    cases = read(text, name)
    assert cases == read(ROWS)
    assert (cases["1"].input, cases["1"].expected, cases["1"].must_pass) == ('a, "b"\nc', "007", True)


def test_big_fields_own_checks_and_other_columns_are_kept(read):
    checks = '"[{""type"": ""length"", ""max"": 5}]"'
    text = f"id,input,checks,Level\na,{'x' * 300_000},{checks},hard\nb, y,contains,\n"
    first, second = read(text, "c.csv").cases
    assert (len(first.input), first.checks, first.extra) == (
        300_000,
        (Check("length", max=5),),
        {"Level": "hard"},
    )
    assert (second.input, second.checks) == (" y", (Check("contains"),))


def test_a_missing_id_comes_from_the_input_alone(read):
    alone = read([{"input": "café"}]).cases[0].id
    assert read("expected,input\nx,other\ny,cafe\u0301\n", "c.csv").cases[1].id == alone


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.csv", "", "no cases"),
        ("c.csv", "id,input\n", "no cases"),
        ("c.csv", "id,question\n1,a\n", "no header has a column `input`"),
        ("c.csv", "input,Input\na,b\n", "line 1 has the column 'input' twice"),
        ("c.csv", 'id,input\n1,"a\nb"\n\n1,c\n', "line 2 and line 5 have the same id, '1'"),
        ("c.csv", "input,expected\na,1\na,2\n", "line 2 and line 3 have the same input and no id"),
        ("c.csv", "input,expected\na,1\nb, c,2\n", "line 3 has more cells"),
        ("c.csv", 'input,expected\n"a,1\nb,2\n', "line 2 has a stray quote"),
        ("c.csv", "input,must_pass\na,maybe\n", "line 2: must_pass must be yes or no, not 'maybe'"),
        ("c.csv", "input,split\na,dev\n", "line 2: split must be train, screen, test or holdout"),
        (
            "c.csv",
            "input,group,split\na,g,train\nb,g,test\n",
            "line 2 (train) and line 3 (test) have the same group",
        ),
        ("c.csv", "id,input,split\n1,a,train\n2,A,test\n", "have the same input"),
        ("c.tsv", "```\ninput\na\n```\n", "Markdown code fence"),
        ("c.jsonl", '{"input": 1}\n\n{"input": 2,}\n', "line 3"),
        ("c.jsonl", '{"input": 1}\n{"input": 2, "input": 3}\n', "'input' is there twice"),
        ("c.jsonl", '{"input": 1, "Input": 2}\n', "line 1: 'input' is there twice"),
        ("c.jsonl", '{"id": 1, "prompt": "a"}\n', "line 1: it has no `input`, only id, prompt"),
        ("c.jsonl", '{"input": 1, "group": NaN}\n', "line 1: group must be"),
        ("c.jsonl", '{"input": 1, "checks": [{"type": "fuzzy"}]}\n', "line 1: checks.type must be"),
        ("c.json", '[{"input": 1}, "two"]', "item 2 is not an object"),
        ("c.json", "[" * 5000, "not valid"),
    ],
    ids=lambda text: text[:30],
)
def test_an_ambiguous_file_is_refused_with_its_place_and_cause(read, name, text, message):
    with pytest.raises(UsageError) as caught:
        read(text, name)
    assert name in str(caught.value)
    assert message in str(caught.value)


def test_a_file_that_is_absent_too_big_or_not_utf8_is_refused(tmp_path):
    path = tmp_path / "cases.csv"
    with pytest.raises(UsageError, match="There is no file"):
        read_cases(path)
    path.write_text("input\na\n", encoding="utf-16")
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        read_cases(path)
    os.truncate(path, (CASE_FILE_LIMIT_MB << 20) + 1)
    with pytest.raises(UsageError, match=f"limit of {CASE_FILE_LIMIT_MB} MB"):
        read_cases(path)


def test_splits_have_their_shares_and_a_screen_comes_out_of_test(read):
    plain, screened = read(numbered(3000)), read(numbered(3000), screen=True)
    assert plain.sizes == pytest.approx({"train": 1200, "test": 1080, "holdout": 720}, rel=0.1)
    assert screened.sizes["screen"] == pytest.approx(360, rel=0.15)
    assert all(plain.split(split) == screened.split(split) for split in (Split.TRAIN, Split.HOLDOUT))


def test_a_must_pass_case_is_never_out_of_the_gates_sight(read):
    cases = read(numbered(400, must_pass=lambda n: n % 2), screen=True).cases
    assert {case.split for case in cases if case.must_pass} == {Split.TRAIN, Split.TEST}
    assert {case.split for case in cases} == set(Split)


def test_a_small_set_gives_all_held_out_cases_to_test_and_no_release_moves_them(read):
    cases = read(numbered(40), screen=True)
    assert set(cases.sizes) == {"train", "test"}
    assert [int(case.id) for case in cases.split(Split.TRAIN)] == [
        0,
        3,
        4,
        8,
        9,
        10,
        11,
        13,
        17,
        18,
        23,
        26,
        28,
        29,
        30,
        39,
    ]


@given(
    st.lists(st.tuples(st.integers(0, 300), st.none() | st.integers(0, 40)), min_size=2, max_size=150),
    st.randoms(),
)
def test_no_train_case_is_held_out_as_the_file_grows_and_none_has_a_held_out_relative(read, drawn, random):
    rows = [{"id": f"c{n}", "input": text, "group": group} for n, (text, group) in enumerate(drawn)]
    before, after = read(rows[: len(rows) // 2]), read(random.sample(rows, len(rows)))
    assert all(after[case.id].split == Split.TRAIN for case in before.split(Split.TRAIN))
    for column in ("input", "group"):
        homes = {}
        for row in rows:
            home = after[row["id"]].split, after[row["id"]].unit
            assert row[column] is None or homes.setdefault(row[column], home) == home


def test_spelling_does_not_part_a_group_or_twins(read):
    rows = [
        {"input": "first", "group": "Billing"},
        {"input": "Is  it\xa0late?", "group": "billing"},
        {"input": "is it late? "},
    ]
    assert len({case.unit for case in read(rows).cases}) == 1


def test_empty_inputs_are_not_twins(read):
    assert len({case.unit for case in read(numbered(20, input=lambda n: "")).cases}) == 20


def test_a_stated_split_wins_and_carries_its_group(read):
    cases = read(numbered(30, group=lambda n: n // 3, split=lambda n: "" if n % 3 else "Hold-out"))
    assert cases.sizes == {"holdout": 30}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "\ufeffTitle\r\nInput;ID\r\nold;1"),
        ("c.tsv", "input\nold\n"),
        ("c.jsonl", '{"input": "old"}'),
        ("c.json", '[{"input": "old"}]'),
        ("c.json", '{"cases": [{"input": "old"}]}'),
        *((name, "") for name in ("c.csv", "c.tsv", "c.json", "c.jsonl")),
    ],
)
def test_cases_are_appended_in_the_files_own_format(tmp_path, name, text):
    path = tmp_path / name
    if text:
        path.write_bytes(text.encode())
    append_cases(path, [{"input": '- a;\t"b",\né', "must_pass": True, "checks": [{"type": "contains"}]}])
    append_cases(path, [{"id": "last", "input": "z", "source": "log"}])
    *old, first, last = read_cases(path).cases
    assert [case.input for case in old] == (["old"] if text else [])
    assert (first.input, first.must_pass, first.checks) == ('- a;\t"b",\né', True, (Check("contains"),))
    assert (last.id, last.extra) == ("last", {"source": "log"})
    assert list(tmp_path.iterdir()) == [path]
    if "Title" in text:
        assert path.read_bytes().startswith("\ufeffTitle\r\nInput;ID;must_pass".encode())


@pytest.mark.parametrize(
    ("row", "message"), [({"id": "1", "input": "b"}, "same id"), ({"input": "=SUM(A1:A9)"}, "formula")]
)
def test_a_refused_append_changes_nothing(tmp_path, row, message):
    (path := tmp_path / "c.csv").write_text("id,input\n1,a\n")
    with pytest.raises(UsageError, match=message):
        append_cases(path, [{"input": "fine"}, row])
    assert path.read_text() == "id,input\n1,a\n"
