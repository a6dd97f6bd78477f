"""A project that is installed into its own .venv, by the real pip."""

import os
import subprocess
import sys

import pytest

import hillclimb
from tests.support.sandboxes import BACKENDS, require
from tests.support.toys import cli, cli_json, committed, toy, write

PYPROJECT = """
[build-system]
requires = ["setuptools>=64"]
build-backend = "setuptools.build_meta"

[project]
name = "tally"
version = "1"
scripts = { tally = "tally.main:main" }
"""
FILES = {
    "pyproject.toml": PYPROJECT,
    ".gitignore": ".venv/\n*.egg-info/\n",
    "src/tally/__init__.py": "",
    "src/tally/main.py": "import dependency\n\n\ndef main():\n    print(1)\n",
}
AGENT = "echo '    print(5)' >> src/tally/main.py && .venv/bin/tally | tail -n 1"
EVERYWHERE = pytest.mark.parametrize("sandbox", ["off", *BACKENDS])


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    keys = {"measure": ".venv/bin/tally", "guard": ".venv/bin/python -c 'import tally.main'"}
    root = toy(tmp_path_factory.mktemp("project"), FILES, **keys, **{"agent.command": AGENT})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", root / ".venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--editable", root], check=True)
    (site,) = root.glob(".venv/lib/*/site-packages")
    # The second is what `pip install .` leaves: a copy, which leads nowhere near the project.
    write(site, {"dependency.py": "", "copied.py": "print(1)"})
    return root


@pytest.fixture
def project(installed):
    return installed if (installed / ".git").exists() else committed(installed)


def stamps(root):
    return {path: os.lstat(path).st_ctime_ns for path in root.rglob("*")}


@EVERYWHERE
def test_the_candidate_is_what_runs_and_the_project_stays_unwritten(project, sandbox):
    before = stamps(project)
    summary = cli_json("run", project, "--agent=command", "--attempts=1", "--sandbox", require(sandbox))
    assert (summary["verdict"], summary["baseline"]["score"], summary["best"]["score"]) == ("improved", 1, 5)
    result = hillclimb.load()
    assert result.state.spent.calls[0].result.summary == "5"
    assert result.best.change.paths == ("src/tally/main.py",)
    assert stamps(project) == before


@EVERYWHERE
def test_an_installed_copy_is_refused_before_any_call(project, sandbox):
    options = ["--agent=command", "--measure=.venv/bin/python -m copied", "--sandbox", require(sandbox)]
    assert "does not depend on the files in scope" in cli("run", project, *options, exits=2).stderr
    assert not hillclimb.searches()


@EVERYWHERE
def test_a_python_that_ignores_its_environment_runs_the_candidate_or_is_refused(project, sandbox):
    measure = "--measure=.venv/bin/python -IB .venv/bin/tally 2> /dev/null"
    arguments = "run", project, "--agent=command", "--attempts=1", measure, "--sandbox", require(sandbox)
    if sandbox == "bubblewrap":
        assert cli_json(*arguments)["best"]["score"] == 5
    else:
        cli(*arguments, exits=2)
        assert not hillclimb.searches()
