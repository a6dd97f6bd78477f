"""Working copies of the baseline, reused from one candidate to the next."""

import heapq
import os
import stat
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from attrs import frozen

from hillclimb.workspace import disk, history, snapshot
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import SYMLINK, UNCHANGED, Changeset, File, TooLarge, folders_of, parents
from hillclimb.workspace.mirror import Mirror, Source
from hillclimb.workspace.patterns import HISTORY_FOLDERS, Patterns, is_dependency_folder

_SECOND = 10**9
_MAX_PATH = 600
_SCRATCH_FOLDERS = frozenset({"tmp"})  # Every command needs it, and a folder is slow to make.


@frozen
class Layout:
    """What a workspace holds."""

    project: Mapping[str, Source]
    """The baseline's files, with a changeset's on top."""
    fittings: Mapping[str, Source]
    """The rest: `.git`, links to shared paths, and the kept build."""
    folders: Set[str]

    @classmethod
    def of(cls, baseline: Baseline, project: Mapping[str, Source], fittings: Mapping[str, Source]) -> Self:
        empty = [f"{folder}/" for folder in baseline.manifest.empty_folders]
        taken = folders_of(project)

        def is_free(path: str) -> bool:
            return path not in taken and project.keys().isdisjoint([path, *parents(path)])

        fittings = {path: source for path, source in fittings.items() if is_free(path)}
        return cls(project, fittings, taken | folders_of([*fittings, *filter(is_free, empty)]))

    def changed(self, baseline: Baseline, changeset: Changeset, mtime: int) -> "Layout":
        project = dict(self.project)
        for path in changeset.deleted:
            project.pop(path, None)
        project.update((path, Source(file, file.mode, mtime)) for path, file in changeset.files.items())
        if not changeset.deleted and len(project) == len(self.project):
            return Layout(project, self.fittings, self.folders)
        if clash := project.keys() & folders_of(project):
            raise ValueError(f"The changeset makes {min(clash)!r} both a file and a folder")
        return Layout.of(baseline, project, self.fittings)


def _baseline_files(baseline: Baseline, private: bool) -> dict[str, Source]:
    entries = baseline.manifest.files
    return {
        path: Source(f"{baseline.tree}/{path}", entries[path].mode, entries[path].mtime)
        for path in (entries if private else baseline.paths)
    }


class Workspace:
    """A folder with one candidate's files, and scratch space beside it."""

    def __init__(self, baseline: Baseline, path: Path, start: Layout | None = None) -> None:
        self.baseline = baseline
        self.path = path
        self.scratch = path.with_name("t")
        self._start = start or Layout.of(baseline, _baseline_files(baseline, private=False), {})
        self._layout = self._start
        self._changeset = UNCHANGED
        self._untouched: set[str] = set()
        self._mirror = Mirror(str(path))
        self._scratch = Mirror(str(self.scratch))

    @classmethod
    def at(cls, baseline: Baseline, path: Path) -> Self:
        """A workspace that no pool knows any more, such as one that a dead engine left."""
        return cls(baseline, Path(path))

    def reset(self, start: Layout, changeset: Changeset, mtime: int) -> None:
        self._start, self._changeset = start, changeset
        self._layout = layout = start.changed(self.baseline, changeset, mtime)
        untouched, self._untouched = self._untouched, set()
        self._mirror.reset({**layout.fittings, **layout.project}, layout.folders, untouched)
        self._scratch.reset({}, _SCRATCH_FOLDERS)

    def changes(self, *, final: bool = False) -> Changeset:
        """Against the baseline, without new files that it ignores. Raises `TooLarge`.

        `final` promises that nothing will write here before the release, which spares the next reset a scan.
        """
        intact, _, others = self._mirror.scan(self._layout.project, self._may_hold_changes)
        self._untouched = intact if final else set()
        suspects = {
            path: status for path, status in others.items() if disk.git_mode(status) and self._counts(path)
        }
        suspects |= {
            path: os.lstat(f"{self.path}/{path}") for path in intact.intersection(self._changeset.files)
        }
        for path, status in suspects.items():
            if stat.S_ISREG(status.st_mode) and not status.st_mode & stat.S_IRUSR:
                os.chmod(f"{self.path}/{path}", stat.S_IMODE(status.st_mode) | stat.S_IRUSR)
        deleted = self._start.project.keys() - intact - suspects.keys()
        return self.baseline.capture(self.path, suspects, deleted)

    def _may_hold_changes(self, folder: str) -> bool:
        if folder in self.baseline.folders:
            return True
        if not self._counts(folder, is_folder=True):
            return any(
                path.startswith(folder + "/")
                for path in (*self._changeset.files, *self.baseline.private_paths)
            )
        if len(os.fsencode(folder)) > _MAX_PATH:
            raise TooLarge(f"The change has a folder whose path is past the limit of {_MAX_PATH} bytes.")
        return not is_dependency_folder(f"{self.path}/{folder}")

    def _counts(self, path: str, is_folder: bool = False) -> bool:
        """A new file at a private path counts even if it is ignored, so that the scope can say no to it."""
        if path in self._layout.project or path in self._start.project:
            return True
        if path.rpartition("/")[2].lower() in HISTORY_FOLDERS or self.baseline.is_shared(path):
            return False
        return self.baseline.is_private(path, is_folder) or not self.baseline.manifest.rules.ignore(
            path, is_folder
        )

    def restore(self, changeset: Changeset) -> None:
        """Put back the candidate's files that were touched. Other files, such as its build, stay."""
        now = time.time_ns()
        layout = (
            self._layout
            if changeset == self._changeset
            else self._start.changed(self.baseline, changeset, now)
        )
        plan = dict(layout.project)
        folders = folders_of(plan)
        intact, present, others = self._mirror.scan(plan, folders.__contains__)
        stale = plan.keys() - intact
        for path in stale:
            # Newer than the build, and in another second than what bytecode may have been made from.
            before = others[path].st_mtime_ns if path in others else 0
            plan[path] = plan[path]._replace(mtime=now + _SECOND * (before // _SECOND == now // _SECOND))
        for path in others.keys() & {*stale, *folders, *self._changeset.files, *changeset.deleted}:
            if path in plan or path in folders or not stat.S_ISDIR(others[path].st_mode):
                disk.remove(f"{self.path}/{path}")
        self._layout, self._changeset = Layout(plan, layout.fittings, layout.folders), changeset
        self._mirror.fill(plan, stale, folders - present.keys())

    def stamps(self) -> dict[str, disk.Stamp | None]:
        """What the last reset or restore left: each file's stamp, and None for each folder."""
        layout = self._layout
        return {**dict.fromkeys(layout.folders), **self._mirror.stamps((*layout.fittings, *layout.project))}

    def products(self, cache: Patterns) -> dict[str, os.stat_result]:
        """The files that a build has left at the `cache` paths."""
        _, _, others = self._mirror.scan(self._layout.project, lambda folder: folder != ".git")
        return {
            path: status
            for path, status in others.items()
            if disk.git_mode(status) and cache.match(path) and path not in self._layout.project
        }


class Pool:
    """Owns `folder`, and removes whatever an earlier pool left in it."""

    def __init__(
        self,
        baseline: Baseline,
        folder: Path,
        *,
        shared_root: Path,
        cache: Iterable[str] = (),
        private: bool = False,
        git: bool = True,
    ) -> None:
        self.baseline = baseline
        self.folder = Path(folder).resolve()
        self._cache = Patterns(cache, anchored=True)
        self._lock = threading.Lock()
        self._slots: list[Workspace] = []
        self._idle: list[int] = []
        self._builds = 0
        self._built_at = 0
        files = history.dot_git(baseline.folder / snapshot.REPOSITORY, baseline.shared) if git else {}
        for path, target in baseline.manifest.links.items():
            files[path] = File(os.fsencode(target or shared_root / path), SYMLINK)
        now = time.time_ns()
        self._fittings = {path: Source(file, file.mode, now) for path, file in files.items()}
        self._start = Layout.of(baseline, _baseline_files(baseline, private), self._fittings)
        disk.remove(str(self.folder))

    def acquire(self, changeset: Changeset) -> Workspace:
        """Exactly the baseline, the changeset and a copy of the kept build, with empty scratch space."""
        with self._lock:
            start = self._start
            if not self._idle:
                # Equal lengths, because a path's length shifts a program's memory layout and so its speed.
                self._idle.append(len(self._slots))
                self._slots.append(
                    Workspace(self.baseline, self.folder / f"{len(self._slots):03x}" / "w", start)
                )
            workspace = self._slots[heapq.heappop(self._idle)]
        try:
            workspace.reset(start, changeset, max(time.time_ns(), self._built_at + 1))
        except BaseException:
            self.release(workspace)
            raise
        return workspace

    def release(self, workspace: Workspace) -> None:
        with self._lock:
            if workspace in self._slots and (slot := self._slots.index(workspace)) not in self._idle:
                heapq.heappush(self._idle, slot)

    @contextmanager
    def lease(self, changeset: Changeset) -> Iterator[Workspace]:
        workspace = self.acquire(changeset)
        try:
            yield workspace
        finally:
            self.release(workspace)

    def keep_build(self, workspace: Workspace) -> None:
        """Make what the baseline built in this workspace's `cache` paths the start of every later lease."""
        if not self._cache.lines:
            return
        with self._lock:
            self._builds += 1
            store = self.folder / f"build-{self._builds}"
        products = workspace.products(self._cache)
        for folder in ["", *sorted(folders_of(products))]:
            (store / folder).mkdir()
        build = {}
        for path, status in products.items():
            source = Source(f"{workspace.path}/{path}", disk.git_mode(status) or 0, status.st_mtime_ns)
            source.write(f"{store}/{path}")
            build[path] = source._replace(content=f"{store}/{path}")
        with self._lock:
            self._built_at = max((source.mtime for source in build.values()), default=0)
            self._start = Layout.of(self.baseline, self._start.project, build | self._fittings)

    def close(self) -> None:
        with self._lock:
            self._slots, self._idle = [], []
            disk.remove(str(self.folder))
