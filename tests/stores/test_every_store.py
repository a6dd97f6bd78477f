import os
import resource
import subprocess
import sys
from contextlib import closing

import pytest

from hillclimb.errors import RecordError, UsageError
from hillclimb.stores import STORES, create
from hillclimb.testing.stores import StoreConformance

# Forked once the imports are done, and released together by the end of a pipe.
STAMPEDE = """
import os, sys
from hillclimb.model.records import SearchMeta
from hillclimb.stores import STORES, create

name, folder, url = sys.argv[1:]
__import__(STORES[name].partition(":")[0])
if url:
    import psycopg
gate, opener = os.pipe()
for number in range(32):
    if os.fork() == 0:
        os.close(opener)
        os.read(gate, 1)
        store = create(name, folder, url or None)
        store.record_search(SearchMeta(f"s{number}", "run", "problem"))
        journal = store.journal(f"s{number}")
        for line in range(5):
            journal.append([f"{number} {line} a", f"{number} {line} b"])
        store.close()
        os._exit(0)
os.close(opener)
sys.exit(any([os.wait()[1] for _ in range(32)]))
"""


@pytest.mark.parametrize("name", STORES)
class TestBuiltInStore(StoreConformance):
    @pytest.fixture
    def open_store(self, name, tmp_path, url):
        return lambda: create(name, tmp_path / "data", url)


@pytest.mark.parametrize("name", STORES)
def test_32_processes_that_open_a_new_store_together_lose_nothing(name, tmp_path, url):
    subprocess.run([sys.executable, "-c", STAMPEDE, name, tmp_path / "new", url or ""], check=True)
    with closing(create(name, tmp_path / "new", url)) as store:
        assert len(store.searches()) == 32
        for number in range(32):
            assert store.journal(f"s{number}").read() == [f"{number} {n} {x}" for n in range(5) for x in "ab"]


@pytest.mark.parametrize("name", ["files", "sqlite"])
@pytest.mark.parametrize("records", [["x" * 900_000], ["fits", "x" * 900_000]], ids=["one", "two"])
def test_an_append_that_finds_no_room_leaves_the_journal_whole(name, tmp_path, records):
    with closing(create(name, tmp_path)) as store:
        journal = store.journal("s")
        journal.append(["one"])
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
        try:
            with pytest.raises(RecordError, match="space"):
                journal.append(records)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert journal.read() == ["one"]
        journal.append(["two"])
        assert store.journal("s").read() == ["one", "two"]


@pytest.mark.parametrize("name", ["files", "sqlite"])
def test_a_data_folder_that_cannot_be_made_is_a_record_error(name, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RecordError, match=os.fspath(tmp_path)):
        create(name, tmp_path / "file" / "data").journal("s").append(["one"])


def test_an_unknown_store_lists_the_known_ones(tmp_path):
    with pytest.raises(UsageError, match="files, postgresql, sqlite"):
        create("mongo", tmp_path)


def test_a_class_that_is_no_store_is_told_what_it_lacks(tmp_path):
    with pytest.raises(UsageError, match="lacks record_run"):
        create("pathlib:Path", tmp_path)
