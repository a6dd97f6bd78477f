"""Scores policies against `greedy` on simulated landscapes, at no cost."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from hillclimb import policies
from hillclimb.errors import UsageError, suggestion
from hillclimb.model.evidence import Gain
from hillclimb.protocols import SearchPolicy
from hillclimb.testing.landscapes import FIRST_SIX, HELD_OUT, LANDSCAPES, NEXT_FIVE
from hillclimb.testing.simulation import Simulation

Array = NDArray[np.float64]

RUNG = 3**0.5
"""The ratio between the budgets at which a policy is run, to find the one that matches greedy."""
LOWEST, HIGHEST = -4, 2
"""The rungs on either side of greedy's budget, which bound a speed-up to between 1/3 and 9."""
RESAMPLES = 1000
GROUPS = {
    "first six": FIRST_SIX,
    "next five": NEXT_FIVE,
    "eleven": FIRST_SIX | NEXT_FIVE,
    "held out": HELD_OUT,
}


@frozen
class Standing:
    """How many times fewer paid calls than greedy a policy needs to reach greedy's mean final score."""

    policy: str
    budget: int
    families: Mapping[str, Gain]
    means: Mapping[str, Gain]
    """Geometric, over those families of each of the `GROUPS` that were run."""


def compete(
    entrants: Sequence[str | type] = ("bandit",),
    params: Mapping[str, Any] | None = None,
    *,
    budgets: Sequence[int] = (30, 100, 300),
    instances: int = 20,
    seed: int = 0,
    families: Sequence[str] = tuple(LANDSCAPES),
    parallel: int = 1,
    merge: bool = True,
) -> list[Standing]:
    """A standing, with 95% intervals, for each policy (a name or a class, given `params`) at each budget."""
    _check(budgets, instances, families, parallel)
    labels = [_build(entrant, params or {}).name for entrant in entrants]

    @cache
    def scores(entrant: str | type | None, family: str, budget: int) -> Array:
        def search(instance: int) -> float:
            policy = _build(entrant, params or {}) if entrant else _build("greedy", {})
            shared_seed = (seed * len(LANDSCAPES) + list(LANDSCAPES).index(family)) * 1_000_000 + instance
            return Simulation(
                policy, LANDSCAPES[family], budget, shared_seed, parallel=parallel, merge=merge
            ).run()

        return np.array([search(instance) for instance in range(instances)])

    def speedups(entrant: str | type, family: str, budget: int) -> Array:
        # The first row is the sample itself; the others are bootstrap resamples of its instances.
        rng = np.random.default_rng([abs(seed), list(LANDSCAPES).index(family)])
        picks = np.vstack([np.arange(instances), rng.integers(instances, size=(RESAMPLES, instances))])
        ladder, leads = [], []
        for rung in range(LOWEST, HIGHEST + 1):
            ladder.append(max(1, round(budget * RUNG**rung)))
            leads.append(
                (scores(entrant, family, ladder[-1]) - scores(None, family, budget))[picks].mean(axis=1)
            )
            if leads[-1][0] >= 0 and np.mean(leads[-1] >= 0) > 0.975:
                break
        return np.array([budget / _crossing(ladder, row) for row in np.transpose(leads)])

    return [
        _standing(label, budget, {family: speedups(entrant, family, budget) for family in families})
        for label, entrant in zip(labels, entrants, strict=True)
        for budget in budgets
    ]


def table(standings: Sequence[Standing]) -> str:
    """Plain text: one block for each policy, with a column for each budget."""
    lines = ["Times fewer calls than greedy for its final score (simulated; 95% intervals)"]
    for policy in dict.fromkeys(standing.policy for standing in standings):
        own = [standing for standing in standings if standing.policy == policy]
        rows = {policy: [f"budget {standing.budget}" for standing in own]}
        for family in own[0].families:
            mark = " *" if family in NEXT_FIVE else " **" if family in HELD_OUT else ""
            rows[family + mark] = [_cell(one.families[family]) for one in own]
        for group in own[0].means:
            rows[f"mean, {group}"] = [_cell(one.means[group]) for one in own]
        lines += ["", *(f"{name:<16}" + "".join(f"{cell:>20}" for cell in row) for name, row in rows.items())]
    lines += ["", "* Held out of the first tuning only. ** Held out of all tuning."]
    return "\n".join([*lines, "Means are geometric. Figures are cut off at 0.33 and 9."])


def _check(budgets: Sequence[int], instances: int, families: Sequence[str], parallel: int) -> None:
    for family in families:
        if family not in LANDSCAPES:
            raise UsageError(f"The arena has no family {family!r}. {suggestion(family, LANDSCAPES)}")
    if not families or instances < 2 or parallel < 1 or min(budgets, default=0) < 1:
        raise UsageError("The arena needs at least one family, two instances, one slot and a budget of one.")


def _build(entrant: str | type, params: Mapping[str, Any]) -> SearchPolicy:
    return policies.create(entrant, params) if isinstance(entrant, str) else policies.build(entrant, params)


def _crossing(ladder: Sequence[int], leads: Array) -> float:
    """The budget at which the lead first reaches zero, interpolated on a logarithmic scale."""
    above = next((rung for rung, lead in enumerate(leads) if lead >= 0), None)
    if not above:
        return ladder[-1 if above is None else 0]
    share = leads[above - 1] / (leads[above - 1] - leads[above])
    return float(ladder[above - 1] * (ladder[above] / ladder[above - 1]) ** share)


def _standing(policy: str, budget: int, speedups: Mapping[str, Array]) -> Standing:
    groups = {name: [speedups[one] for one in speedups if one in group] for name, group in GROUPS.items()}
    means = {name: _interval(np.exp(np.log(group).mean(axis=0))) for name, group in groups.items() if group}
    return Standing(policy, budget, {family: _interval(one) for family, one in speedups.items()}, means)


def _interval(speedups: Array) -> Gain:
    return Gain(float(speedups[0]), *map(float, np.quantile(speedups[1:], [0.025, 0.975])))


def _cell(speedup: Gain) -> str:
    return f"{speedup.estimate:.2f} ({speedup.low:.2f}-{speedup.high:.2f})"
