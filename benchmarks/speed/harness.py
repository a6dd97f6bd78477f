"""Sizes, scratch folders and timed processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path
from statistics import median

from attrs import frozen

from benchmarks.speed import workload

CHECKOUT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("hillclimb")


class Unmeasured(Exception):
    """Something is missing, failed, or did not do the work that was to be timed."""


@frozen
class Sizes:
    candidates: int = 1000
    slow_peer_candidates: int = 200
    long_search: int = 10_000
    files: int = 20_000
    attempts: int = 20
    """Of a small search, and of those on cases."""
    repository_attempts: int = 100
    """Enough that one wait for the disk to take in the copies counts for what it is in a search."""
    cases: int = 10_000
    searches: int = 1000
    slots: int = 64
    sleep: int = 5
    repeats: int = 5


QUICK = Sizes(
    100,
    20,
    200,
    files=500,
    attempts=10,
    repository_attempts=10,
    cases=1000,
    searches=50,
    slots=4,
    sleep=2,
    repeats=1,
)


@frozen
class Row:
    measure: str
    figure: str
    target: str = ""
    met: bool | None = None


@frozen
class Run:
    start: float
    end: float
    output: str

    @property
    def found(self):
        return json.loads(self.output.splitlines()[-1])


@frozen
class Pace:
    """One tool's seconds: up to its first call for a candidate, and from there to its exit for each one."""

    start_up: float
    each: float

    @classmethod
    def of(cls, run, first_call, candidates):
        scored = len(set(run.found["scores"]) - {None, workload.score(0)})
        if scored < candidates:
            raise Unmeasured(f"only {scored} of {candidates} candidates were scored")
        return cls(first_call - run.start, (run.end - first_call) / scored)

    def __str__(self):
        return f"{1000 * self.each:.1f} ms (start-up {self.start_up:.1f} s)"


class Bench:
    def __init__(self, scratch, sizes, with_peers):
        self.scratch, self.sizes, self.with_peers = scratch, sizes, with_peers

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def run(self, home, *command, cwd=CHECKOUT, **variables):
        """With none of the caller's variables but PATH, so bytecode is cached and records go to `home`."""
        path = os.pathsep.join([str(Path(command[0]).parent), os.environ["PATH"]])
        env = {"PATH": path, "HOME": str(home), "TMPDIR": str(self.scratch), "LANG": "C.UTF-8", **variables}
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            start = time.time()
            code = subprocess.call(
                command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=errors
            )
            end = time.time()
            out.seek(0)
            errors.seek(0)
            if code:
                complaint = errors.read().strip() or out.read().strip()
                print(complaint[-3000:], file=sys.stderr)
                raise Unmeasured(f"exit {code}: {' '.join(complaint.split())[-120:]}")
            return Run(start, end, out.read())

    def seconds(self, home, *command, repeats=1):
        runs = [self.run(home, *command, cwd=home) for _ in range(repeats)]
        return median(run.end - run.start for run in runs)

    def job(self, home, name, **keywords):
        arguments = json.dumps(keywords, default=str)
        return self.run(home, sys.executable, "-m", "benchmarks.speed.jobs", name, arguments)

    def climb(self, root, attempts, **options):
        """A search in a home of its own. Returns that home and the run."""
        home = self.folder()
        run = self.job(home, "climb", root=root, attempts=attempts, **options)
        found = run.found
        if len(found["scores"]) != attempts or None in found["scores"] or not found["summary"]["patch"]:
            raise Unmeasured(f"the search did not score {attempts} candidates and keep a gain")
        return home, run

    @cached_property
    def toy(self):
        return workload.project(self.folder())

    @cached_property
    def repository(self):
        return workload.project(self.folder(), self.sizes.files)

    @cached_property
    def small_search(self):
        return self.climb(self.toy, self.sizes.attempts)

    @cached_property
    def repository_search(self):
        return self.climb(self.repository, self.sizes.repository_attempts)

    @cached_property
    def long_search(self):
        """Under the default policy, and stopped just before its closing so that it can be resumed."""
        return self.climb(self.toy, self.sizes.long_search, sandbox="off", stop=True)
