"""Turns a job into one that runs behind walls, in each backend's own terms."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from hillclimb.errors import Blocked, UsageError, suggestion
from hillclimb.execution.walls import REDIRECT, SHARED_MOUNT, access_to, program_paths, walls, within
from hillclimb.execution.warden.job import DEVICE, HIDDEN, READ, WRITE, Job
from hillclimb.model.calls import SandboxSettings

LONGEST_TMPDIR = 48
"""Chromium and multiprocessing put sockets in TMPDIR, and a socket's path holds about 100 bytes."""
PLAIN_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
GPU_DEVICES = ("nvidia*", "dri", "kfd", "dxg", "accel*")
NIXOS_LINKS = ("/run/current-system", "/run/opengl-driver")
AFTER_HANDSHAKE = ("/bin/sh", "-c", 'echo; read -r _; exec "$@"', "sh")
"""See `Job.wrapped`."""
IN_TMP = re.compile(r"""(?<![\w.~-])/tmp/(?!\.\.?(?:/|$))[^/\s:;'"`|&<>()]+""")


def confine(job: Job, sandbox: SandboxSettings) -> Job:
    if len(target := job.env.get("TMPDIR", "")) > LONGEST_TMPDIR:
        link = f"/tmp/hillclimb-{os.urandom(8).hex()}"
        job = job._replace(env=job.env | {"TMPDIR": link}, tmp_link=(link, target))
    return backend_named(sandbox.backend)(job, sandbox)


def backend_named(name: str) -> Callable[[Job, SandboxSettings], Job]:
    if name not in BACKENDS:
        raise UsageError(f"There is no sandbox {name!r}. {suggestion(name, ['auto', *BACKENDS])}")
    return BACKENDS[name]


@cache
def _gpus() -> list[str]:
    return [str(device) for pattern in GPU_DEVICES for device in Path("/dev").glob(pattern)]


def _landlock(job: Job, sandbox: SandboxSettings) -> Job:
    # Root needs no capability to open a raw disk, so /dev is hidden like a credential store.
    system = {"/": READ, "/dev": HIDDEN, "/dev/shm": WRITE, str(REDIRECT): READ}
    system |= dict.fromkeys([*PLAIN_DEVICES, *_gpus()], DEVICE)
    if _gpus() and not os.access("/proc/sys/kernel/core_pattern", os.W_OK):
        system["/proc"] = DEVICE  # CUDA names its threads there, and gives up if it cannot.
    return job._replace(landlock=system | walls(job, sandbox), network=sandbox.network)


def _bubblewrap(job: Job, sandbox: SandboxSettings) -> Job:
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
    argv += [word for device in _gpus() for word in ("--dev-bind", device, device)]
    workdir = os.path.realpath(job.cwd)
    home = os.path.realpath(sandbox.project) if sandbox.project else workdir
    mounts = _mounts(job, sandbox, workdir, home)
    argv += [word for place in sorted(mounts) for word in (*mounts[place], place)]
    if job.tmp_link:
        argv += ["--symlink", *reversed(job.tmp_link)]
    argv += [word for place, how in mounts.items() if how == ("--tmpfs",) for word in ("--remount-ro", place)]
    argv += ["--chdir", home, "--", *AFTER_HANDSHAKE, *job.argv]
    # Started from / so that a relative LD_LIBRARY_PATH cannot load a candidate's code outside the walls.
    return job._replace(argv=tuple(argv), cwd="/", tmp_link=None, wrapped=True)


@lru_cache
def _bwrap(search_path: str | None) -> str | None:
    return shutil.which("bwrap", path=search_path)


def _mounts(job: Job, sandbox: SandboxSettings, workdir: str, home: str) -> dict[str, tuple[str, ...]]:
    """How each place in the sandbox is made. `home` is where the working folder appears."""
    rules = walls(job, sandbox)
    paths = [*sandbox.readable, *sandbox.writable, sandbox.project or "", sandbox.scratch or ""]
    named = [
        *job.argv,
        *job.env.values(),
        *program_paths(job.env.get("PATH", ""), job.argv[0]),
        *map(str, paths),
    ]
    in_tmp = {path for path in IN_TMP.findall("\n".join(named)) if os.access(path, os.F_OK)}
    view = {"/tmp": HIDDEN, "/dev": HIDDEN} | dict.fromkeys(in_tmp, READ) | rules
    view |= {path: HIDDEN for path in _sockets() if access_to(path, view) == READ}

    mounts = {path: ("--ro-bind", path) for path in NIXOS_LINKS if os.access(path, os.F_OK)}
    shared = {os.path.realpath(f"{home}/{name}"): f"{SHARED_MOUNT}/{name}" for name in sandbox.shared}
    for path, access in view.items():
        if path in ("/tmp", "/dev") or not os.access(path, os.F_OK):
            continue
        how: tuple[str, ...] = ("--bind" if access == WRITE else "--ro-bind", path)
        if access == HIDDEN:
            how = ("--tmpfs",) if Path(path).is_dir() else ("--ro-bind", os.devnull)
        places = [place + path.removeprefix(real) for real, place in shared.items() if within(path, real)]
        unchanged = access == access_to(path.rpartition("/")[0], view)
        if not unchanged and not (within(path, home) and (places or access == HIDDEN or path == workdir)):
            places.append(path)
        mounts |= dict.fromkeys(places, how)
    return mounts | {home: ("--bind", workdir)}


def _sockets() -> Iterator[str]:
    """The Unix sockets that are open on this machine. A read-only mount does not stop a connection."""
    table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    for path in set(re.findall(r"(?m) (/(?!run/).*)$", table)):
        if os.access(path, os.W_OK):
            yield os.path.realpath(path)


def _seatbelt(job: Job, sandbox: SandboxSettings) -> Job:
    profile = seatbelt_profile({str(REDIRECT): READ} | walls(job, sandbox), sandbox.network)
    return job._replace(
        argv=("/usr/bin/sandbox-exec", "-p", profile, "/bin/sh", "-c", 'exec "$@"', "sh", *job.argv)
    )


def seatbelt_profile(rules: dict[str, str], network: bool) -> str:
    """In a profile the last matching rule wins, so deeper paths come later."""
    devices = " ".join(f'(literal "{path}")' for path in (*PLAIN_DEVICES, "/dev/dtracehelper"))
    lines = [
        "(version 1)",
        "(allow default)",
        "(deny file-write* network* signal appleevent-send lsopen job-creation)",
        "(allow signal (target same-sandbox))",
        f'(allow file-write-data {devices} (subpath "/dev/fd"))',
    ]
    if network:
        lines += ['(allow network* (local ip "*:*") (remote ip "*:*"))']
        lines += ['(allow network-outbound (literal "/private/var/run/mDNSResponder"))']
    else:
        lines += ['(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc"))']
    for path, access in sorted(rules.items()):
        below = f"(subpath {json.dumps(path, ensure_ascii=False)})"
        lines += [f"({'deny' if access == HIDDEN else 'allow'} file-read-data file-read-xattr {below})"]
        lines += [f"({'allow' if access == WRITE else 'deny'} file-write* network* {below})"]
    return "\n".join(lines)


BACKENDS: dict[str, Callable[[Job, SandboxSettings], Job]] = {
    "bubblewrap": _bubblewrap,
    "landlock": _landlock,
    "seatbelt": _seatbelt,
    "off": lambda job, _: job,
}
