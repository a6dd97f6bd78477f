"""Built copies of candidates, each put back to how its build left it before it is used again."""

import os
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from hillclimb.evaluation.steps import Job, Place, Steps, require_success
from hillclimb.evaluation.values import Buggy
from hillclimb.model.calls import SandboxSettings
from hillclimb.model.trial import Split
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Changeset, Pool, Scope, disk
from hillclimb.workspace.changeset import folders_of, parents
from hillclimb.workspace.disk import FOLDER, Stamps

SCRATCH = "../scratch/"
"""Starts the names of paths in scratch space. All others are in the workspace."""


class Copy:
    """One candidate's files for one split. A single thread holds it at a time."""

    def __init__(self, builds: Builds, changeset: Changeset, split: Split | None) -> None:
        self.key = (changeset.digest, split)
        self.is_baseline = not changeset.paths
        self.warm = False
        self.reusable = True
        self.generated: frozenset[str] = frozenset()
        self._builds = builds
        self._changeset = changeset
        self._start()

    def _start(self) -> None:
        builds = self._builds
        self.place = builds.place_of(builds.pool.acquire(self._changeset))
        self.built, self._used, self._intact = False, False, True
        self._files = self._changeset
        self._sealed: Stamps = {}

    def prepare(self, job: Job, *, trusted: bool = False) -> Place:
        """Build the copy, or undo what its last use did. A `trusted` use will not need undoing."""
        self.tidy(job)
        if not self._intact:
            spoiled = self.place.workspace
            self._start()
            self._builds.pool.release(spoiled)
        if not self.built and (setup := self._builds.problem.setup):
            self._set_up(setup, job)
        self.built = True
        if not (trusted or self._sealed):
            self._sealed = self._stamps(look=bool(self._builds.problem.setup))
        self._used = not trusted
        return self.place

    def _set_up(self, line: str, job: Job) -> None:
        """Setup may run the candidate's code, which gets to write only where the baseline's build does."""
        builds, steps = self._builds, self._builds.steps
        before = self._stamps()
        steps.persist(job, lambda: require_success("setup", steps.run("setup", line, self.place, job)))
        after = self._stamps()
        altered, added = _altered(before, after), after.keys() - before.keys()
        self.generated = frozenset((*altered, *_topmost(added)))
        known = self.generated if builds.trusted or self.is_baseline else job.standard.generated
        for path in altered:
            if path not in known and not self._is_tracked(path):
                raise Buggy("`setup` changed a path that it leaves alone in the baseline", path)
        self._remove(filter(builds.is_protected, self.generated - known - set(altered)))
        self._remove(path for path in added if builds.is_protected(_source_of(path)))
        if tracked := list(filter(self._is_tracked, altered)):
            kept = [path for path in tracked if path in known or builds.scope.allows(path)]
            versions = {path: disk.read(self._locate(path)) if path in after else None for path in kept}
            self._files = Changeset.of(
                {**dict.fromkeys(self._files.deleted), **self._files.files, **versions}
            )
            if len(kept) < len(tracked):
                self.place.workspace.restore(self._files)

    def tidy(self, job: Job, *, bare: bool = False) -> None:
        """Undo the last use. A `bare` copy loses bytecode and products too, as if it had never run."""
        if self._used:
            self._used = self._intact = False
            self.warm &= not bare
            self._intact = self._put_back(job.standard.products, bare)

    def _put_back(self, products: frozenset[str], bare: bool) -> bool:
        """Whether that could be done. It cannot once something that setup made has changed."""

        def may_stay(path: str) -> bool:
            source = _source_of(path)
            is_bytecode = source in self._sealed and not self._builds.is_protected(source)
            return is_bytecode or not products.isdisjoint((path, *parents(path)))

        now = self._stamps()
        altered = [p for p in _altered(self._sealed, now) if not (p.startswith(SCRATCH) or may_stay(p))]
        if not all(map(self._is_tracked, altered)):
            return False
        extra = now.keys() - self._sealed.keys()
        kept = set() if bare else set(filter(may_stay, extra))
        self._remove(_topmost(extra - kept - folders_of(kept)))
        if altered:
            self.place.workspace.restore(self._files)
            self._sealed |= {path: disk.stamp(os.lstat(self._locate(path))) for path in altered}
        return True

    def leftovers(self) -> Stamps:
        """What the last use added, but for bytecode."""
        usual = (f"{SCRATCH}tmp", f"{SCRATCH}cache")
        return {
            path: stamp
            for path, stamp in (self._stamps() if self._used else {}).items()
            if path not in self._sealed and path not in usual and "__pycache__" not in path
        }

    def has_bytecode(self) -> bool:
        return self._used and any("__pycache__" in path for path in self._stamps())

    def _is_tracked(self, path: str) -> bool:
        return path in self._files.files or (path in self._builds.tracked and path not in self._files.deleted)

    def _stamps(self, *, look: bool = True) -> Stamps:
        with readable():
            return self.place.workspace.stamps(look=look) | disk.stamps_below(
                str(self.place.scratch), SCRATCH
            )

    def _locate(self, path: str) -> str:
        name = path.removeprefix(SCRATCH)
        return f"{self.place.path if name == path else self.place.scratch}/{name}"

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            disk.remove(self._locate(path))


class Builds:
    """Lends copies, and keeps the last few so that the runs of a duel need no rebuild."""

    def __init__(
        self,
        problem: Problem,
        scope: Scope,
        pool: Pool,
        sandbox: SandboxSettings,
        steps: Steps,
        *,
        keep: int,
        trusted: bool,
    ) -> None:
        self.problem, self.scope, self.pool, self.steps = problem, scope, pool, steps
        self.place_of = cache(lambda workspace: Place(workspace, sandbox, problem))
        self.trusted = trusted
        self.tracked = frozenset((*pool.baseline.paths, *(pool.baseline.private_paths if trusted else ())))
        self._keep = keep
        self._idle: list[Copy] = []
        self._lock = threading.Lock()

    def is_protected(self, path: str) -> bool:
        return bool(path) and not path.startswith(SCRATCH) and self.scope.is_protected(path)

    @contextmanager
    def lease(self, changeset: Changeset, split: Split | None, *, fresh: bool = False) -> Iterator[Copy]:
        """A copy that has served no other split. A `fresh` one takes the place of the one before."""
        key = (changeset.digest, split)
        with self._lock:
            found = next((copy for copy in reversed(self._idle) if copy.key == key), None)
            if found:
                self._idle.remove(found)
        copy = found if found and not fresh else Copy(self, changeset, split)
        if found and fresh:
            self.pool.release(found.place.workspace)
        try:
            yield copy
        finally:
            self._take_back(copy)

    def _take_back(self, copy: Copy) -> None:
        if copy.built and copy.reusable:
            with self._lock:
                self._idle.append(copy)
                if len(self._idle) <= self._keep:
                    return
                copy = self._idle.pop(0)
        self.pool.release(copy.place.workspace)

    def close(self) -> None:
        self._idle.clear()
        self.pool.close()


def reused(first: Stamps, second: Stamps) -> frozenset[str]:
    """The top-most leftovers of one run in which the next run left some file as it was."""
    same = {path for path, stamp in first.items() if stamp != FOLDER and second.get(path) == stamp}
    return frozenset(_topmost(first) & (same | folders_of(same)))


@contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Buggy("a command left its folder unreadable", str(error)) from None


def _altered(before: Stamps, after: Stamps) -> list[str]:
    return [path for path, stamp in before.items() if after.get(path) != stamp]


def _topmost(paths: Collection[str]) -> set[str]:
    return {path for path in paths if path.rpartition("/")[0] not in paths}


def _source_of(path: str) -> str:
    """The module that some bytecode stands for. Forged, it would rewrite a test as well as an edit does."""
    folder, found, name = path.rpartition("__pycache__/")
    return f"{folder}{name.partition('.')[0]}.py" if found and name.endswith(".pyc") else ""
