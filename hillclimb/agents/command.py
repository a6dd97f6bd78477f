"""Makes any program an agent: the prompt goes to its stdin, and its stdout is the reply."""

import json
import math
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from attrs import evolve

from hillclimb.agents.answers import Json, answer_in, json_lines
from hillclimb.agents.program import ProgramAgent, attached
from hillclimb.errors import UsageError
from hillclimb.execution.process import Command, Completed, shell
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult, SandboxSettings
from hillclimb.problem.settings import AgentSettings

_FAILURES = {os.EX_TEMPFAIL: Failure.TRANSIENT, 126: Failure.AUTH, 127: Failure.AUTH}
_ABSOLUTE_PATH = re.compile(r"""(?<![^\s=<'"])(?:"/[^"]+"|'/[^']+'|/[^\s;&|<>()'"]+)""")


class CommandAgent(ProgramAgent):
    name = "command"

    def __init__(self, settings: AgentSettings) -> None:
        if not settings.command:
            raise UsageError("The `command` agent has nothing to run. Set agent.command to a shell command.")
        super().__init__(settings)
        self.line = settings.command

    def knows_cost(self, model: str | None) -> bool:
        return self.settings.reports_cost

    def command(self, request: OperatorRequest) -> Command:
        line, named = _reachable(self.line, request.sandbox)
        command = self.base_command(request, *shell(line))
        variables = {
            "HILLCLIMB_OPERATOR": str(request.operator),
            "HILLCLIMB_SEED": str(request.seed),
            "HILLCLIMB_MODEL": request.model,
            "HILLCLIMB_SCHEMA": request.schema and json.dumps(request.schema),
            "HILLCLIMB_ATTACHMENTS": "\n".join(attached(request)),
        }
        readable = (*command.sandbox.readable, *named)
        return evolve(
            command,
            env={**command.env, **{name: str(value) for name, value in variables.items() if value}},
            sandbox=evolve(command.sandbox, readable=readable),
            interrupt_first=self.settings.reports_cost,
            output_limit=1 << 20,
        )

    def read(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        text, report = _split_report(completed.stdout)
        cost, model = report.get("cost_usd"), report.get("model")
        result = OperatorResult(
            ok=completed.exit_code == 0,
            summary=str(report.get("summary", text)),
            cost_usd=float(cost) if isinstance(cost, int | float) and 0 <= cost < math.inf else None,
            model=model if isinstance(model, str) else None,
        )
        if not result.ok:
            summary = f"agent.command exited with {completed.exit_code}: {completed.stderr or result.summary}"
            return evolve(result, summary=summary, failure=_FAILURES.get(completed.exit_code, Failure.ERROR))
        if request.operator == Operator.ASK:
            answer = answer_in(text, request.schema) or answer_in(completed.stdout, request.schema)
            return evolve(result, answer=answer)
        return result


def _split_report(stdout: str) -> tuple[str, Json]:
    """The reply, and the last line apart if it is a report about the call."""
    text, _, last = stdout.rstrip().rpartition("\n")
    report = next(json_lines(last.strip()), {})
    return (text, report) if report.keys() & {"cost_usd", "model", "summary"} else (stdout, {})


def _reachable(line: str, sandbox: SandboxSettings) -> tuple[str, list[Path]]:
    """The line to run, and the files that it names by absolute path, less those that must stay hidden."""
    project = sandbox.project
    left_alone = [*sandbox.hidden, *(project / name for name in sandbox.shared if project)]
    readable = []

    def reach(match: re.Match[str]) -> str:
        path = Path(match[0].strip("'\""))
        if not os.path.isfile(path) or any(_within(path, folder) for folder in left_alone):  # noqa: PTH113
            return match[0]
        if sandbox.backend == "bubblewrap" and project and _within(path, project):
            # The workspace stands at the project's path, so this file is shown elsewhere.
            return shlex.quote(shutil.copy(str(path), tempfile.mkdtemp(dir=sandbox.scratch)))
        readable.append(path)
        return match[0]

    return _ABSOLUTE_PATH.sub(reach, line), readable


def _within(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) or path.resolve().is_relative_to(folder.resolve())
