"""What every rule works with: a source of runs, and the question that they have to answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import fmean
from typing import Protocol

from attrs import evolve, frozen

from hillclimb.errors import HillclimbError
from hillclimb.model.evidence import Calibration, Decision, Gain, Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.trial import Split, Trial
from hillclimb.report.figures import Scale

Pair = tuple[Trial, Trial]


class Meter(Protocol):
    """Takes runs and journals them, so that they are in the state on return. Each has a score."""

    def run(
        self, candidate: str, split: Split = Split.TRAIN, *, seed: int | None = None, fresh_copy: bool = False
    ) -> Trial: ...

    def pair(
        self, challenger: str, holder: str, split: Split = Split.TRAIN, *, fresh_copy: bool = False
    ) -> Pair:
        """Two fresh runs with one seed, taken in random order."""

    def runs_left(self) -> float:
        """How many runs this step may still take; may be infinite."""


class Crashed(HillclimbError):
    """A run gave no score, which makes its candidate buggy."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.error)
        self.trial = trial


@frozen
class Match:
    """Does the challenger beat the holder by more than `needed`?"""

    stage: Stage
    challenger: str
    holder: str
    sign: int
    needed: float = 0.0
    """Below zero, it is a margin by which the challenger may be worse."""
    split: Split = Split.TRAIN
    level: float = 0.0
    """The chance of a false yes that a gate may take."""
    metric: str | None = None
    """What is compared, if not the score."""
    timed: bool = False
    """Whether the score is in seconds."""

    def written(self, amount: float, digits: int = 4) -> str:
        return Scale(True, digits - 1)(amount) if self.timed and not self.metric else f"{amount:.{digits}g}"

    def change(self, gain: float) -> str:
        return f"{'better' if gain > 0 else 'worse'} by {self.written(abs(gain))}" if gain else "the same"

    def value(self, trial: Trial) -> float:
        value = trial.score if self.metric is None else trial.metrics.get(self.metric)
        if value is None:
            error = f"The measure reported no metric {self.metric!r}, which `hold` names."
            raise Crashed(evolve(trial, score=None, error=error))
        return value

    def mean(self, trials: Sequence[Trial]) -> float:
        return fmean([self.value(trial) for trial in trials])

    def difference(self, pair: Pair) -> float:
        return self.sign * (self.value(pair[0]) - self.value(pair[1]))

    def decide(
        self,
        reason: Reason,
        detail: str,
        gain: Gain | None = None,
        scores: tuple[float, float] | tuple[None, None] = (None, None),
        **evidence: float,
    ) -> Decision:
        ours, theirs = scores
        return Decision(
            self.stage, self.challenger, self.holder, reason, detail, gain, ours, theirs, evidence
        )


class Rule(ABC):
    """How one kind of measure decides a match. An instance serves one step."""

    def __init__(self, state: State, meter: Meter) -> None:
        assert state.calibration
        self.state, self.meter = state, meter
        self.plan: Calibration = state.calibration
        self.taken: list[Pair] = []

    @abstractmethod
    def lead(self, match: Match) -> Decision:
        """Cheap and lenient, on train."""

    @abstractmethod
    def gate(self, match: Match) -> Decision:
        """Strict, on data that did not choose the challenger."""

    @abstractmethod
    def estimate(self, match: Match, pairs: int) -> Decision:
        """The gain on a sample whose size is fixed beforehand. It passes unless it finds harm."""

    def standing(self, match: Match) -> tuple[float, float]:
        """The challenger's train score and its standard error, as the policy will see them."""
        return match.value(self.state.trials[match.challenger, Split.TRAIN][0]), 0.0

    def stored(self, candidate: str, split: Split, at_least: int = 1) -> list[Trial]:
        """A candidate's trials, after taking any that are missing. The first is taken whatever the budget."""
        trials = self.state.trials[candidate, split]
        while len(trials) < at_least and (not trials or self.meter.runs_left() >= 1):
            self.meter.run(candidate, split)
        return trials

    def pair(self, match: Match) -> Pair:
        fresh = self.plan.rebuild and (match.stage is not Stage.LEAD or self.plan.copy_noise > 0)
        self.taken.append(self.meter.pair(match.challenger, match.holder, match.split, fresh_copy=fresh))
        return self.taken[-1]

    def affords_a_pair(self) -> bool:
        return self.meter.runs_left() >= 2
