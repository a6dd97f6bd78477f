"""macOS's sandbox."""

import json

from hillclimb.execution.walls import (
    PLAIN_DEVICES,
    REDIRECT,
    walls,
)
from hillclimb.execution.warden.job import HIDDEN, READ, WRITE, Job
from hillclimb.model.calls import SandboxSettings


def confine(job: Job, sandbox: SandboxSettings) -> Job:
    profile = profile_of({str(REDIRECT): READ} | walls(job, sandbox), sandbox)
    return job._replace(
        argv=("/usr/bin/sandbox-exec", "-p", profile, "/bin/sh", "-c", 'exec "$@"', "sh", *job.argv)
    )


def profile_of(rules: dict[str, str], sandbox: SandboxSettings) -> str:
    """In a profile the last matching rule wins, so deeper paths come later."""
    devices = " ".join(f'(literal "{path}")' for path in (*PLAIN_DEVICES, "/dev/dtracehelper"))
    lines = [
        "(version 1)",
        "(allow default)",
        "(deny file-write* network* signal appleevent-send lsopen job-creation)",
        "(allow signal (target same-sandbox))",
        f'(allow file-write-data {devices} (subpath "/dev/fd"))',
    ]
    if not sandbox.shared_memory:
        lines += ["(deny ipc-posix-shm-write-create ipc-posix-shm-write-data ipc-sysv*)"]
    if sandbox.network:
        lines += ['(allow network* (local ip "*:*") (remote ip "*:*"))']
        lines += ['(allow network-outbound (literal "/private/var/run/mDNSResponder"))']
    else:
        lines += ['(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc"))']
    for path, access in sorted(rules.items()):
        below = f"(subpath {json.dumps(path, ensure_ascii=False)})"
        lines += [f"({'deny' if access == HIDDEN else 'allow'} file-read-data file-read-xattr {below})"]
        lines += [f"({'allow' if access == WRITE else 'deny'} file-write* network* {below})"]
    return "\n".join(lines)
