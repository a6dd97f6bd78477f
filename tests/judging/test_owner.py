import pytest

import hillclimb
from hillclimb.model.events import Parked
from hillclimb.problem.cases import read_cases
from tests.support.desk import GENERAL_RULE, PROMPT, Judge, desk, tickets
from tests.support.toys import Scripted, climb, toy, write

APPROVE = {"search.approve": True}


class Owner:
    """Gives the next answer each time that the search parks."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    def __call__(self, event):
        if isinstance(event, Parked):
            self.asked.append(event)
            hillclimb.load().approve(self.answers.pop(0))


def test_a_brief_that_is_declined_costs_no_call_and_shows_train_cases_only(tmp_path):
    root, agent = (
        desk(tmp_path, tickets(60), more="target = 0.95"),
        Scripted({"prompt.txt": PROMPT + GENERAL_RULE}),
    )
    result = climb(root, agent, 7, settings=APPROVE, on_event=Owner(False))

    assert (result.summary()["state"], agent.requests) == ("stopped", [])
    brief = (result.folder.path / "brief.md").read_text()
    for fact in ("Send each customer", f"{result.baseline.score:.10g}", "0.95", "`prompt.txt`", "attempts 7"):
        assert fact in brief
    assert {case.split for case in read_cases(root / "cases.jsonl").cases if case.input in brief} == {"train"}


@pytest.mark.parametrize(
    ("files", "options", "asked_again"),
    [
        ({"src/a": "4\n"}, {}, False),
        ({"helper.sh": "exit 0\n"}, {}, True),
        ({}, {"settings": APPROVE | {"measure": "cat src/*"}}, True),
        ({}, {"judge": Judge()}, True),
    ],
)
def test_an_approval_holds_until_the_instrument_changes(tmp_path, files, options, asked_again):
    owner = Owner(True, True)
    assert climb(toy(tmp_path), Scripted(), 1, settings=APPROVE, on_event=owner).verdict == "improved"
    again = climb(write(tmp_path, files), Scripted(), 1, **{"settings": APPROVE} | options, on_event=owner)
    assert (again.verdict, len(owner.asked)) == ("improved", 1 + asked_again)


def test_review_keeps_what_gets_a_yes_and_drops_what_gets_a_no(tmp_path):
    owner = Owner(True, False, True)
    agent = Scripted({"src/a": "2\n"}, {"src/b": "50\n"}, {"src/a": "3\n"})
    result = climb(toy(tmp_path), agent, settings={"search.review": True}, on_event=owner)

    assert [event.candidate for event in owner.asked] == ["c001", "c002", "c003"]
    assert (result.best.id, result.best.parent, result.best.score) == ("c003", "c001", 3)
    review = (result.folder.candidate("c002") / "review.diff").read_text()
    assert "It scores 52 against 2" in review
    assert "+50" in review


def test_a_search_stopped_at_a_review_asks_again_when_it_is_resumed(tmp_path):
    def stop(event):
        if isinstance(event, Parked):
            hillclimb.load().stop()

    options = {"agent": Scripted(), "policy": "greedy"}
    stopped = climb(toy(tmp_path), attempts=1, settings={"search.review": True}, on_event=stop, **options)
    assert (stopped.summary()["state"], stopped.verdict) == ("stopped", "no_gain")
    assert hillclimb.resume(on_event=Owner(True), agent=options["agent"]).verdict == "improved"
