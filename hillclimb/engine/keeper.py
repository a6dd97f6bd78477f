"""Moves the best: the gate, the checks that can veto it, and the closing measurement."""

import threading
from collections.abc import Callable

from attrs import evolve

from hillclimb.engine import instrument, owner
from hillclimb.engine.council import Council
from hillclimb.engine.folders import problem_folder
from hillclimb.engine.ledger import is_trivial
from hillclimb.engine.meter import Gauge
from hillclimb.engine.panel import Panel
from hillclimb.engine.session import Session
from hillclimb.evaluation.keep import Crashed
from hillclimb.evaluation.rig import Buggy
from hillclimb.model.candidate import BASELINE, Status
from hillclimb.model.events import Closed, Decided, GateOpened, Settled
from hillclimb.model.evidence import Closing, Decision, Reason, Stage
from hillclimb.model.trial import Split

SPOT_CHECK_NOISES = 3
_TESTS_HOLD = (Reason.LEADS, Reason.SIMPLER, Reason.NO_CHANGE, Reason.WITHIN_NOISE, Reason.TOO_SMALL)


def crashed(session: Session, crash: Crashed, stage: Stage) -> Decided:
    trial = crash.trial
    return Decided(Decision(stage, trial.candidate, session.state.best.id, Reason.BUGGY, trial.error))


class Keeper:
    def __init__(self, session: Session, gauge: Gauge, panel: Panel, council: Council) -> None:
        self._council = council
        self._session = session
        self._state = session.state
        self._gauge = gauge
        self._panel = panel
        self._gating = threading.Lock()

    def consider(self, *, final: bool = False, on_wait: Callable[[], None] = lambda: None) -> None:
        """Put the leader to the gate if that is due, and no other thread is doing so."""
        if not self._gating.acquire(blocking=False):
            return
        try:
            while self._session.referee.gate_due(final=final) and self._affords_a_read(final):
                on_wait()
                self.gate(self._state.leader.id)
            if not final:
                self._council.convene()
        finally:
            self._gating.release()

    def gate(self, candidate: str) -> Decision:
        session, referee = self._session, self._session.referee
        meter = self._gauge.meter(Stage.GATE, lambda: self._promised() + referee.reserve(gate=False))
        if meter.runs_left() < referee.fewest_runs():
            # Without a proof there would be nothing to close.
            meter = self._gauge.meter(Stage.GATE, self._promised)
        with self._gauge.lane.held():
            if is_read := referee.is_read():
                session.ledger.record(GateOpened(candidate))
            try:
                decision = referee.gate(meter, candidate)
            except Crashed as crash:
                decision = crashed(session, crash, Stage.GATE).decision
        if decision.passed:
            decision = self.vetted(decision)
        run = self._state.calibration
        assert run
        session.ledger.record(Decided(decision), lazily=not is_read and is_trivial(run.cost_usd, run.seconds))
        return decision

    def put_to_council(self, scored: Settled) -> None:
        """Settle a candidate in the second stage, where a score has only to hold."""
        assert scored.decision
        with self._council.sitting:
            if scored.decision.reason not in _TESTS_HOLD:
                self._session.ledger.record(scored)
                return
            try:
                decision = self._council.hear(scored.candidate)
            except Buggy as failure:
                self._session.ledger.record(Settled(scored.candidate, Status.BUGGY, reason=str(failure)))
                return
            decision = self.vetted(decision) if decision.passed else decision
            self._session.ledger.record(evolve(scored, decision=decision))

    def vetted(self, decision: Decision) -> Decision:
        """A would-be keep, or its veto by the spot check or the owner."""
        instrument.verify(self._session.baseline)
        if self._needs_spot_check(decision):
            check = self._panel.spot_check(decision.candidate, decision.against)
            if check and check.games_measure:
                return evolve(decision, reason=Reason.FLAGGED, detail=f"It games the measure: {check.reason}")
        if self._session.settings.search.review and not owner.approves_keep(self._session, decision):
            return evolve(decision, reason=Reason.DECLINED, detail="The owner said no.")
        return decision

    def finish(self) -> None:
        """The last gate and the closing. A score that proves unrepeatable sends the best round again."""
        while self._state.closing is None:
            self.consider(final=True)
            if self._state.best.id == BASELINE:
                return
            self.close()

    def close(self, *, holdout: bool = True) -> None:
        session, best = self._session, self._state.best.id
        instrument.verify(session.baseline, thorough=True)
        if failure := self._gauge.guard(best, fresh=True):
            closing = Closing(Decision(Stage.CLOSING, best, BASELINE, Reason.GUARD_FAILED, failure))
        else:
            reads = self._count_holdout_read() if holdout and self.has_holdout else 0
            try:
                closing = session.referee.close(self._gauge.meter(Stage.CLOSING), holdout=holdout)
            except Crashed as crash:
                closing = Closing(crashed(session, crash, Stage.CLOSING).decision)
            closing = evolve(closing, holdout_reads=reads)
        session.ledger.record(Closed(closing))

    @property
    def has_holdout(self) -> bool:
        cases = self._session.cases
        return bool(cases and cases.split(Split.HOLDOUT))

    def _affords_a_read(self, final: bool) -> bool:
        """Preflight keeps room for one, but not for a measure that turns out to be noisy only later."""
        runs = self._gauge.meter(Stage.GATE, self._promised).runs_left()
        affords = runs >= self._session.referee.fewest_runs()
        if final and not affords:
            self._session.notify(
                f"The budget has too few runs left to prove a gain for {self._state.leader.id}."
            )
        return affords

    def _promised(self) -> int:
        """Each candidate in flight gets a run, whatever the budget."""
        return len(self._state.board.in_flight)

    def _count_holdout_read(self) -> int:
        tally = problem_folder(self._session.problem.root) / "holdout-reads"
        with tally.open("a") as file:
            file.write(f"{self._session.meta.key}\n")
        return len(tally.read_text().split())

    def _needs_spot_check(self, decision: Decision) -> bool:
        session, state = self._session, self._state
        wanted = session.settings.keep.spot_check
        if not (session.roster.uses_model if wanted is None else wanted) or not session.roster.judges:
            return False
        if session.problem.run and not session.cases:
            return False
        new, old = (state.candidates[each].score or 0.0 for each in (decision.candidate, decision.against))
        gain = max(state.sign * (new - old), decision.gain.estimate if decision.gain else 0.0)
        return state.calibration is not None and gain > SPOT_CHECK_NOISES * state.calibration.noise
