"""The rule for a noisy scalar: duels of fresh pairs. Stored runs may drop a candidate, but never keep one."""

import math
from statistics import fmean, median

from hillclimb.evaluation.keep import stats
from hillclimb.evaluation.keep.match import Match, Pair, Rule, change, counted
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Decision, Reason
from hillclimb.model.trial import Split

_SCREEN = 0.4  # σ that a first run or pair must gain to earn a duel
_LEAD_BAR, _LEAD_FLOOR = 1.5, 0.3
_GATE_FLOOR = 0.1
_RECENT_RUNS = 10
_NOISE_RUNS, _NOISE_LEADERS = 40, 4
_BAD_RUNS_TO_REVOKE = 3


class NoisyRule(Rule):
    def lead(self, match: Match) -> Decision:
        ours = median(map(match.value, self.stored(match.challenger, match.split)))
        theirs = median(map(match.value, self.stored(match.holder, match.split)[-_RECENT_RUNS:]))
        gain, noise = match.sign * (ours - theirs), self._noise(match)
        if not self.plan.lead_pairs or not self.affords():
            reason = Reason.LEADS if gain > match.needed + _SCREEN * noise else Reason.NO_CHANGE
            return match.decide(reason, f"On one run it is {change(gain)}.", None, (ours, theirs))
        pairs, wealth = [], stats.Wealth(noise)
        if gain <= match.needed + _SCREEN * noise:
            # Drift or an outlier may have spoilt the first run.
            pairs.append(self.pair(match))
            if match.difference(pairs[0]) <= match.needed + (0 if self.plan.seeded else _SCREEN * noise):
                return self._describe(match, Reason.NO_CHANGE, pairs)
        for _ in range(self.plan.lead_pairs):
            if not (_LEAD_FLOOR <= wealth.value < _LEAD_BAR and self.affords()):
                break
            pairs.append(self.pair(match))
            wealth.bet(match.difference(pairs[-1]) - match.needed)
        if not pairs:
            pairs.append(self.pair(match))
        reason = Reason.LEADS if wealth.value >= _LEAD_BAR else Reason.WITHIN_NOISE
        return self._describe(match, reason, pairs, wealth=wealth.value, bar=_LEAD_BAR)

    def gate(self, match: Match) -> Decision:
        noise, bar = self._noise(match), 1 / match.level
        enough, better, worse = stats.Wealth(noise), stats.Wealth(noise), stats.Wealth(noise)
        pairs: list[Pair] = []
        while not pairs or self._may_go_on(pairs):
            pairs.append(self.pair(match))
            difference = match.difference(pairs[-1])
            enough.bet(difference - match.needed)
            better.bet(difference)
            worse.bet(min(match.needed, 0.0) - difference)
            if max(enough.value, worse.value) >= bar or (enough.value < _GATE_FLOOR and worse.value < 1):
                break
            if len(pairs) >= _RECENT_RUNS and not any(map(match.difference, pairs)) and match.needed >= 0:
                break
        evidence = {"wealth": enough.value, "bar": bar, "level": match.level}
        if enough.value >= bar:
            return self._bad_tail(match, pairs) or self._describe(match, Reason.KEPT, pairs, **evidence)
        if worse.value >= bar:
            return self._describe(match, Reason.WORSE, pairs, **evidence)
        reason = Reason.TOO_SMALL if better.value >= bar else Reason.WITHIN_NOISE
        return self._describe(match, reason, pairs, **evidence)

    def estimate(self, match: Match, pairs: int) -> Decision:
        sample = [self.pair(match) for _ in range(pairs)]
        decision = self._describe(match, Reason.KEPT, sample)
        if match.level and decision.gain and decision.gain.low > match.needed:
            return self._bad_tail(match, sample, _BAD_RUNS_TO_REVOKE) or decision
        return decision

    def standing(self, match: Match) -> tuple[float, float]:
        scores = [match.value(trial) for trial in self.state.trials[match.challenger, Split.TRAIN]]
        return median(scores), self._noise(match) / math.sqrt(len(scores))

    def _bad_tail(self, match: Match, won: list[Pair], bad_runs: int = 0) -> Decision | None:
        """A duel judges the typical run. Where the mean is in doubt, measure on, and object if it is worse."""
        pairs = list(won)
        gains = [match.difference(pair) - match.needed for pair in pairs]
        while stats.t_score(gains) < 1 and self._may_go_on(pairs):
            pairs.append(self.pair(match))
            gains.append(match.difference(pairs[-1]) - match.needed)
        their_worst = min(match.sign * match.value(theirs) for _, theirs in pairs)
        below = sum(match.sign * match.value(ours) < their_worst for ours, _ in pairs)
        mean = fmean(gains) + match.needed
        if mean >= min(match.needed, 0.0) or below < bad_runs:
            return None
        detail = f"Its typical run is better, but over {len(pairs)} pairs its mean is {change(mean)}."
        ours, theirs = zip(*pairs, strict=True)
        return match.decide(
            Reason.BAD_TAIL, detail, None, (match.mean(ours), match.mean(theirs)), pairs=len(pairs)
        )

    def _may_go_on(self, pairs: list[Pair]) -> bool:
        return len(pairs) < self.plan.pair_cap and self.affords()

    def _noise(self, match: Match) -> float:
        """The σ of one run, from the latest runs of the latest leaders."""
        gaps: list[float] = []
        for candidate in {BASELINE, match.holder, *self.state.leaders[-_NOISE_LEADERS:]} - {match.challenger}:
            trials = self.state.trials.get((candidate, match.split), [])[-_NOISE_RUNS:]
            gaps += stats.steps([match.value(trial) for trial in trials])
        return stats.spread(gaps)

    @staticmethod
    def _describe(match: Match, reason: Reason, sample: list[Pair], **evidence: float) -> Decision:
        gain = stats.hodges_lehmann([match.difference(pair) for pair in sample])
        theirs = median(match.value(holder) for _, holder in sample)
        detail = f"Over {counted(len(sample), 'fresh pair')} it is typically {change(gain.estimate)}."
        scores = (theirs + match.sign * gain.estimate, theirs)
        return match.decide(reason, detail, gain, scores, pairs=len(sample), **evidence)
