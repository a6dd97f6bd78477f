"""One working copy of the baseline, and what has changed in it."""

import os
import stat
import time
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Self

from attrs import frozen

from hillclimb.workspace import disk
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import UNCHANGED, Changeset, TooLarge, folders_of, parents
from hillclimb.workspace.mirror import Mirror, Source
from hillclimb.workspace.patterns import HISTORY_FOLDERS, is_dependency_folder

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

    @classmethod
    def of_baseline(cls, baseline: Baseline, fittings: Mapping[str, Source], *, private: bool) -> Self:
        entries = baseline.manifest.files
        project = {
            path: Source(f"{baseline.tree}/{path}", entries[path].mode, entries[path].mtime)
            for path in (entries if private else baseline.paths)
        }
        return cls.of(baseline, project, fittings)

    def changed(self, baseline: Baseline, changeset: Changeset, mtime: int) -> Layout:
        project = dict(self.project)
        for path in changeset.deleted:
            project.pop(path, None)
        project.update((path, Source(file, file.mode, mtime)) for path, file in changeset.files.items())
        if not changeset.deleted and len(project) == len(self.project):
            return Layout(project, self.fittings, self.folders)
        if clash := project.keys() & folders_of(project):
            raise ValueError(f"The changeset makes {min(clash)!r} both a file and a folder")
        return Layout.of(baseline, project, self.fittings)


class Workspace:
    """A folder with one candidate's files, and scratch space beside it.

    One that no pool has reset, such as one that a dead engine left, can still tell its `changes`.
    """

    def __init__(self, baseline: Baseline, path: Path, start: Layout | None = None) -> None:
        self.baseline = baseline
        self.path = path
        self.scratch = path.with_name("t")
        self._start = self._layout = start or Layout.of_baseline(baseline, {}, private=False)
        self._changeset = UNCHANGED
        self._cache = baseline.manifest.rules.cache_paths
        self._untouched: set[str] = set()
        self._mirror = Mirror(str(path))
        self._scratch = Mirror(str(self.scratch))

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
        intact, _, others = self._mirror.scan(self._may_hold_changes)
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
        intact, present, others = self._mirror.scan(folders.__contains__)
        others |= {path: os.lstat(f"{self.path}/{path}") for path in self._mirror.unlike(plan, intact)}
        stale = plan.keys() - (intact - others.keys())
        for path in stale:
            # Newer than the build, and in another second than what bytecode may have been made from.
            before = others[path].st_mtime_ns if path in others else 0
            plan[path] = plan[path]._replace(mtime=now + _SECOND * (before // _SECOND == now // _SECOND))
        for path in others.keys() & {*stale, *folders, *self._changeset.files, *changeset.deleted}:
            if path in plan or path in folders or not stat.S_ISDIR(others[path].st_mode):
                disk.remove(f"{self.path}/{path}")
        self._layout, self._changeset = Layout(plan, layout.fittings, layout.folders), changeset
        self._mirror.fill(plan, stale, folders, present)

    def stamps(self, *, look: bool = True) -> disk.Stamps:
        """Of every path but `.git` and the `cache`. Without a `look`, as the last reset left them."""
        layout, stamps = self._layout, dict(self._mirror.stamps)
        folders: Iterable[str] = filter(self._is_watched_folder, layout.folders)
        if look:
            intact, folders, others = self._mirror.scan(self._is_watched_folder)
            for path in stamps.keys() - intact:
                del stamps[path]
            for path, status in others.items():
                if self._is_watched(path, stat.S_ISDIR(status.st_mode)):
                    # Marked, since a file rewritten within one tick has the stamp that it was placed with.
                    stamps[path] = (-1, *disk.stamp(status))
        for path in layout.fittings.keys() & stamps.keys():
            if not self._is_watched(path):
                del stamps[path]
        return stamps | dict.fromkeys(folders, disk.FOLDER)

    def products(self) -> dict[str, os.stat_result]:
        """The files that a build has left at the `cache` paths."""
        intact, _, others = self._mirror.scan(lambda folder: folder != ".git")
        others |= {path: os.lstat(f"{self.path}/{path}") for path in intact - self._layout.project.keys()}
        return {
            path: status
            for path, status in others.items()
            if disk.git_mode(status) and self._cache.match(path) and path not in self._layout.project
        }

    def _is_watched_folder(self, path: str) -> bool:
        return self._is_watched(path, is_folder=True)

    def _is_watched(self, path: str, is_folder: bool = False) -> bool:
        if path in self.baseline.folders or path in self._start.project:
            return True
        return path.partition("/")[0] != ".git" and not self._cache.match(path, is_folder)
