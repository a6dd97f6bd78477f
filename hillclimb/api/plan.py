"""Resolves a caller's names and objects into the parts of a search."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from attrs import asdict, evolve, frozen

from hillclimb import policies, registry, stores
from hillclimb.api.catalog import SIDE_LABEL, remember_store
from hillclimb.engine.climb import Bench
from hillclimb.engine.folders import data_folder
from hillclimb.engine.roster import Roster, default_judges, default_proposer
from hillclimb.engine.session import Session, erase, new_id
from hillclimb.errors import UsageError
from hillclimb.model.budget import Budget
from hillclimb.model.records import SearchMeta
from hillclimb.problem import load as problems
from hillclimb.problem.cases import read_cases
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem
from hillclimb.protocols import Agent, DataStore, SearchPolicy

Source = str | PathLike[str] | Problem
Agents = str | Agent | Sequence[str | Agent]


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

    @classmethod
    def new(cls, source: Source, options: Options, *, proposing: bool = True) -> "Plan":
        overrides, objects = _overrides(options)
        problem, settings = problems.load(source if isinstance(source, Problem) else Path(source), overrides)
        search = settings.search
        agents = (search.agents or (default_proposer(),)) if proposing else ()
        routes = search.routes if proposing else {}
        search = evolve(search, policy=registry.anchored(search.policy), routes=routes)
        settings = evolve(settings, search=evolve(search, agents=tuple(map(registry.anchored, agents))))
        if not settings.judge.agents:
            needed = _needs_judge(problem) or bool(settings.keep.spot_check)
            judges = default_judges(settings, Roster.hire(settings, objects).proposers, needed=needed)
            if needed and not judges:
                raise UsageError(
                    "This problem needs a judge. Name one with `--judge`, or log in to claude or codex."
                )
            settings = evolve(settings, judge=evolve(settings.judge, agents=judges))
        return cls._of(problem, settings, options, objects)

    @classmethod
    def stored(cls, meta: SearchMeta, options: Options) -> "Plan":
        overrides, objects = _overrides(options)
        given = {key for key, value in options.items() if value is not None} | overrides.keys()
        if missing := [name for name in meta.in_process if name not in given]:
            raise UsageError(
                f"Search {meta.key} was given Python objects as its {' and '.join(missing)}. "
                "Resume it from Python, with those objects."
            )
        return cls._of(*problems.restore(meta.settings, overrides), options, objects)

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

    def policy(self) -> SearchPolicy:
        return self._policy or policies.create(self.settings.search.policy, self.settings.policy)

    def store(self) -> DataStore:
        if self._store:
            return self._store
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        chosen = self.settings.store
        store = stores.create(chosen.backend, data_folder(), chosen.url)
        remember_store(**problems.dump(self.problem, self.settings)["store"])
        return store

    @contextmanager
    def bench(self, ref: str | None = None) -> Iterator[Bench]:
        """The means to measure this problem, or its git `ref`, with records that are deleted afterwards."""
        store = stores.create("files", data_folder())
        session = Session.create(
            self.problem, self.settings, store, self.roster, new_id(), ref=ref, label=SIDE_LABEL
        )
        try:
            yield Bench(session)
        finally:
            session.close()
            erase(store, session.meta.key)


def _overrides(options: Options) -> tuple[dict[str, Any], dict[str, Agent]]:
    """Settings by dotted key, and the agents that were given as objects, by name."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise UsageError(f"Unknown keyword {min(unknown)!r}. Known: {', '.join(Options.__annotations__)}.")
    objects: dict[str, Agent] = {}
    policy, store, budget = options.get("policy"), options.get("store"), options.get("budget")
    for given, seam in ((policy, SearchPolicy), (store, DataStore), (budget, Budget)):
        if (
            given is not None
            and not isinstance(given, seam)
            and (seam is Budget or not isinstance(given, str))
        ):
            raise UsageError(f"{given!r} is not a {seam.__name__}.")
    named = {
        "search.policy": policy if policy is None or isinstance(policy, str) else policy.name,
        "search.agents": _names(options.get("agent"), objects),
        "judge.agents": _names(options.get("judge"), objects),
        "search.parallel": options.get("parallel"),
        "search.seed": options.get("seed"),
        "store.backend": store if isinstance(store, str) else None,
        "sandbox": options.get("sandbox"),
        **{f"budget.{key}": limit for key, limit in asdict(budget or Budget()).items()},
    }
    return {
        **(options.get("settings") or {}),
        **{key: v for key, v in named.items() if v is not None},
    }, objects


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


def _needs_judge(problem: Problem) -> bool:
    cases = read_cases(problem.root / problem.cases).cases if problem.cases and not problem.measure else ()
    checks = [*problem.checks, *(check for case in cases for check in case.checks)]
    return problem.council is not None or any(check.type == "claim" for check in checks)
