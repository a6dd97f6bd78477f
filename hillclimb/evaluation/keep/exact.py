"""The rule for a deterministic scalar: one run says it all, as long as repeats agree."""

from attrs import evolve

from hillclimb.evaluation.keep.match import Match, Rule
from hillclimb.evaluation.keep.stats import same
from hillclimb.model.evidence import Decision, Gain, Reason
from hillclimb.model.trial import Split, Trial


def alike(one: Trial, other: Trial) -> bool:
    """Coarse scores can tie by chance, so the cases behind them have to agree too."""
    return same(one.score or 0.0, other.score or 0.0) and all(
        same(score, other.cases.get(case, score)) for case, score in one.cases.items()
    )


class ExactRule(Rule):
    def lead(self, match: Match) -> Decision:
        return self._compare(match, Reason.LEADS)

    def gate(self, match: Match) -> Decision:
        return self._compare(match, Reason.KEPT)

    def estimate(self, match: Match, pairs: int) -> Decision:
        return evolve(self._compare(match, Reason.KEPT), reason=Reason.KEPT)

    def mismatch(self, match: Match, repeats: int) -> Decision | None:
        """Run the challenger again on new seeds and copies, and object if any run differs from its first."""
        first = self.stored(match.challenger, Split.TRAIN)[0]
        for repeat in range(repeats):
            if repeat and self.meter.runs_left() < 1:
                break
            again = self.meter.run(match.challenger, fresh_copy=self.plan.rebuild or not repeat)
            if not alike(first, again):
                scores = "It scored " + " and then ".join(
                    match.written(match.value(run), 6) for run in (first, again)
                )
                what = "Its cases changed between runs" if first.score == again.score else scores
                return match.decide(Reason.MISMATCH, f"{what}, so the measure now counts as noisy.")
        return None

    def _compare(self, match: Match, success: Reason) -> Decision:
        stored = (self.stored(side, match.split)[0] for side in (match.challenger, match.holder))
        ours, theirs = map(match.value, self.pair(match) if match.split is Split.HOLDOUT else stored)
        gain = 0.0 if same(ours, theirs) else match.sign * (ours - theirs)
        failure = Reason.TOO_SMALL if gain > 0 else Reason.WORSE if gain else Reason.NO_CHANGE
        detail = (
            f"It scores {match.written(ours, 6)} against {match.written(theirs, 6)}: {match.change(gain)}."
        )
        reason = success if gain > match.needed else failure
        return match.decide(reason, detail, Gain(gain, gain, gain), (ours, theirs))
