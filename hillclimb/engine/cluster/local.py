"""A Dask cluster on this machine, in processes that last for as long as their engine does.

Agents can reach loopback, and Dask runs whatever it is sent. So the cluster answers only to a key that lies
in the engine's own folder, which every sandbox hides.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dask.config
from distributed import LocalCluster, Security

from hillclimb.errors import Blocked

_MOST_WORKERS = 2
_OPENSSL = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=hillclimb -keyout key.pem -out cert.pem"
)
_CONFIG = {
    "distributed.scheduler.allowed-failures": 0,
    # Each process opens a plain HTTP port even with no dashboard. This leaves nothing to ask of it.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # Commands would inherit these, and be measured on one thread.
    "distributed.nanny.pre-spawn-environ": {},
}


@contextmanager
def local_cluster(room: Path, parallel: int) -> Iterator[tuple[str, Security]]:
    """The scheduler's address, and the means to talk to it."""
    folder = room / "dask"
    folder.mkdir(mode=0o700)
    try:
        subprocess.run(_OPENSSL.split(), cwd=folder, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Blocked(
            f"A local cluster needs a working `openssl` on PATH to make its key: {error}"
        ) from error
    # Not started from this process, whose main script each worker would run again.
    argv = [sys.executable, "-P", "-m", __name__, str(folder), str(min(parallel, _MOST_WORKERS)), *sys.path]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True, start_new_session=True
        ) as process,
    ):
        assert process.stdout
        if not (address := process.stdout.readline().strip()):
            complaint = (folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
            raise Blocked(f"The local Dask cluster did not start: {complaint}")
        yield address, _security(folder)


def _security(folder: Path) -> Security:
    key, cert = str(folder / "key.pem"), str(folder / "cert.pem")
    files = {
        f"tls_{role}_{part}": path
        for role in ("client", "scheduler", "worker")
        for part, path in (("key", key), ("cert", cert))
    }
    return Security(require_encryption=True, tls_ca_file=cert, **files)  # type: ignore[no-untyped-call]


def _serve(folder: Path, workers: int) -> None:
    """Until standard input closes, which the kernel sees to however the engine ends."""
    # Whatever a plugin prints must not fill a pipe that nobody reads.
    with os.fdopen(os.dup(1), "w") as engine:
        os.dup2(2, 1)
        dask.config.set(_CONFIG)
        cluster = LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=workers,
            threads_per_worker=2,
            host="127.0.0.1",
            security=_security(folder),
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
            memory_limit=None,
            local_directory=str(folder),
            # Dask would fix the seed, and hide from a measure the noise that the user will meet.
            env={"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "random")},
        )
        print(cluster.scheduler_address, file=engine)
    with cluster:
        sys.stdin.read()


if __name__ == "__main__":
    sys.path[:] = sys.argv[3:]
    _serve(Path(sys.argv[1]), int(sys.argv[2]))
