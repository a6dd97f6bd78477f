"""One measurement."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum

from attrs import field, frozen


class Split(StrEnum):
    TRAIN = "train"
    SCREEN = "screen"
    TEST = "test"
    HOLDOUT = "holdout"


@frozen
class Miss:
    """A train case that a candidate failed."""

    id: str
    output: str = ""
    feedback: str = ""


@frozen
class Trial:
    """A score in the problem's own units and direction, or the reason why there is none."""

    candidate: str
    split: Split = Split.TRAIN
    seed: int = 0
    score: float | None = None
    error: str = ""
    """Why there is no score: one line, then the end of the command's output."""
    seconds: float = 0.0
    cases: Mapping[str, float] = field(factory=dict)
    metrics: Mapping[str, float] = field(factory=dict)
    cost_usd: float = 0.0
    feedback: str = ""
    misses: tuple[Miss, ...] = ()
    """A bounded sample. Like `feedback`, it is empty outside the train split."""
    faults: int = 0
    """Infrastructure faults that were rerun on the way."""
    warm_ups: int = 0
    """Further runs that it took, whose scores were not used."""
    models: Mapping[str, str] = field(factory=dict)
    """Served models that the measure reported, by role: `model`, `grader`."""
    machine: str = ""
    """Where it was taken, if on a cluster."""


def case_means(trials: Iterable[Trial]) -> dict[str, float]:
    scores = defaultdict(list)
    for trial in trials:
        for case, score in trial.cases.items():
            scores[case].append(score)
    return {case: sum(values) / len(values) for case, values in scores.items()}
