"""Runs a search, all at once or step by step."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType, TracebackType
from typing import Self, Unpack

from hillclimb.api import catalog
from hillclimb.api.options import Options, Source, overrides_of
from hillclimb.api.plan import Plan, needs_judge
from hillclimb.api.result import Result
from hillclimb.engine.climb import Climb
from hillclimb.engine.digest import Digest
from hillclimb.engine.proposer import carry_over
from hillclimb.engine.session import Session, erase, new_run
from hillclimb.errors import UsageError
from hillclimb.model.candidate import Candidate
from hillclimb.model.events import Event, Noted, Noticed
from hillclimb.model.records import SearchMeta, SearchRecord, SearchState
from hillclimb.model.text import printable
from hillclimb.problem.load import dump, restore
from hillclimb.protocols import SearchPolicy

OnEvent = Callable[[Event], object]

_CHANGEABLE = ("budget", "agent", "judge", "store", "parallel", "executor", "review", "sandbox")


def _require_same_search(meta: SearchMeta, plan: Plan) -> None:
    before, now = dump(*restore(meta.settings)), dump(plan.problem, plan.settings)
    for table in (before, now):
        search = table.pop("search")
        table |= {"policy": (search.pop("policy"), table["policy"]), **search}
    if changed := [key for key in now if key not in _CHANGEABLE and now[key] != before.get(key)]:
        raise UsageError(
            f"`{changed[0]}` cannot change during a search. Start another with `--from {meta.key}`."
        )


def _notices(plan: Plan) -> Iterator[str]:
    """What is worth knowing before the baseline is measured. A login can go unseen, so none refuses."""
    for name, agent in {each.agent.name: each.agent for each in plan.roster.proposers.values()}.items():
        if hasattr(agent, "checkup") and (checkup := agent.checkup()).logged_in is False:
            yield f"{name} seems to have no login, so its calls may fail. {checkup.remedy}"
    if (shared := plan.roster.self_graders()) and needs_judge(plan.problem):
        yield f"{min(shared)} also judges its own work. Name another with --judge."


class Search:
    """One engine at work on one search. Use it in a `with` block, which closes the search on its way out.

    with hillclimb.Search.start("path/to/problem") as search:
        for candidate in search:
            print(candidate.id, candidate.score)
    print(search.result.verdict)
    """

    def __init__(self, session: Session, policy: SearchPolicy, *, new: bool) -> None:
        self.result = Result(session.store, SearchRecord(session.meta), session.ledger)
        """Up to date while the search runs, and after it."""
        self.settings = session.settings
        self.interrupted = False
        self._session = session
        self._climb = Climb(session, policy)
        self._new = new
        self._begun = self._closed = False

    @classmethod
    def start(
        cls,
        problem: Source = ".",
        *,
        start_from: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Snapshot the problem. `start_from` names a search whose best this one begins with."""
        earlier = catalog.load(start_from, options.get("store")) if start_from else None
        return cls.open(Plan.new(problem, options), earlier)

    @classmethod
    def open(
        cls, plan: Plan, earlier: Result | None = None, run_id: str | None = None, label: str = ""
    ) -> Self:
        """Start from a plan. Searches of one `run_id` are a comparison, whose arms are their labels."""
        policy, store = plan.policy(), plan.store()
        run_id = run_id or new_run(store, "run").id
        session = Session.create(
            plan.setup(store), run_id, snapshot=plan.snapshot, label=label, in_process=plan.in_process
        )
        with ExitStack() as undo:
            undo.callback(erase, store, session.meta.key)
            undo.callback(session.close)
            if not label:
                Digest(session).inherit()
            if earlier:
                carry_over(session, earlier.id, earlier.snapshot, earlier.shelf.get(earlier.state.best.id))
            for notice in _notices(plan):
                session.ledger.record(Noticed(notice))
            search = cls(session, policy, new=True)
            undo.pop_all()
        return search

    @classmethod
    def resume(cls, search: str | None = None, **options: Unpack[Options]) -> Self:
        """Take over a search that was stopped or lost. Its budget can be raised; its problem is frozen."""
        stored = catalog.load(search, options.get("store"))
        plan = Plan.stored(stored.meta, options)
        _require_same_search(stored.meta, plan)
        policy = plan.policy()
        session = Session.reopen(stored.meta, plan.setup(stored.store))
        with ExitStack() as undo:
            undo.callback(session.close)
            resumed = cls(session, policy, new=False)
            session.resume()
            undo.pop_all()
        return resumed

    @classmethod
    def raised(
        cls,
        search: str | None = None,
        *,
        target: float | None = None,
        bar: float | None = None,
        focus: str = "",
        **options: Unpack[Options],
    ) -> Self:
        """A new search with an earlier one's settings, from its best, toward a higher target or bar."""
        earlier = catalog.load(search, options.get("store"))
        old, _ = restore(earlier.meta.settings)
        if target is None and bar is None:
            raise UsageError("Say what to raise: --target, or the council's --bar.")
        if bar is not None and not (old.council and bar > old.council.bar):
            raise UsageError(
                f"--bar needs a council whose bar is below {bar:g}, which search {earlier.id} lacks."
            )
        if target is not None and old.target is not None and earlier.state.sign * (target - old.target) <= 0:
            raise UsageError(f"The new target has to be better than the old one, {old.target:g}.")
        options["settings"] = {"target": target, "council.bar": bar, **(options.get("settings") or {})}
        raised = cls.open(Plan.stored(earlier.meta, options), earlier)
        if focus:
            raised._session.ledger.record(Noted(printable(focus)))
        return raised

    def listen(self, on_event: OnEvent | None) -> Self:
        """Have `on_event` called with each event as it happens, one at a time, from any thread."""
        if on_event:
            self._session.ledger.listeners.append(on_event)
        return self

    def step(self) -> Candidate | None:
        """Work until one more candidate has its outcome. None means that the search is ready to close."""
        candidate = self._advance()
        self._climb.flush()
        return candidate

    def _advance(self) -> Candidate | None:
        if self._closed:
            return None
        if not self._begun:
            self._begun = True
            self._climb.prepare()
        return self._climb.step()

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.step, None)

    def run(self) -> Result:
        """Step to the end. A first Ctrl-C stops in order and sets `interrupted`; a second raises at once."""
        with self._catching_signals(), self:
            while self._advance():
                pass
        return self.result

    def close(self) -> Result:
        """Wait for the work in flight, then take the last gate and the closing measurement."""
        if self._closed:
            return self.result
        self._closed = True
        session, climb = self._session, self._climb
        try:
            if self._begun:
                climb.finish()
        finally:
            session.close()
        if climb.error:
            if self._new and isinstance(climb.error, UsageError) and not session.state.spent.calls:
                erase(session.store, session.meta.key)
            raise climb.error
        return self.result

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error:
            self._climb.abort(KeyboardInterrupt())
            if self.interrupted and isinstance(error, KeyboardInterrupt):
                return
        self.close()

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def stop(number: int, frame: FrameType | None) -> None:
            if self.interrupted and number == signal.SIGINT:
                raise KeyboardInterrupt
            self.interrupted = True
            self._climb.interrupt()

        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    if signal.getsignal(number) is not signal.SIG_IGN or number == signal.SIGINT:
                        handlers.callback(signal.signal, number, signal.signal(number, stop))
            yield


def run(
    problem: Source = ".",
    *,
    start_from: str | None = None,
    on_event: OnEvent | None = None,
    **options: Unpack[Options],
) -> Result:
    """Search for a change that makes the problem's score better, and return the evidence."""
    return run_to_end(Search.start(problem, start_from=start_from, **options).listen(on_event))


def resume(
    search: str | None = None, *, on_event: OnEvent | None = None, **options: Unpack[Options]
) -> Result:
    """Go on with a search; by default, the latest. One that has finished is returned as it is."""
    stored = catalog.load(search, options.get("store"))
    if needs_no_resuming(stored, options):
        return stored
    return run_to_end(Search.resume(stored.id, **options).listen(on_event))


def needs_no_resuming(stored: Result, options: Options) -> bool:
    """A finished search does not. Asking it to spend more is an error, which resuming will raise."""
    spends_more = any(key.startswith("budget") for key in overrides_of(options)[0])
    return stored.summary()["state"] == SearchState.FINISHED and not spends_more


def run_to_end(search: Search) -> Result:
    result = search.run()
    if search.interrupted:
        raise KeyboardInterrupt(f"Stopped. Go on with hillclimb.resume({result.id!r}).")
    return result
