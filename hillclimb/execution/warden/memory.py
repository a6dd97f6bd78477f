"""Gives a command its own /dev/shm and System V IPC, which Landlock alone cannot.

Shared, they would let a held-out run leave its cases where an agent can read them.
"""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from .kernel import call

SHM = "/dev/shm"
NEW_MOUNTS, NEW_IPC, NEW_USERS = 0x20000, 0x8000000, 0x10000000
NO_SETUID_OR_DEVICES, NONE_PROPAGATE_OUT = 0x6, 0x84000


def make_private(namespaces: int) -> None:
    user, group = os.geteuid(), os.getegid()
    call("unshare", namespaces)
    if namespaces & NEW_USERS:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    call("mount", 0, b"/", 0, NONE_PROPAGATE_OUT, 0)
    call("mount", b"tmpfs", SHM.encode(), b"tmpfs", NO_SETUID_OR_DEVICES, 0)


@cache
def usable_namespaces() -> int:
    """What `make_private` works with here, or 0. It is tried in a child, since it can fail halfway."""
    for namespaces in (NEW_MOUNTS | NEW_IPC, NEW_MOUNTS | NEW_IPC | NEW_USERS):
        if not (child := os.fork()):
            with suppress(OSError):
                make_private(namespaces)
                os._exit(0)
            os._exit(1)
        if os.waitpid(child, 0)[1] == 0:
            return namespaces
    return 0
