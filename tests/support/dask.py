"""A Dask scheduler on loopback with its default settings, and worker processes with folders of their own."""

import logging
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.machine import free_port
from tests.support.toys import wait_for

RAISE = "echo $(( $(cat src/a) + 1 + HILLCLIMB_SEED % 1000 )) > src/a"


def options(cluster, command=RAISE, **more):
    settings = {"agent.command": command, **cluster.settings, **more.pop("settings", {})}
    return {"agent": "command", "policy": "greedy", "sandbox": "off", "seed": 1, "settings": settings} | more


def wait_for_workers(search, count):
    """Until that many have the baseline. A search begins as soon as one has."""
    wait_for(lambda: len(search._session.crew._fleet._able(measuring=False)) == count)


class Worker:
    """Its commands find its process id in $WORKER_PID, and its name in $WORKER."""

    def __init__(self, scheduler, folder, port, variables):
        self.folder, self.port = folder, port
        self.address = f"tcp://127.0.0.1:{port}"
        (folder / "home").mkdir(parents=True)
        env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder / "home"),
            "HILLCLIMB_DIR": str(folder / "data"),
            "WORKER": folder.name,
            **variables,
        }
        argv = [
            *(sys.executable, "-m", "distributed.cli.dask_worker", scheduler, "--no-nanny", "--nthreads=1"),
            *("--host=127.0.0.1", f"--worker-port={port}", f"--local-directory={folder}"),
            *("--no-dashboard", "--dashboard-address=127.0.0.1:0"),
        ]
        with (folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", 'export WORKER_PID=$$; exec "$@"', "sh", *argv], env=env, cwd=folder, stderr=log
            )

    def stations(self):
        return [path for path in self.folder.glob("data/workers/*") if path.is_dir()]

    def sleepers(self):
        return sleepers_below(self.process.pid)

    def kill(self):
        self.process.kill()
        self.process.wait()


def sleepers_below(pid):
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if process.cmdline() == ["sleep", "600"] else []
    return found


class Cluster:
    def __init__(self, dask, folder):
        self.address = dask.scheduler_address
        self.settings = {"search.executor": self.address}
        self.workers = []
        self._dask, self._folder = dask, folder

    def add(self, *variables, port=None):
        """Start one worker for each dict of variables, and wait until they have joined."""
        for each in variables:
            folder = self._folder / f"w{len(self.workers)}"
            self.workers.append(Worker(self.address, folder, port or free_port(), each))
        added = self.workers[-len(variables) :]
        wait_for(lambda: all(map(self.has, added)))
        return added

    def has(self, worker):
        return worker.address in self._dask.scheduler.workers

    def close(self):
        self._dask.close()


@contextmanager
def running_cluster(folder):
    distributed = pytest.importorskip("distributed")
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = Cluster(
        distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", scheduler_kwargs=options, silence_logs=logging.CRITICAL
        ),
        folder,
    )
    try:
        yield cluster
    finally:
        for worker in cluster.workers:
            worker.kill()
        cluster.close()
