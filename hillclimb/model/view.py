"""All that a policy may know about a search."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any, overload

from hillclimb.model.board import Lineage
from hillclimb.model.budget import BudgetLeft
from hillclimb.model.candidate import BASELINE, Candidate
from hillclimb.model.state import State


class _ReadOnly[Item](Sequence[Item]):
    """Shares a list without copying it."""

    def __init__(self, items: list[Item]) -> None:
        self._items = items

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


class SearchView:
    """A read-only window on a search, valid for the call that receives it.

    It holds train scores only, turned so that higher is better.
    """

    def __init__(self, state: State, merges: Callable[[str, str], bool] = lambda one, other: False) -> None:
        self._state = state
        self._board = state.board
        self._merges = merges

    def __getitem__(self, candidate_id: str) -> Candidate:
        return self._board.get(candidate_id)

    @property
    def candidates(self) -> Sequence[Candidate]:
        """All of them, in the order proposed, from the baseline on."""
        return _ReadOnly(self._board.candidates)

    @property
    def baseline(self) -> Candidate:
        return self[BASELINE]

    @property
    def best(self) -> Candidate:
        """The leader on train; the baseline until something beats it."""
        return self[self._board.leader]

    @property
    def ranked(self) -> Sequence[Candidate]:
        """The usable candidates, the baseline among them, from the highest score down."""
        return _ReadOnly(self._board.ranked)

    @property
    def lineages(self) -> Sequence[Lineage]:
        return tuple(self._board.lineages.values())

    @property
    def lineage_count(self) -> int:
        return len(self._board.lineages)

    def lineage(self, lineage_id: str) -> Lineage:
        return self._board.lineages.get(lineage_id) or Lineage(lineage_id)

    @property
    def tips(self) -> Sequence[Candidate]:
        """The tip of each lineage that has one, from the highest score down."""
        return _ReadOnly(self._board.tips)

    @property
    def in_flight(self) -> Sequence[Candidate]:
        return tuple(self._board.in_flight.values())

    @property
    def buggy_tips(self) -> Iterator[Candidate]:
        """Buggy candidates that nothing has built on yet, newest first."""
        return reversed(self._board.buggy_tips.values())

    def children(self, candidate_id: str) -> Sequence[str]:
        """The ids of the candidates that have this one among their parents."""
        return _ReadOnly(self._board.children.get(candidate_id, []))

    def debug_depth(self, candidate: Candidate) -> int:
        """How many debug steps in a row led to this candidate."""
        depth = 0
        while candidate.operator == "debug" and candidate.parent:
            depth, candidate = depth + 1, self[candidate.parent]
        return depth

    def score(self, candidate: Candidate) -> float:
        """Its score or, if it has none, that of the nearest ancestor that has."""
        while candidate.score is None:
            candidate = self[candidate.parent or BASELINE]
        return candidate.score

    def rise(self, candidate: Candidate) -> float:
        """How far it scores above the better of its parents."""
        return self.score(candidate) - max(self.score(self[one]) for one in candidate.parents or (BASELINE,))

    def gained(self, candidate: Candidate) -> bool:
        """Whether it is usable, and leads or beats its parents by more than the noise."""
        return candidate.usable and (candidate.id == self._board.leader or self.rise(candidate) > self.noise)

    def merges_cleanly(self, one: str, other: str) -> bool:
        """Whether an ensemble of these two is something new that costs no agent call."""
        return self._merges(one, other)

    @property
    def attempts(self) -> int:
        """Paid attempts so far, those in flight included."""
        return self._state.attempts

    @cached_property
    def budget(self) -> BudgetLeft:
        return self._state.budget_left()

    @property
    def agents(self) -> tuple[str, ...]:
        """The agents on offer, as `name` or `name:model`."""
        return self._state.terms.agents

    @property
    def parallel(self) -> int:
        return self._state.terms.parallel

    @property
    def noise(self) -> float:
        """The standard deviation of one run; zero if the measure is deterministic."""
        return self._state.calibration.noise if self._state.calibration else 0.0

    @cached_property
    def rng(self) -> Random:
        """Seeded by the search and its size, so that a resumed search draws the same."""
        return Random(self._state.terms.seed * 1_000_003 + len(self._board.candidates))
