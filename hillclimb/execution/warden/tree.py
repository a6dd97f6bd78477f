"""Finds, weighs and ends the processes that a command started."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .job import MARKER

if TYPE_CHECKING:
    import psutil

LINUX = sys.platform == "linux"
PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 10.0
"""After this, a process that cannot be killed (another user's, or stuck in a driver) is given up on."""


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    resident: int


def _pids() -> list[int]:
    if LINUX:
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
    import psutil

    return psutil.pids()


def _inspect(pids: list[int]) -> Iterator[Process]:
    for pid in pids:
        if LINUX:
            with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb", 0) as stat:  # noqa: PTH123
                fields = stat.read(1024).rpartition(b")")[2].split()
                yield Process(
                    pid, int(fields[1]), int(fields[2]), int(fields[21]) * os.sysconf("SC_PAGESIZE")
                )
        else:
            import psutil

            with suppress(OSError, psutil.Error):
                process = psutil.Process(pid)
                yield Process(pid, process.ppid(), os.getpgid(pid), process.memory_info().rss)


def _share_of_memory(process: Process) -> int:
    """Resident bytes, with a page that several processes share divided among them."""
    with suppress(OSError, IndexError):
        rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
        return int(rollup.partition("\nPss:")[2].split()[0]) * 1024
    return process.resident


def _all_resident() -> float:
    """The bytes that all the machine's processes hold between them, where the kernel tells."""
    with suppress(OSError, IndexError), open("/proc/meminfo", "rb", 0) as table:  # noqa: PTH123
        text = table.read(8192)
        return 1024 * sum(int(text.partition(name)[2].split()[0]) for name in (b"\nAnonPages:", b"\nMapped:"))
    return float("inf")


def adopt_orphans() -> None:
    if LINUX:
        from .kernel import prctl

        prctl(PR_SET_CHILD_SUBREAPER, 1)


def signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


class Tree:
    """The descendants of this process. On Linux it adopts their orphans, so none can slip away."""

    def __init__(self) -> None:
        self.strangers: set[int] = set()
        """Known not to be ours, so that watching a long command costs little on a busy machine."""
        self.statuses: dict[int, int] = {}
        """The wait status of each process of interest, or -1 while it runs."""

    def members(self) -> list[Process]:
        pids, me = _pids(), os.getpid()
        self.strangers.intersection_update(pids)
        children: dict[int, list[Process]] = {}
        for process in _inspect([pid for pid in pids if pid not in self.strangers]):
            children.setdefault(process.parent, []).append(process)
            if process.pid != me and (process.parent == 0 or process.parent in self.strangers):
                self.strangers.add(process.pid)
        found = children.pop(me, [])
        for process in found:
            found += children.pop(process.pid, [])
        return found

    def outweighs(self, limit: int) -> bool:
        if _all_resident() <= limit:  # Spares a walk over every process of the machine.
            return False
        members = self.members()
        return sum(each.resident for each in members) > limit and sum(map(_share_of_memory, members)) > limit

    def reap(self) -> bool:
        """Collects the children that have ended, and tells whether any is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if self.statuses.get(ended[0]) == -1:
                    self.statuses[ended[0]] = ended[1]
        except ChildProcessError:
            return False
        return True

    def end(self) -> bool:
        """Kills every descendant, and tells whether all are gone."""
        deadline, me, my_group = time.monotonic() + PATIENCE_SECONDS, os.getpid(), os.getpgrp()
        while self.reap():
            if time.monotonic() > deadline:
                return False
            # A child's id cannot be reused until it is reaped, and its own children are ours next round.
            # The newest go first, to catch one that forks and exits over and over.
            for process in _inspect(_pids()[::-1]):
                if process.parent == me:
                    with suppress(ProcessLookupError, PermissionError):
                        os.kill(process.pid, signal.SIGKILL)
                    if process.group != my_group:
                        signal_group(process.group, signal.SIGKILL)
            time.sleep(0.0005)
        return True


def marked(is_ours: Callable[[str], bool]) -> set["psutil.Process"]:
    """The live processes whose marker passes the test, with their sessions and their descendants."""
    import psutil

    table = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE and (session := os.getsid(process.pid)) != os.getsid(
                0
            ):
                table.append((process, process.ppid(), session))
    ours: set[int] = set()
    for process, _, session in table:
        with suppress(OSError, psutil.Error):
            if (marker := process.environ().get(MARKER)) and is_ours(marker):
                ours |= {process.pid, session}
    while more := {each.pid for each, parent, session in table if parent in ours or session in ours} - ours:
        ours |= more
    return {process for process, _, _ in table if process.pid in ours}


def end_marked(is_ours: Callable[[str], bool]) -> int:
    """Ends processes that have no warden for an ancestor any more, and counts them."""
    import psutil

    ended: set[psutil.Process] = set()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (strays := marked(is_ours)) and time.monotonic() < deadline:
        for process in strays:
            with suppress(psutil.Error):
                process.kill()
        ended |= strays
        time.sleep(0.005)
    return len(ended)
