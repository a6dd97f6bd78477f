"""The default policy."""

import math

from attrs import define, field

from hillclimb.model.calls import Operator
from hillclimb.model.candidate import Action, Candidate
from hillclimb.model.view import SearchView
from hillclimb.policies import moves
from hillclimb.policies.base import Parameterised, param


@define(slots=False, kw_only=True)
class Bandit(Parameterised):
    """UCB over lineages, with widening."""

    name = "bandit"
    drafts: int = param(3, low=1)
    debug_depth: int = param(2)
    exploration: float = param(2.0)
    _gains: moves.Gains = field(init=False, factory=moves.Gains)

    def propose(self, view: SearchView) -> Action | None:
        if action := self._gains.merge(view) or moves.debug(view, self.debug_depth):
            return action
        wanted = max(self.drafts, math.isqrt(view.attempts))
        if not view.tips or (moves.live_lineages(view) < wanted and view.budget.share > 0.3):
            return Action(Operator.DRAFT)
        tips = view.tips[:12]
        reach = self.exploration * (view.score(tips[0]) - view.score(tips[-1])) / 3 * view.budget.share

        def promise(tip: Candidate) -> float:
            tries = view.lineage(tip.lineage).attempts
            return view.score(tip) + reach * math.sqrt(math.log(view.attempts + 1) / (tries + 1))

        return Action(Operator.IMPROVE, max(tips, key=promise).id)

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        self._gains.observe(view, candidate)
