"""Shows a search as it runs: live on a terminal, and as plain lines anywhere else."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import click
lazy from rich.console import Console, RenderableType
lazy from rich.live import Live

import hillclimb
from hillclimb.cli.shared import emit
lazy from hillclimb import Result, Search
lazy from hillclimb.model.events import Calibrated, Event, Noticed, Parked
lazy from hillclimb.report.live import dashboard
lazy from hillclimb.report.progress import event_line
lazy from hillclimb.report.text import searches_text, verdict_text

_EXIT_CODES = {"blocked": 2, "tampered": 2, "error": 1}
_REFRESHES_PER_SECOND = 2


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def showing(result: Result, stream: TextIO) -> Iterator[None]:
    """Show whatever reaches the result's ledger meanwhile."""
    # While it is live, rich stands in for the standard streams, so they are looked up at each line.
    state, live, to_stderr = result.state, is_terminal(stream), stream is sys.stderr
    # The live view replaces the lines about candidates, but what preflight found should stay on screen.
    lasting = (Calibrated, Noticed, Parked)

    def tell(event: Event) -> None:
        if (not live or isinstance(event, lasting)) and (line := event_line(state, event)):
            # A closed pipe or terminal must not end a search.
            with suppress(OSError):
                print(line, file=sys.stderr if to_stderr else sys.stdout, flush=True)

    result.ledger.listeners.append(tell)
    if not live:
        yield
        return
    with _dashboard(result, stream):
        yield


@contextmanager
def _dashboard(result: Result, stream: TextIO) -> Iterator[None]:
    console = Console(file=stream)
    frame: list[RenderableType] = [""]

    def render() -> RenderableType:
        # A listener that prints holds the ledger and waits for the screen, so this must not wait for it.
        if result.ledger.lock.acquire(timeout=0.05):
            try:
                summary = result.summary()
                width, height = console.size
                frame[0] = dashboard(
                    result.state, summary, elapsed=result.elapsed(), width=width, height=height - 1
                )
            finally:
                result.ledger.lock.release()
        return frame[0]

    with Live(
        console=console, get_renderable=render, refresh_per_second=_REFRESHES_PER_SECOND, transient=True
    ):
        yield


def tell_notices(result: Result) -> None:
    for notice in result.state.notices:
        click.echo(event_line(result.state, Noticed(notice)), err=True)


def drive(search: Search) -> Result:
    """Run a search to its end, with progress on stderr."""
    state = search.result.state
    click.echo(
        f"Resuming search {search.result.id}" if state.calibration else event_line(state, state.terms),
        err=True,
    )
    if not state.calibration:
        tell_notices(search.result)
    with showing(search.result, sys.stderr):
        return search.run()


def conclude(result: Result, as_json: bool, *, interrupted: bool = False) -> None:
    """Print how a search ended, and exit accordingly."""
    summary = result.summary()
    if as_json:
        click.echo(verdict_text(summary), err=True)
    emit(as_json, summary, lambda: f"\n{verdict_text(summary)}")
    sys.exit(130 if interrupted else _EXIT_CODES.get(summary["stop_reason"], 0))


def follow(result: Result) -> None:
    """Show a search that runs elsewhere until its engine is gone."""
    with showing(result, sys.stdout):
        while result.is_alive():
            result.refresh()
            time.sleep(1 / _REFRESHES_PER_SECOND)
        result.refresh()


def follow_all() -> None:
    """List every search, and again whenever that changes, for as long as any of them runs."""
    shown = ""
    while True:
        rows = hillclimb.listing()
        if (text := searches_text(rows, shutil.get_terminal_size().columns)) != shown:
            click.clear()
            click.echo(shown := text)
        if not any(row["state"] in ("running", "parked") for row in rows):
            return
        time.sleep(2)
