"""Linux calls that the standard library lacks."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def syscall(number: int, *arguments: int | bytes) -> int:
    return call("syscall", number, *arguments)


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def drop_capabilities() -> None:
    """For good: once no new privileges can be gained, not even root gets them back from exec."""
    no_new_privileges, version_3 = 38, 0x20080522
    prctl(no_new_privileges, 1)
    call("capset", bytes((ctypes.c_uint32 * 2)(version_3, 0)), bytes(24))
