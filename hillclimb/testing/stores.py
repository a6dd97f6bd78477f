"""What every store must do.

class TestMyStore(StoreConformance):
    @pytest.fixture
    def open_store(self, tmp_path):
        return lambda: MyStore(tmp_path, None)
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from attrs import evolve

from hillclimb.errors import RecordError
from hillclimb.model.records import (
    FORMAT_VERSION,
    ControlCommand,
    RunMeta,
    SearchMeta,
    SearchRecord,
    SearchState,
    SearchStatus,
)
from hillclimb.protocols import DataStore, ErasableStore

Opener = Callable[[], DataStore]

_AWKWARD = "naïve 'text'; \"quoted\" %s :name \\ \n\t\0 🧗"
_FIRST = SearchMeta(
    "s-b", "run-1", "project-1", 1.5, _AWKWARD, settings={"scope": ["a"], "n": None}, in_process=("measure",)
)
_SECOND = SearchMeta("s-a", "run-2", "project-2", 2.5)
_STATUS = SearchStatus(SearchState.RUNNING, 3.5, "host", 42, 7, {"best": {"score": 0.1}, "goal": _AWKWARD})
_STOP, _NOTE = ControlCommand("stop"), ControlCommand("note", _AWKWARD)


class StoreConformance:
    """Inherit from this in a test class, and supply the fixture `open_store`."""

    @pytest.fixture
    def open_store(self) -> Opener:
        """A function that opens one and the same store each time it is called. It starts empty."""
        raise NotImplementedError("Supply the fixture `open_store`.")

    @pytest.fixture
    def store(self, open_store: Opener) -> Iterator[DataStore]:
        with closing(open_store()) as store:
            store.record_search(_SECOND)
            store.record_search(_FIRST)
            yield store

    @pytest.fixture
    def other(self, open_store: Opener, store: DataStore) -> Iterator[DataStore]:
        """The same records, as a watcher has them open."""
        with closing(open_store()) as other:
            yield other

    def test_a_new_store_is_empty(self, open_store: Opener) -> None:
        with closing(open_store()) as store:
            assert isinstance(store, DataStore)
            assert (store.runs(), store.searches(), store.drain_commands("none")) == ([], [], [])
            assert (store.search("none"), store.read_status("none")) == (None, None)
            assert store.journal("none").read() == []

    def test_runs_are_replaced_and_listed_oldest_first(self, store: DataStore) -> None:
        for run in (RunMeta("a", 2.0), RunMeta("b", 1.0), RunMeta("a", 2.0, "compare")):
            store.record_run(run)
        assert store.runs() == [RunMeta("b", 1.0), RunMeta("a", 2.0, "compare")]

    def test_searches_are_listed_oldest_first_with_their_status(self, store: DataStore) -> None:
        store.write_status(_FIRST.key, _STATUS)
        assert store.searches() == [SearchRecord(_FIRST, _STATUS), SearchRecord(_SECOND)]

    def test_searches_are_filtered_by_problem_and_by_run(self, store: DataStore) -> None:
        assert store.searches(problem_key="project-1") == [SearchRecord(_FIRST)]
        assert store.searches(run_id="run-2") == [SearchRecord(_SECOND)]
        assert store.searches("project-1", "run-2") == []

    def test_replacing_a_search_keeps_its_status_and_journal(self, store: DataStore) -> None:
        store.write_status(_FIRST.key, _STATUS)
        store.journal(_FIRST.key).append(["one"])
        store.record_search(evolve(_FIRST, goal="new"))
        assert store.search(_FIRST.key) == SearchRecord(evolve(_FIRST, goal="new"), _STATUS)
        assert store.journal(_FIRST.key).read() == ["one"]

    def test_the_latest_status_wins(self, store: DataStore, other: DataStore) -> None:
        store.write_status(_FIRST.key, _STATUS)
        store.write_status(_FIRST.key, SearchStatus(SearchState.FINISHED))
        status = other.read_status(_FIRST.key)
        assert status == SearchStatus(SearchState.FINISHED)
        assert status.state is SearchState.FINISHED

    def test_a_journal_is_read_after_any_cursor(self, store: DataStore) -> None:
        journal, lines = store.journal(_FIRST.key), [f"line {number}" for number in range(12)]
        for batch in (lines[:1], [], lines[1:11], lines[11:]):
            journal.append(batch)
        for after in (0, 12, 3, 11, 50, 0):
            assert journal.read(after) == lines[after:]
        assert store.journal(_SECOND.key).read() == []

    def test_journal_lines_come_back_exactly(self, store: DataStore) -> None:
        lines = ['{"b": 1.0,  "a":"\\u0000"}', " not JSON; ' %s ? :x\t", "007", "007", "x" * 1_000_000]
        store.journal(_FIRST.key).append(lines)
        assert store.journal(_FIRST.key).read() == lines

    def test_a_watcher_sees_each_record_once_and_in_order(self, store: DataStore, other: DataStore) -> None:
        writer, reader = store.journal(_FIRST.key), other.journal(_FIRST.key)
        lines = [f"{number} " * 500 for number in range(100)]
        seen: list[str] = []
        with ThreadPoolExecutor(1) as pool:
            writes = [pool.submit(writer.append, [line]) for line in lines]
            while not writes[-1].done():
                seen += reader.read(len(seen))
        assert seen + reader.read(len(seen)) == lines

    def test_everything_outlasts_closing(self, open_store: Opener) -> None:
        with closing(open_store()) as store:
            store.record_run(RunMeta("run-1"))
            store.record_search(_FIRST)
            store.write_status(_FIRST.key, _STATUS)
            store.journal(_FIRST.key).append(["one"])
            store.enqueue_command(_FIRST.key, _NOTE)
        with closing(open_store()) as store:
            store.journal(_FIRST.key).append(["two"])
            assert store.journal(_FIRST.key).read() == ["one", "two"]
            assert (store.runs(), store.searches()) == ([RunMeta("run-1")], [SearchRecord(_FIRST, _STATUS)])
            assert store.drain_commands(_FIRST.key) == [_NOTE]

    def test_commands_reach_their_search_in_order_and_once(self, store: DataStore, other: DataStore) -> None:
        commands = [_NOTE, _STOP, _NOTE, *(ControlCommand("prune", f"c{number}") for number in range(12))]
        for command in commands:
            other.enqueue_command(_FIRST.key, command)
        assert store.drain_commands(_SECOND.key) == []
        assert store.drain_commands(_FIRST.key) == commands
        assert store.drain_commands(_FIRST.key) == []

    def test_rivals_never_take_the_same_command(self, store: DataStore, other: DataStore) -> None:
        def send_and_take(number: int) -> list[ControlCommand]:
            mine = other if number % 2 else store
            mine.enqueue_command(_FIRST.key, ControlCommand("note", str(number)))
            return mine.drain_commands(_FIRST.key)

        with ThreadPoolExecutor(6) as pool:
            taken = [command for batch in pool.map(send_and_take, range(60)) for command in batch]
        assert sorted(int(command.argument) for command in taken) == list(range(60))

    def test_clearing_stale_stops_leaves_other_commands_and_searches(self, store: DataStore) -> None:
        for key, command in ((_FIRST.key, _STOP), (_FIRST.key, _NOTE), (_SECOND.key, _STOP)):
            store.enqueue_command(key, command)
        store.clear_stale_stops(_FIRST.key)
        assert (store.drain_commands(_FIRST.key), store.drain_commands(_SECOND.key)) == ([_NOTE], [_STOP])

    def test_a_newer_format_is_refused_by_name_and_hides_no_other_search(self, store: DataStore) -> None:
        store.record_search(evolve(_SECOND, format=FORMAT_VERSION + 1))
        with pytest.raises(RecordError, match=f"{_SECOND.key}.*format {FORMAT_VERSION + 1}"):
            store.search(_SECOND.key)
        assert SearchRecord(_FIRST) in store.searches()

    def test_erasing_removes_one_search_whole(self, store: DataStore) -> None:
        if not isinstance(store, ErasableStore):
            pytest.skip("The store has no `erase`.")
        for key in (_FIRST.key, _SECOND.key):
            store.write_status(key, _STATUS)
            store.journal(key).append(["one"])
            store.enqueue_command(key, _STOP)
        store.erase(_FIRST.key)
        store.erase(_FIRST.key)
        assert store.searches() == [SearchRecord(_SECOND, _STATUS)]
        assert (store.read_status(_FIRST.key), store.drain_commands(_FIRST.key)) == (None, [])
        assert (store.journal(_FIRST.key).read(), store.journal(_SECOND.key).read()) == ([], ["one"])
