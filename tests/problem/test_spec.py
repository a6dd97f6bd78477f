import pickle
from pathlib import Path

import pytest
from attrs import evolve

from hillclimb.errors import UsageError
from hillclimb.problem.spec import Check, Council, Hold, Problem

MEASURED = {"measure": "./score", "direction": "max"}
TIMED = {"time": "./bench", "guard": "./test"}
CASES = {"cases": "cases.jsonl", "run": "./answer"}


@pytest.fixture
def problem(tmp_path):
    return lambda **keys: Problem(**{"root": tmp_path, "goal": "Better", "scope": "src/**", **keys})


def test_friendly_values_are_converted(problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = problem(
        **CASES | {"root": ".", "cases": tmp_path / "data/cases.csv", "share": Path("data"), "timeout": "2m"},
        checks=["exact", {"type": "length", "max": 9}],
        hold={"tokens": {"direction": "MIN", "margin": "2%"}},
        council={"rubric": {"look": "clean"}, "bar": 8},
    )
    assert (made.root, made.scope, made.share) == (tmp_path, ("src/**",), ("data",))
    assert (made.cases, made.timeout) == ("data/cases.csv", 120)
    assert made.checks == (Check("exact"), Check("length", max=9))
    assert (made.hold, made.council) == ({"tokens": Hold("min", "2%")}, Council({"look": "clean"}, 8))
    assert evolve(made) == made == pickle.loads(pickle.dumps(made))


@pytest.mark.parametrize(
    ("keys", "direction"),
    [
        (TIMED, "min"),
        (CASES, "max"),
        (CASES | {"checks": "contains"}, "max"),
        (CASES | {"optimize": "tokens", "direction": "min"}, "min"),
        ({"measure": lambda workdir: 1, "direction": "min"}, "min"),
        ({"measure": lambda workdir, cases: {}, "cases": "cases.csv", "direction": "min"}, "min"),
    ],
)
def test_direction_is_stated_or_implied(problem, keys, direction):
    assert problem(**keys).direction == direction


def test_patterns_are_spelled_so_that_they_match(problem, tmp_path):
    made = problem(**MEASURED, scope=["./src/**", "./main.py", f"{tmp_path}/a/*.c", "!./a/b.c", "/top", "."])
    assert made.scope == ("src/**", "/main.py", "a/*.c", "!a/b.c", "/top", "**")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (MEASURED | {"goal": " "}, "goal is missing"),
        (MEASURED | {"scope": []}, "scope is missing"),
        ({}, "Nothing gives a score"),
        ({"time": "./bench"}, "`time` needs a `guard`"),
        ({"time": "./bench", "guard": " "}, "`time` needs a `guard`"),
        (TIMED | MEASURED, "`measure` cannot go with it"),
        (TIMED | {"direction": "max"}, "contradicts `time`"),
        ({"measure": "./score"}, "direction is missing"),
        (CASES | {"optimize": "tokens"}, "direction is missing"),
        (CASES | {"direction": "min"}, "contradicts checks"),
        ({"run": "./answer"}, "`run` needs a `measure`"),
        (MEASURED | {"cases": "cases.csv"}, "`cases` needs `run`"),
        (MEASURED | CASES | {"checks": "exact"}, "both score the cases"),
        (MEASURED | {"per_case": True}, "`per_case` needs `cases`"),
        (MEASURED | {"private": "key.csv"}, "`private` needs two steps"),
        (MEASURED | {"pattern": "(open"}, "pattern is not a regular expression"),
        (MEASURED | {"direction": "up"}, 'direction must be "max" or "min", not \'up\''),
        (MEASURED | {"network": "no"}, "network must be true or false"),
        (MEASURED | {"target": float("nan")}, "target must be a number"),
        (MEASURED | {"memory": True}, "memory must be a whole number"),
        (MEASURED | {"timeout": 0}, "timeout must be above zero"),
        (MEASURED | {"hold": {"cost": {"margin": 1}}}, "hold.cost.direction is missing"),
        (MEASURED | {"scope": "../other/**"}, "scope: ../other/** is not inside"),
        (MEASURED | {"share": "/data"}, "share: /data is not inside"),
        (MEASURED | {"context": "~/notes.md"}, "context: ~/notes.md is not inside"),
        (MEASURED | {"extra_files": {"a/../../b": ""}}, "is not inside"),
        (CASES | {"cases": "../cases.csv"}, "cases: ../cases.csv is not inside"),
        (CASES | {"checks": {"type": "exact", "valu": 1}}, "Did you mean 'value'?"),
        (CASES | {"checks": "claim"}, "claim check needs text"),
        (CASES | {"checks": "length"}, "needs `min` or `max`"),
        (MEASURED | {"council": {"rubric": {"a": "b"}, "bar": 90}}, "council.bar must be from 1 to 10"),
    ],
)
def test_a_wrong_problem_is_refused_with_its_cause(problem, keys, message):
    with pytest.raises(UsageError) as caught:
        problem(**keys)
    assert message in str(caught.value)


def test_a_secret_put_in_place_of_its_name_is_not_repeated(problem):
    with pytest.raises(UsageError, match="names of variables") as caught:
        problem(**MEASURED, env="API_KEY=sk-123")
    assert "sk-123" not in str(caught.value)
