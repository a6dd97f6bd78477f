"""The instrument is all that turns a candidate into a score. It is frozen when a search starts."""

import json
import marshal
from hashlib import sha256

from attrs import asdict

from hillclimb.errors import Tampered
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Baseline, Scope
from hillclimb.workspace.patterns import literal

_SCORING_KEYS = (
    "direction",
    "pattern",
    "cases",
    "checks",
    "per_case",
    "screen",
    "optimize",
    "hold",
    "private",
)


def scope_of(problem: Problem, baseline: Baseline) -> Scope:
    commands = [line for key, line in problem.commands.items() if key != "run"]
    return Scope(baseline, problem.scope, commands=commands, frozen=private_paths(problem))


def private_paths(problem: Problem) -> tuple[str, ...]:
    """Patterns for what no agent may see."""
    named = [problem.cases] if problem.cases else []
    return *problem.private, *map(literal, named)


def fingerprint(problem: Problem, baseline: Baseline, scope: Scope) -> str:
    """Scores can be compared only if this is equal."""
    settings = asdict(
        problem, filter=lambda key, _: not hasattr(problem, key.name) or key.name in _SCORING_KEYS
    )
    # The settings file also holds budgets, and what it says of scoring is counted above.
    files = {*baseline.paths, *baseline.private_paths} - {*scope.files, "hillclimb.toml"}
    digest = sha256(json.dumps([problem.commands, settings, baseline.digest_of(sorted(files))]).encode())
    if code := getattr(problem.measure, "__code__", None):
        digest.update(marshal.dumps(code.co_code))
    return digest.hexdigest()[:16]


def verify(baseline: Baseline, *, thorough: bool = False) -> None:
    if altered := baseline.altered(thorough=thorough):
        raise Tampered(
            f"The search's copy of {', '.join(altered[:3])} changed after it began, so its scores "
            "can no longer be trusted. Start a new search."
        )
