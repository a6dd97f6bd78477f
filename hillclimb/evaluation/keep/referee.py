"""The keep rule's front: it picks the rule for the measure, and says when to read the gate."""

import math
from statistics import fmean, median

from attrs import evolve

from hillclimb.evaluation.keep import closing, preflight, rules, stats, vetoes
from hillclimb.evaluation.keep.cases import LOOKS
from hillclimb.evaluation.keep.exact import ExactRule
from hillclimb.evaluation.keep.match import Match, Meter
from hillclimb.evaluation.keep.terms import LATEST, Terms
from hillclimb.model.candidate import BASELINE, Status
from hillclimb.model.events import Settled, StopReason
from hillclimb.model.evidence import Calibration, Closing, Decision, Gain, Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.trial import Split
from hillclimb.problem.cases import CaseSet
from hillclimb.problem.settings import KeepSettings
from hillclimb.problem.spec import Problem

_BUNDLE = 15  # candidates between reads; each read that fails adds as many again
_INHERITED = (Reason.WORSE, Reason.BAD_TAIL, Reason.MUST_PASS, Reason.NOT_HELD)


class Referee:
    """Reads the state, asks a meter for runs, and returns values for the engine to journal."""

    def __init__(self, state: State, problem: Problem, keep: KeepSettings, cases: CaseSet | None) -> None:
        self._state = state
        self.terms = Terms(state, problem, keep, cases)

    def calibrate(self, meter: Meter) -> Calibration:
        """Measure the baseline, or refuse a budget or a case set that could prove nothing."""
        return preflight.calibrate(self.terms, meter)

    def contest(self, meter: Meter, candidate: str) -> Settled:
        """Score a candidate on train, against the leader."""
        match, rule = (
            self.terms.match(Stage.LEAD, candidate, self._state.leaders[-1]),
            rules.for_score(self.terms, meter),
        )
        decision = rule.lead(match)
        if decision.passed:
            decision = vetoes.objection(self.terms, rule, match) or _named(match, decision)
        return Settled(candidate, Status.SCORED, *rule.standing(match), decision=decision)

    def gate_due(self, *, final: bool = False) -> bool:
        """Whether the leader should meet the best now. `final` says that the search is ending."""
        state, terms, leader, best = self._state, self.terms, self._state.leader, self._state.best
        if leader.id in (best.id, state.gated, BASELINE):
            return False
        needed = terms.match(Stage.GATE, leader.id, best.id).needed
        if not self.is_read():
            return final or state.sign * ((leader.score or 0.0) - (best.score or 0.0)) > needed
        if final or terms.keep.certify == "each" or self._is_perfect(leader.id):
            return self._reads_left() >= 1
        if self._reads_left() < 2:
            return False
        if terms.meets_target(leader.score) or needed < 0 or self._led_on_one_run(leader.id):
            return True
        waited = len(state.settled) - state.settled_at_gate
        return not self._plan.reads and waited >= _BUNDLE * (state.reads_since_keep + 1)

    def is_read(self) -> bool:
        """Whether the next gate spends allowance. `GateOpened` must then be journaled before it."""
        terms = self.terms
        steady = all(terms.is_steady(name, BASELINE) for name in terms.problem.hold)
        return self._state.noisy or bool(terms.units) or not steady

    def fewest_runs(self) -> int:
        """With fewer than these, the next read of a noisy gate could not pass, however clear the gain."""
        level = self._level(self._state.reads_since_keep + 1)
        if not (self._state.noisy and level):
            return 0
        return 2 if self.terms.by_case else 2 * stats.fewest_pairs(level)

    def gate(self, meter: Meter, candidate: str) -> Decision:
        """Decide whether a candidate replaces the best."""
        state, terms, rule = self._state, self.terms, rules.for_score(self.terms, meter)
        level = self._level(max(1, state.reads_since_keep))
        match = terms.match(Stage.GATE, candidate, state.best.id, level)
        if not level:
            return match.decide(Reason.WITHIN_NOISE, "Earlier reads have spent the whole error allowance.")
        if mismatch := self._mismatch(meter, match, repeats=1):
            return mismatch
        decision = rule.gate(match)
        decision = vetoes.objection(terms, rule, match) or decision
        if decision.passed:
            decision = vetoes.unproven_hold(terms, rule, match) or _named(match, decision)
        stands_alone = terms.keep.certify == "each" or self._led_on_one_run(candidate)
        demotes = decision.reason in _INHERITED or (stands_alone and not decision.passed)
        return evolve(decision, demotes=demotes)

    def close(self, meter: Meter, *, holdout: bool = True) -> Closing:
        """Measure the best against the baseline, if possible on data that chose nothing."""
        terms, best = self.terms, self._state.best.id
        split = Split.HOLDOUT if holdout and Split.HOLDOUT in terms.split_sizes else terms.proving_split
        floor = 0.0 if terms.anchor(Stage.GATE, best) == best else terms.simpler_floor()
        match = Match(
            Stage.CLOSING, best, BASELINE, self._state.sign, floor, split, timed=self._state.terms.timed
        )
        if mismatch := self._mismatch(meter, match, self._plan.repeats):
            return Closing(mismatch)
        return closing.close(terms, rules.for_score(self.terms, meter), match)

    def compare(self, meter: Meter, challenger: str, holder: str, pairs: int) -> Gain:
        """One candidate's gain over another on train. It spends no allowance, and proves nothing."""
        match = Match(Stage.LEAD, challenger, holder, self._state.sign)
        gain = rules.for_score(self.terms, meter).estimate(match, max(1, pairs)).gain
        assert gain
        return gain

    def reserve(self, *, gate: bool = True) -> int:
        """Runs to keep back for the closing and, with `gate`, for the last gate."""
        plan, terms = self._state.calibration, self.terms
        if plan is None:
            return 0
        holdout = Split.HOLDOUT in terms.split_sizes
        if not self._state.noisy:
            return plan.repeats + 2 * holdout + gate * (1 + bool(terms.units))
        if not terms.by_case:
            return 2 * (gate * plan.pair_cap + plan.closing_pairs)
        pairs = plan.pair_cap + 1 if plan.shared_noise else min(plan.pair_cap, LOOKS[-1])
        return 2 * (gate * pairs + holdout * plan.closing_pairs)

    def stop_reason(self) -> StopReason | None:
        state, leader = self._state, self._state.leaders[-1]
        if self.terms.problem.target is not None and self.terms.meets_target(self._proven_score()):
            return StopReason.TARGET
        if leader in (state.kept[-1], state.gated) and self._is_perfect(leader):
            return StopReason.SATURATED
        return StopReason.TEST_READS if state.spent.test_reads and self._reads_left() < 1 else None

    @property
    def _plan(self) -> Calibration:
        assert self._state.calibration
        return self._state.calibration

    def _level(self, read: int) -> float:
        return stats.level(read, self.terms.keep.alpha, self._plan.reads)

    def _mismatch(self, meter: Meter, match: Match, repeats: int) -> Decision | None:
        return None if self._state.noisy else ExactRule(self._state, meter).mismatch(match, repeats)

    def _reads_left(self) -> float:
        by_budget = (self._state.budget.test_reads or math.inf) - self._state.spent.test_reads
        return min(by_budget, (self._plan.reads or math.inf) - self._state.reads_since_keep)

    def _led_on_one_run(self, candidate: str) -> bool:
        """It took the lead while the score passed for deterministic, so perhaps by luck."""
        misjudged = self._state.noisy and self._plan.deterministic
        return misjudged and len(self._state.candidates[candidate].trials) == 1

    def _is_perfect(self, candidate: str) -> bool:
        """Train can point no further."""
        if not self.terms.by_case or self.terms.keep.simpler is not None:
            return False
        top, trials = 1 if self._state.sign > 0 else 0, self._state.trials[candidate, Split.TRAIN]
        return bool(trials) and all(score == top for trial in trials for score in trial.cases.values())

    def _proven_score(self) -> float | None:
        """The best's score on its latest runs, which did not choose it as the leader."""
        trials = self._state.trials[self._state.kept[-1], self.terms.proving_split][-LATEST:]
        scores = [trial.score or 0.0 for trial in trials]
        return None if not scores else fmean(scores) if self.terms.by_case else median(scores)


def _named(match: Match, decision: Decision) -> Decision:
    """A pass that needed its margin is a pass for being simpler."""
    if match.needed >= 0 or (decision.gain and decision.gain.low > 0):
        return decision
    return evolve(decision, reason=Reason.SIMPLER, detail=f"It only removes material. {decision.detail}")
