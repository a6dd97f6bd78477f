"""Closes what Landlock leaves open: the network, keyrings, System V IPC and changes of file modes."""

import ctypes
import errno
import fcntl
import os
import select
import socket
import struct
from contextlib import ExitStack, suppress

from .kernel import syscall

_COMMON = {"io_uring_setup": 425, "fchmodat2": 452, "setxattrat": 463}
# fmt: off
_MACHINES = {
    "x86_64": (0xC000003E, {"socket": 41, "chmod": 90, "fchmod": 91, "setxattr": 188, "lsetxattr": 189,
               "fsetxattr": 190, "add_key": 248, "request_key": 249, "keyctl": 250, "fchmodat": 268,
               "seccomp": 317, **_COMMON}),
    "aarch64": (0xC00000B7, {"setxattr": 5, "lsetxattr": 6, "fsetxattr": 7, "fchmod": 52, "fchmodat": 53,
                "socket": 198, "add_key": 217, "request_key": 218, "keyctl": 219, "seccomp": 277, **_COMMON}),
}
# fmt: on
ARCHITECTURE, CALLS = _MACHINES.get(os.uname().machine, (0, {}))
IPC_CALLS = {
    "x86_64": (29, 30, 64, 65, 66, 68, 69, 220, 240),
    "aarch64": (194, 196, 190, 193, 191, 186, 189, 192, 180),
}.get(os.uname().machine, ())
"""shmget, shmat, semget, semop, semctl, msgget, msgsnd, semtimedop and mq_open."""
LOAD, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
NUMBER_AT, ARCHITECTURE_AT, FIRST_ARGUMENT_AT, X32_CALLS = 0, 4, 16, 0x40000000
ALLOW, FAIL, ASK_WARDEN = 0x7FFF0000, 0x00050000, 0x7FC00000
SET_FILTER, NEW_LISTENER, RECEIVE, SEND = 1, 8, 0xC0502100, 0xC0182101
AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100


def _program(network: bool, ipc: bool, on_chmod: int) -> bytes:
    absent = FAIL | errno.ENOSYS
    verdicts = {
        # io_uring would make the other calls on the command's behalf, unfiltered.
        **dict.fromkeys(("io_uring_setup", "add_key", "request_key", "keyctl"), absent),
        # An access list is a mode by another name. Tools take this error for a plain file system.
        **dict.fromkeys(("setxattr", "lsetxattr", "fsetxattr", "setxattrat"), FAIL | errno.ENOTSUP),
        **dict.fromkeys(("chmod", "fchmod", "fchmodat", "fchmodat2"), on_chmod),
    }
    steps = [(LOAD, 0, 0, ARCHITECTURE_AT), (IF_EQUAL, 1, 0, ARCHITECTURE), (RETURN, 0, 0, absent)]
    steps += [(LOAD, 0, 0, NUMBER_AT), (IF_AT_LEAST, 0, 1, X32_CALLS), (RETURN, 0, 0, absent)]
    for name in verdicts.keys() & CALLS.keys():
        steps += [(IF_EQUAL, 0, 1, CALLS[name]), (RETURN, 0, 0, verdicts[name])]
    for number in () if ipc else IPC_CALLS:
        steps += [(IF_EQUAL, 0, 1, number), (RETURN, 0, 0, absent)]
    if not network:
        steps += [(IF_EQUAL, 0, 4, CALLS["socket"]), (LOAD, 0, 0, FIRST_ARGUMENT_AT)]
        steps += [(IF_EQUAL, 2, 0, socket.AF_UNIX), (IF_EQUAL, 1, 0, socket.AF_NETLINK)]
        steps += [(RETURN, 0, 0, FAIL | errno.EACCES)]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, (RETURN, 0, 0, ALLOW)])


def install(network: bool, ipc: bool) -> list[int]:
    """Filters this process. Returns the listener for `answer_chmod`, unless an outer sandbox has one."""

    def load(on_chmod: int, flags: int) -> int:
        program = _program(network, ipc, on_chmod)
        steps = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
        return syscall(CALLS["seccomp"], SET_FILTER, flags, header)

    try:
        return [load(ASK_WARDEN, NEW_LISTENER)]
    except OSError:
        load(ALLOW, 0)
        return []


def answer_chmod(listener: int, writable: list[str]) -> None:
    """Changes a mode for the command, if the file is one that it may write."""
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    if not any(events & select.POLLIN for _, events in waiting.poll(0)):
        return
    with suppress(OSError):  # The caller may be killed at any moment.
        request = bytearray(80)
        fcntl.ioctl(listener, RECEIVE, request)
        ticket, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6q", request)
        failure = 0
        try:
            _chmod(pid, number, arguments, writable)
        except OSError as error:
            failure = error.errno or errno.EPERM
        fcntl.ioctl(listener, SEND, struct.pack("QqiI", ticket, 0, -failure, 0))


def _chmod(pid: int, number: int, arguments: list[int], writable: list[str]) -> None:
    if number == CALLS["fchmod"]:
        folder, address, mode, flags = arguments[0], 0, arguments[1], 0
    elif number == CALLS.get("chmod"):
        folder, address, mode, flags = AT_FDCWD, arguments[0], arguments[1], 0
    else:
        folder, address, mode = arguments[:3]
        flags = arguments[3] if number == CALLS["fchmodat2"] else 0
    with ExitStack() as held:
        name = ""
        if address:
            held.callback(os.close, memory := os.open(f"/proc/{pid}/mem", os.O_RDONLY))
            name = os.fsdecode(os.pread(memory, 4096, address).partition(b"\0")[0])
        folder = ctypes.c_int(folder).value
        path = f"/proc/{pid}/cwd" if folder == AT_FDCWD else f"/proc/{pid}/fd/{folder}"
        if name.startswith("/"):  # The command may have mounts of its own.
            path = f"/proc/{pid}/root" + name.replace("/proc/self/", f"/proc/{pid}/", 1)
        elif name:
            path += f"/{name}"
        follow = os.O_NOFOLLOW if name and flags & AT_SYMLINK_NOFOLLOW else 0
        # Checked and changed through one handle, so that the command cannot swap the file in between.
        held.callback(os.close, handle := os.open(path, os.O_PATH | follow))
        found = os.readlink(f"/proc/self/fd/{handle}")  # noqa: PTH115
        if not any(f"{found}/".startswith(f"{root}/") for root in writable):
            raise PermissionError
        os.chmod(f"/proc/self/fd/{handle}", mode & 0o7777)  # noqa: PTH101
