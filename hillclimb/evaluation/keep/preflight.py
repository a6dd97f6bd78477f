"""What the baseline's first runs say about the measure, and how to spend a budget on it."""

import math
from itertools import combinations
from statistics import fmean, median, stdev

from attrs import define, evolve, field

from hillclimb.errors import UsageError
from hillclimb.evaluation.keep import stats
from hillclimb.evaluation.keep.cases import LOOKS, shared_variance
from hillclimb.evaluation.keep.exact import alike
from hillclimb.evaluation.keep.match import Meter
from hillclimb.evaluation.keep.notices import notices
from hillclimb.evaluation.keep.terms import Terms
from hillclimb.model.budget import DEFAULT_ATTEMPTS
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Calibration
from hillclimb.model.trial import Split, Trial

_NIGHT, _FEWEST_IN_A_NIGHT = 8 * 3600, 80  # without a limit, a slow measure is still sized to one night
_TIGHT, _AMPLE = 40, 160  # runs
_FEW_UNITS = 30
_SEEDS = 5
_FEWEST_REPEATS = _CLOSING_PASSES = 4
_CHEAP_REBUILD = 4.0  # seconds for a pair on fresh copies
_FEWEST_SEARCH_RUNS = 3  # one to see that the scope matters, and two for a candidate
_FEWEST_BASELINE_RUNS = 4


@define
class _Sample:
    """The baseline against itself: pairs that share one copy, then pairs of fresh copies."""

    paired: list[Trial]
    singles: list[Trial] = field(factory=list)
    one_copy: int = 0
    """How many of the paired runs share a copy."""
    fresh_seconds: float = math.inf
    """What a pair on fresh copies takes, with its builds and warm-ups."""

    @property
    def trials(self) -> list[Trial]:
        return self.paired + self.singles

    @property
    def steady(self) -> bool:
        return all(alike(self.trials[0], trial) for trial in self.trials)


def calibrate(terms: Terms, meter: Meter) -> Calibration:
    _check_cases(terms)
    warm_ups = 2 * bool(terms.state.spent.warm_ups)
    fewest_here = terms.state.spent.measure_runs + _FEWEST_BASELINE_RUNS + bool(terms.units) + warm_ups
    if meter.runs_left() < 2:
        guess = Calibration(0.0, deterministic=bool(terms.problem.deterministic))
        raise _refusal(terms, guess, fewest_here + _minimum(terms, guess))
    sample = _run_baseline(terms, meter)
    trials = sample.trials
    for name in terms.problem.hold:
        if terms.metric(name) and name not in trials[0].metrics:
            raise UsageError(f"`hold` names the metric {name!r}, but the measure does not report it.")
    held_out = meter.run(BASELINE, Split.TEST) if terms.units else None
    plan = _with_rebuilds(terms, _describe(terms, sample), sample.fresh_seconds)
    if meter.runs_left() < (needed := _minimum(terms, plan)):
        raise _refusal(terms, plan, min(terms.state.spent.measure_runs, fewest_here) + needed)
    plan = _size(terms, plan, _affordable(meter, plan.seconds))
    plan = evolve(plan, detectable=_detectable(terms, plan))
    return evolve(plan, notices=tuple(notices(terms, plan, trials, held_out)))


def _run_baseline(terms: Terms, meter: Meter) -> _Sample:
    if terms.problem.deterministic:
        trial = meter.run(BASELINE)
        return _Sample([], [trial], fresh_seconds=math.inf if terms.problem.setup else 2 * trial.seconds)
    sample = _Sample([*meter.pair(BASELINE, BASELINE)])
    runs = _affordable(meter, sample.trials[0].seconds)
    # Coarse scores tie by chance, so it takes several seeds to call one deterministic.
    while runs >= _TIGHT and sample.steady:
        if len(sample.singles) == _SEEDS - 1:
            return sample
        start, fresh = terms.state.spent.seconds, len(sample.singles) == _SEEDS - 2
        sample.singles.append(meter.run(BASELINE, fresh_copy=fresh))
        sample.fresh_seconds = 2 * (terms.state.spent.seconds - start)
    on_one_copy, on_fresh = (1, 1) if runs < _TIGHT else (2, 1) if runs < _AMPLE or terms.units else (3, 3)
    for _ in range(on_one_copy - 1):
        sample.paired += meter.pair(BASELINE, BASELINE)
    sample.one_copy = len(sample.paired)
    for _ in range(on_fresh if meter.runs_left() >= 2 else 0):
        start = terms.state.spent.seconds
        sample.paired += meter.pair(BASELINE, BASELINE, fresh_copy=True)
        sample.fresh_seconds = terms.state.spent.seconds - start
    return sample


def _with_rebuilds(terms: Terms, plan: Calibration, fresh_seconds: float) -> Calibration:
    """Copy noise too small for preflight to see can still fool the gate, so rebuild wherever it is cheap."""
    if plan.copy_noise:
        return evolve(plan, rebuild=True, seconds=max(plan.seconds, fresh_seconds / 2))
    if terms.state.budget.measure_runs and terms.state.spent.warm_ups:
        return plan
    cheap = min(_CHEAP_REBUILD, (terms.state.budget.time or math.inf) / 2000)
    return evolve(plan, rebuild=fresh_seconds <= cheap)


def _affordable(meter: Meter, seconds: float) -> float:
    runs = meter.runs_left()
    return runs if runs < math.inf or not seconds else max(_FEWEST_IN_A_NIGHT, _NIGHT / seconds)


def _describe(terms: Terms, sample: _Sample) -> Calibration:
    problem, trials = terms.problem, sample.trials
    scores, steady = [trial.score or 0.0 for trial in trials], sample.steady and problem.time is None
    plan = Calibration(
        score=fmean(scores) if terms.units and not steady else median(scores),
        deterministic=steady if problem.deterministic is None else problem.deterministic,
        seconds=median(trial.seconds for trial in trials),
        cost_usd=fmean(trial.cost_usd for trial in trials),
        split_sizes=terms.split_sizes,
    )
    if steady:
        return plan
    one, fresh = scores[: sample.one_copy], scores[sample.one_copy : len(sample.paired)]
    within, across, noise = _within_pairs(one), _within_pairs(fresh), _among(scores)
    sticks = across > 2 * within and (not within or (len(fresh) > 2 and _among(fresh) > 3 * _among(one)))
    return evolve(
        plan,
        noise=noise,
        copy_noise=math.sqrt(across**2 - within**2) if sticks else 0.0,
        seeded=max(within, across) < noise / 5,
        shared_noise=terms.by_case and shared_variance([trials], terms.units) > 3,
    )


def _within_pairs(scores: list[float]) -> float:
    return stats.spread(stats.steps(scores)[::2])


def _among(scores: list[float]) -> float:
    return stats.spread([one - other for one, other in combinations(scores, 2)])


def _check_cases(terms: Terms) -> None:
    fewest = stats.fewest_units(_scarce_level(terms)) if terms.by_case else 1
    train, test = terms.unit_count(Split.TRAIN), terms.unit_count(Split.TEST)
    if terms.units and (test < fewest or not train):
        raise UsageError(
            f"Too few cases to prove a gain: there are {train} in train and {test} in test, counting a group "
            f"as one. The minimum is 1 in train and {fewest} in test. Add cases (40 or more work well), or "
            "assign them in a `split` column."
        )


def _scarce_reads(terms: Terms) -> int:
    return min(2, terms.state.budget.test_reads or 2)


def _scarce_level(terms: Terms) -> float:
    return stats.level(1, terms.keep.alpha, _scarce_reads(terms))


def _minimum(terms: Terms, plan: Calibration) -> int:
    """The fewest runs, after preflight, in which a gain can be found and proved."""
    if plan.deterministic:
        return _FEWEST_SEARCH_RUNS + 1 + _FEWEST_REPEATS + (3 if terms.units else 0)
    pairs = 2 if terms.by_case and not plan.shared_noise else stats.fewest_pairs(_scarce_level(terms))
    return _FEWEST_SEARCH_RUNS + 2 * (pairs + plan.shared_noise) + 4 * bool(terms.state.spent.warm_ups)


def _refusal(terms: Terms, plan: Calibration, runs: int) -> UsageError:
    budget, limits = terms.state.budget, []
    if budget.measure_runs:
        limits.append(f"budget.measure_runs to at least {runs}")
    if budget.time and plan.seconds:
        seconds = math.ceil(terms.state.spent.seconds + 1.5 * runs * plan.seconds)  # with room for warm-ups
        limits.append(f"budget.time to at least {seconds}s plus the agents' time")
    if budget.cost and plan.cost_usd:
        limits.append(f"budget.cost to at least ${(runs + 1) * plan.cost_usd:.2f} plus the agents' cost")
    return UsageError(
        f"The budget is too small to prove a gain, which takes a minimum of {runs} runs of this measure. "
        f"Set {' and '.join(limits) or 'a budget with room for them'}."
    )


def _size(terms: Terms, plan: Calibration, runs: float) -> Calibration:
    """Keep up to about 60% of the runs for the last gate and the closing, or what a proof needs."""
    budget, spare = terms.state.budget, min(runs, 1e6)
    tight = runs < _AMPLE and not plan.deterministic
    few_units = terms.by_case and terms.unit_count(Split.TEST) < _FEW_UNITS
    reads = _scarce_reads(terms) if tight or few_units or (budget.test_reads or 3) <= 2 else None
    fewest = stats.fewest_pairs(stats.level(1, terms.keep.alpha, reads))
    pair_cap = _clamp(max(spare / 6, min(spare / 4, 10)), fewest, plan.pair_cap)
    closing_pairs = _clamp(spare / 8, 0, plan.closing_pairs)
    if terms.by_case and not plan.shared_noise:
        pair_cap = _clamp(spare / 8, 1, plan.pair_cap)
        closing_pairs = _clamp(spare / 20, 1, _CLOSING_PASSES)
    elif closing_pairs < stats.FEWEST_FOR_INTERVAL:
        closing_pairs = 0
    each = (spare - 2 * (pair_cap + closing_pairs)) / (budget.attempts or DEFAULT_ATTEMPTS)
    return evolve(
        plan,
        pair_cap=pair_cap,
        closing_pairs=closing_pairs,
        lead_pairs=plan.lead_pairs if each >= 5 else 2 if each >= 3 else 0,
        repeats=_clamp(spare / 2, _FEWEST_REPEATS, plan.repeats),
        reads=reads,
    )


def _clamp(value: float, low: int, high: int) -> int:
    return max(low, min(int(value), high))


def _detectable(terms: Terms, plan: Calibration) -> float:
    allowed = stats.level(1, terms.keep.alpha, plan.reads)
    if terms.by_case:
        test = terms.state.trials[BASELINE, Split.TEST][0]
        mean = fmean(test.cases.values())
        scale = abs((test.score or 0.0) / mean) if mean else 1.0
        swing = 1.0 if set(test.cases.values()) <= {0, 1} else stdev(test.cases.values())
        fewest = scale * swing * stats.fewest_units(allowed) / terms.unit_count(Split.TEST)
        return math.hypot(fewest, 4 * plan.noise / math.sqrt(min(plan.pair_cap, LOOKS[-1])))
    # Fitted to simulation: the gain that a duel keeps about four times in five.
    return plan.noise * 3.2 * math.sqrt(-math.log(allowed) / plan.pair_cap)
