"""The bubblewrap sandbox, which builds a view of the machine out of mounts."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from hillclimb.errors import Blocked
from hillclimb.execution.walls import (
    SHARED_MOUNT,
    access_to,
    gpus,
    homes,
    program_paths,
    real,
    walls,
    within,
)
from hillclimb.execution.warden.job import HIDDEN, READ, WRITE, Job
from hillclimb.model.calls import SandboxSettings

MOST_MOUNTS = 500
NIXOS_LINKS = ("/run/current-system", "/run/opengl-driver")
AFTER_HANDSHAKE = 'echo; read -r _; cd "$1" || exit 126; shift; unset OLDPWD; exec "$@"'
"""See `Job.wrapped`. A folder that a candidate has locked is its own failure, not the sandbox's."""
IN_TMP = re.compile(r"""/tmp/(?<![\w.~-]/tmp/)(?!\.\.?(?:/|$))[^/\s:;'"`|&<>()]+""")


def confine(job: Job, sandbox: SandboxSettings) -> Job:
    if not (program := _bwrap(os.environ.get("PATH"))):
        raise Blocked("The program bwrap is not on PATH.")
    argv = [
        program,
        "--unshare-pid",
        "--unshare-ipc",
        "--die-with-parent",
        "--new-session",
        "--cap-drop",
        "ALL",
    ]
    argv += [] if sandbox.network else ["--unshare-net"]
    argv += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    argv += [word for device in gpus() for word in ("--dev-bind", device, device)]
    workdir = real(job.cwd)
    home = real(sandbox.project) if sandbox.project else workdir
    mounts = _mounts(job, sandbox, workdir, home)
    argv += [word for place in sorted(mounts) for word in (*mounts[place], place)]
    if job.tmp_link:
        argv += ["--symlink", *reversed(job.tmp_link)]
    argv += ["--", "/bin/sh", "-c", AFTER_HANDSHAKE, "sh", home, *job.argv]
    # Started from / so that a relative LD_LIBRARY_PATH cannot load a candidate's code outside the walls.
    return job._replace(argv=tuple(argv), cwd="/", tmp_link=None, wrapped=True)


@lru_cache
def _bwrap(search_path: str | None) -> str | None:
    return shutil.which("bwrap", path=search_path)


def _mounts(job: Job, sandbox: SandboxSettings, workdir: str, home: str) -> dict[str, tuple[str, ...]]:
    """How each place in the sandbox is made. `home` is where the working folder appears."""
    view, links = _view(job, sandbox)
    mounts: dict[str, tuple[str, ...]] = {path: ("--symlink", real(path)) for path in links}
    shared = [(real(f"{home}/{name}"), f"{SHARED_MOUNT}/{name}") for name in sandbox.shared]
    for path, access in view.items():
        places = [place + path.removeprefix(original) for original, place in shared if within(path, original)]
        covered = within(path, home) and (places or path == workdir)
        if not covered and access != access_to(path.rpartition("/")[0], view):
            places.append(path)
        if places and path not in ("/tmp", "/dev") and os.access(path, os.F_OK):
            mounts |= dict.fromkeys(places, _mount(path, access))
    return mounts | {home: _mount(workdir, WRITE)}


def _view(job: Job, sandbox: SandboxSettings) -> tuple[dict[str, str], set[str]]:
    """The walls with what bubblewrap adds to them, and the links to make anew in emptied folders."""
    view = {"/tmp": HIDDEN, "/dev": HIDDEN}
    kept = _named_in_tmp(job, sandbox)
    rules = walls(job, sandbox)
    if sandbox.network:
        # A cover falls off a file that is replaced, as a CLI replaces its login in the course of a long
        # call. So the home folder is rebuilt without such files, at the price of a mount for each entry.
        for home in map(real, homes()):
            if home != "/" and access_to(home, view | dict.fromkeys(kept, READ) | rules) == READ:
                with suppress(OSError):
                    entries = {str(entry) for entry in Path(home).iterdir()}
                    if len(entries) <= MOST_MOUNTS:
                        rules[home] = HIDDEN
                        kept |= entries
    links = {path for path in (*kept, *NIXOS_LINKS) if os.path.islink(path)}  # noqa: PTH114
    view |= dict.fromkeys(kept - links, READ) | rules
    return view | {path: HIDDEN for path in _sockets() if access_to(path, view) == READ}, links


def _mount(path: str, access: str) -> tuple[str, ...]:
    if access != HIDDEN:
        return ("--bind" if access == WRITE else "--ro-bind", path)
    return ("--perms", "0555", "--tmpfs") if os.access(f"{path}/", os.F_OK) else ("--ro-bind", os.devnull)


def _named_in_tmp(job: Job, sandbox: SandboxSettings) -> set[str]:
    """/tmp is private, but for those of its entries that the command or its variables speak of."""
    paths = [*sandbox.readable, *sandbox.writable, sandbox.project, sandbox.scratch]
    texts = [
        *job.argv,
        *job.env.values(),
        *program_paths(job.env.get("PATH", ""), job.argv[0]),
        *map(str, paths),
    ]
    named = set(IN_TMP.findall("\n".join(texts))) - set(job.tmp_link or ())
    return {path for path in named if os.access(path, os.F_OK)}


def _sockets() -> Iterator[str]:
    """The Unix sockets that are open on this machine. A read-only mount does not stop a connection."""
    table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    for path in set(re.findall(r"(?m) (/(?!run/).*)$", table)):
        if os.access(path, os.W_OK):
            yield real(path)
