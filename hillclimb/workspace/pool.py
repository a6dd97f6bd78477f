"""Working copies of the baseline, reused from one candidate to the next."""

import heapq
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hillclimb.workspace import disk, history, snapshot
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import SYMLINK, Changeset, File, folders_of
from hillclimb.workspace.mirror import Source
from hillclimb.workspace.workspace import Layout, Workspace


class Pool:
    """Owns `folder`, and removes whatever an earlier pool left in it."""

    def __init__(
        self,
        baseline: Baseline,
        folder: Path,
        *,
        shared_root: Path,
        private: bool = False,
    ) -> None:
        self.baseline = baseline
        self.folder = Path(folder).resolve()
        self._lock = threading.Lock()
        self._slots: list[Workspace] = []
        self._idle: list[int] = []
        self._builds = 0
        self._built_at = 0
        files = history.dot_git(baseline.folder / snapshot.REPOSITORY, baseline.shared)
        for path, target in baseline.manifest.links.items():
            files[path] = File(os.fsencode(target or shared_root / path), SYMLINK)
        now = time.time_ns()
        self._fittings = {path: Source(file, file.mode, now) for path, file in files.items()}
        self._start = Layout.of_baseline(baseline, self._fittings, private=private)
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
        if not self.baseline.manifest.rules.cache:
            return
        with self._lock:
            self._builds += 1
            store = self.folder / f"build-{self._builds}"
        products = workspace.products()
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
