"""The council's keep rule, as pure functions of ballots."""

from collections.abc import Sequence

from hillclimb.model.evidence import Ballot, Reason

Ballots = Sequence[Ballot]


def lowest(ballots: Ballots) -> float:
    return min(score for ballot in ballots for score in ballot.scores.values())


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


def _votes(ballots: Ballots) -> float:
    return sum(ballot.ship + ballot.leads_references for ballot in ballots)
