"""Commands that hand over a search's result, or throw it away."""

import sys

import click

import hillclimb
from hillclimb.cli import shared
from hillclimb.model.text import printable
lazy from hillclimb.api.catalog import to_apply


@click.command()
@shared.names_argument()
@click.option("--leader", is_flag=True, help="The leader, though it is unproven.")
def diff(names: tuple[str, ...], leader: bool) -> None:
    """Print the patch."""
    search, name = shared.search_and_candidate(names)
    result = hillclimb.load(search)
    best = result.state.best
    chosen = result.candidate(name) if name else result.state.leader if leader else best
    patch = result.diff(chosen.id)
    if not patch:
        advice = (
            " `hillclimb diff --leader` shows its unproven leader." if result.state.leader.parents else ""
        )
        click.echo(f"Search {result.id} has no patch{f' for {chosen.id}' if name else ''}.{advice}", err=True)
    elif chosen.id != best.id:
        click.echo(f"{chosen.id} is unproven: it is not the best that passed the gate.", err=True)
    click.echo(printable(patch.decode(errors="replace")) if sys.stdout.isatty() else patch, nl=False)


@click.command()
@shared.search_argument
@click.option("--branch", metavar="NAME", help="Commit to a new branch, and leave the working tree alone.")
def apply(search: str | None, branch: str | None) -> None:
    """Merge the patch into the project, or change nothing."""
    result = to_apply(search)
    result.apply(branch=branch)
    best = result.state.best
    place = f"branch {branch} of {result.meta.root}" if branch else result.meta.root
    click.echo(printable(f"Applied {best.id} to {place}: {', '.join(best.change.paths[:20])}"))
    if (state := result.summary()["state"]) != "finished":
        click.echo(f"Search {result.id} is {state}, so this result is not final.")


@click.command()
@click.argument("searches", nargs=-1, required=True, metavar="SEARCH...")
def rm(searches: tuple[str, ...]) -> None:
    """Delete searches, with their candidates and logs."""
    for search in searches:
        click.echo(f"Deleted search {hillclimb.remove(search)}.")


COMMANDS: list[click.Command] = [diff, apply, rm]
