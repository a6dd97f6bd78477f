"""Evidence of whether a measure reaches the files in scope."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from hillclimb.evaluation.steps import Place
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Baseline, Changeset, File, Scope, disk

_GARBAGE = b")]} not a program in any language '\" {[(\n"


def substantial_files(problem: Problem, baseline: Baseline, scope: Scope) -> list[str]:
    """The files in scope, or none if what matters may be a file that is yet to be written."""
    for pattern in problem.scope:
        name = pattern.strip("/")
        is_literal = not any(character in pattern for character in "*?[!")
        if is_literal and not any(f"/{name}/" in f"/{path}/" for path in baseline.paths):
            return []
    placeholders = (".", "readme")
    for path in scope.files:
        if (
            not PurePosixPath(path).name.lower().startswith(placeholders)
            and baseline.path(path).lstat().st_size
        ):
            return list(scope.files)
    return []


def garbled(baseline: Baseline, paths: Iterable[str]) -> Changeset:
    modes = {path: 0o100755 if os.access(baseline.path(path), os.X_OK) else 0o100644 for path in paths}
    return Changeset({path: File(_GARBAGE, mode) for path, mode in modes.items()})


def seemingly_read(place: Place, paths: Iterable[str]) -> list[str]:
    """A workspace gives each file one time for both access and change, until something reads it."""
    statuses = ((path, disk.status_of(f"{place.path}/{path}")) for path in paths)
    return [path for path, status in statuses if status and status.st_atime_ns != status.st_mtime_ns]


def watch(place: Place, paths: Iterable[str]) -> Callable[[], bool]:
    """A test of whether any of the files may have been read since now, by their access times."""
    files = [place.path / path for path in paths]
    control = place.scratch / "control"
    control.write_bytes(_GARBAGE)
    for file in (control, *files):
        os.utime(file, ns=(0, file.stat().st_mtime_ns))
    control.read_bytes()
    reads_show = _was_read(control)
    control.unlink()
    return lambda: not reads_show or any(map(_was_read, files))


def _was_read(file: Path) -> bool:
    return not file.exists() or file.stat().st_atime_ns > 0
