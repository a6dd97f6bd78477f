import subprocess
import sys

import pytest

from hillclimb.errors import RecordError, UsageError
from hillclimb.model.records import ControlCommand, SearchMeta, SearchRecord
from hillclimb.stores.files import FileJournal, FileStore

LAST = b'{"the": "last record"}\n'


@pytest.fixture
def store(tmp_path):
    store = FileStore(tmp_path)
    for key in "ab":
        store.record_search(SearchMeta(key, "run", "problem"))
    return store


@pytest.mark.parametrize("before", [[], ["one", "two"]])
def test_a_journal_cut_at_any_byte_of_its_last_record_reopens_and_accepts_appends(tmp_path, before):
    for cut in range(len(LAST)):
        path = tmp_path / str(cut) / "journal.jsonl"
        path.parent.mkdir()
        path.write_bytes(content := "".join(f"{line}\n" for line in before).encode() + LAST[:cut])
        watcher, writer = FileJournal(path), FileJournal(path)
        assert watcher.read() == before
        assert path.read_bytes() == content
        writer.append(["three"])
        writer.append(["four"])
        assert watcher.read(len(before)) == ["three", "four"]
        assert FileJournal(path).read() == [*before, "three", "four"]
        if cut:
            assert path.with_name("journal.torn").read_bytes() == LAST[:cut] + b"\n"


def test_damaged_bytes_are_returned_on_their_own_line(tmp_path):
    (tmp_path / "journal").write_bytes(b"one\nt\xff\r\x0c\x00o\nthree\n")
    assert FileJournal(tmp_path / "journal").read() == ["one", "t\ufffd\r\x0c\x00o", "three"]


def test_a_watcher_finds_its_place_again_after_an_append_was_taken_back(tmp_path):
    path = tmp_path / "journal"
    path.write_text("one\nundone\n")
    watcher = FileJournal(path)
    watcher.read()
    path.write_text("one\nlonger than before\nthree\n")
    assert watcher.read(2) == ["three"]


@pytest.mark.parametrize("damage", [b"", b'{"key": "a"', b"[]", b'{"format": 1}', b"\xff\xfe\x00"])
def test_a_damaged_search_is_named_can_be_erased_and_hides_no_other(store, tmp_path, damage):
    (tmp_path / "searches/a/search.json").write_bytes(damage)
    damaged, whole = store.searches()
    assert (damaged.meta.key, whole) == ("a", store.search("b"))
    assert "damaged" in damaged.meta.goal
    with pytest.raises(RecordError, match="hillclimb rm a"):
        store.journal("a")
    store.erase("a")
    assert store.searches() == [whole]


def test_a_damaged_status_or_command_is_passed_over(store, tmp_path):
    store.enqueue_command("a", ControlCommand("stop"))
    (tmp_path / "searches/a/commands/0.json").write_text("{")
    (tmp_path / "searches/a/status.json").write_text('{"state": "asleep"}')
    assert store.search("a") == SearchRecord(SearchMeta("a", "run", "problem"))
    assert store.drain_commands("a") == [ControlCommand("stop")]


def test_stray_files_and_folders_are_not_searches(store, tmp_path):
    (tmp_path / "searches/notes.txt").touch()
    (tmp_path / "searches/of-another-store").mkdir()
    assert [record.meta.key for record in store.searches()] == ["a", "b"]


@pytest.mark.parametrize("key", ["", "..", "../runs", "a/b"])
def test_a_key_cannot_lead_out_of_its_folder(store, key):
    with pytest.raises(UsageError, match="is not an id"):
        store.erase(key)


def test_the_default_store_imports_no_slow_library(tmp_path):
    script = "import sys, hillclimb.stores as s; s.create('files', '.').searches(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "hillclimb.stores.files" in modules
    assert not {"cattrs", "sqlalchemy"} & set(modules)
