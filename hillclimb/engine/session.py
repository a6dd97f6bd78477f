"""One engine's hold on one search: the parts that every step of it shares."""

import secrets
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from attrs import define, evolve, frozen

from hillclimb.engine import instrument, leftovers, lock
from hillclimb.engine.brake import Brake
from hillclimb.engine.cluster import require_dask
from hillclimb.engine.crew import Crew, LocalCrew
from hillclimb.engine.folders import SearchFolder, data_folder, problem_key
from hillclimb.engine.ledger import Ledger
from hillclimb.engine.privacy import sandbox_for, take_snapshot
from hillclimb.engine.roster import Roster
from hillclimb.engine.shelf import Shelf
from hillclimb.engine.workshop import Workshop
from hillclimb.errors import SearchFinished, UsageError
from hillclimb.evaluation.ballots import passes
from hillclimb.evaluation.keep import Referee
from hillclimb.execution.sandbox import choose_backend
from hillclimb.model.events import Noticed, Opened, Resumed, StopReason
from hillclimb.model.records import RunMeta, SearchMeta, SearchState
from hillclimb.model.state import State
from hillclimb.model.text import printable
from hillclimb.problem.cases import CaseSet, read_cases
from hillclimb.problem.load import dump
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem
from hillclimb.protocols import DataStore, ErasableStore
from hillclimb.workspace import Baseline, Scope
from hillclimb.workspace.disk import remove
lazy from hillclimb.engine.cluster.crew import ClusterCrew
lazy from hillclimb.engine.cluster.station import Kit


def new_run(store: DataStore, command: str) -> RunMeta:
    run = RunMeta(new_id(), time.time(), command)
    store.record_run(run)
    return run


def new_id() -> str:
    """Never mistaken for a candidate's id, which starts with a c."""
    return secrets.choice("abdef") + secrets.token_hex(4)[1:]


def erase(store: DataStore, key: str) -> None:
    if isinstance(store, ErasableStore):
        store.erase(key)
    remove(str(SearchFolder.of(key).path))


@frozen
class Setup:
    """What a search is asked to do, with its plugins resolved."""

    problem: Problem
    settings: Settings
    store: DataStore
    roster: Roster


@define
class Session:
    meta: SearchMeta
    problem: Problem
    settings: Settings
    store: DataStore
    folder: SearchFolder
    ledger: Ledger
    baseline: Baseline
    scope: Scope
    cases: CaseSet | None
    roster: Roster
    shelf: Shelf
    referee: Referee
    brake: Brake
    workshop: Workshop
    """This machine's, which on a cluster only reads what a dead engine left."""
    crew: Crew
    _resources: ExitStack

    @property
    def state(self) -> State:
        return self.ledger.state

    @classmethod
    def create(
        cls,
        setup: Setup,
        run_id: str,
        *,
        snapshot: Callable[[Problem, Path], Baseline] | None = None,
        label: str = "",
        in_process: Iterable[str] = (),
        disposable: bool = False,
    ) -> Session:
        """Snapshot the problem's folder, and start the search's records."""
        problem, settings, store = setup.problem, setup.settings, setup.store
        if settings.search.seed is None:
            settings = evolve(settings, search=evolve(settings.search, seed=secrets.randbelow(2**31)))
        backend = choose_backend(settings.sandbox)
        folder = SearchFolder.of(new_id())
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        leftovers.sweep()
        folder.path.mkdir(parents=True)
        with ExitStack() as undo, ExitStack() as resources:
            undo.callback(erase, store, folder.path.name)
            resources.callback(lock.hold(folder).release)
            mark = leftovers.mark_disposable(folder)
            baseline = (snapshot or take_snapshot)(problem, folder.baseline)
            scope = instrument.scope_of(problem, baseline)
            meta = SearchMeta(
                key=folder.path.name,
                run_id=run_id,
                problem_key=problem_key(problem.root),
                created=time.time(),
                goal=problem.goal,
                root=str(problem.root),
                instrument=instrument.fingerprint(problem, baseline, scope),
                label=label,
                settings=dump(problem, settings),
                in_process=tuple(in_process),
            )
            ledger = Ledger(meta.key, store.journal(meta.key))
            ledger.record(_terms(meta, problem, settings, backend))
            if not disposable:
                mark.unlink()
            store.record_search(meta)
            session = cls._assemble(
                meta, evolve(setup, settings=settings), ledger, scope, baseline, resources
            )
            undo.pop_all()
        return session

    @classmethod
    def reopen(cls, meta: SearchMeta, setup: Setup) -> Session:
        """Take over a search that no engine holds."""
        folder, ledger = SearchFolder.of(meta.key), Ledger(meta.key, setup.store.journal(meta.key))
        if not folder.baseline.exists():
            raise UsageError(
                f"The files of search {meta.key} are not on this machine. Resume it where it began."
            )
        with ExitStack() as resources:
            resources.callback(lock.hold(folder).release)
            ledger.catch_up()
            baseline = Baseline.open(folder.baseline)
            scope = instrument.scope_of(setup.problem, baseline)
            if instrument.fingerprint(setup.problem, baseline, scope) != meta.instrument:
                raise UsageError(f"That is not the measure that search {meta.key} began with.")
            return cls._assemble(meta, setup, ledger, scope, baseline, resources)

    @classmethod
    def _assemble(
        cls,
        meta: SearchMeta,
        setup: Setup,
        ledger: Ledger,
        scope: Scope,
        baseline: Baseline,
        resources: ExitStack,
    ) -> Session:
        problem, settings, store, roster = setup.problem, setup.settings, setup.store, setup.roster
        folder, state = SearchFolder.of(meta.key), ledger.state
        cases = read_cases(baseline.path(problem.cases), screen=problem.screen) if problem.cases else None
        room = folder.work / secrets.token_hex(2)
        room.mkdir(parents=True)
        resources.callback(remove, str(room))
        brake = Brake(room / "stop")
        sandbox = sandbox_for(problem, settings.sandbox, baseline, cases, store)
        workshop = Workshop(
            problem,
            baseline,
            scope,
            cases,
            roster,
            folder,
            sandbox,
            brake.stop_file,
            settings.search.parallel,
        )
        resources.callback(workshop.close)
        crew: Crew = LocalCrew(workshop)
        if settings.search.executor != "threads":
            require_dask()
            kit = Kit(problem, settings, sandbox.hidden)
            crew = resources.enter_context(closing(ClusterCrew(kit, folder, brake, partial(_notice, ledger))))
        shelf = Shelf(folder, baseline, state, settings.search.merge)
        referee = Referee(state, problem, settings.keep, cases)
        parts = meta, problem, settings, store, folder, ledger, baseline, scope, cases, roster
        return cls(*parts, shelf, referee, brake, workshop, crew, resources.pop_all())

    def council_sits(self) -> bool:
        """Whether the second stage has begun."""
        if self.problem.council is None or self.state.calibration is None:
            return False
        begun = bool(self.state.rounds) or self.problem.target is None
        return begun or self.referee.stop_reason() is StopReason.TARGET

    def council_is_satisfied(self) -> bool:
        council, latest = self.problem.council, self.state.standing
        return bool(council and latest and passes(latest.ballots, council.bar))

    def resume(self) -> None:
        """Journal that a new engine has taken over, and store the settings that it was given."""
        if self.state.phase is SearchState.FINISHED:
            raise SearchFinished(self.meta.key)
        self.store.clear_stale_stops(self.meta.key)
        self.meta = evolve(self.meta, settings=dump(self.problem, self.settings))
        self.store.record_search(self.meta)
        self.ledger.record(Resumed(self.settings.budget.or_default(), self.settings.search.parallel))

    def notify(self, text: str) -> None:
        _notice(self.ledger, text)

    def close(self) -> None:
        self._resources.close()


def _notice(ledger: Ledger, text: str) -> None:
    with ledger.lock:
        if not ledger.state.ended and text not in ledger.state.notices:
            ledger.record(Noticed(printable(text)))


def _terms(meta: SearchMeta, problem: Problem, settings: Settings, backend: str) -> Opened:
    assert problem.direction and settings.search.seed is not None
    return Opened(
        search=meta.key,
        goal=problem.goal,
        metric=problem.optimize or ("time" if problem.time and problem.metric == "score" else problem.metric),
        direction=problem.direction,
        timed=problem.time is not None,
        target=problem.target,
        references=problem.references,
        instrument=meta.instrument,
        policy=settings.search.policy,
        agents=settings.search.agents,
        parallel=settings.search.parallel,
        seed=settings.search.seed,
        sandbox=backend,
        budget=settings.budget.or_default(),
    )
