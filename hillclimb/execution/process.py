"""Runs a command, and tells afterwards what became of it."""

import fcntl
import json
import os
import re
import signal
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from attrs import field, frozen
lazy import psutil

from hillclimb.errors import Blocked
from hillclimb.execution import backends, caches
from hillclimb.execution.pool import WardenLost, pool
from hillclimb.execution.warden.job import GRACE_SECONDS, MARKER, Job, record_of
from hillclimb.execution.warden.tree import end_marked, marked
from hillclimb.model.calls import SandboxSettings

Ending = Literal["exited", "timeout", "cancelled", "memory", "aborted"]

KILLED = 128 + signal.SIGKILL
SET_UP_TRIES = 3
"""A file may vanish between the planning of a sandbox and its building."""


@frozen
class Command:
    argv: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str] = field(repr=False)
    """Complete: nothing is inherited."""
    timeout: float | None = None
    stdin: bytes = b""
    sandbox: SandboxSettings = SandboxSettings()
    memory_mb: int | None = None
    """Resident, over all descendants. None means `default_memory_mb()`."""
    stop_file: Path | None = None
    """Ends the command as "cancelled" once it exists."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Values replaced by *** in stdout, stderr and the log."""
    log: Path | None = None
    """Receives stdout as it comes. The outcome is saved beside it for `recorded`, even if the engine dies."""
    interrupt_first: bool = False
    """Send SIGINT and wait a moment before the kill, so that an agent can report its cost."""
    abort_pattern: str | None = None
    """A line of stdout that matches this ends the command as "aborted"."""
    output_limit: int = 64 * 1024
    """A longer stream is cut to its head and its tail, at line ends where possible."""


@frozen
class Completed:
    exit_code: int
    """As a shell gives it: 127 for a missing program, and 128 + N after signal N."""
    stdout: str
    stderr: str
    seconds: float
    """The wall time of the command alone, taken outside the sandbox."""
    ending: Ending


def shell(line: str) -> tuple[str, ...]:
    return ("/bin/sh", "-c", line)


@cache
def default_memory_mb() -> int:
    """Three quarters of the machine's memory."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") * 3 // 4 >> 20


def run(command: Command) -> Completed:
    """Safe to call from several threads. On return, nothing that the command started is alive."""
    caches.prepare(command.sandbox, command.cwd, command.env)
    for _ in range(SET_UP_TRIES):
        reply = _hand_over(command)
        if isinstance(reply, dict):
            return Completed(**reply)
        if isinstance(reply, Exception):
            raise reply
    raise Blocked(f"The {command.sandbox.backend} sandbox did not start: {reply}.")


def _job(command: Command) -> Job:
    if command.abort_pattern:
        re.compile(command.abort_pattern)  # A bad pattern is the caller's error, not the warden's.
    return Job(
        argv=tuple(map(os.fspath, command.argv)),
        cwd=str(command.cwd.absolute()),
        env=dict(command.env),
        stdin=command.stdin,
        timeout=None if command.timeout is None else float(command.timeout),
        memory_bytes=(command.memory_mb or default_memory_mb()) << 20,
        stop_file=str(command.stop_file.absolute()) if command.stop_file else None,
        secrets=tuple(command.secrets),
        log=str(command.log.absolute()) if command.log else None,
        interrupt_first=command.interrupt_first,
        abort_pattern=command.abort_pattern,
        output_limit=command.output_limit,
    )


def _hand_over(command: Command) -> object:
    """The outcome's fields, an error to raise, or why the sandbox did not start."""
    started = time.monotonic()
    try:
        with pool().lease() as warden:
            job = backends.confine(_job(command), command.sandbox, warden.link)
            marker = job.env[MARKER] = f"{warden.pid}:{(command.sandbox.scratch or command.cwd).absolute()}"
            return warden.carry_out(job)
    except WardenLost:
        end_marked(marker.__eq__)
        stderr = "The process that watched over this command was killed, so the command was ended.\n"
        seconds = time.monotonic() - started
        return {"exit_code": KILLED, "stdout": "", "stderr": stderr, "seconds": seconds, "ending": "exited"}


def recorded(log: Path) -> Completed | None:
    """What an earlier run with this log left, or None if none began. Waits for one that is winding up."""
    try:
        stream = log.open("rb")
    except FileNotFoundError:
        return None
    with stream:
        fcntl.flock(stream, fcntl.LOCK_SH)
        with suppress(FileNotFoundError, ValueError):  # Its warden was killed too.
            return Completed(**json.loads(Path(record_of(str(log))).read_bytes()))
        return Completed(KILLED, stream.read().decode(errors="replace"), "", 0.0, "cancelled")


def end_leftovers(folder: Path) -> int:
    """Ends what a dead engine's commands left running below `folder`, and counts those processes.

    A process counts only if it carries the marker of a command whose scratch or working folder lay there,
    or shares a session with one that does, or descends from one.
    """

    def is_ours(marker: str) -> bool:
        return Path(marker.partition(":")[2]).resolve().is_relative_to(folder.resolve())

    def has_warden(marker: str) -> bool:
        with suppress(psutil.Error, ValueError):
            return is_ours(marker) and psutil.Process(int(marker.partition(":")[0])).status() != "zombie"
        return False

    # A warden that outlived its engine is letting an agent report its cost.
    deadline = time.monotonic() + GRACE_SECONDS + 1
    while marked(has_warden) and time.monotonic() < deadline:
        time.sleep(0.05)
    return end_marked(is_ours)
