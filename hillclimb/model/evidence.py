"""What the keep rule concludes. Every gain is positive when better, whatever the direction."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from attrs import field, frozen


@frozen
class Calibration:
    """What the baseline's first runs say about the measure."""

    score: float
    deterministic: bool
    noise: float = 0.0
    """The standard deviation of one run."""
    copy_noise: float = 0.0
    """The part that sticks to one copy of the files, and that repeats do not average out."""
    detectable: float = 0.0
    """The smallest gain that the gate is likely to keep."""
    seconds: float = 0.0
    """Per run."""
    cost_usd: float = 0.0
    """Per run."""
    guard_seconds: float = 0.0
    """For the build and the guard of one candidate."""
    pair_cap: int = 60
    """The most pairs in one read of the gate."""
    closing_pairs: int = 20
    """Zero if the budget has no room for them."""
    lead_pairs: int = 8
    """The most pairs that one candidate gets against the leader."""
    repeats: int = 9
    """Runs of the final best, while the score counts as deterministic."""
    reads: int | None = None
    """If runs or cases are scarce, the one or two reads that share the whole allowance."""
    rebuild: bool = False
    """The gate and the closing take each run on a fresh copy."""
    seeded: bool = False
    """Nearly all the noise comes from the seed, so that it cancels within a pair."""
    shared_noise: bool = False
    """The cases of one run rise and fall together, so many cases cannot stand in for many runs."""
    split_sizes: Mapping[str, int] = field(factory=dict)
    notices: tuple[str, ...] = ()
    """Whole sentences for the user."""


class Stage(StrEnum):
    LEAD = "lead"
    """Against the leader, on train. Passing makes the candidate the leader."""
    GATE = "gate"
    """Against the best, on fresh or held-out data. Passing makes it the best."""
    COUNCIL = "council"
    """Before the judges. Passing makes it both."""
    CLOSING = "closing"
    """The last look at the best. Failing revokes it."""


class Reason(StrEnum):
    LEADS = "leads"
    KEPT = "kept"
    SIMPLER = "simpler"
    NO_CHANGE = "no better"
    WITHIN_NOISE = "within noise"
    TOO_SMALL = "below min_gain"
    WORSE = "worse"
    OVERFIT = "overfit"
    BAD_TAIL = "rare bad runs"
    MUST_PASS = "broke a must-pass case"
    NOT_HELD = "a held metric slipped"
    MISMATCH = "not repeatable"
    """A repeat of a deterministic score differed. From here on the search counts as noisy."""
    BUGGY = "buggy"
    GUARD_FAILED = "guard failed"
    FLAGGED = "flagged"
    DECLINED = "declined"
    SLIPPED = "slipped"
    NO_RISE = "no rise"


@frozen
class Gain:
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


@frozen
class Decision:
    """One comparison, with the evidence that settled it."""

    stage: Stage
    candidate: str
    against: str
    reason: Reason
    detail: str = ""
    """A sentence for the user. Only that of the `lead` stage may reach a prompt."""
    gain: Gain | None = None
    score: float | None = None
    """The candidate's score on the data that this decision used."""
    against_score: float | None = None
    evidence: Mapping[str, float] = field(factory=dict)
    """Named figures, such as `pairs`, `wealth`, `bar`, `p` and `level`."""
    demotes: bool = False
    """The candidate failed the gate in a way that later changes would inherit, so it leads no longer."""

    @property
    def passed(self) -> bool:
        return self.reason in (Reason.LEADS, Reason.KEPT, Reason.SIMPLER)


@frozen
class Closing:
    """The best against the baseline, on data that chose nothing."""

    decision: Decision
    method: str = ""
    """Such as `20 fresh pairs` or `the holdout, 48 cases`."""
    optimistic: bool = False
    """There was no untouched data, so the estimate comes from data that helped to choose."""
    holdout_reads: int = 0
    """By every search of this problem, this one included."""
    flaky: tuple[str, ...] = ()
    """Cases whose score changed between runs of one candidate."""


@frozen
class Ballot:
    """One judge's view of one candidate."""

    judge: str
    scores: Mapping[str, float]
    ship: bool
    critique: str = ""
    leads_references: bool = True


def lowest(ballots: Iterable[Ballot]) -> float:
    return min(score for ballot in ballots for score in ballot.scores.values())


@frozen
class CouncilRound:
    candidate: str
    ballots: tuple[Ballot, ...]
    asking: int = 1
    images: tuple[str, ...] = ()
    """Rendered pictures, relative to the search's folder."""
