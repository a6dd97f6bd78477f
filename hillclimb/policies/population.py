"""Evolution on islands, each with an archive of unlike candidates."""

import math
from collections.abc import Hashable, Sequence

from attrs import define, field

from hillclimb.errors import UsageError, suggestion
from hillclimb.model.calls import Operator
from hillclimb.model.candidate import Action, Candidate
from hillclimb.model.view import SearchView
from hillclimb.policies import moves
from hillclimb.policies.base import Parameterised, param


def _names(value: object) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise UsageError(f"policy.features must be a list of metric names, not {value!r}.")
    return tuple(name.strip() for name in names if name.strip())


def _band(value: float | None) -> Hashable:
    """Values within about 40% of each other share a band, so that no range need be known."""
    if not value or not math.isfinite(value):
        return None
    return value > 0, math.floor(2 * math.log2(abs(value)))


@define
class _Island:
    elites: dict[Hashable, Candidate] = field(factory=dict)
    """The best candidate of each niche."""
    champions: dict[str, tuple[float, float, str]] = field(factory=dict)
    """For each case: the best score on it, and that candidate's overall score and id."""
    cases: list[str] = field(factory=list)

    def ranked(self, view: SearchView) -> list[Candidate]:
        return sorted(
            (one for one in self.elites.values() if view[one.id].usable), key=view.score, reverse=True
        )

    def admit(self, view: SearchView, candidate: Candidate, niche: Hashable, room: int) -> None:
        held = self.elites.get(niche)
        if not held or not view[held.id].usable or view.score(candidate) > view.score(held):
            self.elites[niche] = candidate
            kept = {one.id for one in self.ranked(view)[:room]}
            self.elites = {niche: one for niche, one in self.elites.items() if one.id in kept}
        overall = view.score(candidate)
        for case, score in candidate.cases.items():
            champion = self.champions.get(case)
            if champion is None:
                self.cases.append(case)
            if champion is None or (score, overall) > champion[:2] or not view[champion[2]].usable:
                self.champions[case] = score, overall, candidate.id


@define(slots=False, kw_only=True)
class Population(Parameterised):
    """Islands take turns, by candidate number, to breed from their own archives."""

    name = "population"
    islands: int = param(2, low=1, high=64)
    archive: int = param(8, low=1, high=256)
    features: Sequence[str] = field(default=(), converter=_names)
    pressure: float = param(3.0, high=20)
    pareto: float = param(0.5, high=1)
    crossover: float = param(0.15, high=1)
    migration: int = param(20)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._islands = [_Island() for _ in range(self.islands)]
        self._gains = moves.Gains()
        self._births = 0

    def propose(self, view: SearchView) -> Action | None:
        for name in self.features:
            if name not in (metrics := view.baseline.metrics):
                advice = suggestion(name, metrics) if metrics else "It reports none."
                raise UsageError(
                    f"policy.features names {name!r}, which is no metric of the measure. {advice}"
                )
        if action := self._gains.merge(view) or moves.debug(view, 1) or moves.draft(view, 2 * self.islands):
            return action
        island = self._islands[len(view.candidates) % self.islands]
        elites = island.ranked(view) or [view.best]
        parent = self._champion(view, island) or self._sample(view, elites)
        others = [one for one in elites if one.id != parent.id]
        if not others:
            return Action(Operator.IMPROVE, parent.id)
        other = self._sample(view, others)
        # Crossing with a parent or a child would bring in nothing new, and with a loss nothing good.
        related = other.id in parent.parents or parent.id in other.parents
        gainful = view.score(other) > view.score(view.baseline)
        crossing = gainful and not related and view.rng.random() < self.crossover
        return Action(Operator.ENSEMBLE if crossing else Operator.IMPROVE, parent.id, (other.id,))

    def _champion(self, view: SearchView, island: _Island) -> Candidate | None:
        """Drawing a case and taking its best weighs each candidate by the cases on which it is best."""
        if not island.cases or view.rng.random() >= self.pareto:
            return None
        champion = view[island.champions[view.rng.choice(island.cases)][2]]
        return champion if champion.usable else None

    def _sample(self, view: SearchView, ranked: Sequence[Candidate]) -> Candidate:
        """Favour a high rank and few children."""
        weights = [
            rank**-self.pressure / (1 + len(view.children(one.id))) for rank, one in enumerate(ranked, 1)
        ]
        return view.rng.choices(ranked, weights)[0]

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        self._gains.observe(view, candidate)
        if not candidate.usable:
            return
        self._admit(view, candidate, int(candidate.id[1:]))
        self._births += 1
        if self.migration and self._births % self.migration == 0:
            emigrants = [island.ranked(view)[:1] for island in self._islands]
            for home, best in enumerate(emigrants):
                for emigrant in best:
                    self._admit(view, emigrant, home + 1)

    def _admit(self, view: SearchView, candidate: Candidate, island: int) -> None:
        change = candidate.change
        shape = change.added + change.removed, len(change.paths)
        values = [candidate.metrics.get(name) for name in self.features] or shape
        self._islands[island % self.islands].admit(view, candidate, tuple(map(_band, values)), self.archive)
