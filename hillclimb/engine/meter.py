"""Takes the runs that the keep rule asks for, and journals them."""

import random
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from attrs import evolve

from hillclimb.engine.allowance import Allowance
from hillclimb.engine.crew import Job, Needs
from hillclimb.engine.lane import Lane
from hillclimb.engine.ledger import is_trivial
from hillclimb.engine.panel import Panel
from hillclimb.engine.session import Session
from hillclimb.engine.space import require_disk_space
from hillclimb.errors import InfrastructureFault, Tampered
from hillclimb.evaluation.keep import Crashed
from hillclimb.evaluation.rig import Reading, Rig, Standard, Subject
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import Measured, Parked, Spent, Unparked
from hillclimb.model.evidence import Stage
from hillclimb.model.journal import converter
from hillclimb.model.text import one_line
from hillclimb.model.trial import Split, Trial

OUTAGE_WAITS = (2.0, 5.0, 15.0, 60.0, *[300.0] * 12)


class Gauge:
    """The engine's one way to measure. It sits out outages, and notices a change of served model."""

    def __init__(self, session: Session, allowance: Allowance, panel: Panel) -> None:
        self._session = session
        self._state = state = session.state
        self._allowance = allowance
        self._panel = panel
        self._rng = random.Random(f"{state.terms.seed} {session.ledger.written}")
        self._outage = threading.Lock()
        self.standard = converter().structure(state.standard, Standard)
        self.lane = Lane(self._lane_width)

    def meter(self, purpose: str, reserve: Callable[[], float] = lambda: 0) -> StepMeter:
        return StepMeter(self, purpose, lambda: max(0.0, self._runs_left() - reserve()))

    def guard(self, candidate: str, *, fresh: bool = False) -> str | None:
        """Why a candidate's build or guard fails, if it does."""
        session = self._session
        if not (session.problem.guard or session.problem.setup):
            return None
        subject, needs = self._subject(candidate), self._needs(candidate, home=False)
        failure, _ = session.crew.measure(needs, Rig.guard, subject, self.standard, fresh=fresh)
        if failure:
            self._rule_out_outside_causes()
        return failure

    def trials(
        self, candidates: Sequence[str], split: Split, purpose: str, seed: int | None, fresh_copy: bool
    ) -> list[Trial]:
        """One scored trial of each, taken in random order with one seed."""
        try:
            return self._take(candidates, split, purpose, seed, fresh_copy)
        except InfrastructureFault as fault:
            self._account(faults=1)
            if not self._state.calibration:
                raise
            self._sit_out(fault)
            return self._take(candidates, split, purpose, seed, fresh_copy)

    def establish(self) -> None:
        """Build, guard and run the baseline. That run is its first trial."""
        seed = self._rng.getrandbits(31)
        standard, machine = self._session.crew.measure(Needs(home=True), Rig.establish, seed)
        self.standard = evolve(standard, reading=None)
        if standard.reading:
            self._journal([standard.reading], "preflight", machine)

    def errand[**Arguments, Outcome](
        self, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        """A job of the rig that gives no trial. What it costs is journaled, even if it fails."""
        try:
            return self._session.crew.measure(Needs(home=True), job, *args, **kwargs)[0]
        finally:
            self._account()

    def _account(self, faults: int = 0) -> None:
        """Journal what runs have cost that gave no trial."""
        cost = self._session.crew.drain_cost()
        if cost or faults:
            self._session.ledger.record(Spent(cost, faults))

    def _take(
        self, candidates: Sequence[str], split: Split, purpose: str, seed: int | None, fresh_copy: bool
    ) -> list[Trial]:
        session = self._session
        session.brake.check()
        order = self._rng.sample(range(len(candidates)), len(candidates))
        seed = self._rng.getrandbits(31) if seed is None else seed
        subjects = [self._subject(candidates[index]) for index in order]
        warm_up = self._state.noisy and not session.cases and not self._per_run()[1]
        # A noisy score is kept on pairs, which share a machine. An exact one is kept on stored runs.
        may_keep = not self._state.noisy and (purpose != Stage.LEAD or split is not Split.TRAIN)
        needs = self._needs(candidates[0], home=may_keep or not self._state.calibration)
        readings, machine = session.crew.measure(
            needs,
            Rig.measure_each,
            subjects,
            split,
            seed,
            self.standard,
            fresh_copy=fresh_copy,
            warm_up=warm_up,
        )
        self._account()
        as_asked = [readings[order.index(index)] for index in range(len(candidates))]
        return self._journal(as_asked, purpose, machine)

    def _needs(self, candidate: str, *, home: bool) -> Needs:
        state = self._state
        first = next(iter(state.trials[BASELINE, Split.TRAIN]), None)
        return Needs(
            candidate, self._one_at_a_time(), home, first, bool(state.calibration) and not state.noisy
        )

    def _journal(self, readings: Sequence[Reading], purpose: str, machine: str) -> list[Trial]:
        if machine:
            readings = [evolve(each, trial=evolve(each.trial, machine=machine)) for each in readings]
        trials = [
            evolve(reading.trial, score=None) if reading.claims else reading.trial for reading in readings
        ]
        try:
            for index, reading in enumerate(readings):
                if reading.claims:
                    trials[index] = reading.judged(self._panel.verdicts(reading.claims))
        finally:
            trivial = all(is_trivial(trial.cost_usd, trial.seconds) for trial in trials)
            self._session.ledger.record(Measured(tuple(trials), purpose), lazily=trivial)
        for trial in trials:
            self._vouch(trial)
        return trials

    def _rule_out_outside_causes(self) -> None:
        """A run that fails on a full disk, or as the machine shuts down, is not the candidate's fault."""
        require_disk_space(self._session.folder.path)
        self._session.brake.check()

    def _vouch(self, trial: Trial) -> None:
        if trial.score is None:
            self._rule_out_outside_causes()
        if trial.score is None and trial.candidate == BASELINE:
            raise InfrastructureFault(f"A run of the baseline failed. {trial.error}")
        if trial.score is None:
            raise Crashed(trial)
        for role, model in trial.models.items():
            first = self._state.trials[BASELINE, Split.TRAIN][0].models.get(role, model)
            if model != first and (role == "grader" or trial.candidate == BASELINE):
                raise Tampered(
                    f"The measure's {role} changed from {first} to {model}, so new scores cannot be compared "
                    "with old ones. Start a new search."
                )

    def _sit_out(self, fault: InfrastructureFault) -> None:
        """Park for as long as the baseline cannot be measured either."""
        ledger = self._session.ledger
        with self._outage:
            if self._baseline_works():
                return
            ledger.record(
                Parked("infrastructure", f"Waiting for the measure to work again. {one_line(str(fault))}")
            )
            for wait in OUTAGE_WAITS:
                self._session.brake.sleep(wait)
                if self._baseline_works():
                    ledger.record(Unparked())
                    return
            raise fault

    def _baseline_works(self) -> bool:
        with suppress(InfrastructureFault):
            return bool(self._take([BASELINE], Split.TRAIN, "outage", None, False))
        return False

    def _subject(self, candidate: str) -> Subject:
        return Subject(candidate, self._session.shelf.get(candidate))

    def _per_run(self) -> tuple[float, float]:
        """The seconds and dollars that one run takes."""
        if calibration := self._state.calibration:
            return calibration.seconds, calibration.cost_usd
        trials = self._state.trials[BASELINE, Split.TRAIN]
        # Verdicts are cached, so judges are not paid again at each run.
        spent = self._state.spent.cost_usd - self._state.spent.agent_cost_usd
        return (trials[-1].seconds, spent / len(trials)) if trials else (0.0, 0.0)

    def _runs_left(self) -> float:
        return self._allowance.runs_left(*self._per_run())

    def _one_at_a_time(self) -> bool:
        """Whether runs on one machine would disturb each other."""
        session = self._session
        return bool(
            session.problem.time or (self._state.noisy and not session.settings.search.measure_parallel)
        )

    def _lane_width(self) -> int:
        search = self._session.settings.search
        return (
            self._session.crew.machines
            if self._one_at_a_time()
            else search.measure_parallel or search.parallel
        )


class StepMeter:
    """The keep rule's `Meter` for one step, such as a contest or a read of the gate."""

    def __init__(self, gauge: Gauge, purpose: str, runs_left: Callable[[], float]) -> None:
        self._gauge = gauge
        self._purpose = purpose
        self._runs_left = runs_left

    def run(
        self, candidate: str, split: Split = Split.TRAIN, *, seed: int | None = None, fresh_copy: bool = False
    ) -> Trial:
        return self._gauge.trials([candidate], split, self._purpose, seed, fresh_copy)[0]

    def pair(
        self, challenger: str, holder: str, split: Split = Split.TRAIN, *, fresh_copy: bool = False
    ) -> tuple[Trial, Trial]:
        first, second = self._gauge.trials([challenger, holder], split, self._purpose, None, fresh_copy)
        return first, second

    def runs_left(self) -> float:
        return self._runs_left()
