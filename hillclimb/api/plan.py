"""Resolves a caller's names and objects into the parts of a search."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from pathlib import Path

from attrs import evolve, frozen

from hillclimb import policies, registry, stores
from hillclimb.api.catalog import SIDE_LABEL, remember_store
from hillclimb.api.options import Options, Source, holds_object, overrides_of
from hillclimb.engine.climb import Bench
from hillclimb.engine.folders import data_folder
from hillclimb.engine.roster import Roster, default_judges, default_proposer
from hillclimb.engine.session import Session, Setup, erase, new_id
from hillclimb.errors import InfrastructureFault, UsageError
from hillclimb.model.events import Event, Parked
from hillclimb.model.records import SearchMeta
from hillclimb.problem import load as problems
from hillclimb.problem.cases import read_cases
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem
from hillclimb.protocols import Agent, DataStore, SearchPolicy
from hillclimb.workspace import Baseline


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
    def new(cls, source: Source, options: Options, *, proposing: bool = True) -> Plan:
        overrides, objects = overrides_of(options)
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
    def stored(cls, meta: SearchMeta, options: Options, *, proposing: bool = True) -> Plan:
        overrides, objects = overrides_of(options)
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
    ) -> Plan:
        roster = Roster.hire(settings, objects)
        if problem.council and settings.search.agents and len(roster.judges) < 2:
            raise UsageError("A council needs two or more judges. Name each with `--judge NAME[:MODEL]`.")
        if settings.budget.cost:
            roster.require_known_cost()
        in_process = [key for key in ("policy", "agent", "judge", "store") if holds_object(options.get(key))]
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

    def seeded(self, seed: int) -> Plan:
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


def _refuse_to_wait(event: Event) -> None:
    """A search sits out an outage of its measure. Whoever waits on a bench is better told of it."""
    if isinstance(event, Parked) and event.on == "infrastructure":
        raise InfrastructureFault(f"The measure stopped working. {event.message.partition('. ')[2]}")


def _as_in_a_search(settings: Settings, agents: tuple[str, ...]) -> Settings:
    with suppress(UsageError):
        agents = agents or (default_proposer(),)
    return evolve(settings, search=evolve(settings.search, agents=agents))


def needs_judge(problem: Problem) -> bool:
    cases = read_cases(problem.root / problem.cases).cases if problem.cases and not problem.measure else ()
    checks = [*problem.checks, *(check for case in cases for check in case.checks)]
    return problem.council is not None or any(check.type == "claim" for check in checks)
