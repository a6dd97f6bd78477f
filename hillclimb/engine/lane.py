"""Keeps measurements from disturbing each other."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Lane:
    """Lets only so many candidates be measured at once."""

    def __init__(self, width: Callable[[], int]) -> None:
        self._width = width
        self._inside = 0
        self._changed = threading.Condition()

    @contextmanager
    def held(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        with self._changed:
            if self._inside >= self._width():
                on_wait()
                self._changed.wait_for(lambda: self._inside < self._width())
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                self._changed.notify(self._width() - self._inside)
