"""Keeps a folder equal to a plan, at the cost of one `lstat` for each path that nothing touched."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from typing import NamedTuple

from hillclimb.workspace import disk
from hillclimb.workspace.changeset import SYMLINK, File

_FOLDER = stat.S_IFDIR | 0o755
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
            shutil.copyfile(self.content, target, follow_symlinks=False)
            if self.mode != SYMLINK:
                os.chmod(target, self.mode & 0o777)
        disk.set_mtime(target, self.mtime)

    def is_at(self, target: str) -> bool:
        expected = self.content if isinstance(self.content, File) else disk.read(self.content)
        return disk.read(target) == expected


@contextmanager
def _opened(folder: str) -> Iterator[int]:
    """Paths from an open folder are a fifth quicker to look up than whole ones."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class Mirror:
    """No process may be at work in the folder while a method runs.

    A file is untouched if its stamp is the one that we left. But a change within the same tick of the
    file system's clock leaves the same stamp, so a stamp vouches only for a file that was older than
    that clock when the folder was handed out. Younger files are read.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self._placed: dict[str, tuple[disk.Stamp, Source]] = {}
        self._listings: dict[str, tuple[disk.Stamp, list[str]]] = {}
        self._handed_out = 0

    def scan(
        self, plan: Mapping[str, Source], enter: Callable[[str], bool], untouched: Set[str] = frozenset()
    ) -> tuple[set[str], Found, Found]:
        """The files that are as planned, the folders entered, and all else that is there.

        Files that are known to be `untouched` are not looked at again.
        """
        intact: set[str] = set()
        others: Found = {}
        folders = {"": self._own_root()}
        pending = [""]
        base, placed, handed_out = self.root + "/", self._placed, self._handed_out
        with _opened(self.root) as root:
            while pending:
                folder = pending.pop()
                for path in self._children(folder, folders[folder]):
                    if path in untouched and placed[path][1] is plan.get(path):
                        intact.add(path)
                        continue
                    status = os.lstat(path, dir_fd=root)
                    if (known := placed.get(path)) and known == (disk.stamp(status), plan.get(path)):
                        if status.st_ctime_ns < handed_out or known[1].is_at(base + path):
                            intact.add(path)
                            continue
                    elif stat.S_ISDIR(status.st_mode) and enter(path):
                        folders[path] = status
                        pending.append(path)
                        continue
                    others[path] = status
        return intact, folders, others

    def stamps(self, paths: Iterable[str]) -> dict[str, disk.Stamp]:
        """As these files were last left, with no look at the disk."""
        return {path: self._placed[path][0] for path in paths}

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
        if status.st_mode != _FOLDER:
            os.chmod(f"{self.root}/{folder}", 0o755)
        children = [prefix + name for name in os.listdir(f"{self.root}/{folder}")]
        if status.st_ctime_ns < self._handed_out:
            self._listings[folder] = stamp, children
        return children

    def reset(self, plan: Mapping[str, Source], folders: Set[str], untouched: Set[str] = frozenset()) -> None:
        """Leave exactly the plan's files, and these folders."""
        intact, present, others = self.scan(plan, folders.__contains__, untouched)
        for path in others:
            self._discard(path)
        self.fill(plan, plan.keys() - intact if len(intact) < len(plan) else (), folders - present.keys())
        # Only now is every file known to be right, so only here may the clock move on.
        clock = os.path.dirname(self.root)
        os.utime(clock)
        self._handed_out = os.stat(clock).st_ctime_ns

    def fill(self, plan: Mapping[str, Source], files: Iterable[str], folders: Set[str]) -> None:
        """Make these folders and files of the plan, where nothing may be yet."""
        # Folders come first and `mkdir` follows no link, so no file can be written through one.
        for folder in sorted(folders):
            os.mkdir(f"{self.root}/{folder}", 0o755)
        for path in files:
            target = f"{self.root}/{path}"
            plan[path].write(target)
            self._placed[path] = disk.stamp(os.lstat(target)), plan[path]

    def _discard(self, path: str) -> None:
        self._placed.pop(path, None)
        disk.remove(f"{self.root}/{path}")
