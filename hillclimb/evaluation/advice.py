"""What to tell a user whose baseline cannot be measured, or not in full."""

import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import PurePosixPath

from hillclimb.model.text import count, some
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Baseline, Scope
from hillclimb.workspace.patterns import LITTER

_NETWORK = re.compile(
    r"network is unreachable|name resolution|resolve host|name or service not known|nodename nor servname"
    r"|connection refused|failed to connect|urlopen error|dns error|dial tcp"
    r"|\bENOTFOUND|EAI_AGAIN|ECONNREFUSED",
    re.IGNORECASE,
)
_SHARED_MEMORY = re.compile(r"\bshm|shm\b|shared.memory|semlock|semaphore|sem_open", re.IGNORECASE)
_NOT_FOUND = re.compile(r": ([\w.+-]+): (?:command )?not found")
_NAMED = 12


def broken_baseline(failure: str, problem: Problem, baseline: Baseline) -> str:
    """The failure of a step, with the likeliest remedy."""
    reason, _, output = failure.partition("\n")
    step = next((name for name in problem.commands if reason.startswith(f"`{name}`")), None)
    command = problem.commands.get(step or "", "")
    lines = [f"The baseline cannot be measured: {reason}.", command and f"$ {command}", output]
    return "\n".join(filter(None, [*lines, _remedy(reason, f"{command}\n{output}", problem, baseline)]))


def skipped_tests(skipped: int, baseline: Baseline) -> str:
    """A notice if the guard may have skipped tests for want of an ignored path; else empty."""
    absent = [path for path in baseline.ignored if PurePosixPath(path).name not in LITTER]
    if not (skipped and absent):
        return ""
    return (
        f"The guard skipped {count(skipped, 'test')}, and copies of the project lack these ignored paths: "
        f"{some(absent, _NAMED)}. If it skips fewer in your own folder, add what they need with --share PATH."
    )


def empty_scope(scope: Scope) -> str:
    """Says where the search looks, since the usual cause is the wrong folder."""
    if scope.protected:
        return f"`scope` matches only protected files. To free {scope.protected[0]}, name it in `scope`."
    entries = sorted({"".join(path.partition("/")[:2]) for path in scope.baseline.paths})
    entries.sort(key=lambda name: name.startswith("."))
    return (
        f"No file matches `scope` ({', '.join(scope.patterns)}) in {scope.baseline.root}, "
        f"which holds {some(entries, _NAMED) or 'no files'}. Is that the right folder?"
    )


def _remedy(reason: str, text: str, problem: Problem, baseline: Baseline) -> str:
    for program in _NOT_FOUND.findall(text):
        if (problem.root / ".venv/bin" / program).exists():
            return f"{program} is in .venv/bin. Activate .venv first: `source .venv/bin/activate`."
        if program == "python" and shutil.which("python3"):
            return "There is no `python` on PATH. Write `python3` instead."
    if path := _mentioned(baseline.ignored, text):
        return (
            f"{path} is ignored by git, so copies of the project lack it. "
            f"Make it available with `--share {shlex.quote(path)}`, or build it with `--setup CMD`."
        )
    if not (problem.run and reason.startswith("`measure`")) and (
        path := _mentioned(baseline.private_paths, text)
    ):
        return f"{path} is private: only the `measure` that follows a `run` may read it."
    if not problem.network and _NETWORK.search(text):
        return "Commands have no network by default. If this one needs it, pass `--set network=true`."
    if problem.cases and not problem.shared_memory and _SHARED_MEMORY.search(text):
        return (
            "Where the sandbox cannot make shared memory private, commands that see cases go without it, or "
            "they could pass held-out cases to an agent. Use bubblewrap (see `hillclimb doctor`), or accept "
            "that with `--set shared_memory=true`."
        )
    if reason.endswith(("status 126", "status 127")):
        return "A command was not found or is not executable. Install it, or put it on PATH."
    if "timed out" in reason:
        return "Raise the limit with `--set timeout=SECONDS`, or leave `timeout` out."
    if "memory limit" in reason:
        return "Raise the limit with `--set memory=MB`."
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
