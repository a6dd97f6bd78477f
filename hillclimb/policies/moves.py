"""Moves that several policies make. Each takes the same time however large the search is."""

from itertools import islice

from hillclimb.model.calls import Operator
from hillclimb.model.candidate import Action, Candidate
from hillclimb.model.view import SearchView

REMEMBERED_GAINS = 8


def debug(view: SearchView, depth: int) -> Action | None:
    """Repair a recent buggy candidate, unless it has had `depth` repairs in a row."""
    for tip in islice(view.buggy_tips, view.parallel):
        if tip.paid and view.debug_depth(tip) < depth:
            return Action(Operator.DEBUG, tip.id)
    return None


def live_lineages(view: SearchView) -> int:
    """Lineages that have a usable candidate, or whose draft is in flight."""
    return len(view.tips) + sum(candidate.operator is Operator.DRAFT for candidate in view.in_flight)


def ensemble(one: Candidate, other: Candidate) -> Action:
    return Action(Operator.ENSEMBLE, one.id, (other.id,))


class Gains:
    """The latest gains that no other candidate carries yet, which are what is worth merging."""

    def __init__(self) -> None:
        self._loose: dict[str, None] = {}

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        for partner in candidate.parents[1:]:
            self._loose.pop(partner, None)
        if view.gained(candidate) and view.score(candidate) > view.score(view.baseline):
            self._loose.pop(candidate.parent or "", None)
            self._loose[candidate.id] = None
            if len(self._loose) > REMEMBERED_GAINS + view.parallel:
                del self._loose[next(iter(self._loose))]

    def loose(self, view: SearchView) -> list[Candidate]:
        """From the highest score down, less the leader and any that an ensemble in flight is taking in."""
        taken = {view.best.id, *(partner for flying in view.in_flight for partner in flying.parents[1:])}
        gains = (view[gain] for gain in self._loose if gain not in taken)
        return sorted((gain for gain in gains if gain.usable), key=view.score, reverse=True)

    def merge(self, view: SearchView) -> Action | None:
        """An ensemble that costs no call, if there is one."""
        for gain in self.loose(view)[:REMEMBERED_GAINS]:
            if view.merges_cleanly(view.best.id, gain.id):
                return ensemble(view.best, gain)
        return None
