"""The last look at the best, which gives the reported gain."""

from attrs import evolve

from hillclimb.evaluation.keep.cases import flaky
from hillclimb.evaluation.keep.match import Match, Rule
from hillclimb.evaluation.keep.stats import FEWEST_FOR_INTERVAL
from hillclimb.evaluation.keep.terms import Terms
from hillclimb.evaluation.keep.vetoes import broken_cases
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Closing, Decision, Gain, Reason
from hillclimb.model.text import count
from hillclimb.model.trial import Split


def close(terms: Terms, rule: Rule, match: Match) -> Closing:
    closing = _measure(terms, rule, match)
    decision, gain = closing.decision, closing.decision.gain
    if gain and gain.high < match.needed:
        decision = evolve(decision, reason=Reason.WORSE, detail=f"{decision.detail} The keep is revoked.")
    elif gain and gain.low <= 0 <= gain.high and gain.low < gain.high:
        decision = evolve(decision, detail=f"{decision.detail} The interval spans zero: size uncertain.")
    if match.split is Split.HOLDOUT:
        decision = broken_cases(terms, match, *zip(*rule.taken, strict=True)) or decision
    unsteady: set[str] = set()
    for side in (BASELINE, match.challenger) if terms.units else ():
        unsteady |= flaky(terms.state.trials[side, Split.TRAIN])
    return evolve(closing, decision=decision, flaky=tuple(sorted(unsteady)))


def _measure(terms: Terms, rule: Rule, match: Match) -> Closing:
    noisy = terms.state.noisy
    pairs = int(min(rule.plan.closing_pairs, rule.meter.runs_left() / 2))
    cases = count(terms.split_sizes.get(match.split, 0), "case")
    if match.split is Split.HOLDOUT:
        return Closing(rule.estimate(match, max(1, pairs)), f"the holdout, {cases}")
    if terms.by_case or (terms.units and not noisy):
        return Closing(rule.estimate(match, 0), f"the test split, {cases}", optimistic=True)
    if not noisy:
        return Closing(rule.estimate(match, 0), "repeated runs, all alike")
    if pairs >= FEWEST_FOR_INTERVAL:
        return Closing(rule.estimate(match, pairs), f"{pairs} fresh pairs")
    return Closing(_sum_of_keeps(rule, match), "the gate's own pairs", optimistic=True)


def _sum_of_keeps(rule: Rule, match: Match) -> Decision:
    """With no runs left, add up the steps from the baseline to the best."""
    total, start = rule.state.sum_of_keeps() or (Gain(0.0, 0.0, 0.0), rule.plan.score)
    detail = f"No runs were left for a closing. At the gate it was {match.change(total.estimate)}."
    return match.decide(Reason.KEPT, detail, total, (start + match.sign * total.estimate, start))
