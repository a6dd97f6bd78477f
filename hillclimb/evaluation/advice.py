"""What to tell a user whose baseline cannot be measured."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from hillclimb.problem.spec import Problem
from hillclimb.workspace import Baseline
from hillclimb.workspace.patterns import LITTER

_NETWORK = re.compile(
    r"network is unreachable|name resolution|resolve host|name or service not known|nodename nor servname"
    r"|connection refused|failed to connect|urlopen error|dns error|dial tcp"
    r"|\bENOTFOUND|EAI_AGAIN|ECONNREFUSED",
    re.IGNORECASE,
)


def broken_baseline(failure: str, problem: Problem, baseline: Baseline) -> str:
    """The failure of a step, with the likeliest remedy."""
    reason, _, output = failure.partition("\n")
    step = next((name for name in problem.commands if reason.startswith(f"`{name}`")), None)
    command = problem.commands.get(step or "", "")
    lines = [f"The baseline cannot be measured: {reason}.", command and f"$ {command}", output]
    return "\n".join(filter(None, [*lines, _remedy(reason, f"{command}\n{output}", problem, baseline)]))


def _remedy(reason: str, text: str, problem: Problem, baseline: Baseline) -> str:
    if path := _mentioned(baseline.ignored, text):
        return (
            f"{path} is ignored by git, so copies of the project lack it. "
            f'Make it available with share = ["{path}"], or build it with a `setup` command.'
        )
    if not (problem.run and reason.startswith("`measure`")) and (
        path := _mentioned(baseline.private_paths, text)
    ):
        return f"{path} is private: only the `measure` that follows a `run` may read it."
    if not problem.network and _NETWORK.search(text):
        return "Commands have no network by default. If this one needs it, set network = true."
    if reason.endswith(("status 126", "status 127")):
        return "A command was not found or is not executable. Install it, or put it on PATH."
    if "timed out" in reason:
        return "Raise `timeout`, or leave it out."
    if "memory limit" in reason:
        return "Raise `memory`, which is in MB."
    if reason.startswith("no score"):
        return "Print the score as the last line, write it to $HILLCLIMB_RESULT, or set a `pattern`."
    return "Fix this first: it has to work before any change can be judged."


def _mentioned(paths: Iterable[str], text: str) -> str | None:
    """The first path that the text names, in full or as a module that is missing."""
    modules = {name.rpartition(".")[2] for name in re.findall(r"(?:named|import name) '([\w.]+)'", text)}
    for path in (PurePosixPath(path) for path in paths):
        named = re.search(rf"(?<![\w.-]){re.escape(str(path))}(?![\w-])", text)
        if path.name not in (*LITTER, ".git") and (named or path.name.partition(".")[0] in modules):
            return str(path)
    return None
