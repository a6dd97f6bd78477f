"""Commands that measure outside a search, or across several."""

import sys
from typing import Any

import click
lazy from attrs import asdict

import hillclimb
from hillclimb.cli import shared
from hillclimb.model.text import printable
lazy from hillclimb import Result, Search
lazy from hillclimb.model.comparison import Comparison
lazy from hillclimb.model.events import Ended, Event, Parked
lazy from hillclimb.report.sidelines import check_text, survey_text, trim_text, try_text
lazy from hillclimb.report.text import comparison_text
lazy from hillclimb.report.verdict import verdict_of
lazy from hillclimb.testing import arena

_ARENA_KEYWORDS = {"search.seed": "seed", "search.parallel": "parallel", "search.merge": "merge"}


def _announce(text: str) -> None:
    click.echo(f"{text} ...", err=True)


@click.command("try")
@shared.problem_argument
@click.option("--base", default="HEAD", metavar="REF", help="The commit to beat. By default, HEAD.")
@shared.problem_options
@shared.json_option
def try_(problem: str, base: str, as_json: bool, **flags: Any) -> None:
    """Put your own uncommitted change to the gate."""
    _announce(f"Measuring the working tree against {base}")
    found = hillclimb.try_change(problem, base=base, **shared.options_from(flags))
    shared.emit(as_json, found, lambda: try_text(found))


@click.command()
@click.argument("search", required=False, metavar="[SEARCH|FILE|PROBLEM]")
@click.option("--problem", type=click.Path(exists=True), help="The folder to check, if not the search's own.")
@click.option("--against", type=click.Path(), metavar="FILE", help="A reference, instead of a search.")
@click.option("--save", type=click.Path(dir_okay=False), help="Write a reference to commit; measure nothing.")
@shared.problem_options
@shared.json_option
def check(
    search: str | None,
    problem: str | None,
    against: str | None,
    save: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Exit 1 if the working tree has lost what a search won."""
    if save:
        saved = hillclimb.save_reference(
            save, search or against, problem=problem, **shared.options_from(flags)
        )
        text = (
            f"Saved the best of search {saved['search']}. Commit it, and run `hillclimb check {save}` in CI."
        )
        shared.emit(as_json, saved, lambda: text)
        return
    found = hillclimb.check(search, problem=problem, against=against, **shared.options_from(flags))
    shared.emit(as_json, found, lambda: check_text(found))
    sys.exit(int(found["regressed"]))


@click.command()
@shared.search_argument
@click.option("--apply", is_flag=True, help="Merge the smaller patch into the project.")
@shared.sandbox_option
@shared.set_option
@shared.json_option
def trim(search: str | None, apply: bool, as_json: bool, **flags: Any) -> None:
    """Credit each change of the patch, and offer a smaller one."""
    _announce("Measuring the best without each of its changes")
    found = hillclimb.trim(search, apply=apply, **shared.options_from(flags))
    shared.emit(as_json, found, lambda: trim_text(found))


@click.command()
@click.argument("folder", default=".", type=click.Path(), metavar="[DIR]")
@shared.sandbox_option
@shared.set_option
@shared.json_option
def survey(folder: str, as_json: bool, **flags: Any) -> None:
    """Rank the problems under a folder by their need of a search."""
    _announce("Measuring each problem")
    rows = hillclimb.survey(folder, **shared.options_from(flags))
    shared.emit(as_json, rows, lambda: survey_text(rows))


@click.command()
@shared.problem_argument
@shared.plugin_option("--policy", multiple=True, help="An arm that searches this way. Repeatable.")
@click.option("--arm", "arms", multiple=True, metavar="'KEY=VALUE ...'", help="An arm with these settings.")
@click.option("--repeats", type=click.IntRange(1), help="Searches for each arm: 5, or 20 in the arena.")
@click.option("--arena", is_flag=True, help="Score the policies on simulated landscapes, at no cost.")
@shared.agent_option
@shared.budget_options
@shared.problem_options
@shared.json_option
def compare(
    problem: str, policy: tuple[str, ...], arms: tuple[str, ...], arena: bool, as_json: bool, **flags: Any
) -> None:
    """Run several searches under equal budgets, and compare them."""
    repeats, options = flags.pop("repeats"), shared.options_from(flags)
    if arena:
        _compete(
            policy, repeats, {**(options["settings"] or {}), **dict.fromkeys(["--arm"] * len(arms))}, as_json
        )
        return
    begun: list[Result] = []

    def follow(search: Search) -> None:
        begun.append(search.result)
        search.listen(lambda event: _tell(search.result, event))

    more = {"repeats": repeats} if repeats else {}
    try:
        comparison = hillclimb.compare(
            problem, policies=policy, arms=arms, on_search=follow, **more, **options
        )
    except (KeyboardInterrupt, hillclimb.HillclimbError) as error:
        if not (begun and (so_far := hillclimb.comparison_of(begun[0]))):
            raise
        _show(so_far, as_json)
        if isinstance(error, KeyboardInterrupt):
            raise
        click.echo(printable(f"Error: {error}"), err=True)
        sys.exit(error.exit_code)
    _show(comparison, as_json)


def _tell(result: Result, event: Event) -> None:
    if isinstance(event, Parked | Ended):
        news = (
            f"Parked: {event.message}" if isinstance(event, Parked) else verdict_of(result.summary()).headline
        )
        click.echo(printable(f"{result.id}  {result.meta.label}  {news}"), err=True)


def _show(comparison: Comparison, as_json: bool) -> None:
    shared.emit(as_json, asdict(comparison), lambda: comparison_text(comparison))


def _compete(policies: tuple[str, ...], repeats: int | None, settings: dict[str, Any], as_json: bool) -> None:
    params = {
        key.removeprefix("policy."): settings.pop(key) for key in [*settings] if key.startswith("policy.")
    }
    keywords = {word: settings.pop(key) for key, word in _ARENA_KEYWORDS.items() if key in settings}
    keywords |= {"budgets": [settings.pop("budget.attempts")]} if "budget.attempts" in settings else {}
    keywords |= {"instances": repeats} if repeats else {}
    if settings:
        raise hillclimb.UsageError(f"The arena is simulated, and has no use for {min(settings)}.")
    _announce("Simulating")
    standings = arena.compete(policies or ["bandit"], params, **keywords)
    shared.emit(as_json, [*map(asdict, standings)], lambda: arena.table(standings))


COMMANDS: list[click.Command] = [try_, check, compare, survey]
