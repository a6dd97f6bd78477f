"""Where jobs run. A job is a method of `Workshop`, or a top-level function that takes one."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar

from attrs import frozen

from hillclimb.engine.workshop import Workshop
from hillclimb.model.trial import Trial

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")
Job: TypeAlias = Callable[Concatenate[Workshop, Arguments], Outcome]


@frozen
class Needs:
    """What a job that builds or measures asks of the place where it runs."""

    candidate: str = ""
    """A worker that has built this one is preferred."""
    alone: bool = False
    """No other such job may run on its machine meanwhile."""
    home: bool = False
    """It has to run on the worker that took the earlier runs with which it will be compared."""
    reference: Trial | None = None
    """A run of the baseline. A worker shows that it can repeat it before it measures anything else."""
    exact: bool = False
    """Whether repeating it means getting the same score."""


class Crew(Protocol):
    """Its methods block, and are called from many threads."""

    @property
    def machines(self) -> int: ...

    def run(
        self, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome: ...

    def measure(
        self, needs: Needs, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> tuple[Outcome, str]:
        """Also gives the name of the machine, if there can be several."""

    def close(self) -> None: ...


class LocalCrew:
    """Runs each job on the thread that asks for it, since jobs mostly wait on processes."""

    machines = 1

    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop

    def run(
        self, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        return job(self._workshop, *args, **kwargs)

    def measure(
        self, needs: Needs, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> tuple[Outcome, str]:
        return job(self._workshop, *args, **kwargs), ""

    def close(self) -> None:
        self._workshop.close()
