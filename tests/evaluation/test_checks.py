"""The eight checks, on given outputs."""

import pytest
from attrs import evolve

from hillclimb.errors import UsageError
from hillclimb.evaluation.rig import Claim
from hillclimb.problem.case import Case
from hillclimb.problem.spec import Check
from tests.support.toys import jsonl

FILES = {
    "src/a.sh": "cat",
    "cases.jsonl": jsonl([{"id": "held", "input": "hidden words", "expected": "x"}]),
    "same.sh": 'grep -q "\\"expected\\": \\"$(cat)\\"" "$HILLCLIMB_CASE"',
}


@pytest.fixture
def grade(bench):
    rig = bench(FILES, cases="cases.jsonl", run="sh src/a.sh", per_case=True).rig

    def reading(checks, expected, *outputs):
        cases = [Case(str(n), "", expected, checks=tuple(checks)) for n in range(len(outputs))]
        return rig.grade(cases, {str(n): output for n, output in enumerate(outputs)})

    return reading


@pytest.mark.parametrize(
    ("check", "expected", "passing", "failing"),
    [
        (Check("exact"), "Yes", " Yes\n", "yes"),
        (Check("exact", ignore_case=True), "Straße", "STRASSE", "street"),
        (Check("exact"), 4, "4.0", "41"),
        (Check("exact"), True, "true", "1"),
        (Check("exact"), {"a": [1, 2], "b": None}, '{"b":null,"a":[1,2]}', '{"a": [1, 2]}'),
        (Check("contains", "needle"), None, "a needle here", "hay"),
        (Check("contains"), ["a", "b"], "b a", "c"),
        (Check("regex", r"^\d{3}$"), None, "123", "1234"),
        (Check("regex", ignore_case=True), "colou?r", "COLOR", "hue"),
        (Check("length", min=2, max=3), None, "abc\n", "abcd"),
        (Check("length", max=0), None, "", "a"),
        (Check("json"), None, "[]", "{"),
        (Check("json", field="a.1.b"), "x", '```json\n{"a": [0, {"b": "x"}]}\n```', '{"a": [0]}'),
        (Check("json", field="a"), {"a": 1, "b": 2}, '{"a": 1}', '{"a": true}'),
        (Check("json", field="a"), "3", '{"a": 3}', '{"a": 4}'),
        (Check("json", field="a"), None, '{"a": null}', "{}"),
        (Check("number", tolerance=0.1), 0.4, "2 steps give 0.3.", "0.29"),
        (Check("number"), "1200", "It costs $1,200", "none"),
        (Check("number"), -5, "-5", "3-5"),
        (Check("command", "sh same.sh"), "right", "right", "wrong"),
    ],
)
def test_a_check_tells_outputs_apart_and_negate_turns_it_round(grade, check, expected, passing, failing):
    trial = grade([check], expected, passing, failing).trial
    assert trial.cases == {"0": 1, "1": 0}
    assert trial.misses[0].feedback.startswith("the output must ")
    assert grade([evolve(check, negate=True)], expected, passing, failing).trial.cases == {"0": 0, "1": 1}


def test_a_negated_list_forbids_each_of_its_items(grade):
    assert grade([Check("contains", ["a", "b"], negate=True)], None, "a").trial.score == 0


def test_without_checks_the_output_must_be_the_expected_one(grade):
    assert grade([], "a", "a", "ab").trial.cases == {"0": 1, "1": 0}
    with pytest.raises(UsageError, match="needs `expected`"):
        grade([], None, "a")


def test_a_regex_that_would_run_for_ever_fails_its_case(grade):
    trial = grade([Check("regex", "^(a+)+$")], None, "a" * 5000 + "b", "aa").trial
    assert trial.cases == {"0": 0, "1": 1}
    assert "ran out of time" in trial.misses[0].feedback


def test_a_command_check_that_executes_the_output_cannot_show_the_case_file(grade):
    (miss,) = grade([Check("command", "sh")], None, "cat cases.jsonl same.sh; false").trial.misses
    assert "HILLCLIMB_CASE" in miss.feedback
    assert "hidden words" not in miss.feedback


def test_claims_are_put_to_a_judge_only_for_cases_that_pass_the_rest(grade):
    checks = [Check("claim", "It is polite"), Check("claim", "It lies", negate=True), Check("length", max=5)]
    reading = grade(checks, None, "hello", "far too long")
    assert reading.claims == (Claim("0", "It is polite", "hello"), Claim("0", "It lies", "hello", True))
    assert reading.judged([True, False]).score == 0.5
    trial = reading.judged([True, True])
    assert (trial.score, trial.cases) == (0, {"0": 0, "1": 0})
    assert "It lies" in trial.misses[-1].feedback
