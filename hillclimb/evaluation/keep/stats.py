"""The statistics, as pure functions. A difference is positive when the challenger is better."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, combinations_with_replacement, count, pairwise
from statistics import NormalDist, fmean, median

lazy import numpy as np
lazy from scipy.special import stdtrit

from hillclimb.model.evidence import Gain

Values = Sequence[float]

FEWEST_FOR_INTERVAL = 6
"""With fewer pairs, no ranks are rare enough for a 95% interval."""

_TAIL = 0.025
_MEDIAN_GAP = 0.954  # between two Gaussian runs, in standard deviations
# Each bet is the share of wealth at stake, and the difference (in σ) that counts as a clear win.
_BETS = ((0.6, 1.0), (0.95, 0.8))
_EXACT_UNITS = 128
_GRID = 256


def level(read: int, alpha: float, reads: int | None = None) -> float:
    """The part of `alpha` that the `read`-th read since the last keep may spend, out of `reads` in all."""
    if reads is None:
        return alpha * 4 / ((read + 3) * (read + 4))
    return alpha * 2.0 ** (reads - read) / (2.0**reads - 1) if read <= reads else 0.0


def same(one: float, other: float) -> bool:
    """Equal but for rounding, such as a sum taken in another order."""
    return math.isclose(one, other, rel_tol=1e-12)


def spread(gaps: Values) -> float:
    """The σ of one run, from differences between like runs. Outliers do not move it."""
    sizes = [abs(gap) for gap in gaps] or [0.0]
    return (median(sizes) or fmean(sizes)) / _MEDIAN_GAP


def steps(values: Values) -> list[float]:
    """Differences between neighbours, which slow drift hardly touches."""
    return [later - earlier for earlier, later in pairwise(values)]


class Wealth:
    """A bet, pair by pair, that the challenger wins.

    If a difference is as likely to be negative as positive, the bet is fair, and `value` ever reaches
    1/p with probability at most p. That holds for noise of any shape: a wrong `noise` costs only power.
    """

    def __init__(self, noise: float) -> None:
        self._noise = noise or math.inf
        self._sizes: list[float] = []
        self._purses = [1.0] * len(_BETS)

    @property
    def value(self) -> float:
        return fmean(self._purses)

    def bet(self, difference: float) -> None:
        if not difference:
            return
        # Sizes say nothing of signs, so a stake may depend on them. This finds noise that cancels in a pair.
        self._sizes.append(abs(difference))
        noise = min(self._noise, spread(steps(self._sizes)) or abs(difference) / 3)
        self._purses = [
            purse * (1 + share * math.tanh(difference / (clear * noise)))
            for purse, (share, clear) in zip(self._purses, _BETS, strict=True)
        ]


def fewest_pairs(allowed: float) -> int:
    """How many clear wins in a row take `Wealth` to 1/`allowed`."""
    return next(n for n in count(1) if fmean((1 + share) ** n for share, _ in _BETS) * allowed >= 1)


def fewest_units(allowed: float) -> int:
    """How many units must improve, and none worsen, for `sign_flip` to reach `allowed`."""
    return math.ceil(-math.log2(allowed))


def sign_flip(differences: Values) -> float:
    """The chance of so high a sum if each difference took its sign from a coin."""
    moved = [difference for difference in differences if difference]
    if not moved:
        return 1.0
    if len(moved) > _EXACT_UNITS:
        corrected = sum(moved) - min(map(abs, moved))
        return NormalDist().cdf(-corrected / math.hypot(*moved))
    # Rounding treats both signs alike, so the test stays exact on the rounded values.
    step = max(map(abs, moved)) / _GRID
    rounded = [round(difference / step) for difference in moved]
    common = math.gcd(*rounded)
    chances = np.zeros(sum(map(abs, rounded)) // common + 1)
    chances[0] = 1.0
    for size in (abs(value) // common for value in rounded if value):
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return float(chances[sum(value for value in rounded if value > 0) // common :].sum())


def standard_error(values: Values) -> float:
    if len(values) < 2:
        return 0.0
    return math.sqrt(_squares(values) / (len(values) * (len(values) - 1)))


def t_score(differences: Values) -> float:
    """The mean in standard errors."""
    mean, error = fmean(differences), standard_error(differences)
    return mean / error if error else math.copysign(math.inf, mean) if mean else 0.0


def hodges_lehmann(differences: Values) -> Gain:
    """The typical difference, with Wilcoxon's 95% interval. Under six pairs it is only their range."""
    means = sorted((one + other) / 2 for one, other in combinations_with_replacement(differences, 2))
    cut = _rank_cut(len(differences))
    return Gain(median(means), means[cut], means[-1 - cut])


@cache
def _rank_cut(pairs: int) -> int:
    """The largest signed-rank sum that chance stays at or below in at most 2.5% of samples."""
    ways = [1] + [0] * (pairs * (pairs + 1) // 4)
    for rank in range(1, pairs + 1):
        ways = ways[:rank] + [fewer + more for fewer, more in zip(ways, ways[rank:], strict=False)]
    return max(0, sum(below / 2**pairs <= _TAIL for below in accumulate(ways)) - 1)


def mean_gain(totals: Values, sizes: Sequence[int], swing: float) -> Gain:
    """The mean difference of a case with its 95% interval, from each unit's total and number of cases.

    One imagined unit whose cases move by `swing` is added to the variance, as Agresti and Min do for paired
    proportions. Without it, a set in which few cases moved would claim too much.
    """
    cases, freedom = sum(sizes), max(1, len(totals) - 1)
    mean = sum(totals) / cases
    squares = sum((total - mean * size) ** 2 for total, size in zip(totals, sizes, strict=True))
    error = math.sqrt(squares * len(totals) / freedom + (swing * fmean(sizes)) ** 2) / cases
    reach = float(stdtrit(freedom, 1 - _TAIL)) * error
    return Gain(mean, mean - reach, mean + reach)


def shared_variance(series: Sequence[Sequence[Values]]) -> float:
    """How many times more the totals of runs vary than independent units would make them.

    A series holds the runs of one program on one set of units, and each run lists every unit.
    """
    together = apart = 0.0
    for runs in series:
        together += _squares([sum(run) for run in runs])
        apart += sum(map(_squares, zip(*runs, strict=True)))
    return together / apart if apart > 1e-18 else 1.0


def _squares(values: Values) -> float:
    return math.dist(values, [fmean(values)] * len(values)) ** 2
