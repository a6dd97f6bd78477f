"""Runs jobs on a cluster's workers, and brings what they leave into the search's folder."""

import pickle
import tarfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

import dask.config
from attrs import evolve
from dask.utils import parse_timedelta
from distributed import Client

from hillclimb.engine.brake import Brake
from hillclimb.engine.cluster.fleet import Fleet
from hillclimb.engine.cluster.local import local_cluster
from hillclimb.engine.cluster.post import Post, WorkerLost
from hillclimb.engine.cluster.station import Kit, Parcel, keys_of
from hillclimb.engine.crew import Job, Needs
from hillclimb.engine.dossier import Dossier
from hillclimb.engine.folders import SearchFolder
from hillclimb.engine.workshop import WORKER_LOST, Delivery, Order
from hillclimb.errors import Blocked, InfrastructureFault, UsageError
from hillclimb.evaluation.keep.exact import alike
from hillclimb.evaluation.readings import settle
from hillclimb.evaluation.rig import Rig
from hillclimb.model.calls import Failure, OperatorResult
from hillclimb.problem.settings import StoreSettings

_TAKES = 3
"""A measurement that loses this many workers may be what kills them."""
_OPEN_DOOR = (
    "The cluster does not use TLS, so an agent can reach its ports, read held-out cases there and run code "
    "outside the sandbox. See docs/clusters.md."
)


class ClusterCrew:
    def __init__(self, kit: Kit, folder: SearchFolder, brake: Brake, notify: Callable[[str], None]) -> None:
        self._folder, self._brake = folder, brake
        self._costs: list[float] = []
        room, search = brake.stop_file.parent, kit.settings.search
        patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        with ExitStack() as resources:
            address, security = search.executor, None
            if address == "dask":
                address, security = resources.enter_context(local_cluster(room, search.parallel))
            client = _connect(address, security, patience)
            resources.callback(client.close)
            if not client.scheduler.address.startswith(("tls:", "wss:")) and kit.settings.sandbox != "off":
                notify(_OPEN_DOOR)
            with tarfile.open(archive := room / "baseline.tar", "w") as tar:
                tar.add(folder.baseline, ".")
            # The store's URL may hold a password, and no worker touches the store.
            settings = evolve(kit.settings, store=StoreSettings())
            kit = Kit(kit.problem, settings, (*kit.hidden, *keys_of(client)))
            self._fleet = Fleet(client, kit, archive, brake, patience, notify)
            resources.callback(self._fleet.close)
            with self._fleet.lend(None):
                self._resources = resources.pop_all()

    @property
    def machines(self) -> int:
        return self._fleet.machines

    def call(self, order: Order) -> Delivery:
        """Once only, whatever happens."""
        try:
            with self._fleet.lend(None) as post:
                if order.candidate:
                    # If the engine dies now, the next one has to see that this call was bought.
                    nowhere = self._folder.work / "on-a-worker"
                    Dossier(self._folder, order.candidate).note_workspace(nowhere, nowhere)
                    (self._folder.path / order.log_name).touch()
                return cast(Delivery, self._send(post, order))
        except WorkerLost:
            return Delivery(OperatorResult(ok=False, summary=WORKER_LOST, failure=Failure.CANCELLED))

    def measure[**Arguments, Outcome](
        self, needs: Needs, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> tuple[Outcome, str]:
        losses = 0
        while losses < _TAKES:
            try:
                with self._fleet.lend(needs) as post:
                    if self._is_fit(post, needs):
                        outcome = self._send(post, (job, args, kwargs))
                        post.proven |= cast(object, job) is Rig.establish
                        return outcome, post.machine
            except WorkerLost:
                self._brake.check()
                losses += 1
        raise InfrastructureFault(f"{_TAKES} workers in a row were lost while they took one measurement.")

    def drain_cost(self) -> float:
        return settle(self._costs)

    def close(self) -> None:
        self._resources.close()

    def _is_fit(self, post: Post, needs: Needs) -> bool:
        """A worker that lacks a tool would make every candidate buggy, so each tries the baseline first."""
        with post.proving:
            if needs.reference and not (post.proven or post.refusal):
                try:
                    reading = self._send(post, (Rig.establish, (needs.reference.seed,), {})).reading
                    trial = reading.trial
                    self._costs.append(trial.cost_usd)
                    if needs.exact and not reading.claims and not alike(needs.reference, trial):
                        raise UsageError(
                            f"The baseline scores {trial.score:.10g} there, and {needs.reference.score:.10g} "
                            "where the search began. Give every worker the same tools."
                        )
                    post.proven = True
                except UsageError as error:
                    self._fleet.refuse(post, error)
        return not post.refusal

    def _send(self, post: Post, parcel: Parcel) -> Any:
        receipt = post.send(pickle.dumps(parcel), self._brake.turn)
        self._costs += filter(None, [receipt.cost_usd])
        # Before the logs, which tell a later engine that the call has finished.
        if (
            isinstance(parcel, Order)
            and parcel.candidate
            and receipt.value
            and receipt.value.changeset is not None
        ):
            Dossier(self._folder, parcel.candidate).save(receipt.value.changeset)
        for name, content in receipt.logs.items():
            log: Path = self._folder.path / name
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_bytes(content)
        if receipt.error:
            raise receipt.error
        return receipt.value


def _connect(address: str, security: object, patience: float) -> Any:
    if ":" not in address:
        raise UsageError(
            f"search.executor is {address!r}. Use threads, dask, or a scheduler's address: tls://HOST:PORT."
        )
    try:
        return Client(address, security=security, timeout=patience, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise Blocked(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check that it runs, and that Dask's "
            "configuration here names its TLS keys."
        ) from error
