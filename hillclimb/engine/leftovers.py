"""Clears away what dead engines leave behind: processes, workspaces, and folders that were never a search."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from hillclimb.engine import lock
from hillclimb.engine.dossier import Dossier
from hillclimb.engine.folders import SearchFolder, data_folder
from hillclimb.execution.process import end_leftovers, recorded
from hillclimb.workspace.disk import remove

_DISPOSABLE = "disposable"


def mark_disposable(folder: SearchFolder) -> Path:
    """While the returned file exists, a sweep deletes the whole folder once its lock is free."""
    mark = folder.path / _DISPOSABLE
    mark.touch()
    return mark


def sweep() -> None:
    """Tidy up after every engine that has died, whether or not its search will be resumed."""
    for path in _entries(data_folder() / "searches"):
        # Another engine may be sweeping too, and no trouble in one search may stop a new one.
        with suppress(OSError):
            tidy(SearchFolder(path))


def tidy(folder: SearchFolder) -> None:
    # Listed before the look at the lock, so that none is the room of an engine that starts meanwhile.
    rooms, mark = _entries(folder.work), folder.path / _DISPOSABLE
    if not (rooms or mark.exists()) or lock.is_held(folder):
        return
    for room in rooms:
        end_leftovers(room)
    if mark.exists():
        _remove_all_but(folder.path, [mark])
        remove(str(folder.path))
        return
    spared = set(_holding_finished_work(folder))
    for room in rooms:
        _remove_all_but(room, spared)


def _holding_finished_work(folder: SearchFolder) -> Iterator[Path]:
    """The workspaces whose agent had finished, but whose changes were not yet saved."""
    for candidate in _entries(folder.path / "candidates"):
        dossier = Dossier(folder, candidate.name)
        if (workspace := dossier.workspace()) and dossier.saved() is None:
            calls = filter(None, map(recorded, dossier.logs()))
            if any(call.exit_code == 0 or call.ending == "timeout" for call in calls):
                yield workspace[0]


def _remove_all_but(path: Path, spared: Collection[Path]) -> None:
    if any(path in each.parents for each in spared):
        for entry in _entries(path):
            _remove_all_but(entry, spared)
    elif path not in spared:
        remove(str(path))


def _entries(folder: Path) -> list[Path]:
    with suppress(FileNotFoundError, NotADirectoryError):
        return list(folder.iterdir())
    return []
