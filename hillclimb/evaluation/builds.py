"""Built copies of candidates, each put back to how its build left it before it is used again."""

import os
import shutil
import stat
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hillclimb.evaluation.steps import Job, Place, Steps, require_success
from hillclimb.evaluation.values import Buggy
from hillclimb.model.calls import SandboxSettings
from hillclimb.model.trial import Split
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Baseline, Changeset, File, Pool, Scope

SCRATCH = "/"
"""Starts the names of paths in scratch space; those in the workspace are relative."""
BYTECODE = (".pyc", ".nbi", ".nbc")

Stamps = dict[str, tuple[int, ...]]


class Copy:
    """One candidate's files for one split. A single thread holds it at a time."""

    def __init__(self, builds: "Builds", changeset: Changeset, split: Split | None) -> None:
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
        self.place = Place(builds.pool.acquire(self._changeset), builds.sandbox, builds.problem)
        self.built = False
        self._used, self._intact = False, True
        self._files = self._changeset
        self._sealed: Stamps | None = None

    def prepare(self, job: Job, *, trusted: bool = False) -> Place:
        """Build the copy, or undo what its last use did. A `trusted` use will not need undoing."""
        self.tidy(job)
        if not self._intact:
            self._start_over()
        if not self.built:
            self._builds.steps.persist(job, lambda: self._build(job))
        if self._sealed is None and not trusted:
            self._sealed = self.stamps()
        self._used = not trusted
        return self.place

    def tidy(self, job: Job, *, bare: bool = False) -> None:
        """Undo the last use. A `bare` copy loses bytecode and products too, as if it had never run."""
        if self._used:
            self._used = self._intact = False
            self.warm &= not bare
            self._intact = self._put_back(job, bare)

    def _start_over(self) -> None:
        old = self.place.workspace
        self._start()
        self._builds.pool.release(old)

    def _build(self, job: Job) -> None:
        builds = self._builds
        if setup := builds.problem.setup:
            before = self.stamps()
            require_success("setup", builds.steps.run("setup", setup, self.place, job))
            after = self.stamps()
            self._vet_setup(job, _altered(before, after), _topmost(after.keys() - before.keys()))
            self._remove(path for path in after.keys() - before.keys() if self._is_protected_bytecode(path))
        self.built = True

    def _vet_setup(self, job: Job, altered: list[str], added: set[str]) -> None:
        """Keep what a build is seen to write in the baseline too, and what is the candidate's own."""
        builds = self._builds
        self.generated = frozenset((*altered, *added))
        known = self.generated if builds.trusted or self.is_baseline else job.standard.generated
        self._remove(path for path in added - known if path[0] != SCRATCH and builds.scope.is_protected(path))
        files, deleted = dict(self._files.files), set(self._files.deleted)
        for path in altered:
            if not self._is_tracked(path):
                if path not in known and path[0] != SCRATCH:
                    raise Buggy("`setup` changed a path that it leaves alone in the baseline", path)
            elif path in known or builds.scope.allows(path):
                file = self.place.path / path
                if file.resolve() == self.place.path.resolve() / path and file.is_file():
                    files[path] = File(file.read_bytes(), 0o100755 if os.access(file, os.X_OK) else 0o100644)
                elif not os.path.lexists(file):
                    files.pop(path, None)
                    deleted.add(path)
        if altered:
            self._files = Changeset(files, frozenset(deleted))
            self.place.workspace.restore(self._files)

    def _put_back(self, job: Job, bare: bool) -> bool:
        """Whether the copy could be put back. It cannot once something that setup made has changed."""
        sealed, now = self._sealed or {}, self.stamps()
        products = frozenset() if bare else job.standard.products
        altered = [
            path
            for path in _altered(sealed, now)
            if path[0] != SCRATCH and not _within(path, job.standard.products) and not self._is_bytecode(path)
        ]
        if not all(map(self._is_tracked, altered)):
            return False
        extra = {path for path in now.keys() - sealed.keys() if not _within(path, products)}
        for path in [] if bare else list(filter(self._is_bytecode, extra)):
            extra -= {path, *_parents(path)}
        self._remove(_topmost(extra))
        if altered:
            self.place.workspace.restore(self._files)
            restored = self.stamps()
            sealed.update({path: restored[path] for path in altered if path in restored})
        return True

    def leftovers(self) -> Stamps:
        """What was added since the build, but for bytecode."""
        sealed = self._sealed
        stamps = {} if sealed is None else self.stamps()
        return {p: s for p, s in stamps.items() if p not in (sealed or ()) and "__pycache__" not in p}

    def _is_tracked(self, path: str) -> bool:
        return path in self._files.files or (path in self._builds.tracked and path not in self._files.deleted)

    def _is_bytecode(self, path: str) -> bool:
        if not path.endswith(BYTECODE):
            return False
        source = _source_of(path)
        return path[0] == SCRATCH or (
            source in (self._sealed or ()) and not self._is_protected_bytecode(path)
        )

    def _is_protected_bytecode(self, path: str) -> bool:
        """Forged bytecode would rewrite a test or a benchmark as well as an edit does."""
        return bool(source := _source_of(path)) and self._builds.scope.is_protected(source)

    def stamps(self) -> Stamps:
        self.place.env  # noqa: B018  (making the environment makes folders in scratch space)
        stamps: Stamps = {}
        _scan(str(self.place.path), "", self._builds.unwatched, stamps)
        _scan(str(self.place.scratch), SCRATCH, (), stamps)
        return stamps

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            remove(self.place.scratch / path[1:] if path[0] == SCRATCH else self.place.path / path)


class Builds:
    """Lends copies, and keeps the last few so that the runs of a duel need no rebuild."""

    def __init__(
        self,
        problem: Problem,
        baseline: Baseline,
        scope: Scope,
        pool: Pool,
        sandbox: SandboxSettings,
        steps: Steps,
        *,
        keep: int,
        trusted: bool = False,
    ) -> None:
        self.problem, self.scope, self.pool, self.sandbox, self.steps = problem, scope, pool, sandbox, steps
        self.tracked = frozenset((*baseline.paths, *baseline.private_paths))
        self.unwatched = frozenset((".git", *(folder.strip("/") for folder in problem.cache)))
        self._keep = keep
        self.trusted = trusted
        self._idle: list[Copy] = []
        self._lock = threading.Lock()

    def keep_build(self, copy: Copy) -> None:
        """Make this copy's `cache` folders the start of every other build."""
        if self.problem.cache:
            self.pool.keep_build(copy.place.workspace)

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
    same = (path for path, stamp in first.items() if len(stamp) > 1 and second.get(path) == stamp)
    return frozenset(_topmost(first) & {part for path in same for part in (path, *_parents(path))})


def remove(path: Path) -> None:
    """Delete whatever a command left at `path`, following no link."""
    with suppress(FileNotFoundError):
        if not stat.S_ISDIR(path.lstat().st_mode):
            path.unlink()
            return
        stamps_below(path)  # unlocks it
        shutil.rmtree(path)


def stamps_below(folder: Path) -> Stamps:
    """For each path, values that change when it does. The last is its mode."""
    stamps: Stamps = {}
    _scan(str(folder), "", (), stamps)
    return stamps


def _scan(folder: str, prefix: str, skipped: Collection[str], stamps: Stamps) -> None:
    """Stamp everything below `folder`, and unlock the folders that a command has locked."""
    pending = [(folder, prefix, 0)]
    while pending:
        folder, prefix, mode = pending.pop()
        try:
            if (mode or os.lstat(folder).st_mode) & stat.S_IRWXU != stat.S_IRWXU:
                Path(folder).chmod(0o755)
            with os.scandir(folder) as entries:
                for entry in entries:
                    if (name := prefix + entry.name) in skipped:
                        continue
                    found = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(found.st_mode):
                        stamps[name] = (stat.S_IFDIR,)
                        pending.append((entry.path, name + "/", found.st_mode))
                    else:
                        stamps[name] = (found.st_ctime_ns, found.st_size, found.st_ino, found.st_mode)
        except OSError as error:
            raise Buggy("a command left its workspace unreadable", str(error)) from None


def _altered(before: Stamps, after: Stamps) -> list[str]:
    return [path for path, stamp in before.items() if after.get(path) != stamp]


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _within(path: str, roots: Collection[str]) -> bool:
    return bool(roots) and any(part in roots for part in (path, *_parents(path)))


def _topmost(paths: Collection[str]) -> set[str]:
    return {path for path in paths if path.rpartition("/")[0] not in paths}


def _source_of(path: str) -> str:
    folder, found, name = path.rpartition("__pycache__/")
    return f"{folder}{name.partition('.')[0]}.py" if found else ""
