"""Lineages as the arms of a bandit. Scores enter only as differences, in units that the search supplies."""

import math
from bisect import insort
from collections import Counter
from statistics import median

from attrs import define, field

from hillclimb.model.calls import Operator
from hillclimb.model.candidate import Candidate, Status
from hillclimb.model.view import SearchView

CONTENDERS = 16
"""How many of the highest tips compete with the leader."""
SAMPLED_DRAFTS = 64
EARLY_ATTEMPTS = 6
RUNNERS_UP = 6
GAINS_PER_ATTEMPT = 0.05
"""A lineage is credited only with the gains that the attempts left would bring at this cautious rate."""


@define
class _Arm:
    """Its next gain is expected to be `recent`, plus `youth` times the usual early gain."""

    tip: str
    attempts: int = 0
    recent: float = 0.0
    youth: float = 1.0
    fresh: list[Candidate] = field(factory=list)
    """Its best candidates that have not used up their patience."""


class Arms:
    def __init__(self, patience: int) -> None:
        self._patience = patience
        self._arms: dict[str, _Arm] = {}
        self._tries: Counter[str | None] = Counter()
        self._merged_into: dict[str, str] = {}
        self._draft_scores: list[float] = []
        self._spread = self._early_gains = self._early_wins = 0.0

    def observe(self, view: SearchView, candidate: Candidate) -> float:
        """Return what the candidate added to its lineage."""
        tip = view.lineage(candidate.lineage).tip
        if tip is None:
            return 0.0
        gain = view.rise(candidate) if tip.id == candidate.id and view.gained(candidate) else 0.0
        if (arm := self._arms.get(candidate.lineage)) is None:
            arm = self._arms[candidate.lineage] = _Arm(tip.id)
            self._count_draft(view.score(tip))
        elif candidate.paid:
            if candidate.status is not Status.BUGGY:  # A crash says nothing of the room that is left.
                self._count_attempt(arm, max(0.0, gain))
            self._tries[candidate.parent] += candidate.operator is Operator.IMPROVE
        elif gain and candidate.origin == "merge":
            self._merged_into[candidate.parents[1]] = candidate.id
        fresh = (one for one in (*arm.fresh, candidate) if one.usable and not self.worn(one.id))
        arm.tip, arm.fresh = tip.id, sorted(fresh, key=view.score, reverse=True)[:RUNNERS_UP]
        return gain

    def _count_draft(self, score: float) -> None:
        if len(self._draft_scores) < SAMPLED_DRAFTS:
            insort(self._draft_scores, score)
            # Only the upper half counts: one terrible draft is no reason to explore.
            self._spread = self._draft_scores[-1] - median(self._draft_scores)

    def _count_attempt(self, arm: _Arm, gain: float) -> None:
        # The size of a gain says more about the room that is left than a miss does.
        memory = 0.6 if gain else 0.98
        arm.recent, arm.youth = memory * arm.recent + (1 - memory) * gain, memory * arm.youth
        arm.attempts += 1
        if gain and arm.attempts <= EARLY_ATTEMPTS:
            self._early_gains += gain
            self._early_wins += 1

    @property
    def draft_lead(self) -> float:
        """How many early gains the best draft is ahead of the median one; zero until two have been seen."""
        return self._spread * self._early_wins / self._early_gains if self._early_wins >= 2 else 0.0

    def most_promising(self, view: SearchView, exploration: float, momentum: float) -> Candidate:
        """The tip with the highest upper bound on where it may end."""
        early_gain = (self._early_gains + self._spread) / (self._early_wins + 1)
        gains_to_come = min(momentum, GAINS_PER_ATTEMPT * view.budget.attempts)
        doubt = exploration * self._spread * view.budget.share * math.sqrt(math.log(view.attempts + 1))

        def promise(tip: Candidate) -> float:
            if (arm := self._arms.get(tip.lineage)) is None:
                return view.score(tip)
            bonus = doubt / math.sqrt(view.lineage(tip.lineage).attempts + 2)
            return view.score(tip) + gains_to_come * (arm.recent + arm.youth * early_gain) + bonus

        def absorbed(tip: Candidate) -> bool:
            return tip.id in self._merged_into and view[self._merged_into[tip.id]].usable

        return max((view.best, *(tip for tip in view.tips[:CONTENDERS] if not absorbed(tip))), key=promise)

    def worn(self, candidate_id: str) -> bool:
        return self._tries.get(candidate_id, 0) >= self._patience

    def worn_tip(self, lineage: str) -> str | None:
        """The lineage's tip as last observed, if it has used up its patience."""
        arm = self._arms.get(lineage)
        return arm.tip if arm and self.worn(arm.tip) else None

    def runner_up(self, view: SearchView, tip: Candidate) -> Candidate | None:
        """The best candidate of a worn tip's lineage that is not worn."""
        if not self.worn(tip.id):
            return None
        return next((one for one in self._arms[tip.lineage].fresh if view[one.id].usable), None)
