"""One command, from its start to the end of its last descendant."""

import errno
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from io import FileIO
from typing import Any

from .job import GRACE_SECONDS, MARKER, Job, SandboxFailed
from .output import Capture, LineWatch
from .tree import LINUX, Tree, end_marked, signal_group

TICK_SECONDS = 0.05
SET_UP_SECONDS = 60.0
CHUNK = 1 << 16
STDERR_LIMIT = 2 << 20


class Watch:
    def __init__(self, job: Job, engine: int, child_ended: int, log: FileIO | None) -> None:
        """`engine` turns readable when the engine lets go, and `child_ended` on each SIGCHLD."""
        self.job, self.engine, self.child_ended, self.log = job, engine, child_ended, log
        self.stdout = Capture(job.output_limit, job.secrets)
        self.stderr = Capture(min(job.output_limit, STDERR_LIMIT), job.secrets)
        self.lines = LineWatch(job.abort_pattern) if job.abort_pattern else None
        self.unsent = memoryview(b"\n" + job.stdin if job.wrapped else job.stdin)
        self.tree = Tree()
        self.readers: dict[int, Callable[[], None]] = {engine: self._abandoned, child_ended: self._reap}
        self.ending = "exited"
        self.deadline = float("inf")

    def run(self) -> dict[str, Any]:
        """The fields of a `Completed`."""
        if self._told_to_stop():
            return self._outcome(128 + signal.SIGKILL, 0.0)
        with ExitStack() as held:
            try:
                self._start(held)
            except OSError as error:
                self.stderr.add(f"{error.filename}: {error.strerror}\n".encode(errors="replace"))
                return self._outcome(127 if error.errno == errno.ENOENT else 126, 0.0)
            try:
                if self.job.wrapped:
                    self._await_walls()
                self._follow()
                seconds = time.monotonic() - self.started
            finally:
                self._end_tree()
            for stream in self.streams.keys() & self.readers.keys():
                while chunk := _available(stream):
                    self.streams[stream].add(chunk)
        code = self.process.returncode
        return self._outcome(code if code >= 0 else 128 - code, seconds)

    def _outcome(self, exit_code: int, seconds: float) -> dict[str, Any]:
        output = {"stdout": self.stdout.text(), "stderr": self.stderr.text()}
        return {"exit_code": exit_code, "seconds": seconds, "ending": self.ending, **output}

    def _start(self, held: ExitStack) -> None:
        job, landlock = self.job, None
        if job.landlock is not None:
            from .landlock import Landlock

            landlock = Landlock(job.landlock, held, network=job.network, shared_memory=job.shared_memory)
        (out, their_out), (err, their_err) = os.pipe(), os.pipe()
        held.callback(_close, out, err)
        their_in = os.open(os.devnull, os.O_RDONLY) if not self.unsent else self._open_stdin(held)
        self.started = time.monotonic()
        try:
            self.process = subprocess.Popen(
                job.argv,
                cwd=job.cwd,
                env=job.env,
                stdin=their_in,
                stdout=their_out,
                stderr=their_err,
                start_new_session=True,
                preexec_fn=landlock.enter if landlock else None,
            )
        except subprocess.SubprocessError as error:
            raise SandboxFailed("the kernel refused the Landlock rules or the seccomp filter") from error
        finally:
            _close(their_in, their_out, their_err)
        self.tree.statuses[self.process.pid] = -1
        self.streams = {out: self.stdout, err: self.stderr}
        for stream in self.streams:
            os.set_blocking(stream, False)
            self.readers[stream] = partial(self._read, stream)
        if landlock:
            self.started, readers = landlock.entered()
            self.readers |= readers

    def _open_stdin(self, held: ExitStack) -> int:
        theirs, ours = os.pipe()
        os.set_blocking(ours, False)
        self.stdin = held.enter_context(FileIO(ours, "w"))
        return theirs

    def _await_walls(self) -> None:
        """Starts the clock anew once the sandbox stands, so that building it is not timed."""
        out, err = self.streams
        select.select([out], [], [], SET_UP_SECONDS)
        if not _available(out, 1):
            raise SandboxFailed((_available(err) or b"it did not start").decode(errors="replace").strip())
        self.started = time.monotonic()

    def _follow(self) -> None:
        if self.job.timeout is not None:
            self.deadline = self.started + self.job.timeout
        tick = self.started + TICK_SECONDS
        while self.tree.statuses[self.process.pid] == -1:
            now = time.monotonic()
            if now >= self.deadline:
                if self.ending != "exited":
                    return
                self._cut_short("timeout")
            elif now >= tick:
                tick = now + TICK_SECONDS
                if not self._told_to_stop() and self.tree.outweighs(self.job.memory_bytes):
                    self._cut_short("memory")
            writers = self._feed()
            wait = max(0.0, min(tick, self.deadline) - now)
            for ready in select.select(self.readers, writers, [], wait)[0]:
                self.readers[ready]()

    def _feed(self) -> list[FileIO]:
        if not self.unsent:
            return []
        try:
            self.unsent = self.unsent[self.stdin.write(self.unsent) or 0 :]
        except BrokenPipeError:
            self.unsent = self.unsent[:0]
        if self.unsent:
            return [self.stdin]
        self.stdin.close()
        return []

    def _read(self, stream: int) -> None:
        if not (chunk := _available(stream)):
            del self.readers[stream]
            return
        self.streams[stream].add(chunk)
        if self.streams[stream] is self.stdout:
            if self.log:
                with suppress(OSError):  # A full disk must not cost the result.
                    self.log.write(self.stdout.release())
            if self.lines and self.lines.sees(chunk):
                self._cut_short("aborted")

    def _reap(self) -> None:
        os.read(self.child_ended, CHUNK)
        self.tree.reap()

    def _abandoned(self) -> None:
        del self.readers[self.engine]
        self.tree.reap()
        if self.tree.statuses[self.process.pid] == -1:
            self._cut_short("cancelled")

    def _told_to_stop(self) -> bool:
        if told := bool(self.job.stop_file and os.access(self.job.stop_file, os.F_OK)):
            self._cut_short("cancelled")
        return told

    def _cut_short(self, ending: str) -> None:
        if self.ending != "exited":
            return
        self.ending, self.deadline = ending, time.monotonic()
        if self.job.interrupt_first and ending != "memory" and self.tree.statuses:
            self.deadline += GRACE_SECONDS
            groups = {self.process.pid}
            if self.job.wrapped:  # The wrapper would die of it, and take the command along.
                groups = {each.group for each in self.tree.members() if each.parent in groups} - groups
            for group in groups:
                signal_group(group, signal.SIGINT)

    def _end_tree(self) -> None:
        pid = self.process.pid
        if not LINUX:  # With no subreaper, orphans are known only by their group and their marker.
            signal_group(pid, signal.SIGKILL)
            end_marked(self.job.env[MARKER].__eq__)
        elif self.job.wrapped and self.tree.statuses[pid] != -1:
            # The sandbox is already taking its processes down, which is quicker than finding them.
            while self.tree.reap() and select.select([self.child_ended], [], [], TICK_SECONDS)[0]:
                os.read(self.child_ended, CHUNK)
        self.tree.end()
        status = self.tree.statuses[pid]
        self.process.returncode = -signal.SIGKILL if status == -1 else os.waitstatus_to_exitcode(status)


def _available(stream: int, most: int = CHUNK) -> bytes:
    try:
        return os.read(stream, most)
    except BlockingIOError:
        return b""


def _close(*streams: int) -> None:
    for stream in streams:
        os.close(stream)
