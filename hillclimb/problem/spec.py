"""What is to be improved, and how it is scored."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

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


@frozen
class Hold:
    """A metric that may not get worse than the baseline's by more than `margin`."""

    direction: Direction
    margin: float | str = 0.0
    """A number, or a percentage such as `2%`."""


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


@frozen(kw_only=True)
class Problem:
    """A folder, a goal and a measure. The fields are the top-level keys of `hillclimb.toml`."""

    root: Path
    goal: str
    scope: tuple[str, ...]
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
    timeout: float | None = None
    memory: int | None = None
    """The most resident memory that a command may use, in MB."""
    share: tuple[str, ...] = ()
    cache: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    network: bool = False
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

    @property
    def commands(self) -> dict[str, str]:
        """The shell commands that are set, by key."""
        named = {name: getattr(self, name) for name in ("setup", "guard", "time", "run", "measure")}
        return {name: command for name, command in named.items() if isinstance(command, str)}
