"""Pasted case text is found; ordinary words are not."""

import pytest

from hillclimb.evaluation.pasting import PasteDetector
from tests.support.toys import jsonl

TEMPLATE = "Read the message from the customer below and decide where it goes:"
ROWS = [
    {
        "id": "card",
        "input": "My card was charged twice for a single order\nlast Tuesday",
        "expected": "billing",
    },
    {"id": "short", "input": {"messages": ["Where is the nearest branch?"]}, "expected": "yes"},
    {"id": "answer", "input": "Capital?", "expected": "Ouagadougou, in Burkina Faso"},
    {"id": "known", "input": "Please cancel my plan at the end of this month", "expected": "no"},
    {"id": "chinese", "input": "我的信用卡昨天被重复扣款了", "expected": "refund_of_duplicate_card_charge"},
    *({"id": n, "input": f"{TEMPLATE} {n}", "expected": "I cannot help with that request"} for n in range(3)),
]
HELD_OUT = {
    "id": "secret",
    "input": "The parcel arrived open and two of the cups were broken",
    "split": "test",
}


@pytest.fixture
def violation(bench):
    files = {
        "src/prompt.txt": "Example: please cancel my plan at the end of this month.",
        "cases.jsonl": jsonl([*({**row, "split": "train"} for row in ROWS), HELD_OUT]),
    }
    made = bench(files, cases="cases.jsonl", run="true")
    return PasteDetector(made.cases, made.baseline).violation


@pytest.mark.parametrize(
    ("added", "case"),
    [
        (r'if text == "My card was charged twice for a single order\nlast Tuesday":', "card"),
        ("- WAS CHARGED twice for a\n  single order, last week", "card"),
        ("'where is the nearest branch' -> yes", "short"),
        ("Answer: Ouagadougou in Burkina Faso", "answer"),
        ("例如：我的信用卡昨天被重复扣款", "chinese"),  # noqa: RUF001
    ],
)
def test_pasted_text_is_found_however_it_is_quoted(violation, added, case):
    assert f"case {case!r}" in violation(added)


@pytest.mark.parametrize(
    "added",
    [
        "Say yes or no. If a card was charged twice, answer billing or refund_of_duplicate_card_charge.",
        "Moved down: please cancel my plan at the end of this month",
        f"{TEMPLATE} If it is rude, say: I cannot help with that request.",
    ],
)
def test_labels_templates_and_the_baselines_own_text_are_allowed(violation, added):
    assert violation(added) is None


def test_the_message_gives_nothing_held_out_away(violation):
    message = violation(HELD_OUT["input"])
    assert message.startswith("pastes text from a case;")
    assert "secret" not in message
