"""What goes into the rig and what comes out of it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from attrs import evolve, field, frozen

from hillclimb.errors import HillclimbError
from hillclimb.model.text import clipped
from hillclimb.model.trial import Miss, Split, Trial
from hillclimb.workspace import Changeset

MISS_COUNT = 12
MISS_TEXT = 1000


@frozen
class Subject:
    """A candidate, as far as measuring goes."""

    id: str
    changeset: Changeset


@frozen
class Claim:
    """A yes-or-no question about one case's output, for a judge."""

    case: str
    claim: str
    output: str
    negate: bool = False
    """The case passes on a no."""


@frozen
class Reading:
    """A trial in which every open claim counts as passed, until `judged`."""

    trial: Trial
    claims: tuple[Claim, ...] = ()

    def judged(self, verdicts: Sequence[bool]) -> Trial:
        """The trial, given whether each claim is true of its output."""
        trial = self.trial
        lost = {c.case: c for c, true in zip(self.claims, verdicts, strict=True) if true == c.negate}
        if not lost:
            return trial
        cases = {**trial.cases, **dict.fromkeys(lost, 0.0)}
        if trial.split is Split.TRAIN:
            misses = [*trial.misses, *map(_miss, lost.values())]
            trial = evolve(trial, misses=tuple(misses[:MISS_COUNT]))
        if "score" in trial.metrics:  # another metric is being optimised
            return evolve(trial, cases=cases, metrics={**trial.metrics, "score": fmean(cases.values())})
        return evolve(trial, cases=cases, score=fmean(cases.values()))


def _miss(claim: Claim) -> Miss:
    feedback = f"a judge found this {'true' if claim.negate else 'untrue'}: {claim.claim}"
    return Miss(claim.case, clipped(claim.output, MISS_TEXT), clipped(feedback, MISS_TEXT))


@frozen
class Standard:
    """What the baseline set for every candidate."""

    timeouts: Mapping[str, float] = field(factory=dict)
    """By step: setup, guard, time, run, measure, check. A step that is left out has no limit."""
    passed_tests: frozenset[str] = frozenset()
    generated: frozenset[str] = frozenset()
    """Paths that the baseline's setup writes."""
    products: frozenset[str] = frozenset()
    """Paths that the baseline's first run makes and its second reuses, such as a compiler's output."""
    reading: Reading | None = None
    """The baseline's first measurement, with the cost of all that it took to get there."""
    warms_up: bool = True
    """Whether a first run differs from later ones: it is timed, or it leaves bytecode or a build behind."""
    skipped_tests: int = 0
    guard_seconds: float = 0.0
    """With the build."""
    deterministic: bool = False


class Buggy(HillclimbError):
    """A step failed through the candidate's fault.

    The reason is safe to show for any split. Whatever came from a command belongs in the detail.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = detail


class Fault(Buggy):
    """A step failed through nobody's fault, and is worth another try."""
