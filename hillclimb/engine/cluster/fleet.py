"""Keeps track of a cluster's workers as they come and go, and lends them to jobs."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import evolve
from distributed import Client

from hillclimb.engine.brake import Brake
from hillclimb.engine.cluster.post import Post, WorkerLost
from hillclimb.engine.cluster.station import WIND_DOWN_SECONDS, Kit
from hillclimb.engine.crew import Needs
from hillclimb.errors import Blocked, HillclimbError

_TICK_SECONDS = 0.2
_UPLOADS = 4
_BUILDS_REMEMBERED = 64


class Fleet:
    def __init__(
        self,
        client: Client,
        kit: Kit,
        archive: Path,
        brake: Brake,
        patience: float,
        notify: Callable[[str], None],
    ) -> None:
        """`patience` is how many seconds to wait when there is no worker."""
        self._client, self._kit, self._archive = client, kit, archive
        self._brake, self._patience, self._notify = brake, patience, notify
        self._posts: dict[str, Post] = {}
        self._home: Post | None = None
        self._timing: set[str] = set()
        self._changed = threading.Condition()
        self._uploads = threading.Semaphore(_UPLOADS)
        self._closed = threading.Event()
        for watch in (self._watch_workers, self._watch_brake):
            threading.Thread(target=watch, name="hillclimb-fleet", daemon=True).start()

    @property
    def machines(self) -> int:
        return max(1, len({post.machine for post in self._able(measuring=True)}))

    @contextmanager
    def lend(self, needs: Needs | None) -> Iterator[Post]:
        """A worker for one job, which measures if it has `needs`."""
        alone = bool(needs and needs.alone)
        with self._changed:
            post = self._wait_for_one(needs)
            post.jobs += 1
            if alone:
                self._timing.add(post.machine)
            if needs and needs.candidate:
                post.built = dict.fromkeys([*post.built, needs.candidate][-_BUILDS_REMEMBERED:])
        try:
            yield post
        finally:
            with self._changed:
                post.jobs -= 1
                if alone:
                    self._timing.remove(post.machine)
                self._changed.notify_all()

    def refuse(self, post: Post, error: Exception) -> None:
        why = str(error) if isinstance(error, HillclimbError) else f"{type(error).__name__}: {error}"
        post.refusal = Blocked(f"Worker {post.address} cannot {'measure' if post.ready else 'work'}. {why}")
        self._notify(str(post.refusal))

    def close(self) -> None:
        """Have every worker end its jobs and delete its folder. A silent one will when the client is gone."""
        self._closed.set()
        deadline, farewells = time.monotonic() + WIND_DOWN_SECONDS, []
        for post in list(self._posts.values()):
            with suppress(WorkerLost):
                farewells.append(post.close() if post.machine else None)
        for farewell in filter(None, farewells):
            with suppress(Exception):
                farewell.result(max(0.1, deadline - time.monotonic()))

    def _able(self, *, measuring: bool) -> list[Post]:
        posts = list(self._posts.values())
        return [post for post in posts if post.ready and not post.gone and not (measuring and post.refusal)]

    def _wait_for_one(self, needs: Needs | None) -> Post:
        deadline = time.monotonic() + self._patience
        while True:
            able = self._able(measuring=needs is not None)
            if able and (post := self._choose(able, needs or Needs())):
                return post
            self._brake.check()
            present = [post for post in self._posts.values() if not post.gone]
            if able or not all(post.refusal for post in present):
                deadline = time.monotonic() + self._patience
            elif present:
                raise Blocked(str(present[0].refusal))
            elif time.monotonic() > deadline or self._client.status == "closed":
                raise Blocked(
                    f"The cluster at {self._kit.settings.search.executor} has had no worker for "
                    f"{self._patience:g} s. Start some with `dask worker ADDRESS`, or set "
                    "`search.executor` to threads."
                )
            self._changed.wait(_TICK_SECONDS)

    def _choose(self, able: list[Post], needs: Needs) -> Post | None:
        if needs.home:
            self._home = self._home if self._home in able else max(able, key=lambda post: post.proven)
            able = [self._home] if self._home else []
        free = [post for post in able if not (needs.alone and post.machine in self._timing)]
        return min(
            free, key=lambda post: (needs.candidate not in post.built, post.jobs / post.threads), default=None
        )

    def _watch_workers(self) -> None:
        while not self._closed.is_set():
            threads: dict[str, int] = {}
            with suppress(Exception):  # A scheduler that does not answer has no workers to offer.
                threads = self._client.nthreads()  # type: ignore[no-untyped-call]
            with self._changed:
                for address, post in list(self._posts.items()):
                    post.gone |= address not in threads
                    if post.gone and not post.jobs:
                        del self._posts[address]
                posts = list(self._posts.values())
                new = [
                    Post(self._client, each, threads[each]) for each in threads.keys() - self._posts.keys()
                ]
                self._posts |= {post.address: post for post in new}
            for post in filter(lambda post: post.gone, posts):
                post.give_up()
            if new and not self._closed.is_set():
                threading.Thread(target=self._enrol, args=(new,), daemon=True).start()
            self._closed.wait(_TICK_SECONDS)

    def _watch_brake(self) -> None:
        deadline = float("inf")
        while not self._closed.wait(_TICK_SECONDS / 2):
            now = time.monotonic()
            deadline = min(deadline, now + WIND_DOWN_SECONDS) if self._brake.ending else float("inf")
            for post in list(self._posts.values()):
                post.tell(self._brake.turn)
                if now > deadline:
                    post.give_up()

    def _enrol(self, posts: list[Post]) -> None:
        """All are greeted first, so that workers on one host hide each other's folders."""
        for post in posts:
            with self._refusing(post):
                hidden = {*self._kit.hidden, *post.greet().private}
                self._kit = evolve(self._kit, hidden=tuple(sorted(hidden)))
        for post in posts:
            if post.machine:
                threading.Thread(target=self._install, args=(post,), daemon=True).start()

    def _install(self, post: Post) -> None:
        with self._uploads, self._refusing(post):
            post.install(self._archive, self._kit)
            post.ready = True

    @contextmanager
    def _refusing(self, post: Post) -> Iterator[None]:
        try:
            yield
        except WorkerLost:
            post.gone = True
        except Exception as error:  # A worker is another's installation, in which anything can be amiss.
            if not self._closed.is_set():
                self.refuse(post, error)
        with self._changed:
            self._changed.notify_all()
