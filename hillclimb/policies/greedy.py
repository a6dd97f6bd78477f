"""The plainest policy, and the yardstick for the others."""

from attrs import define, field

from hillclimb.model.calls import Operator
from hillclimb.model.candidate import Action, Candidate
from hillclimb.model.view import SearchView
from hillclimb.policies import moves
from hillclimb.policies.base import Parameterised, param


@define(slots=False, kw_only=True)
class Greedy(Parameterised):
    """Debug, draft a few approaches, improve the best, and combine what was gained at the end."""

    name = "greedy"
    drafts: int = param(5, low=1)
    debug_depth: int = param(2)
    endgame: float = param(0.1, high=1)
    _gains: moves.Gains = field(init=False, factory=moves.Gains)

    def propose(self, view: SearchView) -> Action | None:
        last_call = view.budget.attempts <= 1
        if (last_call or view.budget.share <= self.endgame) and (merge := self._gains.merge(view)):
            return merge
        if last_call and (others := self._gains.loose(view)):
            return moves.ensemble(view.best, others[0])
        return (
            moves.debug(view, self.debug_depth)
            or moves.draft(view, self.drafts)
            or Action(Operator.IMPROVE, view.best.id)
        )

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        self._gains.observe(view, candidate)
