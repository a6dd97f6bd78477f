import pickle
from pathlib import Path

import pytest
from attrs import define, evolve

from hillclimb.execution.environment import environment
from hillclimb.execution.process import Command, run, shell
from hillclimb.model.calls import SandboxSettings
from tests.support.sandboxes import BACKENDS, USERS, give_to, open_folder, python_as, require

RUN_ONE = """
import pickle, sys
from hillclimb.execution.process import run
pickle.dump(run(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
"""


@define
class World:
    """A home, a project, and a data folder that holds one workspace, laid out as the engine does."""

    root: Path
    backend: str = "off"
    user: str = USERS[0]

    @property
    def work(self):
        return self.root / "data/searches/one/work/00"

    @property
    def scratch(self):
        return self.root / "data/searches/one/work/00.scratch"

    def write(self, relative, text="canary\n", mode=0o644):
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def command(self, line, walls=None, **options):
        sandbox = SandboxSettings(
            self.backend, self.scratch, self.root / "project", hidden=(self.root / "data",)
        )
        sandbox = evolve(sandbox, **(walls or {}))
        argv = shell(line) if isinstance(line, str) else line
        return Command(argv, self.work, environment(sandbox, self.work), sandbox=sandbox, **options)

    def run(self, line, walls=None, **options):
        command = self.command(line, walls, **{"timeout": 120, **options})
        if self.user == USERS[0]:
            return run(command)
        give_to(self.user, self.root)
        done = python_as(self.user, "-c", RUN_ONE, input=pickle.dumps(command))
        assert done.returncode == 0, done.stderr.decode()
        return pickle.loads(done.stdout)


@pytest.fixture
def world(monkeypatch):
    with open_folder() as root:
        world = World(root)
        for folder in (world.work, world.scratch, root / "project", root / "home"):
            folder.mkdir(parents=True)
        monkeypatch.setenv("HOME", str(root / "home"))
        monkeypatch.delenv("CARGO_HOME", raising=False)
        yield world


@pytest.fixture(params=["off", *BACKENDS])
def anywhere(request, world):
    world.backend = require(request.param)
    return world


@pytest.fixture(params=[(backend, user) for backend in BACKENDS for user in USERS], ids="-".join)
def walled(request, world):
    world.backend, world.user = require(request.param[0]), request.param[1]
    return world
