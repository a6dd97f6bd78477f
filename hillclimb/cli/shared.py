"""Arguments and options that several commands take."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import click

import hillclimb
lazy from hillclimb import agents, policies, registry, stores
lazy from hillclimb.api.options import SETTING_OF, Options
lazy from hillclimb.problem.load import parse_override

WANTS_JSON = "hillclimb.json"

_SETTING_OF_FLAG = {
    "attempts": "budget.attempts",
    "budget": "budget.time",
    "max_cost": "budget.cost",
    "approve": "search.approve",
    "review": "search.review",
}


def stacked[Function: Callable[..., Any]](
    *decorators: Callable[[Any], Any],
) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _note_json(ctx: click.Context, _: click.Parameter, wanted: bool) -> bool:
    ctx.meta[WANTS_JSON] = wanted
    return wanted


def _complete_search(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return [result.id for result in reversed(hillclimb.searches()) if result.id.startswith(typed)]


def _complete_plugin(_: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    tables = {"policy": ("policies", policies.POLICIES), "store": ("stores", stores.STORES)}
    group, builtin = tables.get(parameter.name or "", ("agents", agents.AGENTS))
    return [name for name in registry.plugins(builtin, f"hillclimb.{group}") if name.startswith(typed)]


def plugin_option[Function: Callable[..., Any]](
    *names: str, **attributes: Any
) -> Callable[[Function], Function]:
    return click.option(*names, shell_complete=_complete_plugin, **{"metavar": "NAME", **attributes})


def names_argument[Function: Callable[..., Any]](
    metavar: str = "[SEARCH] [CANDIDATE]", **attributes: Any
) -> Callable[[Function], Function]:
    return click.argument("names", nargs=-1, metavar=metavar, shell_complete=_complete_search, **attributes)


json_option = click.option(
    "--json", "as_json", is_flag=True, is_eager=True, callback=_note_json, help="Print one JSON document."
)
search_argument = click.argument("search", required=False, shell_complete=_complete_search)
problem_argument = click.argument("problem", default=".", type=click.Path())
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Any setting, by dotted key."
)
sandbox_option = click.option(
    "--sandbox", metavar="BACKEND", help="auto, bubblewrap, landlock, seatbelt or off."
)

problem_options = stacked(
    click.option("--goal", metavar="TEXT", help="What to improve, in a sentence."),
    click.option("--scope", multiple=True, metavar="GLOB", help="What agents may change. Repeatable."),
    click.option("--time", metavar="CMD", help="A command whose wall time is the score."),
    click.option("--measure", metavar="CMD", help="A command that prints the score."),
    click.option("--maximize", is_flag=True, help="A higher score is better."),
    click.option("--minimize", is_flag=True, help="A lower score is better."),
    click.option("--guard", metavar="CMD", help="A command that has to pass, such as the tests."),
    click.option("--setup", metavar="CMD", help="A build command, run untimed for each candidate."),
    click.option("--share", multiple=True, metavar="PATH", help="An ignored path to provide. Repeatable."),
    plugin_option(
        "--judge", multiple=True, metavar="NAME[:MODEL]", help="Who answers questions. Repeatable."
    ),
    click.option("--seed", type=int, help="Makes the draws repeatable."),
    sandbox_option,
    set_option,
)
budget_options = stacked(
    click.option("--attempts", type=int, help="Agent calls that propose a change."),
    click.option("--budget", metavar="DURATION", help="Wall time, such as 45m or 2h."),
    click.option("--max-cost", type=float, metavar="USD", help="Dollars."),
    click.option("--parallel", type=int, help="Agents at work at once."),
)
agent_option = plugin_option(
    "--agent", multiple=True, metavar="NAME[:MODEL]", help="Who writes the code. Repeatable."
)


def options_from(flags: dict[str, Any]) -> Options:
    """The API's keywords for the options above. Those that were not given override nothing."""
    directions = [name for name in ("max", "min") if flags.pop(f"{name}imize", False)]
    if len(directions) > 1:
        raise hillclimb.UsageError("Pass --maximize or --minimize, not both.")
    settings = dict(map(parse_override, flags.pop("overrides", ())))
    for flag, value in (flags | {"direction": "".join(directions) or None}).items():
        if value is not None and value is not False and value != ():
            settings[(SETTING_OF | _SETTING_OF_FLAG).get(flag, flag)] = value
    return {"settings": settings}


def search_and_candidate(names: Sequence[str]) -> tuple[str | None, str | None]:
    """Tell `[SEARCH] [CANDIDATE]` apart. A search's id never starts with a c or a digit."""
    candidates = [name for name in names if re.fullmatch(r"[cC]?\d+", name)]
    searches = [name for name in names if name not in candidates]
    if len(candidates) > 1 or len(searches) > 1:
        raise hillclimb.UsageError("Name at most one search and one candidate.")
    return next(iter(searches), None), next(iter(candidates), None)


def emit(as_json: bool, document: Any, text: Callable[[], str]) -> None:
    click.echo(json.dumps(document, indent=2, default=str) if as_json else text())
