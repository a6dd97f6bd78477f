"""Turns a job into one that runs behind walls, in each backend's own terms."""

import os
from collections.abc import Callable

from hillclimb.errors import UsageError, suggestion
from hillclimb.execution import bubblewrap, seatbelt
from hillclimb.execution.walls import (
    PLAIN_DEVICES,
    REDIRECT,
    gpus,
    walls,
)
from hillclimb.execution.warden.job import DEVICE, HIDDEN, READ, WRITE, Job
from hillclimb.model.calls import SandboxSettings

LONGEST_TMPDIR = 48
"""Chromium and multiprocessing put sockets in TMPDIR, and a socket's path holds about 100 bytes."""


def confine(job: Job, sandbox: SandboxSettings, link: str) -> Job:
    """`link` is a short path that can stand for TMPDIR."""
    if len(target := job.env.get("TMPDIR", "")) > LONGEST_TMPDIR:
        job = job._replace(env=job.env | {"TMPDIR": link}, tmp_link=(link, target))
    return backend_named(sandbox.backend)(job, sandbox)


def backend_named(name: str) -> Callable[[Job, SandboxSettings], Job]:
    if name not in BACKENDS:
        raise UsageError(f"There is no sandbox {name!r}. {suggestion(name, ['auto', *BACKENDS])}")
    return BACKENDS[name]


def _landlock(job: Job, sandbox: SandboxSettings) -> Job:
    # Root needs no capability to open a raw disk, so /dev is hidden like a credential store.
    system = {"/": READ, "/dev": HIDDEN, "/dev/shm": WRITE, str(REDIRECT): READ}
    system |= dict.fromkeys([*PLAIN_DEVICES, *gpus()], DEVICE)
    if gpus() and not os.access("/proc/sys/kernel/core_pattern", os.W_OK):
        system["/proc"] = DEVICE  # CUDA names its threads there, and gives up if it cannot.
    rules = system | walls(job, sandbox)
    return job._replace(landlock=rules, network=sandbox.network, shared_memory=sandbox.shared_memory)


BACKENDS: dict[str, Callable[[Job, SandboxSettings], Job]] = {
    "bubblewrap": bubblewrap.confine,
    "landlock": _landlock,
    "seatbelt": seatbelt.confine,
    "off": lambda job, _: job,
}
