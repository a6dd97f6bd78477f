"""What every agent that runs a program shares: the sandbox, limits, secrets and recovery."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve

from hillclimb.execution.environment import environment, secret_values
from hillclimb.execution.process import Command, Completed, recorded, run
from hillclimb.model.calls import Failure, OperatorRequest, OperatorResult
from hillclimb.model.text import clipped, printable
from hillclimb.problem.settings import AgentSettings

SUMMARY_LIMIT = 8000

_CUT_SHORT = {
    "timeout": (Failure.TIMEOUT, "The agent ran out of time. Raise agent.timeout to give it more."),
    "cancelled": (Failure.CANCELLED, "The call was stopped."),
    "memory": (Failure.ERROR, "The agent and its commands passed the limit on memory."),
}


class ProgramAgent(ABC):
    """A subclass says which command to run, and how to read what it printed."""

    name: str
    vendor = ""

    def __init__(self, settings: AgentSettings | None = None) -> None:
        self.settings = settings or AgentSettings()

    @abstractmethod
    def command(self, request: OperatorRequest) -> Command:
        """What to run; build it on `base_command`. `request.sandbox.scratch` is set."""

    @abstractmethod
    def read(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        """What the output says, even if the program was cut short."""

    def invoke(self, request: OperatorRequest) -> OperatorResult:
        with _with_scratch(request) as request:
            return self.conclude(request, run(self.command(request)))

    def recover(self, request: OperatorRequest) -> OperatorResult | None:
        completed = recorded(request.log) if request.log else None
        return self.conclude(request, completed) if completed else None

    def base_command(self, request: OperatorRequest, *argv: str, passed: tuple[str, ...] = ()) -> Command:
        """`argv` under the request's limits, with the prompt on stdin and `passed` secret variables."""
        sandbox = evolve(request.sandbox, network=True)
        passed += self.settings.env
        return Command(
            argv,
            request.workdir,
            environment(sandbox, request.workdir, passed),
            timeout=request.timeout,
            stdin=request.prompt.encode(errors="replace"),
            sandbox=sandbox,
            stop_file=request.stop_file,
            secrets=secret_values(passed),
            log=request.log,
        )

    def conclude(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        result = self.read(request, completed)
        if not result.ok and completed.ending in _CUT_SHORT:
            failure, summary = _CUT_SHORT[completed.ending]
            result = evolve(result, failure=failure, summary=summary, answer=None)
        return evolve(result, summary=clipped(printable(result.summary).strip(), SUMMARY_LIMIT))


@contextmanager
def _with_scratch(request: OperatorRequest) -> Iterator[OperatorRequest]:
    """The same request, with a temporary scratch folder if it has none."""
    if request.sandbox.scratch:
        yield request
        return
    with tempfile.TemporaryDirectory(prefix="hillclimb-", ignore_cleanup_errors=True) as folder:
        yield evolve(request, sandbox=evolve(request.sandbox, scratch=Path(folder).resolve()))


def attached(request: OperatorRequest) -> list[str]:
    """The attachments' paths from the workspace, which a sandbox may show at another place."""
    return [str((request.workdir / path).relative_to(request.workdir)) for path in request.attachments]
