"""The gate turned round: a candidate has regressed if the baseline is shown to beat it."""

import math

from attrs import evolve

from hillclimb.evaluation.keep import rules
from hillclimb.evaluation.keep.cases import CaseRule, passes
from hillclimb.evaluation.keep.exact import ExactRule
from hillclimb.evaluation.keep.match import Match, Meter, Rule
from hillclimb.evaluation.keep.noisy import NoisyRule
from hillclimb.evaluation.keep.stats import fewest_pairs
from hillclimb.evaluation.keep.terms import Terms
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Decision, Gain, Reason, Stage
from hillclimb.model.text import count, some
from hillclimb.model.trial import Split

REGRESSIONS = (Reason.WORSE, Reason.MUST_PASS, Reason.NOT_HELD, Reason.BUGGY, Reason.GUARD_FAILED)


def judge(terms: Terms, meter: Meter, candidate: str) -> Decision:
    """A reason among `REGRESSIONS`, a harmless one, or `MISMATCH` if the score proved noisy after all."""
    state = terms.state
    # The score, each held metric and the must-pass cases share the chance of a false alarm.
    level = terms.keep.alpha / (1 + len(terms.problem.hold) + bool(terms.must_pass))
    forward = terms.match(Stage.GATE, candidate, BASELINE, level)
    rule = rules.for_score(terms, meter)
    decision = _turned(_duel(rule, terms.match(Stage.GATE, BASELINE, candidate, level)))
    if decision.reason is not Reason.WORSE:
        decision = _broken(terms, rule, forward) or _slipped(terms, meter, forward) or decision
    if decision.reason in REGRESSIONS and not state.noisy:
        return ExactRule(state, meter).mismatch(forward, rule.plan.repeats) or decision
    return decision


def _duel(rule: Rule, match: Match) -> Decision:
    """Preflight can miss that the cases of a run move together, so whole runs have to bear an alarm out."""
    decision = rule.gate(match)
    on_cases_alone = isinstance(rule, CaseRule) and rule.state.noisy and "wealth" not in decision.evidence
    if decision.passed and on_cases_alone and rule.plan.pair_cap >= 2 * fewest_pairs(match.level):
        runs = NoisyRule(rule.state, rule.meter).gate(match)
        return decision if runs.passed else runs
    return decision


def _turned(duel: Decision) -> Decision:
    """The baseline's challenge, as the candidate sees it."""
    gain = duel.gain and Gain(0 - duel.gain.estimate, 0 - duel.gain.high, 0 - duel.gain.low)
    turned = {Reason.KEPT: Reason.WORSE, Reason.WORSE: Reason.KEPT, Reason.BAD_TAIL: Reason.WITHIN_NOISE}
    reason = turned.get(duel.reason, duel.reason)
    return Decision(duel.stage, duel.against, BASELINE, reason, "", gain, duel.against_score, duel.score)


def _broken(terms: Terms, rule: Rule, match: Match) -> Decision | None:
    """A must-pass case that only the candidate fails, in pair after pair. Chance does so once in four."""
    required = {split: cases for split, cases in terms.must_pass.items() if split is not Split.HOLDOUT}
    for split, suspects in required.items():
        pairs = math.ceil(math.log(sum(map(len, required.values())) / match.level, 4))
        for _ in range(pairs if terms.state.noisy else 1):
            ours, theirs = rule.pair(evolve(match, split=split))
            suspects = [
                case
                for case in suspects
                if passes(theirs.cases[case], terms.problem.case_sign)
                > passes(ours.cases[case], terms.problem.case_sign)
            ]
            if not suspects:
                break
        else:
            cases = count(len(suspects), f"must-pass {split} case")
            return match.decide(Reason.MUST_PASS, f"It fails {cases} that used to pass: {some(suspects)}.")
    return None


def _slipped(terms: Terms, meter: Meter, match: Match) -> Decision | None:
    for name, held in terms.holds(match).items():
        while len(terms.state.trials[match.challenger, Split.TRAIN]) < 2:
            meter.run(match.challenger)
        rule = rules.for_metric(terms, meter, name, match.challenger)
        if _duel(
            rule, evolve(held, challenger=BASELINE, holder=match.challenger, needed=-held.needed)
        ).passed:
            return match.decide(Reason.NOT_HELD, f"Its {name} is worse by more than the margin.")
    return None
