"""File operations that never follow a symlink. Paths are strings, because `Path` is slow in a scan."""

import os
import stat
import tempfile
from collections.abc import Callable
from operator import attrgetter

from hillclimb.workspace.changeset import EXECUTABLE, REGULAR, SYMLINK, File

Stamp = tuple[int, int, int, int, int]
_LONG_PATH = 700


stamp: Callable[[os.stat_result], Stamp] = attrgetter(
    "st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode"
)
"""What moves when a file is touched. No process can put the ctime back."""


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def git_mode(status: os.stat_result) -> int | None:
    """None for what a patch cannot hold: folders, sockets, pipes and devices."""
    if stat.S_ISREG(status.st_mode):
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR
    return SYMLINK if stat.S_ISLNK(status.st_mode) else None


def read(path: str) -> File | None:
    status = status_of(path)
    mode = git_mode(status) if status else None
    if mode is None:
        return None
    if mode == SYMLINK:
        return File(os.readlink(os.fsencode(path)), mode)
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as stream:
        return File(stream.readall(), mode)


def create(path: str, file: File) -> None:
    """Fails if anything is there already."""
    if file.is_link:
        os.symlink(file.content, path)
        return
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, file.mode & 0o777)
    try:
        rest = memoryview(file.content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def set_mtime(path: str, nanoseconds: int) -> None:
    os.utime(path, ns=(nanoseconds, nanoseconds), follow_symlinks=False)


def remove(path: str) -> None:
    """Whatever is there. Unlike `shutil.rmtree`, also folders that are locked or nested without end."""
    status = status_of(path)
    if status is None:
        return
    if not stat.S_ISDIR(status.st_mode):
        os.unlink(path)
        return
    os.chmod(path, 0o700)
    folders = [path]
    for folder in folders:
        for entry in list(os.scandir(folder)):
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            folders.append(entry.path)
            if len(entry.path) > _LONG_PATH:
                folders[-1] = tempfile.mkdtemp(dir=path)
                os.rename(entry.path, folders[-1])
    for folder in reversed(folders):
        os.rmdir(folder)
