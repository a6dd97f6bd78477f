"""What the engine asks of a warden."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

HIDDEN, READ, WRITE, DEVICE = "hidden", "read", "write", "device"
GRACE_SECONDS = 3.0
"""How long an interrupted command may take to wind up."""
MARKER = "HILLCLIMB_WARDEN"
"""Holds `PID:FOLDER` in every command's environment, which proves whose a stray process is."""


class Job(NamedTuple):
    argv: tuple[str, ...]
    cwd: str
    env: dict[str, str]
    stdin: bytes
    timeout: float | None
    memory_bytes: int
    stop_file: str | None
    secrets: tuple[str, ...]
    log: str | None
    interrupt_first: bool
    abort_pattern: str | None
    output_limit: int
    tmp_link: tuple[str, str] | None = None
    """The warden's own symbolic link, and where it has to lead while the command runs."""
    wrapped: bool = False
    """`argv` builds a sandbox, prints a line, and starts the command once it has read one."""
    landlock: dict[str, str] | None = None
    """The access to each path and all below it. The deepest rule wins."""
    network: bool = True
    shared_memory: bool = True


class SandboxFailed(Exception):
    """The walls could not be put up, so the command never began."""


def record_of(log: str) -> str:
    return f"{log}.done"


def remove_link(link: str) -> None:
    """With no sandbox, a command may have put a folder in the place of its TMPDIR link."""
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(link).st_mode):
            import shutil

            shutil.rmtree(link, ignore_errors=True)
        else:
            os.unlink(link)  # noqa: PTH108
