"""Keeps a folder equal to a plan, at the cost of one `lstat` for each path that nothing touched."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping, Set
from typing import NamedTuple

from hillclimb.workspace import disk
from hillclimb.workspace.changeset import File

_FOLDER = stat.S_IFDIR | 0o755
_CTIME = 0
Found = dict[str, os.stat_result]


class Source(NamedTuple):
    """What belongs at one path. A tuple, because there is one for every file of the project."""

    content: File | str
    """The file itself, or the path of one to copy."""
    mode: int
    mtime: int

    def write(self, target: str) -> None:
        if isinstance(self.content, File):
            disk.create(target, self.content)
        else:
            disk.copy(self.content, target, self.mode)
        disk.set_mtime(target, self.mtime)

    def is_at(self, target: str) -> bool:
        expected = self.content if isinstance(self.content, File) else disk.read(self.content)
        return disk.read(target) == expected


class Scan(NamedTuple):
    intact: set[str]
    """The files that are as they were placed."""
    folders: Found
    """Those that were entered."""
    others: Found


class Mirror:
    """No process may be at work in the folder while a method runs.

    A file is untouched if its stamp is the one that we left. But a change within the same tick of the
    file system's clock leaves the same stamp, so a stamp vouches only for a file that was older than
    that clock when the folder was handed out. Younger files are read.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self.stamps: dict[str, disk.Stamp] = {}
        """Of each file, as it was placed."""
        self._sources: dict[str, Source] = {}
        self._young: set[str] = set()
        self._listings: dict[str, tuple[disk.Stamp, list[str]]] = {}
        self._handed_out = 0
        self._clock_is_behind = False

    def scan(self, enter: Callable[[str], bool], untouched: Set[str] = frozenset()) -> Scan:
        """Files that are known to be `untouched` are not looked at again."""
        found = Scan(set(), {}, {})
        pending = [("", self._own_root())]
        placed, stamp, lstat = self.stamps.get, disk.stamp, os.lstat
        # Paths from an open folder are a fifth quicker to look up than whole ones.
        root = os.open(self.root, os.O_RDONLY)
        try:
            for folder, status in pending:
                children = self._children(folder, status)
                found.intact.update(children)
                for path in children:
                    if path not in untouched and placed(path) != stamp(status := lstat(path, dir_fd=root)):
                        found.intact.remove(path)
                        if stat.S_ISDIR(status.st_mode) and enter(path):
                            found.folders[path] = status
                            pending.append((path, status))
                        else:
                            found.others[path] = status
        finally:
            os.close(root)
        for path in self._young & found.intact:
            if not self._sources[path].is_at(target := f"{self.root}/{path}"):
                found.intact.remove(path)
                found.others[path] = os.lstat(target)
        return found

    def reset(self, plan: Mapping[str, Source], folders: Set[str], untouched: Set[str] = frozenset()) -> None:
        """Leave exactly the plan's files, and these folders."""
        intact, present, others = self.scan(folders.__contains__, untouched)
        outdated = self.unlike(plan, intact)
        for path in (*others, *outdated):
            disk.remove(f"{self.root}/{path}")
        intact.difference_update(outdated)
        for path in self.stamps.keys() - intact if len(intact) < len(self.stamps) else ():
            del self.stamps[path], self._sources[path]
            self._young.discard(path)
        self.fill(plan, plan.keys() - intact if len(intact) < len(plan) else (), folders, present)
        # Only now is every file known to be right, so only here may the clock move on.
        if self._young or self._clock_is_behind:
            self._handed_out, self._clock_is_behind = _now(self.root.rpartition("/")[0]), False
            self._young = {path for path in self._young if self.stamps[path][_CTIME] >= self._handed_out}

    def unlike(self, plan: Mapping[str, Source], files: Iterable[str]) -> list[str]:
        """Those of the files that were placed by another plan."""
        sources, planned = self._sources, plan.get
        return [path for path in files if sources[path] is not planned(path)]

    def fill(
        self, plan: Mapping[str, Source], files: Iterable[str], folders: Set[str], present: Found
    ) -> None:
        """Make the folders that are not `present`, and these files of the plan, where nothing may be yet."""
        for folder, status in present.items():
            if status.st_mode != _FOLDER:
                os.chmod(f"{self.root}/{folder}", 0o755)
        # Folders come first and `mkdir` follows no link, so no file can be written through one.
        for folder in sorted(folders - present.keys()):
            os.mkdir(f"{self.root}/{folder}", 0o755)
        for path in sorted(files):
            source, target = plan[path], f"{self.root}/{path}"
            source.write(target)
            self.stamps[path], self._sources[path] = disk.stamp(os.lstat(target)), source
            self._young.add(path)

    def _own_root(self) -> os.stat_result:
        status = disk.status_of(self.root)
        if status and stat.S_ISDIR(status.st_mode):
            if status.st_mode != _FOLDER:
                os.chmod(self.root, 0o755)
            return status
        disk.remove(self.root)
        os.makedirs(self.root)
        return os.lstat(self.root)

    def _children(self, folder: str, status: os.stat_result) -> list[str]:
        stamp = disk.stamp(status)
        if (known := self._listings.get(folder)) and known[0] == stamp:
            return known[1]
        prefix = folder and folder + "/"
        if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(f"{self.root}/{folder}", 0o755)
        children = [prefix + name for name in os.listdir(f"{self.root}/{folder}")]
        if status.st_ctime_ns < self._handed_out:
            self._listings[folder] = stamp, children
        else:
            self._clock_is_behind = True
        return children


def _now(clock: str) -> int:
    """The file system's time. Linux gives a finer one to a second change within a tick."""
    for _ in range(2):
        os.utime(clock)
        now = os.stat(clock).st_ctime_ns
    return now
