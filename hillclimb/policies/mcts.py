"""Monte Carlo tree search, in which an agent's attempt stands in for a rollout."""

import math

from attrs import define, field

from hillclimb.model.calls import Operator
from hillclimb.model.candidate import BASELINE, Action, Candidate
from hillclimb.model.view import SearchView
from hillclimb.policies import moves
from hillclimb.policies.base import Parameterised, param

BRANCHING = 3
"""How many of a node's children, the highest, stay in the running."""


@define(eq=False)
class _Node:
    id: str
    parent: _Node | None
    best: str
    """The highest candidate at or below it."""
    visits: int = 1
    children: list[_Node] = field(factory=list)

    def value(self, view: SearchView) -> float:
        best = view[self.best]
        return view.score(best if best.usable else view[self.id])


@define(slots=False, kw_only=True)
class TreeSearch(Parameterised):
    """Descends by UCT. At each node, giving it one more child competes with going on to one that it has."""

    name = "mcts"
    drafts: int = param(5, low=1)
    exploration: float = param(0.5)
    horizon: int = param(6, low=1, high=64)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._nodes = {BASELINE: _Node(BASELINE, None, BASELINE)}
        self._gains = moves.Gains()
        self._usual_gain = 0.0

    def propose(self, view: SearchView) -> Action | None:
        if action := self._gains.merge(view) or moves.debug(view, 1) or moves.draft(view, self.drafts):
            return action
        node = self._root(view)
        for _ in range(2 * self.horizon):
            if (child := self._descend(view, node)) is None:
                break
            node = child
        return Action(Operator.DRAFT) if node.id == BASELINE else Action(Operator.IMPROVE, node.id)

    def _root(self, view: SearchView) -> _Node:
        """Moves further than `horizon` behind the leader count as played."""
        node = self._nodes[view.best.id]
        for _ in range(self.horizon):
            if node.parent and view[node.parent.id].usable:
                node = node.parent
        return node

    def _descend(self, view: SearchView, node: _Node) -> _Node | None:
        doubt = self.exploration * self._usual_gain * view.budget.share * math.sqrt(math.log(node.visits + 1))
        # `view.children` counts attempts in flight, which spreads parallel slots over the tree.
        chosen, bound = None, view.score(view[node.id]) + doubt / math.sqrt(1 + len(view.children(node.id)))
        for child in node.children:
            if (
                view[child.id].usable
                and (upper := child.value(view) + doubt / math.sqrt(child.visits)) > bound
            ):
                chosen, bound = child, upper
        return chosen

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        self._gains.observe(view, candidate)
        # One with no score shares its parent's node, so that its repair becomes that parent's child.
        node = self._nodes[candidate.parent or BASELINE]
        if candidate.usable:
            node = _Node(candidate.id, node, candidate.id, visits=0)
        if view.gained(candidate):
            rise = abs(view.rise(candidate))
            self._usual_gain += (rise - self._usual_gain) * (0.3 if self._usual_gain else 1)
        self._nodes[candidate.id] = node
        self._back_up(view, node, candidate)

    def _back_up(self, view: SearchView, node: _Node, candidate: Candidate) -> None:
        for _ in range(2 * self.horizon):
            node.visits += 1
            if candidate.usable and view.score(candidate) > node.value(view):
                node.best = candidate.id
            if (parent := node.parent) is None:
                return
            if node.best == candidate.id:
                rivals = (one for one in dict.fromkeys((*parent.children, node)) if view[one.id].usable)
                parent.children = sorted(rivals, key=lambda one: -one.value(view))[:BRANCHING]
            node = parent
