"""Where a score is found, and what counts as one."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hillclimb.evaluation.scores import find_result, parse_report
from hillclimb.evaluation.values import Buggy


@pytest.mark.parametrize(
    ("stdout", "score"),
    [("warming up\n1.5\n\n", 1.5), ("-2e3\r\n", -2000), ("50%\r100%\r7", 7), ('1\n {"score": 3}', 3)],
)
def test_the_last_line_that_has_something_on_it_is_the_score(stdout, score):
    assert parse_report(find_result(" \n", stdout, "9", None)).score == score


@pytest.mark.parametrize(
    ("pattern", "output", "score"),
    [
        (r"took (.*)", "took 950 ms", 0.95),
        (r"took ([\d.]+)", "took 1.2s", 1.2),
        (r"took ([\d.]+) (ms|s)", "took 12 ms", 0.012),
        (r"took (\S+ \S+)", "took 3 µs in all", 3e-6),
        (r"took (.*)", "took 2 minutes", 120),
        (r"bench: +([\d,]+)", "bench:   1,234 ns/iter (+/- 5)", 1.234e-6),
        (r"^real\s+(.*)", "x\nreal\t1m2.5s", 62.5),
        (r"size (.*)", "size 1.5 kB", 1500),
        (r"size (.*)", "size 2 MiB", 2 << 20),
        (r"(\S+) ops", "1.2k ops", 1200),
        (r"(\d+) (?:samples|steps)", "12 samples", 12),
        (r"loss=\S+", "loss=-1e-3", -0.001),
        (r"a=(\d+)|b=(\d+)", "b=4", 4),
        (r"took (.*)", "took 1 s\ntook 1000 ms", 1),
    ],
)
def test_a_pattern_converts_units_to_seconds_and_bytes(pattern, output, score):
    assert find_result(None, output, "", pattern) == score
    assert find_result(None, "", output, pattern) == score


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("took 1 s\ntook 2 s", "several different"),
        ("7", "matches nothing"),
        ("took ages", "not a number"),
        ("took 1,5 s", "not a number"),
    ],
)
def test_a_pattern_never_guesses(output, reason):
    with pytest.raises(Buggy, match=reason):
        find_result(None, output, "", r"took (.*)")


@pytest.mark.parametrize(
    "result",
    [
        *(math.nan, -math.inf, True, np.True_, None, "1", [1], 10**400, 1j),
        *({}, {"score": None}, {"score": False}, {"score": "1"}, {"cases": [1]}),
        *({"cases": {"a": math.nan}}, {"cases": {"a": True}}, {"cases": {"a": {"feedback": "x"}}}),
        *({"score": 1, "metrics": {"m": math.inf}}, {"score": 1, "cost_usd": -1}),
    ],
    ids=lambda result: repr(result)[:30],
)
def test_only_finite_numbers_count(result):
    with pytest.raises(Buggy):
        parse_report(result)


def test_numpy_numbers_become_plain_ones():
    report = parse_report({"score": np.float64(0.5), "cases": {1: np.int64(1)}})
    assert json.dumps([report.score, report.cases]) == '[0.5, {"1": 1.0}]'
    assert type(report.score) is float


KEYS = st.sampled_from(["score", "cases", "metrics", "cost_usd", "feedback", "error", "model"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(VALUES)
def test_any_json_gives_finite_numbers_or_a_reason(value):
    try:
        report = parse_report(find_result(json.dumps(value), "", "", None))
    except Buggy as failure:
        assert failure.reason
    else:
        assert all(map(math.isfinite, [report.score or 0, *report.cases.values(), *report.metrics.values()]))
