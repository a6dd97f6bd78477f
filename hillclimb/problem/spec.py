"""What is to be improved, and how it is scored."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from attrs import evolve, field, fields, frozen

from hillclimb.errors import UsageError, require
from hillclimb.model.budget import parse_duration
from hillclimb.problem.convert import convert
from hillclimb.problem.settings import require_amount, require_positive, require_slots, require_variable_names

Direction = Literal["max", "min"]
MeasureFunction = Callable[[Path], float | Mapping[str, Any]]


@frozen
class Check:
    """One yes-or-no test of a case's output."""

    type: Literal["exact", "contains", "regex", "length", "json", "number", "command", "claim"]
    value: Any = None
    """The text, pattern, number, shell command or claim. By default, the case's `expected`."""
    field: str | None = None
    """For `json`: a dotted path."""
    tolerance: float = 0.0
    min: int | None = None
    max: int | None = None
    ignore_case: bool = False
    negate: bool = False

    def __attrs_post_init__(self) -> None:
        if self.type in ("command", "claim"):
            require(
                isinstance(self.value, str) and self.value, f"A {self.type} check needs text as its `value`."
            )
        if self.type == "regex" and self.value is not None:
            _require_regex(str(self.value), "The `value` of a regex check")
        if self.type == "length":
            require((self.min, self.max) != (None, None), "A length check needs `min` or `max`.")
        if self.min is not None and self.max is not None:
            require(self.min <= self.max, f"A check's `min` ({self.min}) is above its `max` ({self.max}).")
        require(self.tolerance >= 0, f"A check's `tolerance` must be zero or more, not {self.tolerance}.")


@frozen
class Hold:
    """A metric that may not get worse than the baseline's by more than `margin`."""

    direction: Direction
    margin: float | str = 0.0
    """A number, or a percentage such as `2%`."""

    def __attrs_post_init__(self) -> None:
        require_amount(self.margin, "A `margin` in hold")


@frozen
class Council:
    """A second stage, in which judges score the work against a rubric."""

    rubric: Mapping[str, str]
    """Each category with what a 10 looks like."""
    bar: float = 9.0
    render: str | None = None
    """A command that writes images of the work into `$HILLCLIMB_OUTPUT`."""
    references: tuple[str, ...] = ()
    """Images that the work has to lead."""

    def __attrs_post_init__(self) -> None:
        require(self.rubric, "council.rubric needs at least one category, with what a 10 looks like.")
        require(1 <= self.bar <= 10, f"council.bar must be from 1 to 10, not {self.bar}.")
        require(self.render or not self.references, "council.references needs a council.render command.")


def _folder(root: str | os.PathLike[str]) -> Path:
    path: Path = convert(root, Path, "root")
    return path.expanduser().resolve()


def _scope(patterns: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(convert(patterns, tuple[str, ...], "scope"))


@frozen(kw_only=True)
class Problem:
    """A folder, a goal and a measure. The fields are the top-level keys of `hillclimb.toml`."""

    root: Path = field(converter=_folder)
    goal: str = ""
    scope: tuple[str, ...] = field(default=(), converter=_scope)
    time: str | None = None
    measure: str | MeasureFunction | None = None
    run: str | None = None
    direction: Direction | None = None
    """Never None once built: `time` implies `min`, and checks imply `max`."""
    guard: str | None = None
    setup: str | None = None
    pattern: str | None = None
    metric: str = "score"
    target: float | None = None
    deterministic: bool | None = None
    timeout: float | None = field(default=None, converter=parse_duration)
    memory: int | None = None
    """The most resident memory that a command may use, in MB."""
    share: tuple[str, ...] = ()
    cache: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    network: bool = False
    shared_memory: bool = False
    """Whether commands that see cases may use shared memory even where the sandbox cannot make it private."""
    cases: str | None = None
    checks: tuple[Check, ...] = ()
    """For every case, beside its own."""
    per_case: bool = False
    """`run` is started once for each case, with its input on stdin and its output on stdout."""
    case_parallel: int = 4
    screen: bool = False
    """Set a screen split aside when the cases have no `split` column."""
    optimize: str | None = None
    """The metric that takes the score's place. The measure's own score becomes the metric `score`."""
    hold: Mapping[str, Hold] = field(factory=dict)
    references: Mapping[str, float] = field(factory=dict)
    """Known scores, for the report's chart."""
    prompts: str | None = None
    """A folder of templates that override the built-in ones."""
    council: Council | None = None
    extra_files: Mapping[str, str] = field(factory=dict)
    """Text files that the snapshot has though the folder does not, for other tools' formats."""

    def __attrs_post_init__(self) -> None:
        for key in fields(Problem):
            object.__setattr__(self, key.name, convert(getattr(self, key.name), key.type, key.name))
        _check_values(self)
        _check_scoring(self)
        for name, value in {"direction": _direction(self), **_relative_paths(self)}.items():
            object.__setattr__(self, name, value)

    @property
    def case_sign(self) -> int:
        """1 if a higher score for a case is better, else -1. It stays the measure's own under `optimize`."""
        own = self.hold.get("score")
        direction = self.direction if self.optimize in (None, "score") else own.direction if own else "max"
        return 1 if direction == "max" else -1

    @property
    def commands(self) -> dict[str, str]:
        """The shell commands that are set, by key."""
        named = {name: getattr(self, name) for name in ("setup", "guard", "time", "run", "measure")}
        return {name: command for name, command in named.items() if isinstance(command, str)}


def _check_values(problem: Problem) -> None:
    require(problem.goal.strip(), "goal is missing. Say what should get better, with --goal or `goal`.")
    require(
        problem.scope and all(pattern.strip() for pattern in problem.scope),
        """scope is missing. Say which files agents may change: --scope 'src/**' or scope = ["src/**"].""",
    )
    require_positive(problem.timeout, "timeout")
    require_positive(problem.memory, "memory")
    require_slots(problem.case_parallel, "case_parallel")
    require_variable_names(problem.env, "env")
    if problem.pattern:
        _require_regex(problem.pattern, "pattern")


def _check_scoring(problem: Problem) -> None:
    measured = problem.measure is not None
    if problem.time:
        for key in ("measure", "run", "cases", "pattern", "optimize"):
            clash = f"`time` scores by the clock, so `{key}` cannot go with it. Remove one of the two."
            require(getattr(problem, key) is None, clash)
        require(
            problem.guard,
            "`time` needs a `guard`, or deleting the work would win. Give one, such as --guard 'pytest -q'.",
        )
    elif problem.cases:
        require(
            problem.run or callable(problem.measure), "`cases` needs `run`, the command that answers them."
        )
        require(not (measured and problem.checks), "`measure` and `checks` both score the cases. Remove one.")
    elif problem.run:
        require(measured, "`run` needs a `measure` that scores its output, or `cases`.")
    else:
        require(measured, "Nothing gives a score. Set `time` (--time), `measure` (--measure) or `cases`.")
    for key in ("checks", "per_case", "screen"):
        require(
            problem.cases or not getattr(problem, key), f"`{key}` needs `cases`, the path of a case file."
        )
    require(measured or not problem.pattern, "`pattern` reads the output of `measure`, which is not set.")
    require(
        problem.run or not problem.private,
        "`private` needs two steps, `run` and `measure`: in one, candidate code could read those paths. "
        "Add `run`, or clear `private`.",
    )
    require(problem.optimize not in problem.hold, f"{problem.optimize} is in both `optimize` and `hold`.")


def _direction(problem: Problem) -> Direction:
    implied: Direction
    if problem.time:
        implied, reason = "min", "`time`, where lower is better"
    elif problem.measure is None and not problem.optimize:
        implied, reason = "max", "checks, where more passes are better"
    elif problem.direction:
        return problem.direction
    else:
        raise UsageError(
            'direction is missing: is higher better, or lower? Set "max" (--maximize) or "min" (--minimize).'
        )
    require(problem.direction in (None, implied), f'direction = "{problem.direction}" contradicts {reason}.')
    return implied


def _relative_paths(problem: Problem) -> dict[str, Any]:
    """The keys that hold paths or patterns, each spelled from the root."""
    root = problem.root
    spelled: dict[str, Any] = {}
    for key in ("scope", "private"):
        spelled[key] = tuple(_pattern(root, pattern, key) for pattern in getattr(problem, key))
    for key in ("share", "cache", "context"):
        spelled[key] = tuple(_inside(root, path, key) for path in getattr(problem, key))
    for key in ("cases", "prompts"):
        spelled[key] = (path := getattr(problem, key)) and _inside(root, path, key)
    spelled["extra_files"] = {
        _inside(root, path, "extra_files"): text for path, text in problem.extra_files.items()
    }
    if council := problem.council:
        references = tuple(_inside(root, path, "council.references") for path in council.references)
        spelled["council"] = evolve(council, references=references)
    return spelled


def _inside(root: Path, path: str, key: str) -> str:
    full = Path(os.path.normpath(root / ("/" + path if path.startswith("~/") else path)))
    if Path(path).is_absolute() and not full.is_relative_to(root):
        full = full.parent.resolve() / full.name  # the root may have been reached through a link
    require(root in full.parents, f"{key}: {path} is not inside the problem's folder, {root}.")
    return full.relative_to(root).as_posix()


def _pattern(root: Path, pattern: str, key: str) -> str:
    """Gitignore patterns match nothing when they start with `./` or the root, so those are spelled anew."""
    if pattern.startswith("!"):
        return "!" + _pattern(root, pattern[1:], key)
    if pattern in (".", "./", str(root)):
        return "**"
    if not pattern.startswith(("./", "~/", f"{root}/")) and ".." not in pattern.split("/"):
        return pattern
    relative = _inside(root, pattern, key)
    return relative if "/" in relative else f"/{relative}"


def _require_regex(pattern: str, name: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise UsageError(f"{name} is not a regular expression: {error}, in {pattern!r}.") from None
