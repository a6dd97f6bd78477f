"""Which rule decides a match."""

from hillclimb.evaluation.keep.cases import CaseRule
from hillclimb.evaluation.keep.exact import ExactRule
from hillclimb.evaluation.keep.match import Meter, Rule
from hillclimb.evaluation.keep.noisy import NoisyRule
from hillclimb.evaluation.keep.terms import OWN_SCORE, Terms
from hillclimb.model.candidate import BASELINE


def for_score(terms: Terms, meter: Meter) -> Rule:
    if terms.by_case:
        return CaseRule(terms.state, meter, terms.units)
    return (NoisyRule if terms.state.noisy else ExactRule)(terms.state, meter)


def for_metric(terms: Terms, meter: Meter, name: str, challenger: str) -> Rule:
    """For a metric that has to hold."""
    if name == OWN_SCORE and terms.units:
        return CaseRule(terms.state, meter, terms.units)
    steady = terms.is_steady(name, BASELINE) and terms.is_steady(name, challenger)
    return (ExactRule if steady else NoisyRule)(terms.state, meter)
