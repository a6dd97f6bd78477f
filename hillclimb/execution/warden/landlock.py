"""The Landlock sandbox. It can only allow, so what is hidden is left out by allowing all around it."""

import os
import socket
import stat
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import PurePath

from . import memory, seccomp
from .job import DEVICE, HIDDEN, READ, WRITE, SandboxFailed
from .kernel import drop_capabilities, syscall

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PATH_BENEATH = 1
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
TRUNCATE, IOCTL_DEV, RESOLVE_UNIX = 1 << 14, 1 << 15, 1 << 16
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | RESOLVE_UNIX
DEVICE_RIGHTS = WRITE_FILE | READ_FILE | READ_DIR | TRUNCATE | IOCTL_DEV
RIGHTS_SINCE = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}
"""How many rights on files the kernel knows, by the version of its Landlock."""
SCOPES_SINCE, ABSTRACT_SOCKETS_AND_SIGNALS = 6, 0b11


def version() -> int:
    try:
        return syscall(CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def allowed(rules: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Paths and their access, such that none lies above something hidden."""
    above_hidden = {
        str(up) for path, access in rules.items() if access == HIDDEN for up in PurePath(path).parents
    }
    waiting = [(path, access) for path, access in rules.items() if access != HIDDEN]
    for path, access in waiting:
        if path not in above_hidden:
            yield path, access
            continue
        with suppress(OSError), os.scandir(path) as entries:
            waiting += [
                (each.path, access) for each in entries if each.path not in rules and not each.is_symlink()
            ]


class Landlock:
    """Built in the warden, and entered by its child just before that becomes the command."""

    def __init__(self, rules: dict[str, str], held: ExitStack, *, network: bool, shared_memory: bool) -> None:
        if not (abi := version()):
            raise SandboxFailed("this kernel has no Landlock, or it is switched off")
        known = (1 << max(count for since, count in RIGHTS_SINCE.items() if since <= abi)) - 1
        scopes = ABSTRACT_SOCKETS_AND_SIGNALS if abi >= SCOPES_SINCE else 0
        self.ruleset = syscall(CREATE_RULESET, struct.pack("QQQ", known, 0, scopes), 24, 0)
        held.callback(os.close, self.ruleset)
        rights = {READ: EXECUTE | READ_FILE | READ_DIR, WRITE: known, DEVICE: known & DEVICE_RIGHTS}
        # A project or a data folder inside /dev/shm would vanish under a private one.
        in_use = any(path.startswith(f"{memory.SHM}/") for path in rules)
        self.namespaces, self.all_rights = 0 if in_use else memory.usable_namespaces(), known
        self.has_memory = bool(shared_memory or self.namespaces)
        grants = list(allowed(rules if self.has_memory else rules | {memory.SHM: HIDDEN}))
        for path, access in grants:
            if not (self.namespaces and path == memory.SHM):
                self._allow(path, rights[access])
        self.writable = [path for path, access in grants if access == WRITE]
        self.network, self.held = network, held
        self.ours, self.theirs = map(held.enter_context, socket.socketpair())

    def _allow(self, path: str, rights: int) -> None:
        with suppress(OSError):  # What has vanished or cannot be reached stays denied.
            handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            try:
                if not stat.S_ISDIR(os.fstat(handle).st_mode):
                    rights &= FILE_RIGHTS
                syscall(ADD_RULE, self.ruleset, PATH_BENEATH, struct.pack("=Qi", rights, handle), 0)
            finally:
                os.close(handle)

    def enter(self) -> None:
        if self.namespaces:
            memory.make_private(self.namespaces)
            self._allow(memory.SHM, self.all_rights)
        drop_capabilities()
        syscall(RESTRICT_SELF, self.ruleset, 0)
        listeners = seccomp.install(self.network, self.has_memory)
        socket.send_fds(self.theirs, [struct.pack("d", time.monotonic())], listeners)

    def entered(self) -> tuple[float, dict[int, Callable[[], None]]]:
        """When the walls stood, and what the warden must attend to while the command runs."""
        message, listeners, _, _ = socket.recv_fds(self.ours, 8, 1)
        for listener in listeners:
            self.held.callback(os.close, listener)
        (moment,) = struct.unpack("d", message)
        return moment, {each: partial(seccomp.answer_chmod, each, self.writable) for each in listeners}
