"""The rule for cases: a gain has to show across units that played no part in choosing the challenger."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from statistics import fmean

from attrs import evolve, frozen

from hillclimb.evaluation.keep import stats
from hillclimb.evaluation.keep.match import Match, Meter, Rule
from hillclimb.evaluation.keep.noisy import NoisyRule
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Decision, Gain, Reason
from hillclimb.model.state import State
from hillclimb.model.text import count
from hillclimb.model.trial import Split, Trial, case_means

Trials = Sequence[Trial]

LOOKS = (1, 2, 4, 8)
"""The passes of each side after which a noisy gate looks at the cases."""
_LEAD_LOOKS = ((1, -0.5), (2, 0.0), (4, 0.5))  # passes, and the t-score needed to go on
_HINT_OF_SHARED_LUCK = 1.6
_CLEAR = 2.0  # a t-score


def passes(score: float, sign: int) -> bool:
    """Full marks for a score, or nothing at all for a loss."""
    return score >= 1 if sign > 0 else score <= 0


def unit_totals(scores: Mapping[str, float], units: Mapping[str, str]) -> list[float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for case in sorted(scores):
        totals[units[case]] += scores[case]
    return [round(total, 12) for total in totals.values()]


def shared_variance(series: Sequence[Trials], units: Mapping[str, str]) -> float:
    latest = [trials[-LOOKS[-1] :] for trials in series if trials]
    return stats.shared_variance([[unit_totals(run.cases, units) for run in runs] for runs in latest])


def flaky(trials: Trials) -> set[str]:
    """Cases that passed or failed outright in one run of a candidate, and did not in another."""
    return {
        case
        for trial in trials[1:]
        for case, score in trial.cases.items()
        if score != (first := trials[0].cases.get(case, score)) and {score, first} & {0, 1}
    }


@frozen
class _Sample:
    """Both sides' passes over one split, unit by unit, in the units of the score."""

    totals: list[float]
    sizes: list[int]
    swing: float
    scores: tuple[float, float]
    gain: float
    passes: int

    def beyond(self, needed: float) -> list[float]:
        return [total - needed * size for total, size in zip(self.totals, self.sizes, strict=True)]


class CaseRule(Rule):
    def __init__(self, state: State, meter: Meter, units: Mapping[str, str]) -> None:
        super().__init__(state, meter)
        self._units = units

    def lead(self, match: Match) -> Decision:
        most = min(self.plan.lead_pairs, _LEAD_LOOKS[-1][0]) if self.state.noisy else 1
        looks = [look for look in _LEAD_LOOKS if look[0] <= most] if most > 1 else [(1, 0.0)]
        # A leader's first passes won it its place, so they flatter it.
        theirs = self.stored(match.holder, Split.TRAIN, 2 * most if most > 1 else 1)[-max(most, 1) :]
        for runs, bar in looks:
            sample = self._sample(match, self.stored(match.challenger, Split.TRAIN, runs), theirs)
            if stats.t_score(sample.beyond(match.needed)) <= bar:
                return self._describe(match, Reason.NO_CHANGE, sample)
        if sample.gain <= match.needed:
            return self._describe(match, Reason.NO_CHANGE, sample)
        screen = evolve(match, split=Split.SCREEN)
        if Split.SCREEN in self.plan.split_sizes and self._stored_sample(screen).gain < match.needed:
            return match.decide(Reason.OVERFIT, "Its gain on train did not carry over to other cases.")
        return self._describe(match, Reason.LEADS, sample)

    def gate(self, match: Match) -> Decision:
        most = self.plan.pair_cap if self.state.noisy else 1
        if self.plan.shared_noise:  # A duel will follow, and needs its own pairs.
            most = int(max(1, min(most, self.meter.runs_left() / 2 - most)))
        looks = [runs for runs in LOOKS if runs <= most]
        if self.plan.reads:
            looks = looks[-1:]  # Few units cannot afford to share the level among looks.
        ours: list[Trial] = []
        theirs: list[Trial] = []
        for look, runs in enumerate(looks):
            self._extend(match, ours, theirs, runs)
            sample = self._sample(match, ours, theirs)
            allowed = match.level * runs / sum(looks)
            p = stats.sign_flip(sample.beyond(match.needed))
            unharmed = match.needed < 0 and min(sample.totals) >= 0
            if (p <= allowed or unharmed) and sample.gain > match.needed:
                return self._confirm(match, self._describe(match, Reason.KEPT, sample, p=p, level=allowed))
            if stats.t_score(sample.beyond(match.needed)) < (look - 1) / 2 or len(ours) < runs:
                break
        return self._describe(match, self._why_not(match, sample), sample, p=p, level=allowed)

    def estimate(self, match: Match, pairs: int) -> Decision:
        if not pairs or (match.split is not Split.HOLDOUT and not self.state.noisy):
            return self._describe(match, Reason.KEPT, self._stored_sample(match))
        ours, theirs = zip(*(self.pair(match) for _ in range(pairs if self.state.noisy else 1)), strict=True)
        return self._describe(match, Reason.KEPT, self._sample(match, ours, theirs))

    def standing(self, match: Match) -> tuple[float, float]:
        scores = [match.value(trial) for trial in self.state.trials[match.challenger, Split.TRAIN]]
        return fmean(scores), self.plan.noise / len(scores) ** 0.5

    def _extend(self, match: Match, ours: list[Trial], theirs: list[Trial], runs: int) -> None:
        if not self.state.noisy:
            ours += self.stored(match.challenger, match.split)
            theirs += self.stored(match.holder, match.split)
        while len(ours) < runs and (not ours or self.affords_a_pair()):
            challenger, holder = self.pair(match)
            ours.append(challenger)
            theirs.append(holder)

    def _confirm(self, match: Match, kept: Decision) -> Decision:
        """If a whole run can be lucky, its cases are not separate witnesses, so it takes a duel too."""
        if not self.state.noisy:
            return kept
        if not self.plan.shared_noise:
            # Preflight's few runs can miss this, so every run at hand is asked, and a hint is enough.
            self.stored(match.challenger, Split.TRAIN, LOOKS[-1])
            sides = product((match.challenger, match.holder), {Split.TRAIN, match.split})
            if (
                shared_variance([self.state.trials[side] for side in sides], self._units)
                < _HINT_OF_SHARED_LUCK
            ):
                return kept
        duel = NoisyRule(self.state, self.meter).gate(match)
        return evolve(kept, evidence={**kept.evidence, **duel.evidence}) if duel.passed else duel

    def _why_not(self, match: Match, sample: _Sample) -> Reason:
        if stats.sign_flip([-total for total in sample.beyond(min(match.needed, 0.0))]) <= match.level:
            return Reason.WORSE
        if match.needed > 0 and stats.sign_flip(sample.totals) <= match.level:
            return Reason.TOO_SMALL
        train = self._stored_sample(evolve(match, split=Split.TRAIN))
        if stats.t_score(train.totals) >= _CLEAR and sample.gain <= train.gain / 3:
            return Reason.OVERFIT
        return Reason.WITHIN_NOISE if any(sample.totals) else Reason.NO_CHANGE

    def _stored_sample(self, match: Match) -> _Sample:
        ours, theirs = (self.stored(side, match.split) for side in (match.challenger, match.holder))
        return self._sample(match, ours[-LOOKS[-1] :], theirs[-LOOKS[-1] :])

    def _sample(self, match: Match, ours: Trials, theirs: Trials) -> _Sample:
        new, old = case_means(ours), case_means(theirs)
        scale = match.sign * self._scale(match)
        moves = {case: scale * (new[case] - old[case]) for case in new.keys() & old.keys()}
        sizes = list(Counter(self._units[case] for case in sorted(moves)).values())
        binary = set(theirs[0].cases.values()) <= {0, 1}
        swing = abs(scale) / len(ours) if binary else max(map(abs, moves.values()))
        scores = match.mean(ours), match.mean(theirs)
        gain = 0.0 if stats.same(*scores) else match.sign * (scores[0] - scores[1])
        return _Sample(unit_totals(moves, self._units), sizes, swing, scores, gain, len(ours))

    def _scale(self, match: Match) -> float:
        """What a point of the cases' mean is worth in the score, which may be a sum or a percentage."""
        for candidate in (match.holder, match.challenger, BASELINE):
            for trial in self.state.trials.get((candidate, match.split), [])[:1]:
                if mean := fmean(trial.cases.values()):
                    return abs(match.value(trial) / mean) or 1.0
        return 1.0

    @staticmethod
    def _describe(match: Match, reason: Reason, sample: _Sample, **evidence: float) -> Decision:
        better, worse = sum(t > 0 for t in sample.totals), sum(t < 0 for t in sample.totals)
        unit = "case" if len(sample.sizes) == sum(sample.sizes) else "group"
        detail = (
            f"On {count(len(sample.sizes), f'{match.split} {unit}')} it is {match.change(sample.gain)}: "
            f"{better} rose and {worse} fell."
        )
        gain = None
        if match.level or reason is Reason.KEPT:
            mean = stats.mean_gain(sample.totals, sample.sizes, sample.swing)
            reach = mean.high - mean.estimate
            gain = Gain(sample.gain, sample.gain - reach, sample.gain + reach)
        counts = {"units": len(sample.sizes), "better": better, "worse": worse, "passes": sample.passes}
        return match.decide(reason, detail, gain, sample.scores, **counts, **evidence)
