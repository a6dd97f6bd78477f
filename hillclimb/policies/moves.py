"""Moves that several policies make. Each takes the same time however large the search is."""

from collections.abc import Iterator
from itertools import islice

from hillclimb.model.calls import Operator
from hillclimb.model.candidate import BASELINE, Action, Candidate
from hillclimb.model.view import SearchView

REMEMBERED_GAINS = 8
"""Beyond one for each slot. It also bounds the trial merges of one proposal."""


def debug(view: SearchView, depth: int) -> Action | None:
    """Repair a recent buggy candidate, unless it has had `depth` repairs in a row."""
    for tip in islice(view.buggy_tips, view.parallel):
        if tip.paid and view.debug_depth(tip) < depth:
            return Action(Operator.DEBUG, tip.id)
    return None


def draft(view: SearchView, wanted: float) -> Action | None:
    """Start a lineage if too few are alive, unless half the budget is gone or drafts keep failing."""
    if view.budget.share <= 0.5 or view.lineage_count >= 2 * wanted:
        return None
    drafting = sum(candidate.operator is Operator.DRAFT for candidate in view.in_flight)
    return Action(Operator.DRAFT) if len(view.tips) + drafting + 1 <= wanted else None


def ensemble(one: Candidate, other: Candidate) -> Action:
    return Action(Operator.ENSEMBLE, one.id, (other.id,))


class Gains:
    """The latest gains that no other candidate carries yet, which are what is worth merging."""

    def __init__(self) -> None:
        self._loose: dict[str, None] = {}

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        for partner in candidate.parents[1:]:
            self._loose.pop(partner, None)
        if not view.gained(candidate) or view.score(candidate) <= view.score(view.baseline):
            return
        ancestor = candidate
        for _ in range(REMEMBERED_GAINS):
            ancestor = view[ancestor.parent or BASELINE]
            self._loose.pop(ancestor.id, None)
        self._loose[candidate.id] = None
        if len(self._loose) > REMEMBERED_GAINS + view.parallel:
            del self._loose[next(iter(self._loose))]

    def loose(self, view: SearchView) -> list[Candidate]:
        """From the highest score down, less the leader and any that an ensemble in flight is taking in."""
        taken = {view.best.id, *_in_ensembles(view)}
        gains = (view[gain] for gain in self._loose if gain not in taken)
        return sorted((gain for gain in gains if gain.usable), key=view.score, reverse=True)

    def merge(self, view: SearchView) -> Action | None:
        """An ensemble that costs no call. While the leader is in one, the other gains pair up."""
        gains = self.loose(view)
        host = gains.pop(0) if gains and view.best.id in _in_ensembles(view) else view.best
        for gain in gains[:REMEMBERED_GAINS]:
            if view.merges_cleanly(host.id, gain.id):
                return ensemble(host, gain)
        return None


def _in_ensembles(view: SearchView) -> Iterator[str]:
    for candidate in view.in_flight:
        if len(candidate.parents) > 1:
            # A paid ensemble takes too long for its first parent to wait.
            yield from candidate.parents[candidate.paid :]
