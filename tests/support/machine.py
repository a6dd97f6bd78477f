"""The machine's processes and ports."""

import socket
from contextlib import suppress

import psutil


def alive(word):
    """The live processes that have `word` as an argument, which unlike an id is the same in a sandbox."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if word in process.cmdline():
                found.append(process)
    return found


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def are_gone(processes):
    return all(map(gone, processes))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
