"""Ends the work in flight, in this process and in the commands that it started."""

import threading
from contextlib import suppress
from pathlib import Path

from hillclimb.errors import Cancelled
from hillclimb.model.events import Ended


class Brake:
    def __init__(self, stop_file: Path) -> None:
        self.stop_file = stop_file
        self.ending: Ended | None = None
        """Why the brake is on."""
        self._releases = 0
        self._on = threading.Event()
        # Made ahead and renamed, so that the brake still works on a full disk.
        self._spare = stop_file.with_suffix(".off")
        self._spare.touch()

    @property
    def turn(self) -> int:
        """Odd while the brake is on. It only grows, so that a worker can tell old news from new."""
        return 2 * self._releases + bool(self.ending)

    def pull(self, ending: Ended) -> None:
        """The first reason given is the one that stands."""
        self.ending = self.ending or ending
        with suppress(FileNotFoundError):
            self._spare.rename(self.stop_file)
        self._on.set()

    def release(self) -> None:
        self.ending = None
        self._releases += 1
        self._on.clear()
        with suppress(FileNotFoundError):
            self.stop_file.rename(self._spare)

    def check(self) -> None:
        if self.ending:
            raise Cancelled("The search is stopping.")

    def sleep(self, seconds: float) -> None:
        self._on.wait(seconds)
        self.check()
