"""A warden's life: it takes jobs from the socket on its standard input until the engine lets go."""

import fcntl
import json
import os
import pickle
import signal
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any

from .job import Job, SandboxFailed, record_of, remove_link
from .tree import Tree, adopt_orphans
from .watch import Watch

ENGINE = 0


def main(link: str) -> None:
    """Splits in two, so that a command that kills or stops its parent is still ended by the other half."""
    os.chdir("/")
    # What the engine ignores or blocks, as under `nohup`, would pass on to every command.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    adopt_orphans()
    if worker := os.fork():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.waitpid(worker, os.WUNTRACED)
        Tree().end()
        remove_link(link)
    else:
        adopt_orphans()
        with suppress(EOFError, ConnectionError, pickle.UnpicklingError):
            _serve()
    os._exit(0)


def _serve() -> None:
    child_ended, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    jobs, replies = os.fdopen(ENGINE, "rb", closefd=False), os.fdopen(ENGINE, "wb", closefd=False)
    reply: object = "ready"
    other_half = os.getppid()
    while True:
        spent = Tree().reap() or os.getppid() != other_half
        pickle.dump((reply, spent), replies)
        replies.flush()
        job = Job(*pickle.load(jobs))
        try:
            reply = _carry_out(job, child_ended)
        except SandboxFailed as failure:
            reply = str(failure)
        except (OSError, ValueError) as error:
            reply = error


def _carry_out(job: Job, child_ended: int) -> dict[str, Any]:
    if job.tmp_link:
        _point(*job.tmp_link)
    if not job.log:
        return Watch(job, ENGINE, child_ended, None).run()
    with _open_log(job.log) as log:
        outcome = Watch(job, ENGINE, child_ended, log).run()
        with suppress(OSError):  # A full disk must not cost the result.
            Path(record_of(job.log)).write_text(json.dumps(outcome))
            log.seek(0)
            log.write(outcome["stdout"].encode())
            log.truncate()
    return outcome


def _point(link: str, target: str) -> None:
    """The link is replaced at one stroke, so that no other user can take its name in between."""
    with suppress(OSError):
        if os.readlink(link) == target:  # noqa: PTH115
            return
    if not os.path.islink(link):  # noqa: PTH114
        remove_link(link)
    draft = Path(f"{link}-{os.urandom(8).hex()}")
    draft.symlink_to(target)
    draft.replace(link)


def _open_log(path: str) -> FileIO:
    """The log stays locked until the outcome lies beside it, so that a new engine can wait for that."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(record_of(path)).unlink(missing_ok=True)
    log = FileIO(path, "w")
    fcntl.flock(log, fcntl.LOCK_EX)
    return log
