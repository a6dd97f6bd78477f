"""Where things go in the report's charts. Positions are percentages, so charts stretch but text does not."""

import math
from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Gain, Stage
from hillclimb.model.state import State
from hillclimb.report.figures import Scale, duration, money, number
from hillclimb.report.ledger import Entry

_LABEL_HEIGHT = 6.0


@frozen
class Axis:
    start: float
    end: float

    @classmethod
    def around(cls, values: Sequence[float], margin: float = 0.08) -> Axis:
        low, high = min(values), max(values)
        room = margin * (high - low or abs(high) or 1)
        return cls(low - room, high + room)

    def at(self, value: float) -> float:
        return round(min(100.0, max(0.0, 100 * (value - self.start) / (self.end - self.start))), 1)

    def covers(self, value: float) -> bool:
        return min(self.start, self.end) <= value <= max(self.start, self.end)

    def ticks(self, smallest_step: float = 0.0) -> list[float]:
        """A few round values."""
        low, high = sorted((self.start, self.end))
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = max(smallest_step, next(k * power for k in (1, 2, 5, 10) if (high - low) / (k * power) <= 7))
        return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


@frozen
class Dot:
    entry: Entry
    x: float
    y: float | None
    """None without a score."""
    pinned: bool
    """It lies off the scale, and is drawn at the edge."""


@frozen
class Rule:
    label: str
    is_baseline: bool
    y: float
    label_y: float


@frozen
class Chart:
    title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    dots: list[Dot]
    climb: str
    """The leader's score, as an SVG path."""
    rules: list[Rule]
    off_scale: list[str]


def charts(state: State, shown: Iterable[Entry], scale: Scale) -> list[Chart]:
    """Score against attempts, and against cost or, where that is unknown or nil, time."""
    settled = [entry for entry in shown if entry.candidate.id in state.settled_at]
    baseline = state.candidates[BASELINE].score
    if baseline is None or not settled:
        return []
    plot = _Plot(state, settled, scale, baseline)
    if state.spent.cost_usd and not state.spent.unpriced_calls:
        second = plot.against("By cost", 1, lambda dollars: money(dollars).removesuffix(".00"))
    else:
        title = (
            "By time, as the cost is unknown" if state.spent.unpriced_calls else "By time, as it cost nothing"
        )
        second = plot.against(title, 2, lambda seconds: duration(seconds) if seconds else "0")
    return [plot.against("By attempt", 0, number, smallest_step=1), second]


class _Plot:
    """What the two charts share: the scores and their axis."""

    def __init__(self, state: State, settled: list[Entry], scale: Scale, baseline: float) -> None:
        self.state, self.scale, self.baseline = state, scale, baseline
        self.settled = sorted(settled, key=lambda entry: (entry.kept, entry.tone == "led"))
        self.leaders = [
            (held.candidate, score)
            for held in state.decisions
            if held.passed and held.stage in (Stage.LEAD, Stage.COUNCIL)
            if (leader := state.candidates[held.candidate]).usable and (score := leader.score) is not None
        ]
        self.marks = list(state.terms.references.items())
        if state.terms.target is not None:
            self.marks.append(("target", state.terms.target))
        self.y = self._score_axis()

    def _score_axis(self) -> Axis:
        """It holds the whole climb, and whatever else is near enough not to flatten it."""
        climb = [self.baseline, *(score for _, score in self.leaders)]
        low, high = min(climb), max(climb)
        scores = [entry.candidate.score for entry in self.settled if entry.candidate.score is not None]

        def distance(score: float) -> float:
            return max(low - score, score - high, 0.0)

        reach = high - low
        if self.state.kept[-1] == BASELINE or not reach:
            distances = sorted(map(distance, [self.baseline, *scores]))
            reach = max(reach, 8 * distances[len(distances) // 4]) or abs(self.baseline) / 2
        near = [score for score in scores if distance(score) <= reach]
        near += [score for _, score in self.marks if distance(score) <= 3 * reach]
        axis = Axis.around(climb + near)
        return Axis(axis.end, axis.start)

    def against(
        self, title: str, column: int, write: Callable[[float], str], smallest_step: float = 0
    ) -> Chart:
        spent = {key: at[column] for key, at in self.state.settled_at.items()}
        x, y = Axis(0, 1.03 * max(spent.values()) or 1), self.y
        dots = [
            Dot(entry, x.at(spent[entry.candidate.id]), None, False)
            if (score := entry.candidate.score) is None
            else Dot(entry, x.at(spent[entry.candidate.id]), y.at(score), not y.covers(score))
            for entry in self.settled
        ]
        steps = "".join(f"H{x.at(spent.get(key, 0))}V{y.at(score)}" for key, score in self.leaders)
        ticks = Scale.apart(self.scale.timed, *y.ticks())
        return Chart(
            title=title,
            x_ticks=[(x.at(tick), write(tick)) for tick in x.ticks(smallest_step)],
            y_ticks=[(y.at(tick), ticks(tick)) for tick in y.ticks()],
            dots=dots,
            climb=f"M0 {y.at(self.baseline)}{steps}H100",
            rules=self._rules(),
            off_scale=[f"{name} {self.scale(score)}" for name, score in self.marks if not y.covers(score)],
        )

    def _rules(self) -> list[Rule]:
        """The baseline is labelled on the right and the rest on the left, where the climb is not."""
        at = self.y.at(self.baseline)
        rules, free = [Rule(f"baseline {self.scale(self.baseline)}", True, at, at)], 0.0
        for name, score in sorted(self.marks, key=lambda mark: -mark[1]):
            if self.y.covers(score):
                at = self.y.at(score)
                rules.append(Rule(f"{name} {self.scale(score)}", False, at, max(at, free)))
                free = max(at, free) + _LABEL_HEIGHT
        return rules


def gain_axis(gains: Iterable[Gain]) -> Axis:
    """For intervals drawn beside zero."""
    return Axis.around([0.0, *(end for gain in gains for end in (gain.low, gain.high))], margin=0.04)
