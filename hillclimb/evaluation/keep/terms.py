"""What the problem and its settings ask of a candidate, in numbers."""

from statistics import fmean

from attrs import evolve

from hillclimb.evaluation.keep.match import Match
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.trial import Split
from hillclimb.problem.cases import CaseSet
from hillclimb.problem.settings import KeepSettings, amount
from hillclimb.problem.spec import Problem

LATEST = 20
"""So many runs stand for a candidate, however many it has had."""
OWN_SCORE = "score"
"""The metric that holds the measure's own score when another is optimised."""


def _or_equal(needed: float) -> float:
    """A match asks for more than it needs. This lets an exact hit count, too."""
    return needed - max(abs(needed) * 1e-9, 1e-12)


class Terms:
    def __init__(self, state: State, problem: Problem, keep: KeepSettings, cases: CaseSet | None) -> None:
        self.state, self.problem, self.keep = state, problem, keep
        self.units: dict[str, str] = {}
        self.must_pass: dict[Split, list[str]] = {}
        self._units_in: dict[Split, set[str]] = {}
        for case in cases.cases if cases else ():
            self.units[case.id] = case.unit
            self._units_in.setdefault(case.split, set()).add(case.unit)
            if case.must_pass:
                self.must_pass.setdefault(case.split, []).append(case.id)
        self.split_sizes = cases.sizes if cases else {}
        self.by_case = bool(self.units) and not problem.optimize
        """Whether the score that is climbed is made of the cases' scores."""
        self.proving_split = Split.TEST if self.units else Split.TRAIN
        self._anchors: dict[tuple[Stage, str, bool], str] = {}

    def unit_count(self, split: Split) -> int:
        return len(self._units_in.get(split, ()))

    def meets_target(self, score: float | None) -> bool:
        target = self.problem.target
        return target is not None and score is not None and self.state.sign * (score - target) >= 0

    def match(self, stage: Stage, challenger: str, holder: str, level: float = 0.0) -> Match:
        """What it takes to replace `holder` as the leader or as the best."""
        needed = 0.0
        if self.keep.simpler is not None and self.only_removes(challenger, holder):
            needed = self.simpler_floor()
        elif stage is Stage.GATE and self.keep.min_gain:
            min_gain = amount(self.keep.min_gain, self._baseline_score)
            needed = _or_equal(min_gain) if min_gain else 0.0
        split = Split.TRAIN if stage is Stage.LEAD else self.proving_split
        holder, timed = self.anchor(stage, holder), self.state.terms.timed
        return Match(stage, challenger, holder, self.state.sign, needed, split, level, timed=timed)

    def only_removes(self, challenger: str, holder: str) -> bool:
        new, old = self.state.candidates[challenger].change, self.state.candidates[holder].change
        dropped, removed = old.added - new.added, new.removed - old.removed
        return min(dropped, removed) >= 0 and dropped + removed > 0

    def simpler_floor(self) -> float:
        return _or_equal(-amount(self.keep.simpler or 0.0, self._baseline_score))

    def anchor(self, stage: Stage, holder: str) -> str:
        """The last holder that won on its score. Later ones must match it, so margins never add up."""
        if self.keep.simpler is None or holder == BASELINE:
            return holder
        key = (stage, holder, self.state.noisy)
        if key not in self._anchors:
            own = (one for one in reversed(self.state.decisions) if one.candidate == holder)
            won = next((one for one in own if one.passed and one.stage is stage), None)
            self._anchors[key] = won.against if won and won.reason is Reason.SIMPLER else holder
        return self._anchors[key]

    def holds(self, match: Match) -> dict[str, Match]:
        """For each held metric, the match against the baseline that the challenger must not lose."""
        return {
            name: evolve(
                match,
                holder=BASELINE,
                sign=1 if hold.direction == "max" else -1,
                needed=_or_equal(-self.margin(name)),
                metric=self.metric(name),
            )
            for name, hold in self.problem.hold.items()
        }

    def is_steady(self, name: str, candidate: str) -> bool:
        trials = self.state.trials[candidate, Split.TRAIN][:LATEST]
        return len({trial.metrics.get(name) for trial in trials}) <= 1

    def margin(self, name: str) -> float:
        trials = self.state.trials[BASELINE, Split.TRAIN][:4]
        reference = fmean(trial.metrics.get(name, trial.score or 0.0) for trial in trials)
        return amount(self.problem.hold[name].margin, reference)

    def metric(self, name: str) -> str | None:
        return None if name == OWN_SCORE and not self.problem.optimize else name

    @property
    def _baseline_score(self) -> float:
        return self.state.candidates[BASELINE].score or 0.0
