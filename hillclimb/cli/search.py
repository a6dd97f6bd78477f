"""Commands that start a search or steer one."""

import time
from typing import Any

import click

import hillclimb
from hillclimb.cli import shared
from hillclimb.cli.progress import conclude, drive, tell_notices
lazy from hillclimb import Search
lazy from hillclimb.api.search import needs_no_resuming

_STOP_WAIT_SECONDS = 30

detach_option = click.option("--detach", is_flag=True, help="Run in the background.")


def _see_through(search: Search, detach: bool, as_json: bool) -> None:
    if detach:
        result = hillclimb.detach(search)
        tell_notices(result)
        text = f"Search {result.id} runs in the background. Follow it with `hillclimb watch {result.id}`."
        shared.emit(as_json, result.summary(), lambda: text)
    else:
        conclude(drive(search), as_json, interrupted=search.interrupted)


@click.command()
@shared.problem_argument
@shared.plugin_option("--policy", help="How to search.")
@shared.agent_option
@shared.budget_options
@shared.problem_options
@shared.plugin_option("--store", help="Where records live.")
@click.option("--from", "start_from", metavar="SEARCH", help="Begin with an earlier search's best.")
@click.option("--approve", is_flag=True, help="Write a brief, and wait for `hillclimb approve`.")
@click.option("--review", is_flag=True, help="Wait for a yes or no at each would-be keep.")
@detach_option
@shared.json_option
def run(problem: str, start_from: str | None, detach: bool, as_json: bool, **flags: Any) -> None:
    """Search for a change that is really better."""
    search = hillclimb.Search.start(problem, start_from=start_from, **shared.options_from(flags))
    _see_through(search, detach, as_json)


@click.command()
@shared.search_argument
@shared.budget_options
@shared.set_option
@detach_option
@shared.json_option
def resume(search: str | None, detach: bool, as_json: bool, **flags: Any) -> None:
    """Go on with a search that was stopped or lost."""
    stored, options = hillclimb.load(search), shared.options_from(flags)
    if needs_no_resuming(stored, options):
        conclude(stored, as_json)
    _see_through(hillclimb.Search.resume(stored.id, **options), detach, as_json)


@click.command("raise")
@shared.search_argument
@click.option("--target", type=float, help="The new target.")
@click.option("--bar", type=float, help="The council's new bar.")
@click.option("--focus", default="", metavar="TEXT", help="A line for every prompt.")
@shared.budget_options
@shared.set_option
@detach_option
@shared.json_option
def raise_(
    search: str | None,
    target: float | None,
    bar: float | None,
    focus: str,
    detach: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Start again from a search's best, with a higher bar or target."""
    raised = hillclimb.Search.raised(
        search, target=target, bar=bar, focus=focus, **shared.options_from(flags)
    )
    _see_through(raised, detach, as_json)


@click.command()
@shared.search_argument
@click.option(
    "--finish", is_flag=True, help="Close the search with what it has, instead of leaving it resumable."
)
def stop(search: str | None, finish: bool) -> None:
    """Stop a search in order."""
    result = hillclimb.load(search)
    if not result.is_alive() and not finish:
        click.echo(f"Search {result.id} is not running.")
        return
    result.stop(finish=finish)
    if finish:
        click.echo(f"Search {result.id} will take its closing measurements{_when(result)}.")
        return
    deadline = time.monotonic() + _STOP_WAIT_SECONDS
    while (alive := result.is_alive()) and time.monotonic() < deadline:
        time.sleep(0.1)
    click.echo(
        f"Search {result.id} {'is stopping' if alive else 'stopped'}. To go on: hillclimb resume {result.id}"
    )


@click.command()
@shared.names_argument("[SEARCH] CANDIDATE", required=True)
def prune(names: tuple[str, ...]) -> None:
    """Drop a candidate, and all that was built on it."""
    search, candidate = shared.search_and_candidate(names)
    if candidate is None:
        raise hillclimb.UsageError("Name the candidate to prune, such as c007.")
    result = hillclimb.load(search)
    result.prune(candidate)
    click.echo(f"{result.candidate(candidate).id} will be pruned{_when(result)}.")


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[SEARCH] TEXT")
def note(words: tuple[str, ...]) -> None:
    """Add a note to every later prompt of a search."""
    if len(words) > 2:
        raise hillclimb.UsageError("Put the note in quotes.")
    result = hillclimb.load(words[0] if len(words) == 2 else None)
    result.note(words[-1])
    click.echo(f"Search {result.id} will use the note{_when(result)}.")


@click.command()
@shared.search_argument
@click.option("--no", "declined", is_flag=True, help="Say no instead.")
def approve(search: str | None, declined: bool) -> None:
    """Say yes to the brief or the change that a search waits on."""
    result = hillclimb.load(search)
    result.approve(not declined)
    click.echo(f"Search {result.id} will act on your {'no' if declined else 'yes'}{_when(result)}.")


def _when(result: hillclimb.Result) -> str:
    return "" if result.is_alive() else f" once you run `hillclimb resume {result.id}`"


COMMANDS: list[click.Command] = [run, resume, stop, prune, note, approve, raise_]
