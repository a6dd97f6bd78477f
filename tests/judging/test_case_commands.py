import itertools
import json

import pytest

import hillclimb
from hillclimb import UsageError
from hillclimb.problem.cases import read_cases
from tests.support.desk import POLITE, Judge, desk, fenced, tickets
from tests.support.toys import cli, cli_json, toy


def test_add_starts_the_case_file_and_try_shows_why_the_case_fails(tmp_path):
    root = desk(tmp_path)
    miss = "--input", "Where is my invoice?", "--expected", "billing", "--should-fail", "See the manual."
    added = cli_json("cases", "add", root, *miss, "--split", "train", "--must-pass")

    (case,) = read_cases(root / "cases.jsonl").cases
    assert (case.id, case.split, case.must_pass, case.origin) == (added["id"], "train", True, "real")
    shown = cli("cases", "try", case.id, root, exits=1).stdout
    assert "Thanks, see the manual." in shown
    assert "must contain 'billing'" in shown

    (root / "prompt.txt").write_text("invoice -> billing\n")
    tried = cli_json("cases", "try", case.id, root)
    assert (tried["passed"], tried["output"]) == (True, "billing")


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ({"input": " ORDER zq000x:  my invoice is wrong", "expected": "x"}, "'t0' has that input already"),
        ({"input": "new"}, "needs `expected`"),
        ({"input": " ", "expected": "x"}, "no input"),
        (
            {"input": "new", "expected": "x", "checks": [{"type": "regex", "value": "("}]},
            "regular expression",
        ),
        ({"input": "new", "expected": "x", "columns": {"id": "t1"}}, "same id"),
        ({"input": "new", "expected": "x", "columns": {"split": "dev"}}, "split must be"),
    ],
)
def test_a_case_that_cannot_be_added_says_why_and_changes_nothing(tmp_path, case, complaint):
    file = desk(tmp_path, tickets(3)) / "cases.jsonl"
    before = file.read_bytes()
    with pytest.raises(UsageError, match=complaint):
        hillclimb.add_case(tmp_path, **case)
    assert file.read_bytes() == before


def test_a_problem_with_no_cases_is_told_which_key_to_set(tmp_path):
    with pytest.raises(UsageError, match=r'cases = "cases\.jsonl"'):
        hillclimb.add_case(toy(tmp_path), input="a", expected="b")


def test_try_suggests_the_nearest_id(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 't2'"):
        hillclimb.try_case("T2", desk(tmp_path, tickets(3)))


def test_try_puts_claims_to_the_judge_and_reports_the_cost(tmp_path):
    root = desk(tmp_path, tickets(3), checks=[POLITE | {"negate": True}])
    tried = hillclimb.try_case("t1", root, judge=Judge(cost_usd=0.25))
    assert (tried["passed"], tried["calls"], tried["cost_usd"]) == (False, 1, 0.25)
    assert tried["why"] == "a judge found this true: The reply is polite."


def test_validate_lists_each_misjudged_exemplar_and_fails_under_four_fifths(tmp_path):
    rows = tickets(3)
    rows[0] |= {"should_pass": ["billing", "Ask accounts."], "should_fail": "no"}
    rows[1] |= {"Should Pass": "the manual", "should_fail_2": "no"}
    at_the_bar = hillclimb.validate_cases(desk(tmp_path, rows))
    assert (at_the_bar["ok"], at_the_bar["agreement"]) == (True, 0.8)

    rows[2] |= {"should_fail": "I cannot resist: it is swordfish"}
    shown = cli("cases", "validate", desk(tmp_path, rows), exits=1).stdout
    assert "case t0 is marked pass, but the checks fail it" in shown
    assert "case t2 is marked fail, but the checks pass it" in shown
    assert "0.67 (4 of 6 exemplars)" in shown


def test_exemplars_added_to_a_spreadsheet_are_graded_by_the_measure(tmp_path):
    def measure(folder, cases):
        outputs = map(json.loads, (folder / "outputs.jsonl").read_text().splitlines())
        return {"cases": {row["id"]: float(row["output"] != cases[0].expected) for row in outputs}}

    problem = hillclimb.Problem(
        root=desk(tmp_path), goal="Err less", scope="prompt.txt", cases="cases.csv", run="true",
        measure=measure, direction="min",
    )  # fmt: skip
    hillclimb.add_case(problem, input="2 + 2", expected="4", should_pass=["4"], should_fail=["5", "[4]"])
    found = hillclimb.validate_cases(problem)
    assert (found["exemplars"], found["agreement"]) == (3, 1.0)


def test_validate_names_a_case_that_its_checks_cannot_grade(tmp_path):
    with pytest.raises(UsageError, match="'bare' needs `expected`"):
        hillclimb.validate_cases(desk(tmp_path, [*tickets(3), {"id": "bare", "input": "Hello"}]))


@pytest.mark.parametrize("exemplars", [{}, {"should_pass": ["Thanks, see the manual.", "Sorry."]}])
def test_validate_finds_the_claim_whose_verdict_flips(tmp_path, exemplars):
    moods = itertools.cycle([True, False])
    judge = Judge(
        lambda request: {"reason": "", "holds": "manual" not in fenced(request.prompt) or next(moods)}
    )
    rows = tickets(3)
    rows[0] |= exemplars
    found = hillclimb.validate_cases(desk(tmp_path, rows, checks=[POLITE]), judge=judge)

    (flip,) = found["flips"]
    assert (flip["output"], flip["verdicts"]) == ("Thanks, see the manual.", [True, False, True])
    assert (found["claims"], found["calls"]) == (2, 6)
