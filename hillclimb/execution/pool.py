"""The engine's side of its wardens: one for each command in flight, kept for the next."""

import atexit
import os
import pickle
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from hillclimb.errors import Blocked
from hillclimb.execution.warden.job import Job, remove_link

_BOOT = "import sys; sys.path += sys.argv[2:]; from warden.main import main; main(sys.argv[1])"


class WardenLost(Exception):
    """The warden was killed before it could answer."""


class Warden:
    """Lives until its socket closes, which the kernel sees to however the engine ends."""

    def __init__(self) -> None:
        psutil = find_spec("psutil")
        folders = [
            Path(__file__).parent,
            *([Path(psutil.origin).parents[1]] if psutil and psutil.origin else []),
        ]
        options = ["-ISB" if sys.dont_write_bytecode else "-IS", "-X", "utf8"]
        self.link = f"/tmp/hillclimb-{os.urandom(8).hex()}"
        """A short way to the TMPDIR of its latest command."""
        self.channel, theirs = socket.socketpair()
        self.channel.settimeout(None)
        theirs.settimeout(None)
        self.replies = self.channel.makefile("rb")
        self.ready = self.spent = False
        with theirs:
            # Portable builds of Python, such as conda's, cannot start a session with `os.posix_spawn`.
            process = subprocess.Popen(
                [sys.executable, *options, "-c", _BOOT, self.link, *map(str, folders)],
                env={name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self.pid = process.pid
        process.returncode = 0  # A warden may outlive the engine, so `Popen` must not wait for it or warn.

    def carry_out(self, job: Job) -> object:
        try:
            if not self.ready:
                self.ready = self._receive() == "ready"
            self.channel.sendall(pickle.dumps(tuple(job)))
            return self._receive()
        except (EOFError, ConnectionError, pickle.UnpicklingError) as error:
            if self.ready:
                raise WardenLost from error
            raise Blocked(
                f"Cannot start {sys.executable} to run commands. Check that it still works."
            ) from error

    def _receive(self) -> object:
        reply, self.spent = pickle.load(self.replies)
        return reply

    def is_fit(self) -> bool:
        hung_up = select.poll()
        hung_up.register(self.channel, select.POLLIN)
        return not self.spent and not hung_up.poll(0)

    def hang_up(self) -> None:
        self.replies.close()
        self.channel.close()

    def dismiss(self) -> None:
        """Returns once the warden has ended whatever it was running."""
        self.hang_up()
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)
        remove_link(self.link)


class Pool:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.wardens: set[Warden] = set()
        self.idle: list[Warden] = []
        release = self.lock.release
        os.register_at_fork(before=self.lock.acquire, after_in_parent=release, after_in_child=self._disown)
        atexit.register(self._hang_up)

    def _disown(self) -> None:
        """A forked child must neither talk to its parent's wardens nor keep them alive."""
        for warden in list(self.wardens):
            if (descriptor := warden.channel.detach()) >= 0:
                os.close(descriptor)
        self.wardens, self.idle = set(), []
        self.lock.release()

    def _hang_up(self) -> None:
        while self.idle:
            self.idle.pop().hang_up()

    @contextmanager
    def lease(self) -> Iterator[Warden]:
        with self.lock:
            while self.idle and not self.idle[-1].is_fit():
                self._retire(self.idle.pop())
            warden = self.idle.pop() if self.idle else Warden()
            self.wardens.add(warden)
        try:
            yield warden
        except BaseException:  # Ctrl-C above all: the command must be gone before the caller goes on.
            self._retire(warden)
            raise
        with self.lock:
            self.idle.append(warden)

    def _retire(self, warden: Warden) -> None:
        warden.dismiss()
        self.wardens.discard(warden)


@cache
def pool() -> Pool:
    return Pool()
