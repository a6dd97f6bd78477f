import socket
import sqlite3
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import sqlalchemy as sa

from hillclimb.errors import RecordError, UsageError
from hillclimb.model.records import ControlCommand
from hillclimb.stores import create
from tests.support.postgres import PASSWORD

both = pytest.mark.parametrize("name", ["sqlite", "postgresql"])


@pytest.fixture
def store(name, tmp_path, url):
    with closing(create(name, tmp_path, url)) as store:
        yield store


class Relay:
    """Passes connections on to the server, and can lose the reply to one request."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.lose_reply_to = None
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def close(self):
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                client, server = self.listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                doomed = threading.Event()
                threading.Thread(target=self._requests, args=[client, server, doomed], daemon=True).start()
                threading.Thread(target=self._replies, args=[client, server, doomed], daemon=True).start()

    def _requests(self, client, server, doomed):
        with server, suppress(OSError):
            while data := client.recv(65536):
                if self.lose_reply_to and self.lose_reply_to in data:
                    self.lose_reply_to = None
                    doomed.set()
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _replies(self, client, server, doomed):
        with client, suppress(OSError):
            while (data := server.recv(65536)) and not doomed.is_set():
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)


@both
def test_a_database_of_a_newer_format_is_refused_and_left_as_it_is(name, tmp_path, url, store):
    store.execute(sa.text("UPDATE hillclimb_format SET version = 99"))
    with pytest.raises(RecordError, match=r"format 99.*Upgrade"):
        create(name, tmp_path, url)
    assert store.execute(sa.text("SELECT version FROM hillclimb_format")) == [(99,)]


@both
@pytest.mark.parametrize("records", [["late"], ["late", "later"]])
def test_a_second_writer_cannot_fork_a_journal(store, records):
    first, second = store.journal("s"), store.journal("s")
    first.append(["one"])
    second.append(["two"])
    with pytest.raises(RecordError, match="Another engine"):
        first.append(records)
    assert first.read() == ["one", "two"]


@pytest.mark.parametrize("name", ["sqlite"])
class TestSqlite:
    def test_an_open_reader_does_not_hold_up_the_writer(self, store):
        store.patience = 0
        with closing(sqlite3.connect(store.path)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM hillclimb_journal").fetchall()
            store.journal("s").append(["one"])
        assert store.journal("s").read() == ["one"]

    def test_a_viewer_needs_no_write_lock(self, store, tmp_path):
        store.journal("s").append(["one"])
        with closing(sqlite3.connect(store.path)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            with closing(create("sqlite", tmp_path)) as viewer:
                assert (viewer.journal("s").read(), viewer.drain_commands("s")) == (["one"], [])

    def test_damaged_bytes_are_returned_as_text(self, store):
        store.journal("s").append(["one", "two"])
        store.execute(sa.text("UPDATE hillclimb_journal SET line = x'6fff65' WHERE number = 1"))
        assert store.journal("s").read() == ["o\ufffde", "two"]


def test_a_file_that_is_no_database_is_named_and_left_as_it_is(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes\n" * 100)
    with pytest.raises(RecordError, match=r"notes\.txt: file is not a database"):
        create("sqlite", tmp_path, f"sqlite:///{path}")
    assert path.read_text() == "my notes\n" * 100


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_of_the_server_loses_and_repeats_nothing(postgres, tmp_path, mode):
    with closing(create("postgresql", tmp_path, postgres.new_database())) as store:
        journal, written = store.journal("s"), []
        started, restarted = threading.Event(), threading.Event()

        def write():
            while not restarted.is_set():
                batch = [str(len(written) + n) for n in range(1 + len(written) % 2)]
                journal.append(batch)
                written.extend(batch)
                started.set()

        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(write)
            try:
                assert started.wait(60)
                postgres.stop(mode)
                postgres.start()
            finally:
                restarted.set()
            writing.result()
        journal.append(["last"])
        assert journal.read() == [*written, "last"]


def test_a_write_whose_reply_is_lost_takes_place_once(postgres, tmp_path):
    with closing(Relay(postgres.port)) as relay:
        url = postgres.new_database().replace(f":{postgres.port}/", f":{relay.port}/")
        with closing(create("postgresql", tmp_path, url)) as store:
            journal, note = store.journal("s"), ControlCommand("note", "once")
            for request, write, result in [
                (b"first", lambda: journal.append(["first"]), None),
                (b"third", lambda: journal.append(["second", "third"]), None),
                (b"COMMIT", lambda: journal.append(["more"] * 50), None),
                (b"once", lambda: store.enqueue_command("s", note), None),
                (b"UPDATE", lambda: store.drain_commands("s"), [note]),
            ]:
                relay.lose_reply_to = request
                assert write() == result
                assert relay.lose_reply_to is None
            assert journal.read() == ["first", "second", "third", *["more"] * 50]
            assert store.drain_commands("s") == []


def test_the_wait_for_a_server_is_bounded(postgres, tmp_path):
    with closing(create("postgresql", tmp_path, postgres.new_database())) as store:
        store.patience = 0.2
        postgres.stop()
        try:
            with pytest.raises(RecordError, match=f"127.0.0.1:{postgres.port}"):
                store.searches()
        finally:
            postgres.start()
        store.patience = 60
        assert store.searches() == []


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://nobody:{password}@127.0.0.1:{port}/postgres",
        "postgres://tester:{password}@127.0.0.1:{port}/absent",
        "postgresql://tester@127.0.0.1:{port}/absent?password={password}",
        "postgresql://tester:at@{password}@127.0.0.1:{port}/postgres",
        "postgresql://tester:{password}@127.0.0.1:port/postgres",
        "host=127.0.0.1 password={password}",
    ],
)
@both
def test_no_error_shows_the_password(postgres, tmp_path, name, address):
    with pytest.raises((RecordError, UsageError)) as caught:
        create(name, tmp_path, address.format(password=PASSWORD, port=postgres.port))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_missing_driver_gives_the_install_command():
    script = "import sys, hillclimb.stores as s; sys.modules['psycopg'] = None; s.create('postgresql', '.')"
    assert (
        "pip install" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )
