"""The train standings, indexed so that no question from a policy scans the search."""

from bisect import bisect_left, insort
from collections import defaultdict

from attrs import frozen

from hillclimb.model.candidate import BASELINE, Candidate, Status


@frozen
class Lineage:
    """A draft and its descendants."""

    id: str
    tip: Candidate | None = None
    """Its best usable candidate."""
    attempts: int = 0
    """Paid attempts, those in flight included."""
    in_flight: int = 0


def _rank(candidate: Candidate) -> tuple[float, int]:
    assert candidate.score is not None
    return -candidate.score, int(candidate.id[1:])


def _swap(ranking: list[Candidate], old: Candidate | None, new: Candidate | None) -> None:
    if old and old.usable:
        del ranking[bisect_left(ranking, _rank(old), key=_rank)]
    if new and new.usable:
        insort(ranking, new, key=_rank)


class Board:
    """Holds every candidate with its scores turned so that higher is better."""

    def __init__(self) -> None:
        self.candidates: list[Candidate] = []
        self.ranked: list[Candidate] = []
        self.tips: list[Candidate] = []
        self.in_flight: dict[str, Candidate] = {}
        self.buggy_tips: dict[str, Candidate] = {}
        self.lineages: dict[str, Lineage] = {}
        self.children: defaultdict[str, list[str]] = defaultdict(list)
        self.leader = BASELINE

    def get(self, candidate_id: str) -> Candidate:
        return self.candidates[int(candidate_id[1:])]

    def add(self, candidate: Candidate) -> None:
        self.candidates.append(candidate)
        if candidate.id == BASELINE:
            return
        self.in_flight[candidate.id] = candidate
        for parent in candidate.parents:
            self.children[parent].append(candidate.id)
            self.buggy_tips.pop(parent, None)
        old = self.lineages.get(candidate.lineage) or Lineage(candidate.lineage)
        self.lineages[old.id] = Lineage(old.id, old.tip, old.attempts + candidate.paid, old.in_flight + 1)

    def update(self, candidate: Candidate) -> None:
        """Take in a candidate that has settled, or has been barred or found buggy since."""
        position = int(candidate.id[1:])
        old, self.candidates[position] = self.candidates[position], candidate
        _swap(self.ranked, old, candidate)
        if candidate.status is Status.BUGGY and not candidate.barred and not self.children.get(candidate.id):
            self.buggy_tips[candidate.id] = candidate
        else:
            self.buggy_tips.pop(candidate.id, None)
        landed = candidate.settled and self.in_flight.pop(candidate.id, None) is not None
        if lineage := self.lineages.get(candidate.lineage):
            self._retip(lineage, self._tip(lineage, candidate), landed)

    def lead(self, candidate_id: str) -> None:
        """The leader tips its lineage even when a lucky run ranks a relative higher."""
        self.leader = candidate_id
        leader = self.get(candidate_id)
        if leader.usable and (lineage := self.lineages.get(leader.lineage)):
            self._retip(lineage, leader)

    def _retip(self, lineage: Lineage, tip: Candidate | None, landed: bool = False) -> None:
        self.lineages[lineage.id] = Lineage(lineage.id, tip, lineage.attempts, lineage.in_flight - landed)
        if tip is not lineage.tip:
            _swap(self.tips, lineage.tip, tip)

    def _tip(self, lineage: Lineage, changed: Candidate) -> Candidate | None:
        tip = lineage.tip
        if tip and tip.id == changed.id:
            return next((other for other in self.ranked if other.lineage == lineage.id), None)
        if changed.usable and (tip is None or (tip.id != self.leader and _rank(changed) < _rank(tip))):
            return changed
        return tip
