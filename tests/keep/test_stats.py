import itertools
import random

import pytest
from scipy import stats as reference

from hillclimb.evaluation.keep import stats


@pytest.mark.parametrize("reads", [None, 1, 2])
def test_the_levels_of_all_reads_add_up_to_alpha(reads):
    total = sum(stats.level(read, 0.05, reads) for read in range(1, 20_000))
    assert 0.0499 < total < 0.05 + 1e-12


def test_the_sign_flip_test_agrees_with_trying_every_sign():
    rng = random.Random(1)
    for _ in range(30):
        values = [rng.choice([-4, -2, -1, 0, 1, 1, 2, 4]) for _ in range(9)]
        sums = [sum(signed) for signed in itertools.product(*[(value, -value) for value in values])]
        assert stats.sign_flip(values) == pytest.approx(sum(total >= sum(values) for total in sums) / 512)


def test_the_sign_flip_test_on_many_units_is_close_to_the_binomial():
    exact = reference.binomtest(170, 300, alternative="greater").pvalue
    assert stats.sign_flip([1] * 170 + [-1] * 130 + [0] * 5000) == pytest.approx(exact, rel=0.03)


def test_five_fixed_cases_are_the_fewest_that_pass_a_first_scarce_read():
    allowed = stats.level(1, 0.05, 2)
    assert stats.fewest_units(allowed) == 5
    assert stats.sign_flip([1] * 5) <= allowed < stats.sign_flip([1] * 4)


@pytest.mark.parametrize("pairs", [6, 11, 20])
def test_the_hodges_lehmann_interval_ends_where_wilcoxons_test_turns(pairs):
    rng = random.Random(pairs)
    values = [rng.gauss(1, 1) for _ in range(pairs)]
    gain = stats.hodges_lehmann(values)

    def rejects(centre):
        return reference.wilcoxon([value - centre for value in values], method="exact").pvalue <= 0.05

    edges = [gain.low - 1e-9, gain.low + 1e-9, gain.high - 1e-9, gain.high + 1e-9]
    assert [rejects(edge) for edge in edges] == [True, False, False, True]


@pytest.mark.parametrize("noise", [0.0, 0.01, 1.0, 100.0])
def test_wealth_is_a_fair_bet_whatever_noise_it_assumes(noise):
    sizes, total = [0.1, 3.0, 0.7, 50.0, 0.0, 1.2, 0.4], 0.0
    for differences in itertools.product(*[(size, -size) for size in sizes]):
        wealth = stats.Wealth(noise)
        for difference in differences:
            wealth.bet(difference)
        total += wealth.value
    assert total / 2 ** len(sizes) == pytest.approx(1)


def test_the_interval_of_a_mean_gain_is_not_empty_when_no_case_moved():
    gain = stats.mean_gain([0.0] * 50, [1] * 50, swing=1.0)
    assert gain.low < -0.03 and gain.estimate == 0 and gain.high > 0.03
