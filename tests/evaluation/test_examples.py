"""The circles and parser examples, on a rig."""

import json
from pathlib import Path

import pytest

from hillclimb.problem.load import load
from tests.support.parser_fixes import BREAKAGE, FIXES

EXAMPLES = Path(__file__).parents[2] / "examples"
GRID = [[(2 * (n % 8) + 1) / 16, (2 * (n // 8) + 1) / 16, 1 / 16] for n in range(26)]


@pytest.fixture
def packing(bench):
    made = bench(load(EXAMPLES / "circles")[0])
    return lambda circles: made.trial({"pack.py": f"print({json.dumps(circles)!r})"})


def test_circles_that_just_touch_are_a_packing(packing):
    assert packing(GRID).score == 26 / 16


@pytest.mark.parametrize(
    ("last", "said"),
    [
        ([], "25 circles"),
        ([[0.5, 0.8, float("nan")]], "finite"),
        ([[0.5, 0.8, -0.1]], "negative"),
        ([[0.5, 0.875, 0.125 + 1e-16]], "leaves the square"),
        ([[3 / 16, 7 / 16, 1 / 16 + 1e-16]], "overlap"),
    ],
)
def test_the_circle_checks_are_exact(packing, last, said):
    assert said in packing(GRID[:-1] + last).error


def test_the_parsers_fixes_pass_its_guard_and_its_breakage_does_not(bench):
    made = bench(load(EXAMPLES / "parser")[0])
    assert all(edit.is_open(made.problem.root) for edit in (*FIXES.values(), BREAKAGE))
    fixed = {fix.path: fix.text() for fix in FIXES.values()}
    assert len(fixed) == len(FIXES)
    assert made.guard(fixed) is None
    assert made.trial(fixed).score is not None
    assert "test_errors_name_their_line" in made.guard({BREAKAGE.path: BREAKAGE.text()})
