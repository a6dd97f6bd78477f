"""Simulated measures whose truth is known, for the benchmark and the tests of the keep rule.

A candidate is a tuple of change numbers. Each change has a true effect, and effects add up.
"""

import math
import random
from statistics import NormalDist

CANDIDATES = 50


def null_effects(rng, count=CANDIDATES):
    return [0.0] * count


def mixed_effects(rng, count=CANDIDATES):
    """In σ: 60% are worse by 1 to 5, 25% do nothing, and 15% are better by 0.5 to 3."""
    draws = [rng.random() for _ in range(count)]
    return [
        -rng.uniform(1, 5) if draw < 0.6 else 0.0 if draw < 0.85 else rng.uniform(0.5, 3) for draw in draws
    ]


class Scalar:
    """A time near 100 with a σ of 1: Gaussian, `heavy` (log-normal, 5% slow outliers of 10σ), or `drift`."""

    direction = "min"
    rows = None

    def __init__(self, seed, effects=null_effects, noise="gaussian"):
        self.rng = random.Random(f"scalar {noise} {seed}")
        self.effects = effects(self.rng)
        self.noise = noise
        self.wander = self.rng.gauss(0, 2)

    def truth(self, changes):
        return sum(self.effects[change] for change in changes)

    def measure(self, changes, ids=None):
        rng, time = self.rng, 100 - self.truth(changes)
        if self.noise == "gaussian":
            return {"score": time + rng.gauss(0, 1)}
        time += (rng.lognormvariate(0, 0.25) - 1) / 0.262
        if rng.random() < 0.05:
            time += rng.expovariate(1 / 10)
        if self.noise == "drift":  # on top of the outliers, a wander of 2σ with a memory of 100 runs
            self.wander = 0.99 * self.wander + rng.gauss(0, 2 * math.sqrt(1 - 0.99**2))
            time += self.wander
        return {"score": time}


class Cases:
    """Cases that pass or fail. Every change, useless ones too, fixes some and breaks others.

    The cases of a group share 80% of their difficulty, of that churn, and of their luck in a run.
    An effect of 1 is worth about 2.5 points.
    """

    direction = "max"
    _CHURN, _STEP = 0.04, 0.063

    def __init__(self, seed, effects=null_effects, count=300, group=1, luck=0.3):
        self.rng = random.Random(f"cases {count} {group} {seed}")
        self.effects = effects(self.rng)
        self.count, self.group, self.luck = count, group, luck
        self.rows = [{"id": f"{seed}-{n}", "input": f"question {n}"} for n in range(count)]
        if group > 1:
            self.rows = [row | {"group": f"{seed}-g{n // group}"} for n, row in enumerate(self.rows)]
        self._places = {row["id"]: n for n, row in enumerate(self.rows)}
        self._ease = {(): self._draw()}

    def truth(self, changes):
        """The gain over the whole population from which the cases were drawn."""
        return NormalDist().cdf(self._shift(changes)) - 0.5

    def measure(self, changes, ids):
        ease, shift = self._ease_after(tuple(changes)), self._shift(changes)
        if self.luck:
            ease = _blend(ease, self._draw(), self.luck**2)
        cases = {case: float(ease[self._places[case]] + shift > 0) for case in ids}
        return {"score": sum(cases.values()) / len(cases), "cases": cases}

    def _shift(self, changes):
        return self._STEP * sum(self.effects[change] for change in changes)

    def _ease_after(self, changes):
        if changes not in self._ease:
            self._ease[changes] = _blend(self._ease_after(changes[:-1]), self._draw(), self._CHURN)
        return self._ease[changes]

    def _draw(self):
        import numpy as np

        rng = np.random.default_rng(self.rng.getrandbits(64))
        own = rng.standard_normal(self.count)
        shared = np.repeat(rng.standard_normal(self.count // self.group), self.group)
        return _blend(own, shared, 0.8)


def _blend(old, new, share):
    """Two standard normal vectors as one, so that the population's pass rate stays as it was."""
    return math.sqrt(1 - share) * old + math.sqrt(share) * new


class FortyCases:
    """Forty deterministic cases, half of them failing. One change fixes ten and breaks none."""

    direction = "max"

    def __init__(self, seed):
        rng = random.Random(f"forty {seed}")
        self.rows = [{"id": f"{seed}-{n}", "input": f"question {n}"} for n in range(40)]
        self.failing = rng.sample([row["id"] for row in self.rows], 20)
        self.effects = [0.0] * CANDIDATES
        self.effects[rng.randrange(CANDIDATES)] = 0.25

    def truth(self, changes):
        return sum(self.effects[change] for change in changes)

    def measure(self, changes, ids):
        failing = self.failing[10:] if self.truth(changes) else self.failing
        cases = {case: float(case not in failing) for case in ids}
        return {"score": sum(cases.values()) / len(cases), "cases": cases}
