"""The benchmark's claims in small: a few searches of the real engine, and many in memory."""

import pytest

from benchmarks.gate import REGIMES, figures
from hillclimb.model.candidate import BASELINE
from tests.support.keep import climb_world

SEEDS = range(5000, 5004)


@pytest.mark.parametrize("regime", [name for name in REGIMES if name.startswith("null")])
def test_the_engine_finds_no_gain_in_noise(regime):
    found = figures(regime, SEEDS[:3])
    assert found["improved"] == 0
    assert found["test_reads"] >= 1


def test_the_engine_keeps_most_of_the_true_gain_in_few_runs():
    found = figures("mixed-heavy", SEEDS)
    assert found["share"] >= 0.88
    assert found["runs_before_closing"] <= 400 and found["times_fewer"] >= 5
    assert abs(found["bias"]) < 0.6


def test_the_engine_keeps_gains_on_cases_in_few_reads():
    found = figures("mixed-cases", SEEDS)
    assert found["share"] >= 0.6 and found["test_reads"] <= 5


def test_the_engine_keeps_a_fix_of_ten_cases_in_forty():
    assert figures("forty-cases", SEEDS)["improved"] >= 0.5


@pytest.mark.parametrize("regime", ["null-gaussian", "null-heavy", "null-drift"])
def test_at_most_one_null_search_in_twenty_improves(regime):
    climbs = [climb_world(REGIMES[regime](seed), seed) for seed in range(5000, 5080)]
    assert sum(climb.state.best.id != BASELINE for climb in climbs) <= 4


def test_the_closing_is_unbiased_and_its_interval_covers_the_truth():
    errors, covered = [], 0
    for seed in range(5000, 5120):
        world = REGIMES["mixed-drift"](seed)
        climb = climb_world(world, seed)
        gain, truth = climb.state.closing.decision.gain, world.truth(climb.best)
        errors.append(gain.estimate - truth)
        covered += gain.low <= truth <= gain.high
    assert abs(sum(errors) / len(errors)) < 0.1
    assert covered >= 0.9 * len(errors)
