"""What blocks a candidate whatever its score: a broken must-pass case, or a held metric that slipped."""

import math
from collections.abc import Sequence
from statistics import fmean

from hillclimb.evaluation.keep import rules, stats
from hillclimb.evaluation.keep.cases import passes
from hillclimb.evaluation.keep.exact import ExactRule
from hillclimb.evaluation.keep.match import Match, Rule
from hillclimb.evaluation.keep.terms import LATEST, Terms
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Decision, Reason, Stage
from hillclimb.model.text import count, some
from hillclimb.model.trial import Split, Trial


def objection(terms: Terms, rule: Rule, match: Match) -> Decision | None:
    """What the runs at hand already hold against the challenger."""
    for split in terms.must_pass:
        if split is Split.TRAIN or (match.stage is Stage.GATE and split is not Split.HOLDOUT):
            ours, theirs = rule.stored(match.challenger, split), rule.stored(BASELINE, split)
            if decision := broken_cases(terms, match, ours, theirs):
                return decision
    for name, held in terms.holds(match).items():
        new, old = (
            [held.value(trial) for trial in rule.stored(side, match.split)[-LATEST:]]
            for side in (match.challenger, BASELINE)
        )
        gain = held.sign * (fmean(new) - fmean(old))
        doubt = stats.spread(stats.steps(old)) * math.sqrt(1 / len(new) + 1 / len(old))
        if gain + 2 * doubt <= held.needed:
            return match.decide(
                Reason.NOT_HELD, f"Its {name} is {match.change(gain)}, which is past the margin."
            )
    return None


def broken_cases(
    terms: Terms, match: Match, ours: Sequence[Trial], theirs: Sequence[Trial]
) -> Decision | None:
    """Object if any run of the challenger fails a must-pass case that every run of the baseline passed."""

    def always_passes(case: str, trials: Sequence[Trial]) -> bool:
        return all(passes(trial.cases.get(case, math.nan), terms.problem.case_sign) for trial in trials)

    split = ours[0].split
    required = terms.must_pass.get(split, ())
    broken = [case for case in required if not always_passes(case, ours) and always_passes(case, theirs)]
    if not broken:
        return None
    cases = count(len(broken), f"must-pass {split} case")
    return match.decide(Reason.MUST_PASS, f"It fails {cases} that the baseline passed: {some(broken)}.")


def unproven_hold(terms: Terms, rule: Rule, match: Match) -> Decision | None:
    """Object unless every held metric is shown, at the gate's level, to be within its margin."""
    for name, held in terms.holds(match).items():
        prover = rules.for_metric(terms, rule.meter, name, match.challenger)
        # For a steady metric, `objection` has said it all.
        if not isinstance(prover, ExactRule) and not (decision := prover.gate(held)).passed:
            detail = f"Its {name} is not shown to be within the margin. {decision.detail}"
            return match.decide(Reason.NOT_HELD, detail, None, (None, None), **decision.evidence)
    return None
