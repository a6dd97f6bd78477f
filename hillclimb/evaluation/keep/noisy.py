"""The rule for a noisy scalar: duels of fresh pairs. Stored runs may drop a candidate, but never keep one."""

import math
from statistics import fmean, median

from hillclimb.evaluation.keep import stats
from hillclimb.evaluation.keep.match import Match, Pair, Rule
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Decision, Reason, Stage
from hillclimb.model.text import count
from hillclimb.model.trial import Split

# Each run of a challenger for the lead counts its gain in σ, within these limits and less this toll.
_MOST_LOST, _MOST_WON, _TOLL = -1.0, 2.0, 0.2
_LEAD_BAR, _LEAD_FLOOR = 1.5, -1.5
_GATE_FLOOR, _HINT_OF_HARM = 0.1, 0.5  # the gate gives up when both wealths are below these
_RECENT_RUNS = 10
_NOISE_RUNS, _NOISE_LEADERS = 40, 4
_BAD_RUNS_TO_REVOKE = 3


def _points(gains: list[float], noise: float) -> float:
    unit = noise or stats.spread(gains) or 1.0
    return sum(min(max(gain / unit, _MOST_LOST), _MOST_WON) - _TOLL for gain in gains)


class NoisyRule(Rule):
    def lead(self, match: Match) -> Decision:
        runs = self.stored(match.challenger, match.split)
        noise, pairs = self._noise(match), 0
        while True:
            held = self.stored(match.holder, match.split)[-_RECENT_RUNS:]
            theirs = median(map(match.value, held))
            gains = [match.sign * (match.value(trial) - theirs) for trial in runs]
            # Only the two runs of a pair are sure to share a seed and a machine.
            if pairs and (self.plan.seeded or len({trial.machine for trial in (*runs, *held)}) > 1):
                gains = [match.difference(pair) for pair in self.taken]
                noise = 0.0 if self.plan.seeded else noise
            points = _points([gain - match.needed for gain in gains], noise)
            # No single run decides, for it may be an outlier, or the leader's runs may have gone stale.
            decided = pairs and not (_LEAD_FLOOR < points < _LEAD_BAR and any(gains))
            if decided or pairs >= self.plan.lead_pairs or not self.affords_a_pair():
                break
            self.pair(match)
            pairs += 1
        gain = median(gains)
        reason = Reason.LEADS if points > 0 else Reason.WITHIN_NOISE if gain > 0 else Reason.NO_CHANGE
        detail = f"Over {count(len(gains), 'run')} it is typically {match.change(gain)}."
        return match.decide(reason, detail, None, (theirs + match.sign * gain, theirs), pairs=pairs)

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
            lost = enough.value < _GATE_FLOOR and worse.value < _HINT_OF_HARM
            all_ties = len(pairs) >= _RECENT_RUNS and not any(map(match.difference, pairs))
            if max(enough.value, worse.value) >= bar or lost or (all_ties and match.needed >= 0):
                break
        evidence = {"wealth": enough.value, "bar": bar, "level": match.level}
        if enough.value >= bar:
            return self._bad_tail(match, pairs) or self._describe(match, Reason.KEPT, pairs, **evidence)
        if worse.value >= bar:
            return self._describe(match, Reason.WORSE, pairs, **evidence)
        reason = Reason.TOO_SMALL if enough.value < 1 and better.value > 2 else Reason.WITHIN_NOISE
        return self._describe(match, reason, pairs, **evidence)

    def estimate(self, match: Match, pairs: int) -> Decision:
        sample = [self.pair(match) for _ in range(pairs)]
        decision = self._describe(match, Reason.KEPT, sample)
        if match.stage is Stage.CLOSING and decision.gain and decision.gain.estimate > match.needed:
            return self._bad_tail(match, sample, _BAD_RUNS_TO_REVOKE) or decision
        return decision

    def standing(self, match: Match) -> tuple[float, float]:
        scores = [match.value(trial) for trial in self.state.trials[match.challenger, Split.TRAIN]]
        return median(scores), self._noise(match) / math.sqrt(len(scores))

    def _bad_tail(self, match: Match, won: list[Pair], bad_runs: int = 0) -> Decision | None:
        """A duel judges the typical run. If the mean is in doubt, measure on, and object if it is worse.

        To object also takes `bad_runs` runs of the challenger that are worse than any of the holder's.
        """
        pairs = list(won)
        gains = [match.difference(pair) - match.needed for pair in pairs]
        gains += self._bad_memory(match, pairs, min(gains))
        while stats.t_score(gains) < 1 and self._may_go_on(pairs):
            pairs.append(self.pair(match))
            gains.append(match.difference(pairs[-1]) - match.needed)
        their_worst = min(match.sign * match.value(theirs) for _, theirs in pairs)
        below = sum(match.sign * match.value(ours) < their_worst for ours, _ in pairs)
        mean = fmean(gains) + match.needed
        if mean >= min(match.needed, 0.0) or below < bad_runs:
            return None
        detail = f"Its typical run is better, but over {len(pairs)} pairs its mean is {match.change(mean)}."
        ours, theirs = zip(*pairs, strict=True)
        scores = match.mean(ours), match.mean(theirs)
        return match.decide(Reason.BAD_TAIL, detail, None, scores, pairs=len(pairs))

    def _bad_memory(self, match: Match, pairs: list[Pair], lowest: float) -> list[float]:
        """The gain of the challenger's worst run before these pairs, if it is lower than any of theirs."""
        machine = pairs[0][1].machine
        usual = median(match.value(theirs) for _, theirs in pairs if theirs.machine == machine)
        earlier = self.state.trials[match.challenger, match.split][-len(pairs) - _RECENT_RUNS : -len(pairs)]
        values = [match.value(run) for run in earlier if run.machine == machine]
        gains = sorted(match.sign * (value - usual) - match.needed for value in values)
        return [gain for gain in gains[:1] if gain < lowest]

    def _may_go_on(self, pairs: list[Pair]) -> bool:
        return len(pairs) < self.plan.pair_cap and self.affords_a_pair()

    def _noise(self, match: Match) -> float:
        """The σ of one run, from the latest runs of the latest leaders."""
        gaps: list[float] = []
        for candidate in {BASELINE, match.holder, *self.state.leaders[-_NOISE_LEADERS:]} - {match.challenger}:
            trials = self.state.trials.get((candidate, match.split), [])[-_NOISE_RUNS:]
            for machine in {trial.machine for trial in trials}:
                gaps += stats.steps([match.value(trial) for trial in trials if trial.machine == machine])
        return stats.spread(gaps)

    @staticmethod
    def _describe(match: Match, reason: Reason, sample: list[Pair], **evidence: float) -> Decision:
        gain = stats.hodges_lehmann([match.difference(pair) for pair in sample])
        theirs = median(match.value(holder) for _, holder in sample)
        detail = f"Over {count(len(sample), 'fresh pair')} it is typically {match.change(gain.estimate)}."
        scores = (theirs + match.sign * gain.estimate, theirs)
        return match.decide(reason, detail, gain, scores, pairs=len(sample), **evidence)
