"""One engine writes a search. The lock is the system's, so it ends with the process."""

from typing import TYPE_CHECKING

from hillclimb.engine.folders import SearchFolder
from hillclimb.errors import SearchBusy

if TYPE_CHECKING:
    from filelock import BaseFileLock

# A viewer that asks whether an engine is alive holds the lock for an instant.
_PATIENCE_SECONDS = 0.5


def hold(folder: SearchFolder, patience: float = _PATIENCE_SECONDS) -> "BaseFileLock":
    from filelock import FileLock, Timeout

    lock = FileLock(folder.lock, thread_local=False)
    try:
        lock.acquire(timeout=patience, poll_interval=0.005)
    except Timeout:
        raise busy(folder.path.name) from None
    return lock


def busy(key: str) -> SearchBusy:
    return SearchBusy(
        f"Another engine holds search {key}. Follow it with `hillclimb watch {key}`, "
        f"or end it with `hillclimb stop {key}`."
    )


def is_held(folder: SearchFolder) -> bool:
    try:
        hold(folder, patience=0.02).release()
    except SearchBusy:
        return True
    return False
