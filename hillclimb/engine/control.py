"""The engine's link to the outside while it runs: heartbeat, queued commands and the clock."""

import os
import socket
import threading
import time
from collections.abc import Callable

from hillclimb import durable
from hillclimb.engine import instrument
from hillclimb.engine.allowance import Allowance
from hillclimb.engine.session import Session
from hillclimb.engine.space import require_disk_space
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import Ended, Event, Noted, Parked, Pruned, StopReason, Unparked
from hillclimb.model.records import ControlCommand, SearchStatus
from hillclimb.model.summary import summarize

TICK_SECONDS = 0.2
HEARTBEAT_SECONDS = 2.0
# Looking for tampering walks the snapshot, which may take no more than this share of the time.
_INSPECTION_SHARE = 0.01


class Control:
    def __init__(
        self, session: Session, allowance: Allowance, on_error: Callable[[BaseException], None]
    ) -> None:
        self.stop_asked = False
        self.finish_asked = False
        self._closing = False
        self._ticking = threading.Lock()
        self._session = session
        self._allowance = allowance
        self._on_error = on_error
        self._answer: bool | None = None
        self._next_beat = self._next_inspection = time.monotonic() + HEARTBEAT_SECONDS
        self._patched = ""
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="hillclimb-control", daemon=True)
        session.ledger.listeners.append(self._hear)

    def start(self) -> None:
        require_disk_space(self._session.folder.path)
        self._take_commands()
        self.beat()
        self._thread.start()

    def begin_closing(self) -> None:
        """From here on only a stop or the time limit itself pulls the brake."""
        with self._ticking:
            self._closing = True
            self._session.brake.release()

    def stop(self) -> None:
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()

    def beat(self) -> None:
        """Publish the summary, and the patch that it names."""
        session = self._session
        with session.ledger.lock:
            session.ledger.record()
            self.write_patch()
            summary = summarize(session.state, session.folder.path)
            if not session.state.ended:
                summary["seconds"] = round(session.ledger.now(), 1)
            status = SearchStatus(
                session.state.phase,
                time.time(),
                socket.gethostname(),
                os.getpid(),
                session.ledger.written,
                summary,
            )
            session.store.write_status(session.meta.key, status)

    def write_patch(self) -> None:
        best, patch = self._session.state.best.id, self._session.folder.patch
        if best == BASELINE:
            patch.unlink(missing_ok=True)
        elif best != self._patched:
            durable.replace(patch, self._session.shelf.patch(best), synced=True)
        self._patched = best

    def _hear(self, event: Event) -> None:
        if isinstance(event, Parked | Unparked):
            self._next_beat = 0.0

    def _watch(self) -> None:
        while not self._done.wait(TICK_SECONDS):
            try:
                with self._ticking:
                    self._tick()
            except Exception as error:
                self._on_error(error)

    def _tick(self) -> None:
        allowance, brake = self._allowance, self._session.brake
        if (allowance.seconds_left() if self._closing else allowance.seconds_to_search()) <= 0:
            brake.pull(Ended(StopReason.TIME))
        if not self.stop_asked:
            self._take_commands()
        if self.stop_asked or (self.finish_asked and not self._closing):
            brake.pull(Ended(StopReason.STOPPED))
        # Stopping a little early leaves room to save the work in flight.
        require_disk_space(self._session.folder.path)
        now = time.monotonic()
        if now >= self._next_beat:
            self._next_beat = now + HEARTBEAT_SECONDS
            self.beat()
        if now >= self._next_inspection:
            instrument.verify(self._session.baseline)
            self._next_inspection = now + max(HEARTBEAT_SECONDS, (time.monotonic() - now) / _INSPECTION_SHARE)

    def _take_commands(self) -> None:
        session = self._session
        for command in session.store.drain_commands(session.meta.key):
            self._obey(command)
        parked = session.state.parked
        # An answer given while no engine ran waits for its question to be asked again.
        if self._answer is not None and parked and parked.on in ("approval", "review"):
            session.ledger.record(Unparked(self._answer))
            self._answer = None

    def _obey(self, command: ControlCommand) -> None:
        session = self._session
        match command.name:
            case "stop":
                self.stop_asked = True
            case "finish":
                self.finish_asked = True
            case "note":
                session.ledger.record(Noted(command.argument))
            case "prune" if command.argument in session.state.candidates.keys() - {BASELINE}:
                session.ledger.record(Pruned(command.argument))
            case "approve" | "decline":
                self._answer = command.name == "approve"
