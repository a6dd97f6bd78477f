"""Turns what a measure reported into a trial that is safe to store and to show."""

import random
from contextlib import suppress

from attrs import evolve

from hillclimb.evaluation.scores import Report, finite
from hillclimb.evaluation.steps import Job, Steps
from hillclimb.evaluation.values import MISS_COUNT, MISS_TEXT, Buggy, Reading
from hillclimb.model.trial import Miss, Split, Trial
from hillclimb.problem.spec import Problem

FEEDBACK_TEXT = 4000
NAME_TEXT = 200


class Readings:
    def __init__(self, problem: Problem, steps: Steps) -> None:
        self._problem = problem
        self._steps = steps
        self._optimized = None if problem.optimize == "score" else problem.optimize
        self._needed = [name for name in (self._optimized, *problem.hold) if name and name != "score"]

    def of(self, candidate: str, report: Report, job: Job) -> Reading:
        return self._reading(candidate, report, job, *self.scored(report))

    def plain(self, candidate: str, report: Report, job: Job) -> Reading:
        """With the measure's own score, whatever is being optimised."""
        return self._reading(candidate, report, job, _own_score(report), {})

    def of_failure(self, candidate: str, failure: Buggy, job: Job) -> Reading:
        error, cost = self._steps.explain(failure, job), settle(job.costs)
        trial = Trial(candidate, job.split, job.seed, error=error, cost_usd=cost, faults=len(job.faults))
        return Reading(evolve(trial, warm_ups=job.warm_ups))

    def scored(self, report: Report) -> tuple[float, dict[str, float]]:
        """The number that is being optimised, and the metrics."""
        score, metrics = _own_score(report), dict(report.metrics)
        if self._optimized:
            metrics["score"] = score
        else:
            metrics.pop("score", None)
        at_hand = {"seconds": report.seconds, "cost_usd": report.cost_usd}
        for name in self._needed:
            if (value := metrics.get(name, at_hand.get(name))) is None:
                raise Buggy(f"the result has no metric {name!r}, which `optimize` or `hold` names")
            metrics[name] = value
        return metrics.get(self._optimized or "score", score), metrics

    def _reading(
        self, name: str, report: Report, job: Job, score: float, metrics: dict[str, float]
    ) -> Reading:
        safe, train = self._steps.safe, job.split is Split.TRAIN
        trial = Trial(
            name,
            job.split,
            job.seed,
            score,
            seconds=report.seconds,
            cases=report.cases if self._problem.cases else self._safely_named(report.cases),
            metrics=self._safely_named(metrics),
            cost_usd=settle(job.costs),
            feedback=safe(report.feedback, FEEDBACK_TEXT) if train else "",
            misses=self._misses(report, job.seed) if train and report.cases else (),
            faults=len(job.faults),
            warm_ups=job.warm_ups,
            models={role: safe(model, NAME_TEXT) for role, model in report.models.items()},
        )
        return Reading(trial, tuple(report.claims))

    def _safely_named(self, values: dict[str, float]) -> dict[str, float]:
        return {self._steps.safe(name, NAME_TEXT): value for name, value in values.items()}

    def _misses(self, report: Report, seed: int) -> tuple[Miss, ...]:
        """The worst of the cases that fall short of 1, or of 0 where lower is better."""
        safe, sign = self._steps.safe, self._problem.case_sign
        full = max(sign, 0, *(sign * value for value in report.cases.values()))
        short = [case for case, value in report.cases.items() if sign * value < full]
        if len(short) > MISS_COUNT:  # ties start anywhere, so that prompts do not all show the same few
            start = random.Random(seed).randrange(len(short))
            short = short[start:] + short[:start]
        return tuple(
            Miss(
                safe(case, NAME_TEXT),
                safe(report.outputs.get(case, ""), MISS_TEXT),
                safe(report.case_feedback.get(case, ""), MISS_TEXT),
            )
            for case in sorted(short, key=lambda case: sign * report.cases[case])[:MISS_COUNT]
        )


def _own_score(report: Report) -> float:
    if report.score is not None:
        return report.score
    return finite(sum(report.cases.values()) / len(report.cases), "the mean of the cases")


def settle(costs: list[float]) -> float:
    """Empty a list that other threads may add to, and give its sum."""
    total = 0.0
    with suppress(IndexError):
        while True:
            total += costs.pop()
    return total
