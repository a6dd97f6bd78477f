"""A search's journal together with the state that it folds to."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from hillclimb.model.events import Event
from hillclimb.model.journal import Chain
from hillclimb.model.state import State
from hillclimb.protocols import JournalBackend

Listener = Callable[[Event], object]
_INSTANT_SECONDS = 0.02


def is_trivial(cost_usd: float | None, seconds: float) -> bool:
    """Whether work is so cheap to repeat after a crash that its record may wait for the next write."""
    return cost_usd == 0 and seconds < _INSTANT_SECONDS


class Ledger:
    """Thread-safe. Listeners hear each event under `lock`, with `state` as that event left it."""

    def __init__(self, key: str, journal: JournalBackend) -> None:
        self.state = State()
        self.lock = threading.RLock()
        self.listeners: list[Listener] = []
        self._journal = journal
        self._chain = Chain(key)
        self._unwritten: list[str] = []
        self._began = time.monotonic()
        self._paused_at: float | None = None

    @property
    def written(self) -> int:
        return self._chain.length - len(self._unwritten)

    def now(self) -> float:
        """Seconds for which the search has run, over all its engines."""
        return (self._paused_at or time.monotonic()) - self._began

    def catch_up(self) -> None:
        """Fold in what an engine has written since the last call."""
        with self.lock:
            for event, elapsed in self._chain.decode(self._journal.read(self._chain.length)):
                self._apply(event, elapsed)
            self._began = time.monotonic() - self.state.spent.seconds

    def record(self, *events: Event, lazily: bool = False) -> None:
        """Journal events in one write. With `lazily`, they wait for the next one."""
        with self.lock:
            elapsed = round(self.now(), 3)
            self._unwritten += [self._chain.encode(event, elapsed) for event in events]
            try:
                if self._unwritten and not lazily:
                    self._journal.append(self._unwritten)
                    self._unwritten = []
            finally:
                # After a failed write the lines stay queued, so state and journal cannot part.
                self._apply_all(events, elapsed)

    @contextmanager
    def clock_paused(self) -> Iterator[None]:
        """Time spent waiting for the user is not the search's."""
        self._paused_at = time.monotonic()
        try:
            yield
        finally:
            self._began += time.monotonic() - self._paused_at
            self._paused_at = None

    def _apply_all(self, events: Sequence[Event], elapsed: float) -> None:
        """Even if a listener raises."""
        errors = []
        for event in events:
            try:
                self._apply(event, elapsed)
            except BaseException as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _apply(self, event: Event, elapsed: float) -> None:
        self.state.apply(event, elapsed)
        for listener in self.listeners:
            listener(event)
