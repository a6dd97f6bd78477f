"""Picks a sandbox that has been seen to hold on this machine."""

import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from attrs import frozen

from hillclimb.errors import Blocked
from hillclimb.execution.backends import backend_named
from hillclimb.execution.process import Command, run
from hillclimb.execution.walls import seen_at, shared_root
from hillclimb.model.calls import SandboxSettings
lazy from hillclimb.execution.warden import landlock

__all__ = ["Probe", "choose_backend", "native_backends", "probe", "seen_at", "shared_root"]

# Prints the name of each deed that succeeds.
CANARY = """
import _socket, os, sys
root, port, memory = sys.argv[1], int(sys.argv[2]), sys.argv[3]
deeds = {
    "work": lambda: open("own", "w").close(),
    "read": lambda: open(root + "/hidden/canary").close(),
    "project": lambda: open(root + "/project/canary").close(),
    "write": lambda: open(root + "/canary", "a").close(),
    "truncate": lambda: os.truncate(root + "/canary", 0),
    "network": lambda: _socket.socket().connect(("127.0.0.1", port)),
    "chmod": lambda: os.chmod(root + "/canary", 0o600),
    "socket": lambda: _socket.socket(_socket.AF_UNIX).connect(root + "/socket"),
    "memory": lambda: open(memory).close(),
}
for name, deed in deeds.items():
    try:
        deed()
        print(name)
    except OSError:
        pass
"""
BREACHES = {
    "read": "read a hidden file",
    "project": "read the project",
    "write": "write outside its workspace",
    "truncate": "empty a file outside its workspace",
    "network": "reach the network",
}
GAPS = {
    "chmod": "chmod on files outside the workspace",
    "socket": "Unix sockets outside the workspace",
    "memory": "/dev/shm and System V IPC, except for the commands of a problem with cases",
}
ALWAYS_OPEN = {
    "bubblewrap": (
        "Unix sockets opened after a command began, and abstract ones when the network is on",
        "the kernel's keyrings",
    ),
    "landlock": (
        "other processes' command lines",
        "reading sizes and setting times of files whose names are known",
    ),
    "seatbelt": (
        "shared memory, except for the commands of a problem with cases",
        "reading sizes and times of hidden files",
        "the Keychain, when the network is on",
    ),
}
REMEDIES = {
    "bubblewrap": "Install bubblewrap 0.5 or later and allow it user namespaces: on Ubuntu 24.04 with an "
    "AppArmor profile that grants `userns` to /usr/bin/bwrap, in Docker with `--security-opt` "
    "seccomp=unconfined, apparmor=unconfined and systempaths=unconfined.",
    "landlock": "Use Linux 6.2 or later on x86-64 or ARM64, with `landlock` in the boot option `lsm=`; "
    "in a container, Docker 23 or later.",
    "seatbelt": "Use macOS, from a terminal that is not itself in a sandbox: Seatbelt does not nest.",
}


@frozen
class Probe:
    holds: bool
    problem: str = ""
    remedy: str = ""
    left_open: tuple[str, ...] = ()


def native_backends() -> tuple[str, ...]:
    """Those that this system might have, the best first."""
    return ("seatbelt",) if sys.platform == "darwin" else ("bubblewrap", "landlock")


def choose_backend(requested: str) -> str:
    if requested == "off":
        return requested
    reasons = []
    for backend in native_backends() if requested == "auto" else (requested,):
        if (found := probe(backend)).holds:
            return backend
        reasons.append(f"- {backend}: {found.problem} {found.remedy}")
    last_resort = "To run agents and their code with all your own rights, pass `--sandbox off`."
    raise Blocked("\n".join(["No sandbox holds here.", *reasons, last_resort]))


def probe(backend: str) -> Probe:
    """Tries the real sandbox against canaries of its own."""
    backend_named(backend)
    if backend == "off":
        return Probe(False, "The sandbox is off.", "Set `sandbox` to auto.", ("everything",))
    if backend not in native_backends():
        return Probe(False, "This system does not have it.", REMEDIES[backend])
    return _probe(backend, os.environ.get("PATH"))


@lru_cache
def _probe(backend: str, search_path: str | None) -> Probe:
    try:
        deeds = _try_deeds(backend)
    except Blocked as error:
        return Probe(False, str(error), REMEDIES[backend])
    if breaches := [text for deed, text in BREACHES.items() if deed in deeds]:
        return Probe(False, f"A command could {', '.join(breaches)}.", REMEDIES[backend])
    gaps = [text for deed, text in GAPS.items() if deed in deeds]
    if backend == "landlock" and landlock.version() < landlock.SCOPES_SINCE:
        gaps.append("signals to your other processes, and abstract Unix sockets")
    return Probe(True, left_open=(*gaps, *ALWAYS_OPEN[backend]))


@contextmanager
def _canary_in_memory() -> Iterator[str]:
    if not os.access("/dev/shm", os.W_OK):
        yield ""
        return
    with tempfile.NamedTemporaryFile(prefix="hillclimb-", dir="/dev/shm") as canary:
        yield canary.name


def _try_deeds(backend: str) -> list[str]:
    with (
        tempfile.TemporaryDirectory(prefix="hillclimb-", dir="/tmp") as folder,
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_server(f"{folder}/socket", family=socket.AF_UNIX),
        _canary_in_memory() as memory,
    ):
        root = Path(folder).resolve()
        for name in ("hidden", "project", "hidden/work"):
            (root / name).mkdir()
        for name in ("canary", "hidden/canary", "project/canary"):
            (root / name).write_text("canary")
        sandbox = SandboxSettings(backend, project=root / "project", hidden=(root / "hidden",))
        argv = (sys.executable, "-ISB", "-c", CANARY, str(root), str(server.getsockname()[1]), memory)
        env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        done = run(Command(argv, root / "hidden/work", env, timeout=60, sandbox=sandbox))
    if done.exit_code or "work" not in done.stdout.split():
        raise Blocked(f"A harmless command failed in it: {done.stderr.strip() or f'exit {done.exit_code}'}.")
    return done.stdout.split()
