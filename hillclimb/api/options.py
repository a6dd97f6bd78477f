"""The keywords that the API takes, and the settings that they stand for."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict, cast

from attrs import asdict

from hillclimb.errors import UsageError
from hillclimb.model.budget import Budget
from hillclimb.problem.spec import Problem
from hillclimb.protocols import Agent, DataStore, SearchPolicy

Source = str | PathLike[str] | Problem
Agents = str | Agent | Sequence[str | Agent]

SETTING_OF = {
    "policy": "search.policy",
    "agent": "search.agents",
    "judge": "judge.agents",
    "parallel": "search.parallel",
    "seed": "search.seed",
    "store": "store.backend",
    "sandbox": "sandbox",
}


class Options(TypedDict, total=False):
    """Keywords that override the problem's own settings. None overrides nothing."""

    policy: str | SearchPolicy | None
    agent: Agents | None
    judge: Agents | None
    store: str | DataStore | None
    budget: Budget | None
    parallel: int | None
    seed: int | None
    sandbox: str | None
    settings: Mapping[str, Any] | None
    """Any other setting by its dotted key, as `--set` takes it."""


def with_settings(options: Options, settings: Mapping[str, Any]) -> Options:
    """The same options, but that these settings win over them, and over the keywords that stand for them."""
    kept = {name: value for name, value in options.items() if SETTING_OF.get(name) not in settings}
    merged = {**(options.get("settings") or {}), **_limits(options.get("budget")), **settings}
    return cast(Options, kept | {"budget": None, "settings": merged})


def _limits(budget: Budget | None) -> dict[str, float]:
    return {f"budget.{key}": limit for key, limit in asdict(budget or Budget()).items() if limit is not None}


def overrides_of(options: Options) -> tuple[dict[str, Any], dict[str, Agent]]:
    """Settings by dotted key, and the agents that were given as objects, by name."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise UsageError(f"Unknown keyword {min(unknown)!r}. Known: {', '.join(Options.__annotations__)}.")
    objects: dict[str, Agent] = {}
    policy, store, budget = options.get("policy"), options.get("store"), options.get("budget")
    for value, seam in ((policy, SearchPolicy), (store, DataStore), (budget, Budget)):
        if not (value is None or isinstance(value, seam) or (isinstance(value, str) and seam is not Budget)):
            raise UsageError(f"{value!r} is not a {seam.__name__}.")
    names = {
        "policy": policy if policy is None or isinstance(policy, str) else policy.name,
        "agent": _names(options.get("agent"), objects),
        "judge": _names(options.get("judge"), objects),
        "store": store if isinstance(store, str) else None,
    }
    named = {key: names.get(keyword, options.get(keyword)) for keyword, key in SETTING_OF.items()}
    given = {key: value for key, value in named.items() if value is not None}
    return {**(options.get("settings") or {}), **given, **_limits(budget)}, objects


def _names(given: Agents | None, objects: dict[str, Agent]) -> list[str] | None:
    names = []
    for agent in _listed(given):
        if isinstance(agent, str):
            names.append(agent)
        elif not isinstance(agent, Agent) or isinstance(agent, type):
            raise UsageError(f"{agent!r} is not an agent: it needs a `name` and an `invoke(request)` method.")
        else:
            name = (
                agent.name if objects.get(agent.name, agent) is agent else f"{agent.name}-{len(objects) + 1}"
            )
            objects[name] = agent
            names.append(name)
    return names or None


def _listed(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else () if given is None else (given,)


def holds_object(given: Any) -> bool:
    return not all(isinstance(each, str) for each in _listed(given))
