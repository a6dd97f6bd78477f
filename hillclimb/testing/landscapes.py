"""Made-up problems, with the agents that work on them. They are qualitative models, fitted to no logs."""

import math
from collections.abc import Mapping
from random import Random
from typing import ClassVar

from attrs import frozen

from hillclimb.model.candidate import Kind


@frozen
class Approach:
    """The design that a draft chooses. It rewrites the core, so two approaches never merge cleanly."""

    start: float
    ceiling: float


@frozen
class Program:
    approach: Approach | None
    regions: tuple[float, ...]
    """What the edits to each stretch of lines are worth. Two edits to one stretch conflict."""


class Landscape:
    """One instance of a family: edits close part of the gap to a hidden ceiling, ever more rarely."""

    size = 12
    hit_rate = 0.4
    step = 0.15
    ceiling_spread = 0.05
    correlation = 0.3
    """Between a draft's score and its ceiling."""
    bug_rate = 0.1
    fix_rate = 0.6
    overlap = 0.25
    """The chance that two gains on different lines are the same idea, and do not add."""
    clash = 0.15
    """The chance that they work against each other."""
    noise = 0.0
    costs: ClassVar[Mapping[str, float]] = {"agent": 1.0}

    def __init__(self, rng: Random) -> None:
        self.baseline = Program(None, (0.0,) * self.size)
        self.skills: dict[str, float] = {kind: rng.uniform(0.6, 1.4) for kind in Kind}
        """What each kind of change, and each agent, multiplies the hit rate by."""
        self.skills |= dict.fromkeys(self.costs, 1.0)

    def score(self, program: Program) -> float:
        if (approach := program.approach) is None:
            return 0.0
        return approach.ceiling - (approach.ceiling - approach.start) * self.gap(sum(program.regions))

    def gap(self, progress: float) -> float:
        """The share of the way to the ceiling that is left."""
        return math.exp(-progress)

    def draft(self, rng: Random, skill: float) -> Program:
        looks, hidden = rng.gauss(), rng.gauss()
        promise = self.correlation * looks + math.sqrt(1 - self.correlation**2) * hidden
        start = 0.3 + 0.1 * (looks + math.log(skill))
        ceiling = max(start + 0.05, 1 + self.ceiling_spread * promise)
        return Program(Approach(start, ceiling), self.baseline.regions)

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        left = min(1.0, self.gap(sum(program.regions)))
        hit = rng.random() < self.hit_rate * skill * (0.4 + 0.6 * left)
        return self._spread(program, rng, rng.expovariate(1.0) * (self.step if hit else -self.step))

    def _spread(self, program: Program, rng: Random, worth: float) -> Program:
        """An edit touches one to three regions."""
        regions, touched = list(program.regions), 1 + int(3 * rng.random())
        for _ in range(touched):
            regions[int(self.size * rng.random())] += worth / touched
        return Program(program.approach, tuple(regions))

    def conflict(self, base: Program, ours: Program, theirs: Program) -> bool:
        sides = zip(base.regions, ours.regions, theirs.regions, strict=True)
        return ours.approach != theirs.approach or any(
            old != one != other != old for old, one, other in sides
        )

    def merge(self, base: Program, ours: Program, theirs: Program, rng: Random) -> Program:
        fate = rng.random()
        share = -1.0 if fate < self.clash else 0.0 if fate < self.clash + self.overlap else 1.0
        sides = zip(base.regions, ours.regions, theirs.regions, strict=True)
        regions = (one if other in (old, one) else old + share * (other - old) for old, one, other in sides)
        return Program(ours.approach, tuple(regions))

    def combine(self, ours: Program, theirs: Program, rng: Random, skill: float) -> Program:
        """An agent's ensemble. It mostly picks the better side; another approach only inspires an edit."""
        if ours.approach != theirs.approach:
            return self.edit(ours, rng, skill, 0)
        sides = zip(ours.regions, theirs.regions, strict=True)
        regions = (other if rng.random() < (0.7 if other > one else 0.15) else one for one, other in sides)
        return Program(ours.approach, tuple(regions))


class Smooth(Landscape):
    """Every approach has the same ceiling, and returns diminish slowly."""

    ceiling_spread = 0.0

    def gap(self, progress: float) -> float:
        return 1 / (1 + progress) if progress > 0 else 1 - progress


class Basins(Landscape):
    """Ceilings differ widely, and a draft's score says little about its own."""

    ceiling_spread = 0.2


class Deceptive(Landscape):
    """The best-looking drafts end lowest, and a few worse children lead to a higher ceiling."""

    ceiling_spread = 0.1
    correlation = -0.3

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        if rng.random() > 0.08 or program.approach is None:
            return super().edit(program, rng, skill, earlier_tries)
        stone = Approach(self.score(program) - rng.uniform(0.02, 0.1), program.approach.ceiling + 0.1)
        return Program(stone, self.baseline.regions)


class Modular(Landscape):
    """The score is the mean of twelve modules. A draft redoes three of them, and an edit refines one."""

    overlap = clash = 0.05

    def score(self, program: Program) -> float:
        return sum(program.regions) / self.size

    def draft(self, rng: Random, skill: float) -> Program:
        regions = list(self.baseline.regions)
        for module in rng.sample(range(self.size), 3):
            regions[module] = min(0.95, rng.gauss(0.25 + 0.1 * math.log(skill), 0.2))
        return Program(None, tuple(regions))

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        regions, module = list(program.regions), rng.randrange(self.size)
        left = 1 - regions[module]
        hit = rng.random() < self.hit_rate * skill * (0.4 + 0.6 * left)
        regions[module] += rng.random() * (0.5 * left if hit else -0.2)
        return Program(None, tuple(regions))


class Priced(Landscape):
    """Three agents, of which the dearer tend to be better. Its budget is in dollars."""

    costs: ClassVar[Mapping[str, float]] = {"cheap": 0.3, "middling": 1.0, "dear": 3.0}

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self.skills |= {agent: cost**0.4 * rng.lognormvariate(0, 0.3) for agent, cost in self.costs.items()}


class Fixation(Landscape):
    """The more often the agent is given one parent, the likelier it is to repeat a failed idea."""

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        return super().edit(program, rng, skill * 0.9**earlier_tries, earlier_tries)


class Buggy(Landscape):
    """From 30% to 50% of attempts do not run."""

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self.bug_rate = rng.uniform(0.3, 0.5)


class Rugged(Landscape):
    """Kauffman's NK model: each of 40 switches scores by its own setting and that of three others."""

    size = 40
    overlap = clash = 0.0  # The model has interference of its own.

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self._links = [(switch, *rng.sample(range(self.size), 3)) for switch in range(self.size)]
        self._tables = [[rng.random() for _ in range(16)] for _ in range(self.size)]

    def score(self, program: Program) -> float:
        if program.approach is None:
            return 0.0
        on = program.regions
        settings = (int(on[a] + 2 * on[b] + 4 * on[c] + 8 * on[d]) for a, b, c, d in self._links)
        return sum(map(list.__getitem__, self._tables, settings, strict=True)) / self.size

    def draft(self, rng: Random, skill: float) -> Program:
        return Program(Approach(rng.random(), 1.0), tuple(rng.getrandbits(1) for _ in range(self.size)))

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        regions = list(program.regions)
        for switch in rng.sample(range(self.size), rng.randint(1, 3)):
            regions[switch] = 1 - regions[switch]
        return Program(program.approach, tuple(regions))

    def combine(self, ours: Program, theirs: Program, rng: Random, skill: float) -> Program:
        return Program(ours.approach, tuple(map(rng.choice, zip(ours.regions, theirs.regions, strict=True))))


class Unbounded(Landscape):
    """There is no ceiling, and a few gains are far larger than the rest."""

    def gap(self, progress: float) -> float:
        return 1 - progress

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        hit = rng.random() < 0.2 * skill
        return self._spread(program, rng, rng.lognormvariate(-3.2, 1.2) * (1 if hit else -1))


class Noisy(Basins):
    """Basins, where one run's noise is about half of an early gain."""

    noise = 0.04


class OneShot(Landscape):
    """The draft decides nearly everything."""

    def draft(self, rng: Random, skill: float) -> Program:
        start = 0.6 + 0.2 * (rng.gauss() + math.log(skill))
        return Program(Approach(start, start + 0.05), self.baseline.regions)


class Hotspots(Landscape):
    """A mature program with most of its time in a few places. A draft is one more edit, and gains merge."""

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        times = [rng.lognormvariate(0, 1.2) for _ in range(self.size)]
        self._shares = [time / sum(times) for time in times]

    def _times(self, program: Program) -> list[float]:
        """A fifth of each region's time cannot be saved."""
        regions = zip(self._shares, program.regions, strict=True)
        return [share * (0.2 + 0.8 * self.gap(progress)) for share, progress in regions]

    def score(self, program: Program) -> float:
        return 1 - sum(self._times(program))

    def draft(self, rng: Random, skill: float) -> Program:
        return self.edit(self.baseline, rng, skill, 0)

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        regions, (spot,) = list(program.regions), rng.choices(range(self.size), self._times(program))
        hit = rng.random() < self.hit_rate * skill * (0.4 + 0.6 * min(1.0, self.gap(regions[spot])))
        regions[spot] += rng.expovariate(1.0) * (0.4 if hit else -0.15)
        return Program(None, tuple(regions))


class Staircase(Landscape):
    """A pass rate over 40 cases: most edits tie, a few break cases, and a rare insight fixes several."""

    ceiling_spread = 0.1

    def score(self, program: Program) -> float:
        return math.floor(40 * super().score(program)) / 40

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        fate = rng.random()
        step = 0.4 if fate < 0.1 * skill else -0.15 if fate > 0.7 else 0.0
        return self._spread(program, rng, step * rng.expovariate(1.0) + rng.gauss(0, 0.005))


class Tangled(Landscape):
    """Ceilings are alike, but some designs are far easier to improve than others, which no draft shows."""

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self._ease: dict[Approach | None, float] = {}

    def draft(self, rng: Random, skill: float) -> Program:
        program = super().draft(rng, skill)
        self._ease[program.approach] = min(1.6, rng.lognormvariate(-0.5, 0.7))
        return program

    def edit(self, program: Program, rng: Random, skill: float, earlier_tries: int) -> Program:
        return super().edit(program, rng, skill * self._ease[program.approach], earlier_tries)


def _named(*families: type[Landscape]) -> dict[str, type[Landscape]]:
    return {family.__name__.lower(): family for family in families}


FIRST_SIX = _named(Smooth, Basins, Deceptive, Modular, Priced, Fixation)
NEXT_FIVE = _named(Buggy, Rugged, Unbounded, Noisy, OneShot)
"""Held out of the first tuning only."""
HELD_OUT = _named(Hotspots, Staircase, Tangled)
"""No built-in policy was tuned on these."""
LANDSCAPES = FIRST_SIX | NEXT_FIVE | HELD_OUT
