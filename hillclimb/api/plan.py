"""Resolves a caller's names and objects into the parts of a search."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, cast

from attrs import asdict, evolve, frozen

from hillclimb import policies, registry, stores
from hillclimb.api.catalog import SIDE_LABEL, remember_store
from hillclimb.engine.climb import Bench
from hillclimb.engine.folders import data_folder
from hillclimb.engine.roster import Roster, default_judges, default_proposer
from hillclimb.engine.session import Session, Setup, erase, new_id
from hillclimb.errors import InfrastructureFault, UsageError
from hillclimb.model.budget import Budget
from hillclimb.model.events import Event, Parked
from hillclimb.model.records import SearchMeta
from hillclimb.problem import load as problems
from hillclimb.problem.cases import read_cases
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem
from hillclimb.protocols import Agent, DataStore, SearchPolicy
from hillclimb.workspace import Baseline

Source = str | PathLike[str] | Problem
Agents = str | Agent | Sequence[str | Agent]

_SETTING_OF = {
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


@frozen
class Plan:
    problem: Problem
    settings: Settings
    roster: Roster
    in_process: tuple[str, ...]
    _policy: SearchPolicy | None
    _store: DataStore | None
    snapshot: Callable[[Problem, Path], Baseline] | None = None
    """Puts the baseline into a folder, if that is not to be the problem's files as they are now."""

    @classmethod
    def new(cls, source: Source, options: Options, *, proposing: bool = True) -> "Plan":
        overrides, objects = _overrides(options)
        problem, settings = problems.load(source if isinstance(source, Problem) else Path(source), overrides)
        search = settings.search
        agents = (search.agents or (default_proposer(),)) if proposing else ()
        anchored = partial(registry.anchored, root=problem.root)
        routes = {operator: anchored(agent) for operator, agent in search.routes.items() if proposing}
        search = evolve(search, policy=anchored(search.policy), routes=routes)
        settings = evolve(
            settings,
            search=evolve(search, agents=tuple(map(anchored, agents))),
            judge=evolve(settings.judge, agents=tuple(map(anchored, settings.judge.agents))),
            store=evolve(settings.store, backend=anchored(settings.store.backend)),
        )
        if not settings.judge.agents:
            needed = needs_judge(problem) or bool(settings.keep.spot_check)
            # A measurement outside a search has to use the judge that a search would.
            rivals = _as_in_a_search(settings, search.agents) if needed and not proposing else settings
            judges = default_judges(settings, Roster.hire(rivals, objects).proposers, needed=needed)
            if needed and not judges:
                raise UsageError(
                    "This problem needs a judge. Name one with `--judge`, or log in to claude or codex."
                )
            settings = evolve(settings, judge=evolve(settings.judge, agents=judges))
        return cls._of(problem, settings, options, objects)

    @classmethod
    def stored(cls, meta: SearchMeta, options: Options, *, proposing: bool = True) -> "Plan":
        overrides, objects = _overrides(options)
        given = {key for key, value in options.items() if value is not None} | overrides.keys()
        given |= set() if proposing else {"policy", "agent", "store"}
        if missing := [name for name in meta.in_process if name not in given]:
            raise UsageError(
                f"Search {meta.key} was given Python objects as its {' and '.join(missing)}. "
                f"{'Resume' if proposing else 'Measure'} it from Python, with those objects."
            )
        problem, settings = problems.restore(meta.settings, overrides)
        if not proposing:
            settings = evolve(settings, search=evolve(settings.search, agents=(), routes={}))
        return cls._of(problem, settings, options, objects)

    @classmethod
    def _of(
        cls, problem: Problem, settings: Settings, options: Options, objects: Mapping[str, Agent]
    ) -> "Plan":
        roster = Roster.hire(settings, objects)
        if problem.council and settings.search.agents and len(roster.judges) < 2:
            raise UsageError("A council needs two or more judges. Name each with `--judge NAME[:MODEL]`.")
        if settings.budget.cost:
            roster.require_known_cost()
        in_process = [key for key in ("policy", "agent", "judge", "store") if _holds_object(options.get(key))]
        in_process += ["measure"] if callable(problem.measure) else []
        if in_process and settings.search.executor != "threads":
            raise UsageError(
                f"The {in_process[0]} is a Python object, which cannot be sent to a remote executor."
            )
        policy, store = options.get("policy"), options.get("store")
        return cls(
            problem,
            settings,
            roster,
            tuple(in_process),
            None if isinstance(policy, str) else policy,
            None if isinstance(store, str) else store,
        )

    def seeded(self, seed: int) -> "Plan":
        """For one of several searches, which share nothing that a policy object has learned."""
        settings = evolve(self.settings, search=evolve(self.settings.search, seed=seed))
        return evolve(self, settings=settings, policy=deepcopy(self._policy))

    def policy(self) -> SearchPolicy:
        if self._policy is not None:
            return self._policy
        with registry.building("policy", self.settings.search.policy):
            return policies.create(self.settings.search.policy, self.settings.policy)

    def store(self) -> DataStore:
        if self._store is not None:
            return self._store
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        chosen = self.settings.store
        with registry.building("store", chosen.backend):
            store = stores.create(chosen.backend, data_folder(), chosen.url)
        remember_store(**problems.dump(self.problem, self.settings)["store"])
        return store

    def setup(self, store: DataStore) -> Setup:
        return Setup(self.problem, self.settings, store, self.roster)

    @contextmanager
    def bench(self) -> Iterator[Bench]:
        """The means to measure this problem, with records that are deleted afterwards."""
        store = stores.create("files", data_folder())
        settings = evolve(self.settings, search=evolve(self.settings.search, review=False))
        setup = evolve(self.setup(store), settings=settings)
        session = Session.create(setup, new_id(), label=SIDE_LABEL, snapshot=self.snapshot, disposable=True)
        session.ledger.listeners.append(_refuse_to_wait)
        try:
            yield Bench(session)
        finally:
            session.close()
            erase(store, session.meta.key)


def with_settings(options: Options, settings: Mapping[str, Any]) -> Options:
    """The same options, but that these settings win over them, and over the keywords that stand for them."""
    kept = {name: value for name, value in options.items() if _SETTING_OF.get(name) not in settings}
    merged = {**(options.get("settings") or {}), **_limits(options.get("budget")), **settings}
    return cast(Options, kept | {"budget": None, "settings": merged})


def _limits(budget: Budget | None) -> dict[str, float]:
    return {f"budget.{key}": limit for key, limit in asdict(budget or Budget()).items() if limit is not None}


def _refuse_to_wait(event: Event) -> None:
    """A search sits out an outage of its measure. Whoever waits on a bench is better told of it."""
    if isinstance(event, Parked) and event.on == "infrastructure":
        raise InfrastructureFault(f"The measure stopped working. {event.message.partition('. ')[2]}")


def _as_in_a_search(settings: Settings, agents: tuple[str, ...]) -> Settings:
    with suppress(UsageError):
        agents = agents or (default_proposer(),)
    return evolve(settings, search=evolve(settings.search, agents=agents))


def _overrides(options: Options) -> tuple[dict[str, Any], dict[str, Agent]]:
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
    named = {key: names.get(keyword, options.get(keyword)) for keyword, key in _SETTING_OF.items()}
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


def _holds_object(given: Any) -> bool:
    return not all(isinstance(each, str) for each in _listed(given))


def needs_judge(problem: Problem) -> bool:
    cases = read_cases(problem.root / problem.cases).cases if problem.cases and not problem.measure else ()
    checks = [*problem.checks, *(check for case in cases for check in case.checks)]
    return problem.council is not None or any(check.type == "claim" for check in checks)
