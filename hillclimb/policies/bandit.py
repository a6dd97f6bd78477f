"""The default policy."""

import math
from collections import Counter

from attrs import define

from hillclimb.model.calls import Operator
from hillclimb.model.candidate import Action, Candidate, Status
from hillclimb.model.view import SearchView
from hillclimb.policies import moves
from hillclimb.policies.arms import Arms
from hillclimb.policies.base import Parameterised, param
from hillclimb.policies.odds import Casting, Odds

FORESIGHT = 150
"""Drafts pay best when made early, so widening counts up to this many of the attempts to come."""
DECISIVE_LEAD = 10
"""Where a good draft is worth more gains than this, the approach matters most, and widening up to doubles."""


@define(slots=False, kw_only=True)
class Bandit(Parameterised):
    """UCB over lineages with widening; Thompson sampling over moves, agents and kinds of change."""

    name = "bandit"
    drafts: int = param(3, low=1)
    widening: float = param(0.9)
    exploration: float = param(0.5)
    momentum: float = param(4.5)
    patience: int = param(6, low=1)
    debug_depth: int = param(2)
    thrift: float = param(1.0, high=4)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._arms, self._gains = Arms(self.patience), moves.Gains()
        self._moves, self._casting = Odds(), Casting()
        # These start as priors: repairs work three times in five, and new changes three times in four.
        self._worked = Counter(repair=3, change=3)
        self._tried = Counter(repair=5, change=4)

    def propose(self, view: SearchView) -> Action | None:
        if merge := self._gains.merge(view):
            return merge
        if self._casting.tuners and view.rng.random() < 0.5:
            return Action(Operator.IMPROVE, view.best.id, agent=view.rng.choice(self._casting.tuners))
        action = self._repair(view) or self._widen(view) or self._advance(view)
        return self._casting.cast(view, action, self.thrift)

    def _repair(self, view: SearchView) -> Action | None:
        """A repair only recovers an unscored idea, so it must work more often than a new one."""
        repairs, changes = (self._worked[effort] / self._tried[effort] for effort in ("repair", "change"))
        return moves.debug(view, self.debug_depth) if repairs >= changes else None

    def _widen(self, view: SearchView) -> Action | None:
        widened = self.widening * math.sqrt(view.attempts + min(FORESIGHT, view.budget.attempts))
        widened *= min(2, max(1, self._arms.draft_lead / DECISIVE_LEAD))
        return moves.draft(view, max(self.drafts, widened, 0 if view.tips else view.parallel))

    def _advance(self, view: SearchView) -> Action:
        """Improve a tip, step aside from one that keeps failing, or take in a gain that conflicts."""
        tip = self._arms.most_promising(view, self.exploration, self.momentum)
        options = {"persist" if self._arms.worn(tip.id) else "improve": Action(Operator.IMPROVE, tip.id)}
        if runner_up := self._arms.runner_up(view, tip):
            options["step aside"] = Action(Operator.IMPROVE, runner_up.id)
        if tip.id == view.best.id and (loose := self._gains.loose(view)):
            options["ensemble"] = moves.ensemble(tip, loose[0])
        return options[max(options, key=lambda move: self._moves.draw(move, view.rng))]

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        if candidate.status is Status.LOST:
            return
        move = self._move(candidate)
        gain = self._arms.observe(view, candidate)
        self._gains.observe(view, candidate)
        self._casting.observe(view, candidate)
        if candidate.paid and candidate.status is not Status.FAILED:
            self._moves.record(move, gain > 0)
            effort = "repair" if candidate.operator is Operator.DEBUG else "change"
            self._worked[effort] += candidate.status is Status.SCORED
            self._tried[effort] += 1

    def _move(self, candidate: Candidate) -> str:
        """Which of the options in `_advance` led to it, or else its operator."""
        if candidate.operator is Operator.IMPROVE and (worn := self._arms.worn_tip(candidate.lineage)):
            return "persist" if candidate.parent == worn else "step aside"
        return str(candidate.operator)
