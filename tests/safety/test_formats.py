"""Searches that earlier releases stored still open. `samples/make.py` adds those of a new format."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from attrs import evolve
from click.testing import CliRunner

import hillclimb
from hillclimb import stores
from hillclimb.cli import main
from hillclimb.engine.folders import data_folder
from hillclimb.model.records import FORMAT_VERSION
from hillclimb.stores.sqlite import FILE_NAME
from tests.support.postgres import running_postgres
from tests.support.toys import git, toy, write

SAMPLES = Path(__file__).parent / "samples"


def said(*arguments, exits=0):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == exits, done.output
    return done.output


def move_rows(database, url):
    import psycopg

    stores.create("postgresql", data_folder(), url).close()
    with psycopg.connect(url) as server:
        for table in ("runs", "searches", "statuses", "journal"):
            for row in database.execute(f"SELECT * FROM hillclimb_{table}"):
                server.execute(f"INSERT INTO hillclimb_{table} VALUES ({', '.join(['%s'] * len(row))})", row)


@pytest.fixture(params=["files", "sqlite", "postgresql"])
def store(request):
    return request.param


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def sample(request, store):
    """Fills the data folder. PostgreSQL gets the rows of the SQLite sample."""
    data, kind = data_folder(), "files" if store == "files" else "sqlite"
    shutil.copytree(SAMPLES / f"format-{request.param}" / kind, data, dirs_exist_ok=True)
    with closing(sqlite3.connect(data / FILE_NAME if store == "sqlite" else ":memory:")) as database:
        if store != "files":
            database.executescript((data / "database.sql").read_text())
        if store != "postgresql":
            yield
            return
        with running_postgres() as server:
            move_rows(database, server.url())
            write(data, {"stores/server": json.dumps(["postgresql", server.url()])})
            yield


def test_a_stored_search_opens_whole_and_a_newer_one_is_refused_by_name(sample, tmp_path):
    summary = json.loads(said("status", "--json"))
    assert (summary["state"], summary["verdict"], summary["cost_usd"]) == ("finished", "improved", 1)
    assert (summary["best"]["score"], summary["gain"]["estimate"]) == (7, 6)
    shown = json.loads(said("show", "--json"))
    assert [row["status"] for row in shown["candidates"][1:5]] == ["scored", "buggy", "rejected", "scored"]
    assert "change 1 helps" in said("show", "c001")
    assert "FAIL" not in said("audit")
    said("report", "--output", str(tmp_path / "report.html"))
    assert "change 4 helps" in (tmp_path / "report.html").read_text()
    project = write(toy(tmp_path / "project"), {"best.patch": said("diff")})
    git(project, "apply", "best.patch")
    assert [path.read_text() for path in sorted(project.glob("src/*"))] == ["3\n", "4\n"]

    result = hillclimb.load()
    result.store.record_search(evolve(result.meta, format=FORMAT_VERSION + 1))
    for command in ("status", "resume", "audit"):
        assert f"Search {result.id} has format {FORMAT_VERSION + 1}" in said(command, result.id, exits=1)
