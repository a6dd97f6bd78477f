"""Keeps the slots full. It sleeps until an attempt finishes or gives up its slot."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue

from hillclimb.engine.allowance import Allowance
from hillclimb.engine.attempts import UNCHANGED, Attempts
from hillclimb.engine.keeper import Keeper
from hillclimb.engine.panel import Panel
from hillclimb.engine.proposer import Proposer
from hillclimb.engine.session import Session
from hillclimb.engine.workshop import WORKER_LOST
from hillclimb.errors import Blocked
from hillclimb.model.calls import Operator
from hillclimb.model.candidate import Action, Candidate, Status
from hillclimb.model.events import Event, StopReason, Unparked
from hillclimb.model.view import SearchView
from hillclimb.protocols import SearchPolicy

BREAKER_CALLS = 3
STALL_MISSES = 6
_MERGE_RIVALS = 16


def _may_merge(view: SearchView) -> bool:
    rivals = view.ranked[: _MERGE_RIVALS + view.parallel]
    return any(view.gained(rival) and view.merges_cleanly(view.best.id, rival.id) for rival in rivals)


class Scheduler:
    def __init__(
        self,
        session: Session,
        policy: SearchPolicy,
        allowance: Allowance,
        attempts: Attempts,
        keeper: Keeper,
        panel: Panel,
        on_error: Callable[[BaseException], None],
    ) -> None:
        self.reason = StopReason.STOPPED
        """Why there will be no more attempts; `stopped` for as long as there could be."""
        self._session = session
        self._state = session.state
        self._policy = policy
        self._allowance = allowance
        self._attempts = attempts
        self._keeper = keeper
        self._panel = panel
        self._on_error = on_error
        self._proposer = Proposer(session)
        self._slots = session.settings.search.parallel
        # Attempts that have given up their slots run on beside those that hold one.
        self._most_running = 2 * self._slots if self._slots > 1 else 1
        self._threads = ThreadPoolExecutor(self._most_running, thread_name_prefix="hillclimb")
        self._wakeups: SimpleQueue[str | None] = SimpleQueue()
        self._running: set[str] = set()
        self._in_slots: set[str] = set()
        self._left_over = deque(self._state.board.in_flight)
        self._fruitless: list[Candidate] = []
        self._diagnosing = False
        session.ledger.listeners.append(self._hear)

    def step(self) -> Candidate | None:
        """Run until one more attempt is over. None means that there will be no more."""
        while True:
            self._fill()
            if not self._running:
                return None
            if finished := self._wakeups.get():
                self._running.remove(finished)
                if (candidate := self._state.candidates[finished]).settled:
                    self._trip_breaker(candidate)
                    return candidate

    def drain(self) -> None:
        self._threads.shutdown()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Unparked):
            self._wakeups.put(None)

    def _fill(self) -> None:
        while len(self._in_slots) < self._slots and len(self._running) < self._most_running:
            if self._session.brake.ending or self._state.parked:
                return
            candidate_id = self._left_over.popleft() if self._left_over else self._propose()
            if candidate_id is None:
                return
            self._running.add(candidate_id)
            self._in_slots.add(candidate_id)
            if self._slots == 1:
                # On the caller's own thread, which is quicker, and is where its functions expect to run.
                self._attempt(candidate_id)
            else:
                self._threads.submit(self._attempt, candidate_id)

    def _propose(self) -> str | None:
        with self._session.ledger.lock:
            if reason := self._allowance.no_more_candidates():
                self.reason = reason
                return None
            out_of_calls = self._allowance.no_more_calls()
            view = self._session.shelf.view()
            if out_of_calls and not _may_merge(view):
                self.reason = out_of_calls
                return None
            if self._session.council_sits():
                # Critiques are of the best, and only a change to the best can answer them.
                action = self._state.standing and Action(Operator.IMPROVE, self._state.best.id)
            else:
                action = self._policy.propose(view)
            candidate = action and self._proposer.realise(action, view.rng, may_call=not out_of_calls)
            if candidate and candidate.paid:
                self._allowance.grant(candidate.id)
            self.reason = out_of_calls or (StopReason.STOPPED if candidate else StopReason.EXHAUSTED)
            return candidate.id if candidate else None

    def _attempt(self, candidate_id: str) -> None:
        # One slot means one thing at a time, so that each attempt knows how the last one ended.
        give_up_slot = partial(self._free, candidate_id) if self._slots > 1 else lambda: None
        try:
            self._attempts.carry_out(candidate_id, give_up_slot)
            self._keeper.consider(on_wait=give_up_slot)
            self._diagnose_stall()
        except BaseException as error:
            self._on_error(error)
            if isinstance(error, KeyboardInterrupt):
                raise
        finally:
            self._in_slots.discard(candidate_id)
            self._wakeups.put(candidate_id)

    def _free(self, candidate_id: str) -> None:
        self._in_slots.discard(candidate_id)
        self._wakeups.put(None)

    def _diagnose_stall(self) -> None:
        state = self._state
        with self._session.ledger.lock:
            stalled = state.misses >= STALL_MISSES and not state.diagnosed and not self._diagnosing
            if not stalled or not self._session.roster.judges or self._allowance.no_more_calls():
                return
            self._diagnosing = True
        try:
            self._panel.diagnose()
        finally:
            self._diagnosing = False

    def _trip_breaker(self, candidate: Candidate) -> None:
        # One dead worker loses all its calls at once, which says nothing of the agent.
        if not candidate.paid or candidate.reason == WORKER_LOST:
            return
        fruitless = candidate.reason == UNCHANGED or (
            candidate.status in (Status.FAILED, Status.LOST) and not candidate.change.digest
        )
        self._fruitless = [*self._fruitless, candidate] if fruitless else []
        if len(self._fruitless) < BREAKER_CALLS or self._session.brake.ending:
            return
        # Calls that the budget cut short are no sign of a broken agent.
        if self._allowance.no_more_calls() not in (StopReason.TIME, StopReason.COST):
            raise Blocked(
                f"{BREAKER_CALLS} calls in a row failed or changed nothing. The last, to {candidate.agent}: "
                f"{candidate.reason} Its prompt and log are in {self._session.folder.candidate(candidate.id)}"
            )
