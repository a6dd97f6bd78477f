"""One engine writes a search. The lock is the system's, so it ends with the process.

An engine holds it exclusively. Viewers share it for an instant, so they never look like an engine.
"""

import fcntl
import time
from io import FileIO

from hillclimb.engine.folders import SearchFolder
from hillclimb.errors import SearchBusy


class Lock:
    def __init__(self, file: FileIO) -> None:
        self._file = file

    def release(self) -> None:
        # Closing alone would leave the lock with any fork of this process.
        fcntl.flock(self._file, fcntl.LOCK_UN)
        self._file.close()


def hold(folder: SearchFolder) -> Lock:
    file = FileIO(folder.lock, "a")
    while not _take(file, fcntl.LOCK_EX):
        if is_held(folder):
            file.close()
            raise busy(folder.path.name)
        time.sleep(0.005)
    return Lock(file)


def is_held(folder: SearchFolder) -> bool:
    try:
        with FileIO(folder.lock) as file:
            return not _take(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def busy(key: str) -> SearchBusy:
    return SearchBusy(
        f"Another engine holds search {key}. Follow it with `hillclimb watch {key}`, "
        f"or end it with `hillclimb stop {key}`."
    )


def _take(file: FileIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
