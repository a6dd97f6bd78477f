"""A small project on disk with a rig around it."""

import os
import sys
from pathlib import Path

import pytest

from hillclimb.evaluation import examiner, steps
from hillclimb.evaluation.rig import Rig, Subject
from hillclimb.execution.sandbox import choose_backend
from hillclimb.model.calls import SandboxSettings
from hillclimb.model.trial import Split
from hillclimb.problem.cases import read_cases
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Baseline, Changeset, File, Scope
from tests.support.sandboxes import require
from tests.support.toys import write


def subject(files=None, id="c1"):
    """A candidate with these files. None deletes one."""
    versions = {path: text and File(text.encode(), 0o100644) for path, text in (files or {}).items()}
    return Subject(id, Changeset.of(versions))


class Bench:
    def __init__(self, problem, folder, sandbox="off", keep_built=4):
        private = (*problem.private, *filter(None, [problem.cases]))
        self.problem = problem
        self.data = folder / "data"
        self.stop_file = folder / "stop"
        self.baseline = Baseline.take(
            problem.root, self.data / "baseline", share=problem.share, cache=problem.cache, private=private
        )
        commands = [line for step, line in problem.commands.items() if step in ("time", "measure", "guard")]
        self.scope = Scope(self.baseline, problem.scope, commands=commands, frozen=private)
        self.cases = read_cases(problem.root / problem.cases) if problem.cases else None
        walls = SandboxSettings(
            choose_backend(sandbox), project=problem.root, shared=self.baseline.shared, hidden=(self.data,)
        )
        self.rig = Rig(
            problem,
            self.baseline,
            self.scope,
            self.cases,
            self.data / "work",
            walls,
            stop_file=self.stop_file,
            keep_built=keep_built,
        )
        self._standard = None

    @property
    def standard(self):
        self._standard = self._standard or self.rig.establish()
        return self._standard

    def trial(self, files=None, split=Split.TRAIN, seed=1, **options):
        return self.rig.measure(subject(files), split, seed, self.standard, **options).trial

    def guard(self, files=None):
        return self.rig.guard(subject(files), self.standard)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Makes a Bench from a project's files, or its folder, and a problem's keys."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for module in (steps, examiner):
        monkeypatch.setattr(module, "BACKOFF", (0.0, 0.0, 0.0))
    made = []

    def make(files, *, sandbox="off", keep_built=4, **keys):
        if sandbox != "auto":
            require(sandbox)
        folder = tmp_path / f"bench{len(made)}"
        problem = files
        if not isinstance(files, Problem):
            write(folder / "project", files)
            direction = {"direction": "max"} if "measure" in keys else {}
            keys = {"goal": "Improve it", "scope": ["src/**"], **direction, **keys}
            problem = Problem(root=folder / "project", **keys)
        made.append(Bench(problem, folder, sandbox, keep_built))
        return made[-1]

    yield make
    for each in made:
        each.rig.close()
