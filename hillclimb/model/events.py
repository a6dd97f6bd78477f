"""Everything that can happen in a search. The journal is a list of these."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from attrs import field, frozen

from hillclimb.model.budget import Budget
from hillclimb.model.calls import OperatorResult
from hillclimb.model.candidate import Candidate, Change, Status
from hillclimb.model.evidence import Calibration, Closing, CouncilRound, Decision
from hillclimb.model.trial import Trial


class StopReason(StrEnum):
    TARGET = "target"
    ATTEMPTS = "attempts"
    TIME = "time"
    COST = "cost"
    MEASURE_RUNS = "measure_runs"
    TEST_READS = "test_reads"
    PLATEAU = "plateau"
    EXHAUSTED = "exhausted"
    SATURATED = "saturated"
    STOPPED = "stopped"
    BLOCKED = "blocked"
    TAMPERED = "tampered"
    ERROR = "error"


@frozen
class Opened:
    """The terms of the search. Always the first event."""

    search: str = ""
    goal: str = ""
    metric: str = "score"
    direction: str = "max"
    timed: bool = False
    target: float | None = None
    references: Mapping[str, float] = field(factory=dict)
    """Known scores, to draw as lines."""
    instrument: str = ""
    policy: str = ""
    agents: tuple[str, ...] = ()
    parallel: int = 1
    seed: int = 0
    sandbox: str = "off"
    budget: Budget = Budget()


@frozen
class Resumed:
    budget: Budget
    parallel: int | None = None


@frozen
class Calibrated:
    calibration: Calibration
    standard: Mapping[str, Any] = field(factory=dict)
    """What the baseline set for every candidate, such as time limits and the tests that pass."""


@frozen
class Proposed:
    candidate: Candidate


@frozen
class Called:
    """An agent was called, to propose a change or to answer a question."""

    agent: str
    result: OperatorResult
    purpose: str = "attempt"
    """Else `judge`, `spot check`, `diagnosis` or `council`."""
    candidate: str | None = None
    seconds: float = 0.0
    log: str = ""
    """A question's transcript, relative to the search's folder."""


@frozen
class Written:
    """A candidate's changeset is on disk."""

    candidate: str
    change: Change
    hypothesis: str = ""
    lesson: str = ""


@frozen
class Measured:
    """One run, or the two of a pair in the order challenger, holder."""

    trials: tuple[Trial, ...]
    purpose: str = "lead"
    """A stage's name, or `preflight`."""


@frozen
class Spent:
    """What no other record accounts for, such as runs that gave no trial."""

    cost_usd: float = 0.0
    faults: int = 0
    runs: int = 0
    test_reads: int = 0


@frozen
class Settled:
    """A candidate's outcome on train. There is exactly one for each."""

    candidate: str
    status: Status
    score: float | None = None
    stderr: float = 0.0
    reason: str = ""
    decision: Decision | None = None
    """How it fared against the leader, in the same record so that a crash cannot part them."""


@frozen
class GateOpened:
    """Part of the error allowance is spent. It is journaled before the read, so a crash refunds nothing."""

    candidate: str


@frozen
class Decided:
    decision: Decision


@frozen
class Judged:
    """A judge's verdict on a claim, kept so that the same input is never paid for twice."""

    key: str
    holds: bool


@frozen
class SpotChecked:
    candidate: str
    games_measure: bool
    reason: str = ""


@frozen
class Balloted:
    round: CouncilRound


@frozen
class Diagnosed:
    """An agent's reading of a stall."""

    cause: str
    """`artifact`, `grader`, `harness`, `structural` or `variance`."""
    advice: str


@frozen
class Noted:
    """The user's words, for every later prompt."""

    text: str


@frozen
class Noticed:
    """The engine's words, for the user."""

    text: str


@frozen
class Pruned:
    candidate: str


@frozen
class Parked:
    on: str
    """`usage_limit`, `infrastructure`, `approval` or `review`."""
    message: str
    until: float | None = None
    candidate: str | None = None


@frozen
class Unparked:
    approved: bool | None = None
    """The user's answer, if it was the user who was awaited."""


@frozen
class Closed:
    closing: Closing


@frozen
class Ended:
    reason: StopReason
    message: str = ""
    final: bool = False
    """The user stopped it for good, so it was closed like one that ran its course."""


Event = (
    Opened
    | Resumed
    | Calibrated
    | Proposed
    | Called
    | Written
    | Measured
    | Spent
    | Settled
    | GateOpened
    | Decided
    | Judged
    | SpotChecked
    | Balloted
    | Diagnosed
    | Noted
    | Noticed
    | Pruned
    | Parked
    | Unparked
    | Closed
    | Ended
)
