"""A worker's side of a search: its own copy of the baseline, its own sandbox, and a workshop."""

import os
import pickle
import socket
import tarfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import dask.config
from attrs import evolve, field, frozen
from distributed import Worker, get_worker, secede
from distributed.diskutils import WorkSpace

from hillclimb.engine import instrument
from hillclimb.engine.brake import Brake
from hillclimb.engine.folders import SearchFolder, data_folder
from hillclimb.engine.privacy import sandbox_for
from hillclimb.engine.roster import Roster
from hillclimb.engine.space import require_disk_space
from hillclimb.engine.workshop import Order, Workshop
from hillclimb.errors import HillclimbError
from hillclimb.model.events import Ended, StopReason
from hillclimb.problem.cases import read_cases
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem
from hillclimb.version import __version__
from hillclimb.workspace import Baseline
from hillclimb.workspace.disk import remove

WIND_DOWN_SECONDS = 15.0
"""How long a job may take to end once it is told to."""
_TICK_SECONDS = 0.2
_INSPECTION_SECONDS = 10.0

Parcel = Order | tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]
"""An agent call, or a method of the rig with its arguments."""

_stations: dict[bytes, Station] = {}


@frozen
class Kit:
    """All that a worker is told about a search, beside the baseline. It holds no secret."""

    problem: Problem
    settings: Settings
    hidden: tuple[Path, ...]
    """What the engine and other workers keep private, in case they share this worker's disk."""


@frozen
class Greeting:
    version: str
    machine: str
    private: tuple[Path, ...]


@frozen
class Receipt:
    value: Any = None
    error: Exception | None = None
    logs: dict[str, bytes] = field(factory=dict)
    """By their paths in the search's folder."""
    cost_usd: float = 0.0
    """What runs have cost that gave no trial."""


class Station:
    def __init__(self, token: bytes, worker: Worker) -> None:
        self.workshop: Workshop | None = None
        self._token, self._worker = token, worker
        # A new WorkSpace deletes the folders of workers that were killed.
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lease = WorkSpace(f"{data_folder()}/workers").new_work_dir(prefix="")  # type: ignore[no-untyped-call]
        self._folder = SearchFolder(Path(self._lease.dir_path))
        self.archive = self._folder.path / "baseline.tar"
        self._folder.work.mkdir()
        self._brake = Brake(self._folder.work / "stop")
        self._turn = self._jobs = 0
        self._next_inspection = 0.0
        self._changed = threading.Condition()
        self.watcher = threading.Thread(target=self._watch, name="hillclimb-station", daemon=False)

    def furnish(self, kit: Kit) -> None:
        problem, settings = kit.problem, kit.settings
        with tarfile.open(self.archive) as archive:
            archive.extractall(self._folder.baseline, filter="tar")
        self.archive.unlink()
        self._baseline = baseline = Baseline.open(self._folder.baseline)
        cases = read_cases(baseline.path(problem.cases), screen=problem.screen) if problem.cases else None
        sandbox = sandbox_for(problem, settings.sandbox, baseline, cases)
        sandbox = evolve(sandbox, hidden=(*sandbox.hidden, *kit.hidden, *_private(self._worker)))
        if not problem.root.is_dir():
            # A sandbox can show a workspace only at a path that exists.
            (stand_in := self._folder.path / "project").mkdir()
            sandbox = evolve(sandbox, project=stand_in)
        parts = problem, baseline, instrument.scope_of(problem, baseline), cases, Roster.hire(settings, {})
        self.workshop = Workshop(
            *parts, self._folder, sandbox, self._brake.stop_file, settings.search.parallel
        )

    def follow(self, turn: int) -> None:
        """Set the brake as the engine's stood at `turn`, unless later news has come first."""
        with self._changed:
            if turn > self._turn and self._token in _stations:
                self._turn = turn
                self._brake.pull(Ended(StopReason.STOPPED)) if turn % 2 else self._brake.release()

    def carry_out(self, parcel: Parcel) -> Receipt | None:
        with self._changed:
            if self._token not in _stations or not self.workshop:
                return None
            self._jobs += 1
        try:
            try:
                self._inspect()
                if isinstance(parcel, Order):
                    (self._folder.path / parcel.log_name).parent.mkdir(parents=True, exist_ok=True)
                    receipt = Receipt(self.workshop.call(parcel))
                else:
                    job, args, kwargs = parcel
                    receipt = Receipt(job(self.workshop.rig, *args, **kwargs))
                    require_disk_space(self._folder.path)
            except (HillclimbError, OSError) as error:
                receipt = Receipt(error=error)
            logs = self._take_logs(parcel) if isinstance(parcel, Order) else {}
            # A job that the station's own closing cut short says nothing about its candidate.
            if self._token not in _stations:
                return None
            return evolve(receipt, logs=logs, cost_usd=self.workshop.rig.drain_cost())
        finally:
            with self._changed:
                self._jobs -= 1
                self._changed.notify_all()

    def dismiss(self) -> None:
        with self._changed:
            if _stations.pop(self._token, None):
                self._brake.pull(Ended(StopReason.STOPPED))
            self._changed.notify_all()

    def _inspect(self) -> None:
        if time.monotonic() >= self._next_inspection:
            instrument.verify(self._baseline)
            self._next_inspection = time.monotonic() + _INSPECTION_SECONDS

    def _take_logs(self, order: Order) -> dict[str, bytes]:
        root, log = self._folder.path, self._folder.path / order.log_name
        files = [path for path in sorted(log.parent.glob(f"{log.name}*")) if path.is_file()]
        logs = {str(path.relative_to(root)): path.read_bytes() for path in files}
        for path in [log.parent] if order.candidate else files:
            remove(str(path))
        return logs

    def _watch(self) -> None:
        """The scheduler forgets the task that opened this station when its engine goes, however it goes."""
        with self._changed:
            while self._token in _stations:
                if self._token.decode() in self._worker.state.tasks and threading.main_thread().is_alive():
                    self._changed.wait(_TICK_SECONDS)
                else:
                    self.dismiss()
            self._changed.wait_for(lambda: not self._jobs, WIND_DOWN_SECONDS)
        for path in self._folder.path.iterdir():
            remove(str(path))
        self._lease.release()


def keys_of(node: Any) -> tuple[Path, ...]:
    """Where a client or a worker finds the TLS keys that would let an agent run code on the cluster."""
    keys = (getattr(node.security, f"tls_{role}_key") for role in ("client", "scheduler", "worker"))
    files = [key for key in keys if key and "\n" not in key]
    return tuple(Path(path).absolute() for path in (*files, *dask.config.paths))


def _private(worker: Worker) -> tuple[Path, ...]:
    # Dask may spill a job's arguments and results into its own folder.
    return data_folder(), Path(worker.local_directory).parent, *keys_of(worker)


def _machine() -> str:
    """Containers on one kernel share its processors, whatever their host names."""
    name = socket.gethostname()
    with suppress(OSError):
        name = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
    return os.environ.get("HILLCLIMB_MACHINE") or name


# What the engine calls. These three are answered at once, however busy the worker's threads are.


def greet(dask_worker: Worker) -> Greeting:
    return Greeting(__version__, _machine(), _private(dask_worker))


def receive(token: bytes, chunk: bytes) -> None:
    with _stations[token].archive.open("ab") as archive:
        archive.write(chunk)


def follow(token: bytes, turn: int) -> None:
    if station := _stations.get(token):
        station.follow(turn)


# These are tasks. None means that the station is not there, as on a worker that has been restarted.


def open_station(token: bytes) -> None:
    station = _stations[token] = Station(token, get_worker())
    station.watcher.start()


def furnish(token: bytes, kit: bytes) -> None:
    _stations[token].furnish(pickle.loads(kit))


def carry_out(token: bytes, turn: int, parcel: bytes) -> Receipt | None:
    if not (station := _stations.get(token)):
        return None
    # Jobs mostly wait on processes, so `search.parallel` limits them rather than the worker's threads.
    secede()  # type: ignore[no-untyped-call]
    station.follow(turn)
    return station.carry_out(pickle.loads(parcel))


def close_station(token: bytes) -> None:
    if station := _stations.get(token):
        station.dismiss()
        station.watcher.join()
