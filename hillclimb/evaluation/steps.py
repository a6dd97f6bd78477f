"""Runs one of a problem's commands, and says whose fault it is when it fails."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from attrs import define, evolve, field

from hillclimb.errors import Cancelled, InfrastructureFault
from hillclimb.evaluation.values import Buggy, Fault, Standard
from hillclimb.execution.environment import environment, redact, secret_values
from hillclimb.execution.process import Command, Completed, run, shell
from hillclimb.model.calls import SandboxSettings
from hillclimb.model.text import clipped, printable
from hillclimb.model.trial import Split
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Workspace, disk

BACKOFF = (0.2, 1.0, 3.0)
"""The seconds before each rerun."""
TEMPORARY_FAILURE = 75
ERROR_TEXT = 3000


@define
class Job:
    """One request to the rig, with what it has used so far."""

    standard: Standard
    split: Split = Split.TRAIN
    seed: int = 0
    patient: bool = True
    """Whether faults are rerun."""
    stretch: float = 1.0
    """How much more there is to score than when the timeouts were set."""
    warm_ups: int = 0
    costs: list[float] = field(factory=list)
    faults: list[Buggy] = field(factory=list)
    longest: dict[str, float] = field(factory=dict)
    """Seconds, by step."""

    @property
    def is_first(self) -> bool:
        """Whether the baseline is yet to be seen working."""
        return not self.standard.timeouts


class Place:
    """A workspace, as a process sees it."""

    def __init__(self, workspace: Workspace, template: SandboxSettings, problem: Problem) -> None:
        self.workspace = workspace
        self.path = workspace.path
        self.scratch = workspace.scratch
        # A held-out run could leave its cases in shared memory for an agent. Train runs go without it
        # too, so that what needs it fails where the reason can be shown.
        memory = problem.shared_memory or not problem.cases
        self.sandbox = evolve(template, scratch=self.scratch, network=problem.network, shared_memory=memory)
        self.env = environment(self.sandbox, self.path, problem.env)

    @contextmanager
    def spot(self, name: str) -> Iterator[Path]:
        """A path in scratch space at which there is nothing, before or after."""
        path = self.scratch / name
        disk.remove(str(path))
        try:
            yield path
        finally:
            disk.remove(str(path))


class Steps:
    def __init__(self, problem: Problem, stop_file: Path | None) -> None:
        self._problem = problem
        self._stop_file = stop_file
        self._secrets = secret_values(problem.env)

    def run(
        self,
        step: str,
        line: str,
        place: Place,
        job: Job,
        variables: Mapping[str, object] = {},
        *,
        stdin: str = "",
        output_limit: int = 64 << 10,
    ) -> Completed:
        given = {name: str(value) for name, value in variables.items()}
        command = Command(
            argv=shell(line),
            cwd=place.path,
            env={**place.env, "HILLCLIMB_SEED": str(job.seed), **given},
            timeout=self._timeout(step, job),
            stdin=stdin.encode(errors="replace"),
            sandbox=place.sandbox,
            memory_mb=self._problem.memory,
            stop_file=self._stop_file,
            secrets=self._secrets,
            output_limit=output_limit,
        )
        done = run(command)
        if done.ending == "cancelled":
            raise Cancelled("The search is stopping.")
        job.longest[step] = max(done.seconds, job.longest.get(step, 0.0))
        return done

    def _timeout(self, step: str, job: Job) -> float | None:
        if self._problem.timeout is not None or step not in job.standard.timeouts:
            return self._problem.timeout
        return job.standard.timeouts[step] * job.stretch

    def pause(self, seconds: float = 0.0) -> None:
        """Wait, unless the search is stopping."""
        end = time.monotonic() + seconds
        while not (self._stop_file and self._stop_file.exists()):
            if (left := end - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 0.1))
        raise Cancelled("The search is stopping.")

    def persist[T](self, job: Job, action: Callable[[], T]) -> T:
        """The action's result, after as many reruns as its infrastructure faults need."""
        for seconds in BACKOFF if job.patient else ():
            try:
                return action()
            except Fault as fault:
                job.faults.append(fault)
                self.pause(seconds)
        try:
            return action()
        except Fault as fault:
            raise self.outage(fault, job) from None

    def outage(self, fault: Buggy, job: Job) -> InfrastructureFault:
        return InfrastructureFault(f"Measuring keeps failing for outside reasons: {self.explain(fault, job)}")

    def explain(self, failure: Buggy, job: Job) -> str:
        """One line and then, on the train split alone, the end of the command's output."""
        detail = failure.detail if job.split is Split.TRAIN else ""
        return self.safe(f"{failure.reason}\n{detail}".strip(), 2 * ERROR_TEXT)

    def safe(self, text: str, limit: int) -> str:
        return text and clipped(redact(printable(text), self._secrets), limit)


def require_success(step: str, done: Completed) -> Completed:
    if done.ending == "timeout":
        raise Buggy(f"`{step}` timed out after {done.seconds:.3g} s", tail(done))
    if done.ending == "memory":
        raise Buggy(f"`{step}` went over the memory limit", tail(done))
    if done.exit_code:
        kind = Fault if done.exit_code == TEMPORARY_FAILURE else Buggy
        raise kind(f"`{step}` exited with status {done.exit_code}", tail(done))
    return done


def tail(done: Completed) -> str:
    streams = [text for text in (done.stdout.rstrip(), done.stderr.rstrip()) if text]
    return "\n".join(text[-ERROR_TEXT // len(streams) :] for text in streams)
