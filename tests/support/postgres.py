"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from tests.support.machine import free_port

PASSWORD = "hunter2-not-real"


class Postgres:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._numbers = programs, folder, count()
        self.port = free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        self._run(
            "initdb",
            "-U",
            "tester",
            "--pwfile=password",
            "-A",
            "md5",
            "-E",
            "UTF8",
            "--no-sync",
            "--no-locale",
        )

    def url(self, database="postgres"):
        return f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        import psycopg

        name = f"test{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c shared_buffers=16MB"
        self._run("pg_ctl", "start", "--wait", "-t", "120", "-l", "log", "-o", options)

    def stop(self, mode="immediate", check=True):
        self._run("pg_ctl", "stop", "--wait", "-m", mode, check=check)

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stdout + done.stderr


@contextmanager
def running_postgres():
    pytest.importorskip("psycopg")
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    if not any(found):
        pytest.skip("PostgreSQL's initdb is not installed.")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(next(filter(None, found))).resolve().parent, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop(check=False)
