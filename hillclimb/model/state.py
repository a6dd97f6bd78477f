"""The one fold from events to state, shared by the engine, resume, status and reports."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from attrs import evolve, frozen

from hillclimb.model import events
from hillclimb.model.board import Board
from hillclimb.model.budget import Budget, BudgetLeft
from hillclimb.model.candidate import BASELINE, FAILED_LATER, Candidate, Kind, Status
from hillclimb.model.events import StopReason
from hillclimb.model.evidence import Calibration, Closing, CouncilRound, Decision, Gain, Reason, Stage
from hillclimb.model.records import SearchState
from hillclimb.model.spending import Spending
from hillclimb.model.trial import Split, Trial

_OUTSCORED = (Reason.WORSE, Reason.NO_CHANGE, Reason.WITHIN_NOISE)
_UNFINISHED = {
    StopReason.STOPPED: SearchState.STOPPED,
    StopReason.BLOCKED: SearchState.STOPPED,
    StopReason.TAMPERED: SearchState.FAILED,
    StopReason.ERROR: SearchState.FAILED,
}


@frozen
class Measuring:
    """A long series of runs that is under way: the preflight, a gate or the closing."""

    purpose: str
    candidate: str
    taken: int = 0
    paired: bool = False


class State:
    """A search as its journal tells it. Scores are in the problem's own direction, except on `board`."""

    def __init__(self) -> None:
        self.terms = events.Opened()
        self.budget = Budget()
        self.board = Board()
        self.candidates: dict[str, Candidate] = {}
        self.settled: list[str] = []
        self.settled_at: dict[str, tuple[int, float, float]] = {}
        """Attempts made, dollars spent and seconds elapsed when each candidate settled."""
        self.first_with_gist: dict[str, str] = {}
        self.start = BASELINE
        """Where drafts start: the baseline, or the best carried over from an earlier search."""

        self.calibration: Calibration | None = None
        self.standard: Mapping[str, Any] = {}
        self.noisy = False
        self.trials: defaultdict[tuple[str, Split], list[Trial]] = defaultdict(list)
        """Trials with a score, by candidate and split. Those of the closing are left out."""
        self.decisions: list[Decision] = []
        self.contests: dict[str, Decision] = {}
        """How each candidate fared against the leader of its day."""
        self.leaders = [BASELINE]
        self.kept = [BASELINE]
        self.reads_since_keep = 0
        self.settled_at_gate = 0
        """The length of `settled` at the last read of the gate."""
        self.gated: str | None = None
        """The last candidate on which the gate reached a decision."""
        self.misses = 0
        """Paid attempts that have settled since the leader last changed."""
        self.missed_kinds: list[Kind] = []
        self.diagnosed = False
        """Whether the present run of misses has had its diagnosis."""
        self.closing: Closing | None = None
        self.measuring: Measuring | None = None

        self.attempts = 0
        self.free_tunings = 0
        self.spent = Spending()

        self.verdicts: dict[str, bool] = {}

        self.notes: list[str] = []
        self.notices: list[str] = []
        self.lessons: list[str] = []
        self.diagnoses: list[events.Diagnosed] = []
        self.spot_checks: dict[str, events.SpotChecked] = {}
        self.rounds: list[CouncilRound] = []
        self.answers: dict[str, bool] = {}
        """The user's yes or no, by candidate; the baseline's is the approval of the brief."""
        self.parked: events.Parked | None = None
        self.ended: events.Ended | None = None

    @property
    def sign(self) -> int:
        """Multiply a score by this, and higher is better."""
        return 1 if self.terms.direction == "max" else -1

    @property
    def leader(self) -> Candidate:
        return self.candidates[self.leaders[-1]]

    @property
    def best(self) -> Candidate:
        return self.candidates[self.kept[-1]]

    @property
    def has_cases(self) -> bool:
        return bool(self.calibration and self.calibration.split_sizes)

    @property
    def standing(self) -> CouncilRound | None:
        """The council's latest round on the best."""
        return next((each for each in reversed(self.rounds) if each.candidate == self.kept[-1]), None)

    def sum_of_keeps(self) -> tuple[Gain, float] | None:
        """The gate's gains from the baseline to the best added up, and the score that they start from."""
        keeps = {each.candidate: each for each in self.decisions if each.stage is Stage.GATE and each.passed}
        total, start, step = Gain(0.0, 0.0, 0.0), None, keeps.get(self.kept[-1])
        while step and (gain := step.gain):
            total = Gain(total.estimate + gain.estimate, total.low + gain.low, total.high + gain.high)
            start, step = step.against_score, keeps.get(step.against)
        return None if start is None else (total, start)

    @property
    def next_id(self) -> str:
        return f"c{len(self.candidates):03d}"

    @property
    def phase(self) -> SearchState:
        """Never `lost`: only a look at the engine can tell that."""
        if self.ended:
            unfinished = not self.ended.final and _UNFINISHED.get(self.ended.reason)
            return unfinished or SearchState.FINISHED
        return SearchState.PARKED if self.parked else SearchState.RUNNING

    def budget_left(self) -> BudgetLeft:
        return self.spent.left_of(self.budget, self.attempts)

    def apply(self, event: events.Event, elapsed: float = 0.0) -> None:
        self.spent.seconds = elapsed
        if isinstance(event, events.Proposed | events.Settled | events.Pruned):
            self.closing = None
        match event:
            case events.Proposed(candidate):
                self._add(candidate)
            case events.Called():
                self._count_call(event)
            case events.Written():
                self._write(event)
            case events.Measured():
                self._count_trials(event)
            case events.Settled():
                self._settle(event)
            case events.Decided(decision):
                self._decide(decision)
            case events.GateOpened():
                self.measuring = Measuring(Stage.GATE, event.candidate, paired=self.noisy)
                self.spent.test_reads += 1
                self.reads_since_keep += 1
                self.settled_at_gate = len(self.settled)
            case events.Pruned(candidate_id):
                self._bar(candidate_id, "pruned")
            case events.Closed(closing):
                self.closing = closing
                self._decide(closing.decision)
            case _:
                self._note(event)

    def _note(self, event: events.Event) -> None:
        match event:
            case events.Opened():
                self.terms, self.budget = event, event.budget
                self._add(Candidate(BASELINE, status=Status.MEASURING))
            case events.Resumed(budget, parallel):
                self.terms = evolve(self.terms, parallel=parallel or self.terms.parallel)
                self.budget, self.ended, self.parked = budget, None, None
                self.measuring = None
                self.answers.pop(BASELINE, None)
            case events.Calibrated(calibration, standard):
                self.calibration, self.standard, self.measuring = calibration, standard, None
                self.noisy = not calibration.deterministic
                self.spent.preflight_judging_usd = self.spent.agent_cost_usd
                self.notices += calibration.notices
                trials = tuple(self.trials[BASELINE, Split.TRAIN])
                self._replace(BASELINE, status=Status.SCORED, score=calibration.score, trials=trials)
            case events.Spent():
                self.spent.add(event)
            case events.Judged(key, holds):
                self.verdicts[key] = holds
            case events.SpotChecked():
                self.spot_checks[event.candidate] = event
            case events.Balloted(council_round):
                self.rounds.append(council_round)
            case events.Diagnosed():
                self.diagnoses.append(event)
                self.diagnosed = True
            case events.Noted(text):
                self.notes.append(text)
            case events.Noticed(text):
                self.notices.append(text)
            case events.Parked():
                self.parked = event
            case events.Unparked(approved):
                if self.parked and approved is not None:
                    self.answers[self.parked.candidate or BASELINE] = approved
                self.parked = None
            case events.Ended():
                self.ended, self.parked = event, None
                if event.reason is StopReason.TAMPERED:
                    self.kept, self.gated = [BASELINE], None

    def _add(self, candidate: Candidate) -> None:
        self.candidates[candidate.id] = candidate
        self.free_tunings += candidate.origin == "tuner"
        self.board.add(candidate)
        self.attempts += candidate.paid

    def _count_call(self, call: events.Called) -> None:
        candidate = self.candidates[call.candidate] if call.candidate and call.purpose == "attempt" else None
        self.spent.add_call(call, is_paid_attempt=bool(candidate and candidate.paid))
        if candidate and (cost := call.result.cost_usd) is not None:
            self.candidates[candidate.id] = evolve(candidate, cost_usd=(candidate.cost_usd or 0.0) + cost)

    def _write(self, event: events.Written) -> None:
        self.candidates[event.candidate] = evolve(
            self.candidates[event.candidate],
            status=Status.MEASURING,
            change=event.change,
            hypothesis=event.hypothesis,
        )
        self.first_with_gist.setdefault(event.change.gist, event.candidate)
        if event.lesson:
            self.lessons.append(event.lesson)

    def _count_trials(self, event: events.Measured) -> None:
        if event.trials and event.purpose in ("preflight", Stage.GATE, Stage.CLOSING):
            series = self.measuring or Measuring(event.purpose, event.trials[0].candidate)
            self.measuring = evolve(series, taken=series.taken + 1, paired=len(event.trials) == 2)
        for trial in event.trials:
            self.spent.add_trial(trial)
            if trial.score is not None and event.purpose != Stage.CLOSING:
                self.trials[trial.candidate, trial.split].append(trial)

    def _settle(self, event: events.Settled) -> None:
        candidate = self.candidates[event.candidate]
        self.settled.append(candidate.id)
        if event.status is Status.FAILED:
            self.attempts -= candidate.paid
        elif candidate.paid:
            self.misses += 1
            self.missed_kinds += [candidate.kind] if candidate.kind else []
        self.settled_at[candidate.id] = (
            self.attempts - len(self.board.in_flight) + 1,
            self.spent.cost_usd,
            self.spent.seconds,
        )
        self._replace(
            candidate.id,
            status=event.status,
            score=event.score,
            stderr=event.stderr,
            reason=event.reason,
            trials=tuple(self.trials.get((candidate.id, Split.TRAIN), ())),
        )
        if candidate.origin == "carried" and event.status is Status.SCORED:
            self.start = candidate.id
        if event.decision:
            self.contests[candidate.id] = event.decision
            self._decide(event.decision)

    def _decide(self, decision: Decision) -> None:
        self.decisions.append(decision)
        subject = decision.candidate
        if decision.stage in (Stage.GATE, Stage.CLOSING):
            self.measuring = None
        if decision.stage is Stage.GATE:
            self.gated = subject
        if decision.passed:
            self._promote(subject, decision.stage)
        elif decision.reason is Reason.MISMATCH:
            # What was kept on single runs may have been luck, so it has to pass the noisy gate.
            self.noisy, self.kept, self.gated, self.closing = True, [BASELINE], None, None
        elif decision.reason in (Reason.FLAGGED, Reason.DECLINED):
            self._bar(subject, decision.reason.value)
        elif decision.reason in (Reason.BUGGY, Reason.GUARD_FAILED) and subject != BASELINE:
            self._replace(subject, status=Status.BUGGY, score=None, reason=FAILED_LATER)
            self._rule_out()
        if decision.demotes:
            self.leaders = [held for held in self.leaders if held != subject]
            self._drop_unusable()
        if decision.stage is Stage.CLOSING and not decision.passed:
            self.kept = [BASELINE]

    def _promote(self, subject: str, stage: Stage) -> None:
        if not self.candidates[subject].usable:
            return
        if stage in (Stage.LEAD, Stage.COUNCIL):
            self.leaders.append(subject)
            self.board.lead(subject)
            self.misses, self.missed_kinds, self.diagnosed = 0, [], False
        if stage in (Stage.GATE, Stage.COUNCIL):
            self.kept.append(subject)
            self.reads_since_keep = 0

    def _bar(self, root: str, why: str) -> None:
        """Bar a candidate and everything that carries its change."""
        pending = [root]
        while pending:
            candidate = self.candidates[pending.pop()]
            if not candidate.barred:
                self._replace(candidate.id, barred=why)
                pending += self.board.children.get(candidate.id, ())
        self._rule_out()

    def _rule_out(self) -> None:
        """If the leader is gone, the best of those that only it had beaten takes its place."""
        gone = not self.leader.usable
        self._drop_unusable()
        heir = self.board.ranked[0].id if gone and not self.rounds else self.leader.id
        contest = self.contests.get(heir)
        if heir not in self.leaders and contest and contest.reason in _OUTSCORED:
            self._promote(heir, Stage.LEAD)

    def _drop_unusable(self) -> None:
        self.leaders = [held for held in self.leaders if self.candidates[held].usable] or [BASELINE]
        self.kept = [held for held in self.kept if self.candidates[held].usable] or [BASELINE]
        if not self.candidates[self.start].usable:
            self.start = BASELINE
        self.board.lead(self.leaders[-1])

    def _replace(self, candidate_id: str, **changes: object) -> None:
        candidate = evolve(self.candidates[candidate_id], **changes)  # type: ignore[arg-type]
        self.candidates[candidate_id] = candidate
        self.board.update(candidate if self.sign > 0 else _negated(candidate))


def _negated(candidate: Candidate) -> Candidate:
    trials = tuple(
        evolve(
            trial, score=-(trial.score or 0.0), cases={case: -score for case, score in trial.cases.items()}
        )
        for trial in candidate.trials
    )
    return evolve(candidate, score=None if candidate.score is None else -candidate.score, trials=trials)
