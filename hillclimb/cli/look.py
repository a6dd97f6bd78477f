"""Commands that read searches and change nothing in them."""

import shutil
import sys
import time
from pathlib import Path

import click
lazy from attrs import asdict

import hillclimb
from hillclimb.cli import progress, shared
lazy from hillclimb.report.text import candidate_text, search_text, searches_text, status_text, verdict_text

_REPORT_REFRESH_SECONDS = 5


@click.command()
@shared.json_option
def ls(as_json: bool) -> None:
    """List the searches."""
    rows = hillclimb.listing()
    shared.emit(as_json, rows, lambda: searches_text(rows, shutil.get_terminal_size().columns))


@click.command()
@shared.search_argument
@shared.json_option
def status(search: str | None, as_json: bool) -> None:
    """Say where a search stands."""
    result = hillclimb.load(search)
    summary = result.summary()
    shared.emit(as_json, summary, lambda: status_text(summary, result.meta.root))


@click.command()
@shared.names_argument()
@shared.json_option
def show(names: tuple[str, ...], as_json: bool) -> None:
    """Explain a search, or one of its candidates."""
    search, name = shared.search_and_candidate(names)
    result = hillclimb.load(search)
    if name is None:
        document = result.summary() | {"candidates": result.rows()} if as_json else None
        shared.emit(as_json, document, lambda: search_text(result.state, result.summary()))
        return
    candidate, diff = result.candidate(name), result.change_of(name)
    decisions = [
        asdict(decision) for decision in result.state.decisions if decision.candidate == candidate.id
    ]
    document = asdict(candidate) | {"decisions": decisions, "diff": diff}
    shared.emit(as_json, document, lambda: candidate_text(result.state, candidate.id, diff))


@click.command()
@shared.search_argument
@click.option("--all", "everything", is_flag=True, help="List every search instead, as they change.")
def watch(search: str | None, everything: bool) -> None:
    """Follow a search as it runs."""
    if everything:
        progress.follow_all()
        return
    result = hillclimb.load(search)
    if result.is_alive() and not progress.is_terminal(sys.stdout):
        click.echo(verdict_text(result.summary()))
    progress.follow(result)
    click.echo(verdict_text(result.summary()))


@click.command()
@shared.search_argument
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Where to write it.")
@click.option("--markdown", is_flag=True, help="Print Markdown for a pull request instead.")
@click.option("--watch", "keep_fresh", is_flag=True, help="Write it again for as long as the search runs.")
def report(search: str | None, output: Path | None, markdown: bool, keep_fresh: bool) -> None:
    """Write a search's report as one HTML file."""
    result = hillclimb.load(search)
    if markdown and not output:
        click.echo(result.markdown())
        return
    path = output or result.folder.path / "report.html"
    path.parent.mkdir(parents=True, exist_ok=True)

    def write() -> bool:
        again = keep_fresh and result.is_alive()
        result.refresh()
        refresh = _REPORT_REFRESH_SECONDS if again else None
        path.write_text(
            result.markdown()
            if markdown
            else result.html(refresh=refresh, comparison=hillclimb.comparison_of(result)),
            "utf-8",
        )
        return again

    again = write()
    click.echo(path)
    while again:
        time.sleep(_REPORT_REFRESH_SECONDS)
        again = write()


COMMANDS: list[click.Command] = [ls, status, show, watch, report]
