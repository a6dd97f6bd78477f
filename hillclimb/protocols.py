"""The three seams: how to search, who writes the code, and where records live."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from hillclimb.model.calls import OperatorRequest, OperatorResult
from hillclimb.model.candidate import Action, Candidate
from hillclimb.model.records import ControlCommand, RunMeta, SearchKey, SearchMeta, SearchRecord, SearchStatus
from hillclimb.model.view import SearchView


@runtime_checkable
class SearchPolicy(Protocol):
    """Chooses what to try next. Its class takes its `params` as keyword arguments.

    Calls come one at a time. A resumed search replays `observe` but not `propose`, so keep state
    only in `observe` and draw only from `view.rng`.
    """

    name: str
    params: dict[str, Any]

    def propose(self, view: SearchView) -> Action | None:
        """The next attempt. None holds the slot open; with nothing in flight, it ends the search.

        Once no call can be afforded, it is still asked while a gain merges cleanly into the leader, and only
        such an ensemble is taken up.
        """

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        """Called once for each candidate but the baseline, as it settles."""


@runtime_checkable
class Agent(Protocol):
    """Edits files, or answers a question. One object serves several threads at once."""

    name: str

    def invoke(self, request: OperatorRequest) -> OperatorResult:
        """Work in `request.workdir` until done, out of time or stopped. Return failures, don't raise them."""


@runtime_checkable
class PricedAgent(Protocol):
    """Optional for an agent: lets `budget.cost` be refused before the first call and not after it."""

    def knows_cost(self, model: str | None) -> bool: ...


@runtime_checkable
class RecoverableAgent(Protocol):
    """Optional for an agent: lets a call that outlived its engine be counted, and scored if it finished."""

    def recover(self, request: OperatorRequest) -> OperatorResult | None:
        """What `request.log` says of an earlier call, or None if none began. It starts nothing."""


class JournalBackend(Protocol):
    """One search's records: lines of ASCII text. It has one writer and any number of readers."""

    def append(self, records: Sequence[str]) -> None:
        """Add records in order. They are durable on return; a half-written one is never read."""

    def read(self, after: int = 0) -> list[str]:
        """The records that follow the first `after`. Reading changes nothing."""


@runtime_checkable
class DataStore(Protocol):
    """Keeps records. Its class takes the data folder and `store.url`. Threads and processes share it."""

    def record_run(self, meta: RunMeta) -> None:
        """Insert or replace."""

    def record_search(self, meta: SearchMeta) -> None:
        """Insert or replace."""

    def runs(self) -> list[RunMeta]:
        """Oldest first."""

    def searches(self, problem_key: str | None = None, run_id: str | None = None) -> list[SearchRecord]:
        """Oldest first. One damaged search does not hide the others."""

    def search(self, key: SearchKey) -> SearchRecord | None: ...

    def journal(self, key: SearchKey) -> JournalBackend: ...

    def write_status(self, key: SearchKey, status: SearchStatus) -> None: ...

    def read_status(self, key: SearchKey) -> SearchStatus | None: ...

    def enqueue_command(self, key: SearchKey, cmd: ControlCommand) -> None: ...

    def drain_commands(self, key: SearchKey) -> list[ControlCommand]:
        """Oldest first. Each is consumed once."""

    def clear_stale_stops(self, key: SearchKey) -> None:
        """Drop queued `stop` commands, which were meant for an engine that is gone."""

    def close(self) -> None: ...


@runtime_checkable
class ErasableStore(Protocol):
    """Optional for a store: lets `hillclimb rm` delete a search's records."""

    def erase(self, key: SearchKey) -> None: ...
