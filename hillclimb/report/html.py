"""The report as one self-contained page, and the summary that a notebook shows."""

from collections.abc import Callable
from functools import cache
from typing import Any

from attrs import frozen
lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from hillclimb.model.candidate import BASELINE
from hillclimb.model.comparison import Comparison
from hillclimb.model.evidence import CouncilRound, Gain, Stage
from hillclimb.model.state import State
from hillclimb.model.text import clipped, count, one_line, printable
from hillclimb.report import chart, explain, figures, ledger
from hillclimb.report.excerpts import Room
from hillclimb.report.ledger import Entry
from hillclimb.report.tree import tree_cells
from hillclimb.report.verdict import Summary, verdict_of

PAGE_BYTES = 2_700_000
MOST_LISTED = 1_200


@frozen
class Sitting:
    """A council round, beside the one that it had to rise above."""

    round: CouncilRound
    before: CouncilRound | None

    def earlier(self, judge: str, category: str) -> float | None:
        ballots = self.before.ballots if self.before else ()
        return next((ballot.scores.get(category) for ballot in ballots if ballot.judge == judge), None)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("hillclimb.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(one_line=one_line, clipped=clipped)
    environment.globals.update(
        BASELINE=BASELINE, chart=chart, count=count, explain=explain, figures=figures, ledger=ledger
    )
    return environment


def _context(state: State, summary: Summary) -> dict[str, Any]:
    entries, scale = ledger.entries(state), ledger.scale_of(state)
    listed = ledger.notable(entries, MOST_LISTED)
    return {
        "state": state,
        "summary": summary,
        "verdict": verdict_of(summary),
        "gain": summary["gain"] and Gain(**summary["gain"]),
        "scale": scale,
        "entries": entries,
        "listed": listed,
        "charts": chart.charts(state, listed, scale),
    }


def notebook_html(state: State, summary: Summary) -> str:
    """A fragment whose styles reach nothing outside it."""
    return _templates().get_template("notebook.html").render(_context(state, summary))


def html_report(
    state: State,
    summary: Summary,
    diff_of: Callable[[str], str],
    *,
    image: Callable[[str], bytes],
    comparison: Comparison | None = None,
    refresh: int | None = None,
) -> str:
    """`diff_of` takes a candidate's id, or `best` for the whole patch. `refresh` is in seconds."""
    page = _templates().get_template("report.html")
    context = _context(state, summary)
    context |= {"comparison": comparison, "refresh": refresh, "cells": tree_cells(state)}
    context |= {"sittings": _sittings(state), "overall": _overall(state)}
    bare = page.render(context, patch=None, diffs={}, failures={}, pictures={}, clipped=0)
    room = Room(PAGE_BYTES - len(bare.encode()))

    pictures, reserve = {}, room.left // 4
    for place, sitting in [("overall", context["overall"]), *reversed(list(enumerate(context["sittings"])))]:
        for side, held in (("before", sitting.before), ("after", sitting.round)) if sitting else ():
            pictures[place, side] = (
                [room.picture(path, image, reserve) for path in held.images] if held else []
            )
    patch = room.excerpt(diff_of("best"), 1 / 3) if context["verdict"].improved else None
    diffs, failures = _share_out(room, context["listed"], diff_of)
    return page.render(
        context, patch=patch, diffs=diffs, failures=failures, pictures=pictures, clipped=room.clipped
    )


def _share_out(room: Room, listed: list[Entry], diff_of: Callable[[str], str]) -> tuple[dict[str, Any], ...]:
    """Kept candidates get five shares to another's one, and what one leaves goes to the rest."""
    diffs, failures = {}, {}
    shares = sum(5 if entry.kept else 1 for entry in listed)
    for entry in sorted(listed, key=lambda entry: entry.kept):
        candidate, own = entry.candidate, 5 if entry.kept else 1
        if output := candidate.reason.partition("\n")[2]:
            failures[candidate.id] = room.excerpt(clipped(output, 2000), own / shares / 2)
        if candidate.change.digest:
            diffs[candidate.id] = room.excerpt(diff_of(candidate.id), own / shares)
        shares -= own
    return diffs, failures


def _sittings(state: State) -> list[Sitting]:
    holders = {held.candidate: held.against for held in state.decisions if held.stage is Stage.COUNCIL}
    latest: dict[str, CouncilRound] = {}
    sittings = []
    for held in state.rounds:
        holder = holders.get(held.candidate, state.kept[-1])
        sittings.append(Sitting(held, latest.get(holder) if holder != held.candidate else None))
        if held.images or held.candidate not in latest:
            latest[held.candidate] = held
    return sittings


def _overall(state: State) -> Sitting | None:
    """The first work that the council saw, beside the best."""
    pictured = [held for held in state.rounds if held.images]
    best = next((held for held in pictured if held.candidate == state.kept[-1]), None)
    return Sitting(best, pictured[0]) if best and best is not pictured[0] else None
