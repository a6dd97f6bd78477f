"""The keep rule's front: it picks the rule for the measure, and adds what all measures have in common."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import Protocol

from attrs import evolve

from hillclimb.evaluation.keep import preflight, stats
from hillclimb.evaluation.keep.cases import CaseRule, flaky, passes
from hillclimb.evaluation.keep.exact import ExactRule
from hillclimb.evaluation.keep.match import Match, Meter, Rule, change, counted
from hillclimb.evaluation.keep.noisy import NoisyRule
from hillclimb.evaluation.keep.terms import OWN_SCORE, Terms
from hillclimb.model.candidate import BASELINE, Status
from hillclimb.model.events import Settled, StopReason
from hillclimb.model.evidence import Calibration, Closing, Decision, Gain, Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.trial import Split, Trial
from hillclimb.problem.case import Case
from hillclimb.problem.settings import KeepSettings
from hillclimb.problem.spec import Problem

_BUNDLE = 10  # candidates between reads; each read that fails adds as many again
_LATEST = 20  # runs that stand for a candidate
_INHERITED = (Reason.WORSE, Reason.BAD_TAIL, Reason.MUST_PASS, Reason.NOT_HELD)


class Cases(Protocol):
    @property
    def cases(self) -> Sequence[Case]: ...


class Referee:
    """Reads the state, asks a meter for runs, and returns values for the engine to journal."""

    def __init__(self, state: State, problem: Problem, keep: KeepSettings, cases: Cases | None) -> None:
        self.state = state
        self._terms = Terms(state, problem, keep, cases.cases if cases else ())

    def calibrate(self, meter: Meter) -> Calibration:
        """Measure the baseline, or refuse a budget or a case set that could prove nothing."""
        return preflight.calibrate(self._terms, meter)

    def contest(self, meter: Meter, candidate: str) -> Settled:
        """Score a candidate on train, against the leader."""
        match = self._terms.match(Stage.LEAD, candidate, self.state.leaders[-1])
        rule = self._rule(meter)
        decision = rule.lead(match)
        if decision.passed:
            decision = self._broken(rule, match) or self._slipped(rule, match) or _named(match, decision)
        return Settled(candidate, Status.SCORED, *rule.standing(match), decision=decision)

    def gate_due(self, *, final: bool = False) -> bool:
        """Whether the leader should meet the best now. `final` says that the search is ending."""
        state, terms, leader = self.state, self._terms, self.state.leader
        if leader.id in (state.kept[-1], state.gated, BASELINE):
            return False
        if not self.is_read():
            gain = state.sign * ((leader.score or 0.0) - (state.best.score or 0.0))
            return final or gain > terms.match(Stage.GATE, leader.id, state.kept[-1]).needed
        if final or self._reads_left() < 1:
            return self._reads_left() >= 1
        if self._is_perfect(leader.id):
            return True
        if self._reads_left() < 2:
            return False
        if terms.keep.certify == "each" or terms.meets_target(leader.score):
            return True
        if self._plan.reads:
            return False
        if terms.keep.simpler is not None and terms.only_removes(leader.id, state.kept[-1]):
            return True
        return len(state.settled) - state.settled_at_gate >= _BUNDLE * (state.reads_since_keep + 1)

    def is_read(self) -> bool:
        """Whether the next gate spends allowance. `GateOpened` must then be journaled before it."""
        return self.state.noisy or bool(self._terms.units) or not all(map(self._is_steady, self._held))

    def gate(self, meter: Meter, candidate: str) -> Decision:
        """Decide whether a candidate replaces the best."""
        state, keep = self.state, self._terms.keep
        level = stats.level(max(1, state.reads_since_keep), keep.alpha, self._plan.reads)
        match, rule = self._terms.match(Stage.GATE, candidate, state.kept[-1], level), self._rule(meter)
        if not level:
            return match.decide(Reason.WITHIN_NOISE, "Earlier reads have spent the whole error allowance.")
        if mismatch := self._mismatch(meter, match, repeats=1):
            return mismatch
        decision = rule.gate(match)
        decision = self._broken(rule, match) or self._slipped(rule, match) or decision
        if decision.passed:
            decision = self._unheld(meter, match) or _named(match, decision)
        demotes = decision.reason in _INHERITED or (keep.certify == "each" and not decision.passed)
        return evolve(decision, demotes=demotes)

    def close(self, meter: Meter, *, holdout: bool = True) -> Closing:
        """Measure the best against the baseline, if possible on data that chose nothing."""
        state, terms = self.state, self._terms
        split = Split.HOLDOUT if holdout and terms.unit_count(Split.HOLDOUT) else terms.proving_split
        floor = terms.simpler_floor() if terms.anchor(Stage.GATE, state.kept[-1]) != state.kept[-1] else 0.0
        match = Match(Stage.CLOSING, state.kept[-1], BASELINE, state.sign, floor, split, terms.keep.alpha)
        if mismatch := self._mismatch(meter, match, self._plan.repeats):
            return Closing(mismatch)
        decision, method, optimistic = self._final_estimate(meter, match)
        if decision.gain and decision.gain.high < floor:
            decision = evolve(decision, reason=Reason.WORSE, detail=f"{decision.detail} The keep is revoked.")
        elif decision.gain and decision.gain.low <= 0 <= decision.gain.high and state.noisy | terms.by_case:
            decision = evolve(decision, detail=f"{decision.detail} The interval spans zero: size uncertain.")
        unsteady = flaky(state.trials[BASELINE, Split.TRAIN]) | flaky(
            state.trials[match.challenger, Split.TRAIN]
        )
        return Closing(decision, method, optimistic, flaky=tuple(sorted(unsteady & terms.units.keys())))

    def compare(self, meter: Meter, challenger: str, holder: str, pairs: int) -> Gain:
        """One candidate's gain over another on train. It spends no allowance, and proves nothing."""
        match = Match(Stage.LEAD, challenger, holder, self.state.sign)
        gain = self._rule(meter).estimate(match, max(1, pairs)).gain
        assert gain
        return gain

    def reserve(self, *, gate: bool = True) -> int:
        """Runs to keep back for the closing and, with `gate`, for the last gate."""
        plan, terms = self.state.calibration, self._terms
        if plan is None:
            return 0
        holdout = bool(plan.split_sizes.get(Split.HOLDOUT))
        if not self.state.noisy:
            return plan.repeats + 2 * holdout + gate * (1 + bool(terms.units))
        return 2 * (gate * plan.pair_cap + (holdout or not terms.by_case) * plan.closing_pairs)

    def stop_reason(self) -> StopReason | None:
        state, terms = self.state, self._terms
        if terms.problem.target is not None and terms.meets_target(self._proven_score()):
            return StopReason.TARGET
        if not self.is_read():
            return None
        if state.leaders[-1] in (state.kept[-1], state.gated) and self._is_perfect(state.leaders[-1]):
            return StopReason.SATURATED
        return StopReason.TEST_READS if self._reads_left() < 1 and not self._is_reading() else None

    @property
    def _plan(self) -> Calibration:
        assert self.state.calibration
        return self.state.calibration

    @property
    def _held(self) -> Iterable[str]:
        return self._terms.problem.hold

    def _rule(self, meter: Meter) -> Rule:
        if self._terms.by_case:
            return CaseRule(self.state, meter, self._terms.units)
        return (NoisyRule if self.state.noisy else ExactRule)(self.state, meter)

    def _reads_left(self) -> float:
        by_budget = (self.state.budget.test_reads or math.inf) - self.state.test_reads
        return min(by_budget, (self._plan.reads or math.inf) - self.state.reads_since_keep)

    def _is_reading(self) -> bool:
        return False

    def _is_perfect(self, candidate: str) -> bool:
        """Train can point no further."""
        if not self._terms.by_case or self._terms.keep.simpler is not None:
            return False
        top = 1 if self.state.sign > 0 else 0
        trials = self.state.trials[candidate, Split.TRAIN]
        return bool(trials) and all(score == top for trial in trials for score in trial.cases.values())

    def _is_steady(self, metric: str, candidate: str = BASELINE) -> bool:
        trials = self.state.trials[candidate, Split.TRAIN][:_LATEST]
        return len({trial.metrics.get(metric) for trial in trials}) <= 1

    def _proven_score(self) -> float | None:
        """The best's score on its latest runs, which are the gate's or later ones."""
        trials = self.state.trials[self.state.kept[-1], self._terms.proving_split][-_LATEST:]
        scores = [trial.score or 0.0 for trial in trials]
        return None if not scores else fmean(scores) if self._terms.by_case else median(scores)

    def _mismatch(self, meter: Meter, match: Match, repeats: int) -> Decision | None:
        return None if self.state.noisy else ExactRule(self.state, meter).mismatch(match, repeats)

    def _broken(self, rule: Rule, match: Match) -> Decision | None:
        """Object if the challenger fails a must-pass case that the baseline has always passed."""
        for split, required in self._terms.must_pass.items():
            if split is Split.TRAIN or (match.stage is Stage.GATE and split is not Split.HOLDOUT):
                ours, theirs = rule.stored(match.challenger, split), rule.stored(BASELINE, split)
                broken = sorted(self._failed(required, ours) - self._failed(required, theirs))
                if broken:
                    named = f": {', '.join(broken[:8])}" if split is Split.TRAIN else ""
                    cases = counted(len(broken), f"must-pass {split} case")
                    return match.decide(
                        Reason.MUST_PASS, f"It fails {cases} that the baseline passed{named}."
                    )
        return None

    def _failed(self, required: list[str], trials: list[Trial]) -> set[str]:
        sign, scores = self._terms.case_sign, [trial.cases for trial in trials]
        return {case for case in required if not all(passes(run.get(case, math.nan), sign) for run in scores)}

    def _slipped(self, rule: Rule, match: Match) -> Decision | None:
        """Object if the stored runs put a held metric clearly past its margin."""
        for name, held in zip(self._held, self._terms.holds(match), strict=True):
            ours, theirs = (
                [held.value(trial) for trial in rule.stored(side, match.split)[-_LATEST:]]
                for side in (match.challenger, BASELINE)
            )
            gain = held.sign * (fmean(ours) - fmean(theirs))
            doubt = stats.spread(stats.steps(theirs)) * math.sqrt(1 / len(ours) + 1 / len(theirs))
            if gain + 2 * doubt <= held.needed:
                return match.decide(
                    Reason.NOT_HELD, f"Its {name} is {change(gain)}, which is past the margin."
                )
        return None

    def _unheld(self, meter: Meter, match: Match) -> Decision | None:
        """Object unless every held metric is shown to be within its margin."""
        for name, held in zip(self._held, self._terms.holds(match), strict=True):
            rule: Rule
            if name == OWN_SCORE and self._terms.units:
                rule = CaseRule(self.state, meter, self._terms.units)
            elif self._is_steady(name) and self._is_steady(name, match.challenger):
                continue
            else:
                rule = NoisyRule(self.state, meter)
            if not (decision := rule.gate(held)).passed:
                detail = f"Its {name} is not shown to be within the margin. {decision.detail}"
                return match.decide(Reason.NOT_HELD, detail, None, (None, None), **decision.evidence)
        return None

    def _final_estimate(self, meter: Meter, match: Match) -> tuple[Decision, str, bool]:
        """The decision, how it was reached, and whether its data helped to choose."""
        state, terms, rule = self.state, self._terms, self._rule(meter)
        pairs = int(min(self._plan.closing_pairs, meter.runs_left() / 2))
        if match.split is Split.HOLDOUT:
            method = f"the holdout, {counted(terms.split_sizes[Split.HOLDOUT], 'case')}"
            return rule.estimate(match, max(1, pairs)), method, False
        if terms.by_case or (terms.units and not state.noisy):
            return rule.estimate(match, 0), f"the {counted(terms.split_sizes[Split.TEST], 'test case')}", True
        if not state.noisy:
            return rule.estimate(match, 0), "repeated runs, all alike", False
        if pairs >= 6:
            return rule.estimate(match, pairs), f"{pairs} fresh pairs", False
        return self._sum_of_keeps(match), "the gate's own pairs", True

    def _sum_of_keeps(self, match: Match) -> Decision:
        """With no runs left, add up the steps from the baseline to the best."""
        keeps: Mapping[str, Decision] = {
            one.candidate: one for one in self.state.decisions if one.stage is Stage.GATE and one.passed
        }
        total, start, step = Gain(0.0, 0.0, 0.0), self._plan.score, keeps.get(match.challenger)
        while step and step.gain and step.against_score is not None:
            gain = step.gain
            total = Gain(total.estimate + gain.estimate, total.low + gain.low, total.high + gain.high)
            start, step = step.against_score, keeps.get(step.against)
        detail = f"No runs were left for a closing. At the gate it was {change(total.estimate)}."
        return match.decide(Reason.KEPT, detail, total, (start + match.sign * total.estimate, start))


def _named(match: Match, decision: Decision) -> Decision:
    """A pass that needed its margin is a pass for being simpler."""
    if match.needed >= 0 or (decision.gain and decision.gain.low > 0):
        return decision
    return evolve(decision, reason=Reason.SIMPLER, detail=f"It only removes material. {decision.detail}")
