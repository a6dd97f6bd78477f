"""Runs a solution inside a command that goes on to score it.

The solution can write only in its working, temporary and cache folders. When this returns, none of its
processes is left, nor anything that would turn the scorer against itself.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .results import ROOT
from .warden import job, kernel, landlock, tree  # type: ignore  # Only the snapshot has it here.

MODULE_SUFFIXES = (".py", ".pyc", ".so")


class Stage:
    """The folders of one evaluation. Only `work` and `tmp` are the solution's."""

    def __init__(self, folder: Path) -> None:
        self.short_tmp = folder / "tmp"  # By way of any link: a socket's path holds only about 100 bytes.
        self.folder = folder = folder.resolve()
        self.work, self.tmp = folder / "work", folder / "tmp"
        self.result, self.said, self.python = folder / "result", folder / "said", folder / "python"
        self.solution = self.work / "solution.py"


def confined(argv: list[str], stage: Stage, env: dict[str, str], seconds: float | None = None) -> int:
    """The exit status. This process adopts and ends all its descendants, so it must need none of them."""
    tree.adopt_orphans()
    # What the scorer prints decides whether a solution is valid, so the solution prints elsewhere.
    shares_stdout = stage.said.exists() and os.path.samestat(os.fstat(1), stage.said.stat())
    with _tidied(stage.work), _walls(stage) as enter:
        solution = subprocess.Popen(
            argv,
            env=env | {"HILLCLIMB_RESULT": str(stage.tmp / "result")},
            stdout=sys.stderr if shares_stdout else None,
            start_new_session=True,
            preexec_fn=enter,
        )
        try:
            status = solution.wait(seconds)
        except subprocess.TimeoutExpired:
            sys.exit(f"The solution ran past its time limit of {seconds:g} s.")
        finally:
            tree.signal_group(solution.pid, signal.SIGKILL)
            tree.Tree().end()
    return status if status >= 0 else 128 - status


@contextmanager
def _walls(stage: Stage) -> Iterator[Any]:
    """What the child calls to put them up. With no Landlock, what it may not write is checked afterwards."""
    if not (tree.LINUX and landlock.version()):
        before = _stamps(stage)
        try:
            yield None
        finally:
            if _stamps(stage) != before:
                print("The solution wrote outside its own folder.", file=sys.stderr, flush=True)
                os.killpg(0, signal.SIGKILL)  # A verifier might ignore an exit status.
        return
    # With the dot, /dev/shm stays the one that the command has, and no private one is set up.
    own = [str(stage.work), str(stage.tmp), "/dev/shm/.", os.environ.get("XDG_CACHE_HOME", str(stage.tmp))]
    above = {*ROOT.parents, *stage.folder.parents}
    rules = {"/": job.READ, "/dev": job.DEVICE} | {
        p: job.WRITE for p in own if Path(p).resolve() not in above
    }
    with ExitStack() as held:
        ruleset = landlock.Landlock(rules, held, network=True, shared_memory=True).ruleset

        def enter() -> None:
            kernel.drop_capabilities()
            kernel.syscall(landlock.RESTRICT_SELF, ruleset, 0)

        yield enter


def _stamps(stage: Stage) -> dict[Path, int]:
    own = (stage.work, stage.tmp, stage.said)
    paths = [*ROOT.rglob("*"), *(path for path in stage.folder.iterdir() if path not in own)]
    return {path: path.lstat().st_ctime_ns for path in paths}


@contextmanager
def _tidied(work: Path) -> Iterator[None]:
    """Afterwards the links lead where they did, and there is no new module for the scorer to import."""
    links = {path: path.readlink() for path in work.rglob("*") if path.is_symlink()}
    known = set(work.rglob("*"))
    try:
        yield
    finally:
        work.chmod(0o700)  # A folder that cannot be listed would look empty.
        for path in [*work.rglob("*")]:
            is_module = path.suffix in MODULE_SUFFIXES and path not in known and not path.is_dir()
            if is_module or (path.is_symlink() and links.get(path) != path.readlink()):
                path.unlink()
        for path, target in links.items():
            if not path.is_symlink():
                if path.exists():
                    path.rename(work / f"{path.name}-{os.urandom(8).hex()}")
                path.symlink_to(target)


def main() -> None:
    """What `$HILLCLIMB_PYTHON` turns into when it is given the solution."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # A verifier's `timeout`.
    _, folder, *arguments = sys.argv
    sys.exit(confined([sys.executable, *arguments], Stage(Path(folder)), dict(os.environ)))
