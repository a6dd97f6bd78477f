"""Where jobs run. A job is an agent call, or a method of `Rig`."""

from collections.abc import Callable
from typing import Concatenate, Protocol

from attrs import frozen

from hillclimb.engine.workshop import Delivery, Order, Workshop
from hillclimb.evaluation.rig import Rig
from hillclimb.model.trial import Trial

type Job[**Arguments, Outcome] = Callable[Concatenate[Rig, Arguments], Outcome]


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

    def call(self, order: Order) -> Delivery: ...

    def measure[**Arguments, Outcome](
        self, needs: Needs, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> tuple[Outcome, str]:
        """Also gives the name of the machine, if there can be several."""

    def drain_cost(self) -> float:
        """Dollars spent since the last call by runs that gave no trial."""


class LocalCrew:
    """Runs each job on the thread that asks for it, since jobs mostly wait on processes."""

    machines = 1

    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop

    def call(self, order: Order) -> Delivery:
        return self._workshop.call(order)

    def measure[**Arguments, Outcome](
        self, needs: Needs, job: Job[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> tuple[Outcome, str]:
        return job(self._workshop.rig, *args, **kwargs), ""

    def drain_cost(self) -> float:
        return self._workshop.rig.drain_cost()
