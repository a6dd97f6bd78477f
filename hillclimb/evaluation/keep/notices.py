"""What a user should know of the baseline's first runs before a search."""

import math
from collections.abc import Iterator, Mapping
from statistics import fmean

from hillclimb.evaluation.keep import stats
from hillclimb.evaluation.keep.cases import flaky, passes
from hillclimb.evaluation.keep.terms import Terms
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Calibration
from hillclimb.model.text import count, some
from hillclimb.model.trial import Split, Trial


def notices(terms: Terms, plan: Calibration, trials: list[Trial], held_out: Trial | None) -> Iterator[str]:
    first = trials[0]
    if terms.meets_target(plan.score):
        yield "The baseline already meets the target. Raise the target, or choose a cost to lower instead."
    elif not terms.problem.optimize and _lacks_headroom(first, terms.state.sign):
        yield (
            "The baseline leaves little or no headroom. Add harder cases, or make cost the goal: "
            "`optimize` a metric and `hold` the score."
        )
    if held_out and terms.by_case and _far_apart(first.cases, held_out.cases):
        yield (
            "The baseline scores very differently on train and test, so they may not be samples of one "
            "task, and gains on train may not carry over."
        )
    if plan.deterministic and len(trials) > 1:
        yield (
            "The score ignores HILLCLIMB_SEED. If the measure draws random numbers from a seed of its own, "
            "a gain holds for that seed only."
        )
    if plan.copy_noise:
        yield "The score seems to differ between copies of the same files, so each pair gets fresh copies."
    if terms.units and (unsteady := sorted(flaky(trials))):
        yield f"The baseline is flaky on {count(len(unsteady), 'train case')}: {some(unsteady)}."
    if plan.reads and (terms.units or not plan.deterministic):
        yield f"Data is scarce, so the whole error allowance goes to {count(plan.reads, 'read')}."
    if terms.units and Split.HOLDOUT not in plan.split_sizes:
        yield "There is no holdout, so the estimate will come from the test cases and be optimistic."
    for name in terms.problem.hold:
        if not terms.margin(name) and not terms.is_steady(name, BASELINE):
            yield f"The metric {name!r} is noisy, so it can hardly be shown to hold. Give it a margin."


def _lacks_headroom(trial: Trial, sign: int) -> bool:
    scores = trial.cases.values()
    if scores and all(0 <= score <= 1 for score in scores):
        return fmean(passes(score, sign) for score in scores) >= 0.95
    return sign < 0 and trial.score == 0


def _far_apart(train: Mapping[str, float], test: Mapping[str, float]) -> bool:
    one, other = list(train.values()), list(test.values())
    gap = abs(fmean(one) - fmean(other))
    chance = 3 * math.hypot(stats.standard_error(one), stats.standard_error(other))
    return gap > max(chance, 0.1 * max(abs(fmean(one)), abs(fmean(other))))
