"""The council's keep rule, as functions of ballots and of the runs that a meter takes."""

import math
from collections.abc import Sequence

from hillclimb.evaluation.keep import Meter, stats, vetoes
from hillclimb.evaluation.keep.cases import CaseRule
from hillclimb.evaluation.keep.match import Match
from hillclimb.evaluation.keep.terms import Terms
from hillclimb.model.evidence import Ballot, Reason, Stage, lowest
from hillclimb.model.trial import Split

Ballots = Sequence[Ballot]

_NOISES_TO_FALL = 2


def total(ballots: Ballots) -> float:
    return sum(score for ballot in ballots for score in ballot.scores.values())


def passes(ballots: Ballots, bar: float) -> bool:
    return lowest(ballots) >= bar and all(ballot.ship and ballot.leads_references for ballot in ballots)


def slip(now: Ballots, before: Ballots) -> str:
    """What got worse, as far as the ballots that are in can tell."""
    if not before:
        return ""
    earlier = {ballot.judge: ballot for ballot in before}
    for ballot in now:
        old = earlier.get(ballot.judge, ballot)
        if old.ship and not ballot.ship:
            return f"{ballot.judge} would no longer ship it"
        if old.leads_references and not ballot.leads_references:
            return f"For {ballot.judge} it no longer leads the references"
    if lowest(now) < lowest(before):
        return f"The lowest score fell from {lowest(before):g} to {lowest(now):g}"
    if len(now) >= len(before) and total(now) < total(before):
        return f"The total fell from {total(before):g} to {total(now):g}"
    return ""


def compared(now: Ballots, before: Ballots) -> tuple[Reason, str]:
    if slipped := slip(now, before):
        return Reason.SLIPPED, slipped
    for name, figure in (("lowest score", lowest), ("total", total), ("count of yes votes", _votes)):
        if figure(now) > figure(before):
            return (
                Reason.KEPT,
                f"Nothing slipped, and the {name} rose from {figure(before):g} to {figure(now):g}",
            )
    return Reason.NO_RISE, "Nothing rose"


def regression(terms: Terms, meter: Meter, candidate: str, split: Split) -> str:
    """How a candidate's tests fail to hold on one split, if they do."""
    state = terms.state
    runs = CaseRule(state, meter, terms.units)
    stage = Stage.LEAD if split is Split.TRAIN else Stage.GATE
    # The first work that the council heard counts too, so that falls within the noise cannot add up.
    for holder in (state.best.id, state.rounds[0].candidate):
        match = Match(stage, candidate, holder, state.sign, split=split)
        ours, theirs = runs.stored(candidate, split), runs.stored(holder, split)
        new, old = match.mean(ours), match.mean(theirs)
        slack = _NOISES_TO_FALL * runs.plan.noise * math.sqrt(1 / len(ours) + 1 / len(theirs))
        if state.sign * (old - new) > slack and not stats.same(new, old):
            return f"Its {split} {state.terms.metric} went from {old:.6g} to {new:.6g}."
    objection = vetoes.objection(terms, runs, match)
    return objection.detail if objection else ""


def _votes(ballots: Ballots) -> float:
    return sum(ballot.ship + ballot.leads_references for ballot in ballots)
