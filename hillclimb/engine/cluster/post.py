"""The engine's line to one worker."""

import pickle
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker

from hillclimb.engine.cluster import station
from hillclimb.engine.cluster.station import Greeting, Kit, Receipt
from hillclimb.errors import Blocked
from hillclimb.version import __version__

_CHUNK_BYTES = 16 << 20
# Above the tasks of whoever else uses the cluster.
_PRIORITY = 1000


class WorkerLost(Exception):
    """The worker died, or left the cluster, before it answered."""


class Post:
    def __init__(self, client: Client, address: str, threads: int) -> None:
        self.address, self.threads = address, threads
        self.machine = ""
        self.ready = self.gone = self.proven = False
        self.refusal: Exception | None = None
        """Why it cannot work at all or, if it is `ready`, why it cannot measure."""
        self.jobs = 0
        self.built: dict[str, None] = {}
        self.proving = threading.Lock()
        self._client = client
        # Bytes, because Dask reads a string argument that is a task's key as that task's result.
        self._token = f"hillclimb-{secrets.token_hex(8)}".encode()
        self._turn = 0
        self._waited_for: set[Future[Any]] = set()

    def greet(self) -> Greeting:
        greeting: Greeting = self._call(station.greet)
        if greeting.version != __version__:
            raise Blocked(f"It has hillclimb {greeting.version}, and the engine {__version__}.")
        self.machine = greeting.machine
        return greeting

    def install(self, archive: Path, kit: Kit) -> None:
        # The station lasts for as long as the scheduler knows that this future is held.
        self._anchor = self._submit(station.open_station, key=self._token.decode())
        self._await(self._anchor)
        with archive.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                self._call(station.receive, self._token, chunk)
        self._await(self._submit(station.furnish, pickle.dumps(kit)))

    def send(self, parcel: bytes, turn: int) -> Receipt:
        receipt: Receipt | None = self._await(self._submit(station.carry_out, turn, parcel))
        if receipt is None:
            self.gone = True
            raise WorkerLost
        return receipt

    def tell(self, turn: int) -> None:
        """Pass on a change of the brake, without waiting for a worker that may be silent."""

        def call() -> None:
            with suppress(WorkerLost):
                self._call(station.follow, self._token, turn)

        if self.ready and turn > self._turn:
            self._turn = turn
            threading.Thread(target=call, daemon=True).start()

    def give_up(self) -> None:
        """Stop waiting for the jobs in flight. Cancelling does not end them; the brake does."""
        for future in list(self._waited_for):
            with suppress(OSError, RuntimeError, AttributeError):  # The scheduler is gone too.
                future.cancel()  # type: ignore[no-untyped-call]

    def close(self) -> Future[Any]:
        return self._submit(station.close_station)

    def _call(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return self._client.run(function, *args, workers=[self.address])[self.address]
        except OSError as error:
            if error.filename:  # The worker's own disk is at fault, not the connection.
                raise
            raise WorkerLost from error

    def _submit(self, task: Callable[..., Any], *args: Any, key: str | None = None) -> Future[Any]:
        """A task that is never merged with an identical one, and can run on no other worker.

        The scheduler may start it again if a new worker takes this address, but that one lacks the token.
        """
        if self.gone or self._client.status != "running":
            raise WorkerLost
        future: Future[Any] = self._client.submit(
            task, self._token, *args, key=key, pure=False, workers=[self.address], priority=_PRIORITY
        )
        return future

    def _await(self, future: Future[Any]) -> Any:
        self._waited_for.add(future)
        try:
            return future.result()
        except (KilledWorker, CancelledError) as error:
            self.gone = True
            raise WorkerLost from error
        finally:
            self._waited_for.discard(future)
