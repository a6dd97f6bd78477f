"""One engine's run of a search, from preflight to its last record."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from hillclimb.engine import instrument, owner, preflight, recovery
from hillclimb.engine.allowance import Allowance
from hillclimb.engine.attempts import Attempts
from hillclimb.engine.calls import Caller
from hillclimb.engine.control import Control
from hillclimb.engine.council import Council
from hillclimb.engine.digest import Digest
from hillclimb.engine.keeper import Keeper
from hillclimb.engine.ledger import Ledger
from hillclimb.engine.meter import Gauge
from hillclimb.engine.panel import Panel
from hillclimb.engine.prompts import Prompts
from hillclimb.engine.scheduler import Scheduler
from hillclimb.engine.session import Session
from hillclimb.engine.shelf import Shelf
from hillclimb.errors import Blocked, Cancelled, HillclimbError, InfrastructureFault, RecordError, Tampered
from hillclimb.model.candidate import Candidate, Status
from hillclimb.model.events import Ended, Event, Settled, StopReason
from hillclimb.protocols import SearchPolicy


class Bench:
    """The parts that measure and judge. `try`, `check` and `trim` use them with no policy."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.allowance = Allowance(session)
        self.prompts = Prompts(session)
        self.caller = Caller(session, self.allowance)
        self.panel = Panel(session, self.caller, self.prompts)
        self.gauge = Gauge(session, self.allowance, self.panel)
        self.keeper = Keeper(
            session, self.gauge, self.panel, Council(session, self.gauge, self.panel, self.prompts)
        )
        self.attempts = Attempts(session, self.caller, self.prompts, self.gauge, self.keeper)


def _let_observe(policy: SearchPolicy, ledger: Ledger, shelf: Shelf) -> None:
    def hear(event: Event) -> None:
        if isinstance(event, Settled):
            policy.observe(shelf.view(), ledger.state.board.get(event.candidate))

    ledger.listeners.append(hear)


class Climb:
    def __init__(self, session: Session, policy: SearchPolicy) -> None:
        self.error: BaseException | None = None
        """What broke, if the search did not end in order."""
        self._session = session
        self._state = session.state
        self._policy = policy
        self._bench = Bench(session)
        self._control = Control(session, self._bench.allowance, self.abort)
        self._scheduler: Scheduler | None = None
        if session.state.settled:
            past = Ledger(session.meta.key, session.store.journal(session.meta.key))
            _let_observe(
                policy, past, Shelf(session.folder, session.baseline, past.state, session.shelf.merging)
            )
            past.catch_up()
        _let_observe(policy, session.ledger, session.shelf)

    def interrupt(self) -> None:
        """Stop in order. It takes no lock, so a signal handler may call it."""
        self._control.stop_asked = True
        # A shutdown signals the commands too, and their deaths must not count before the next tick.
        brake = self._session.brake
        brake.ending = brake.ending or Ended(StopReason.STOPPED)

    def prepare(self) -> None:
        """Everything that comes before the first attempt."""
        try:
            self._prepare()
        except Exception as error:
            self.abort(error)

    def _prepare(self) -> None:
        session, state, bench = self._session, self._state, self._bench
        self._control.start()
        bench.prompts.check()
        instrument.verify(session.baseline, thorough=bool(state.calibration))
        recovery.recover(session)
        if not state.calibration:
            preflight.calibrate(session, bench.gauge)
        if session.settings.search.approve and not owner.approves_brief(session, bench.prompts):
            session.brake.pull(Ended(StopReason.STOPPED, "The brief was not approved."))
            return
        for candidate in list(state.board.in_flight.values()):
            if candidate.origin == "carried":
                bench.attempts.carry_out(candidate.id)
        bench.keeper.consider()

    def step(self) -> Candidate | None:
        if not self._state.calibration:
            return None
        if self._scheduler is None:
            bench = self._bench
            parts = bench.allowance, bench.attempts, bench.keeper, bench.panel
            self._scheduler = Scheduler(self._session, self._policy, *parts, self.abort)
        while True:
            try:
                return self._scheduler.step()
            except Exception as error:
                self.abort(error)

    def flush(self) -> None:
        """Write the records that were waiting for the next write, as the caller may now act on them."""
        try:
            self._session.ledger.record()
        except Exception as error:
            self.abort(error)

    def abort(self, error: BaseException) -> None:
        """End the work in flight because of an exception, on whichever thread it arose."""
        if isinstance(error, Cancelled | KeyboardInterrupt):
            ending = Ended(StopReason.STOPPED)
        elif isinstance(error, Tampered):
            ending = Ended(StopReason.TAMPERED, str(error))
        elif isinstance(error, Blocked | InfrastructureFault):
            ending = Ended(StopReason.BLOCKED, str(error))
        else:
            self.error = self.error or self._explained(error)
            ending = Ended(StopReason.ERROR, str(self.error) or type(error).__name__)
        self._session.brake.pull(ending)

    def finish(self) -> None:
        """Let the work in flight end, close the search unless it was cut short, and journal why it ended."""
        session = self._session
        if self._scheduler:
            self._scheduler.drain()
        ending = session.brake.ending or Ended(
            self._scheduler.reason if self._scheduler else StopReason.STOPPED
        )
        if not session.brake.ending or self._closes_after(ending):
            ending = self._close(ending)
        self._control.stop()
        try:
            # The patch comes first, so that no crash leaves a finished search without it.
            self._control.write_patch()
        except (HillclimbError, OSError) as error:
            self.abort(error)
            ending = session.brake.ending or ending
        with self._noting_errors():
            session.ledger.record(ending)
        with self._noting_errors():
            self._control.beat()
            if self._state.settled and not session.meta.label:
                Digest(session).bequeath()

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A listener is the user's code.
            self.error = self.error or self._explained(error)

    def _closes_after(self, ending: Ended) -> bool:
        """Whether a search that was cut short still gets its last gate and its closing."""
        if not self._state.calibration or ending.reason in (StopReason.ERROR, StopReason.TAMPERED):
            return False
        if ending.reason is StopReason.BLOCKED:
            # A blocked search may be resumed, and the holdout is good for one read.
            return not self._bench.keeper.has_holdout and not self._state.parked
        return ending.reason is not StopReason.STOPPED or self._control.finish_asked

    def _close(self, ending: Ended) -> Ended:
        session, state = self._session, self._state
        self._control.begin_closing()
        try:
            if ending.reason is not StopReason.BLOCKED:
                for candidate_id in list(state.board.in_flight):
                    reason = "The search ended before it was scored."
                    session.ledger.record(Settled(candidate_id, Status.LOST, reason=reason))
            self._bench.keeper.finish()
        except Exception as error:
            self.abort(error)
        cut_short = session.brake.ending
        if cut_short and (ending.reason is not StopReason.BLOCKED or self.error):
            return cut_short
        if self._bench.allowance.goal_reached() is StopReason.TARGET:
            return Ended(StopReason.TARGET)
        return Ended(StopReason.STOPPED, final=True) if ending.reason is StopReason.STOPPED else ending

    def _explained(self, error: BaseException) -> BaseException:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if full or isinstance(error, RecordError):
            return RecordError(f"{error} Fix that, then run `hillclimb resume {self._session.meta.key}`.")
        if isinstance(error, HillclimbError):
            return error
        wrapped = HillclimbError(f"The search failed with {type(error).__name__}: {error}")
        wrapped.__cause__ = error
        return wrapped
