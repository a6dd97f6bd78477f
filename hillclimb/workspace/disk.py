"""File operations that never follow a symlink. Paths are strings, because `Path` is slow in a scan."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

from hillclimb.workspace.changeset import EXECUTABLE, REGULAR, SYMLINK, File

Stamp = tuple[int, ...]
"""Values that change when a path does. The last is its mode."""
Stamps = dict[str, Stamp]
FOLDER: Stamp = (stat.S_IFDIR,)
"""Stands for any folder, whose own times say nothing."""
_LONG_PATH = 700
_CHUNK = 1 << 16
_MANY_FILES, _DELETERS = 2000, 8
stamp: Callable[[os.stat_result], Stamp] = attrgetter(
    "st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode"
)
"""What moves when a file is touched. No process can put the ctime back."""


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except FileNotFoundError, NotADirectoryError:
        return None


def stamps_below(root: str, prefix: str = "") -> Stamps:
    """Unlocks the folders that a command has locked."""
    stamps: Stamps = {}
    pending = [(root, prefix, os.lstat(root).st_mode)]
    for folder, start, mode in pending:
        if mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(folder, 0o755)
        for entry in list(os.scandir(folder)):
            status = entry.stat(follow_symlinks=False)
            is_folder = stat.S_ISDIR(status.st_mode)
            stamps[start + entry.name] = FOLDER if is_folder else stamp(status)
            if is_folder:
                pending.append((entry.path, f"{start}{entry.name}/", status.st_mode))
    return stamps


def git_mode(status: os.stat_result) -> int | None:
    """None for what a patch cannot hold: folders, sockets, pipes and devices."""
    if stat.S_ISREG(status.st_mode):
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR
    return SYMLINK if stat.S_ISLNK(status.st_mode) else None


def read(path: str) -> File | None:
    status = status_of(path)
    if not status or not (mode := git_mode(status)):
        return None
    if mode == SYMLINK:
        return File(os.readlink(os.fsencode(path)), mode)
    return File(b"".join(chunks(path)), mode)


def chunks(path: str) -> Iterator[bytes]:
    """A regular file's content, piece by piece."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        while chunk := os.read(descriptor, _CHUNK):
            yield chunk
    finally:
        os.close(descriptor)


def create(path: str, file: File) -> None:
    """Fails if anything is there already."""
    if file.is_link:
        os.symlink(file.content, path)
    else:
        write(path, [file.content], os.O_EXCL, file.mode)


def copy(source: str, target: str, mode: int) -> None:
    """Like `create`. On a project's many small files, `shutil` takes over twice as long."""
    if mode == SYMLINK:
        os.symlink(os.readlink(source), target)
    else:
        write(target, chunks(source), os.O_EXCL, mode)


def write(path: str, pieces: Iterable[bytes], flags: int = os.O_TRUNC, mode: int = REGULAR) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | flags, mode & 0o777)
    try:
        for piece in pieces:
            rest = memoryview(piece)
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
    folders, files = [path], []
    for folder in folders:
        for entry in list(os.scandir(folder)):
            if not entry.is_dir(follow_symlinks=False):
                files.append(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            folders.append(entry.path)
            if len(entry.path) > _LONG_PATH:
                folders[-1] = tempfile.mkdtemp(dir=path)
                os.rename(entry.path, folders[-1])
    if len(files) < _MANY_FILES:
        _unlink(files)
    else:  # Deleting mostly waits on the disk.
        with ThreadPoolExecutor(_DELETERS) as threads:
            share = _MANY_FILES // _DELETERS
            list(
                threads.map(_unlink, (files[start : start + share] for start in range(0, len(files), share)))
            )
    for folder in reversed(folders):
        os.rmdir(folder)


def _unlink(files: list[str]) -> None:
    for file in files:
        os.unlink(file)
