"""What a search has used up, and how much of its budget that leaves."""

import math
from collections import Counter

from hillclimb.model import events
from hillclimb.model.budget import DEFAULT_ATTEMPTS, Budget, BudgetLeft
from hillclimb.model.calls import Failure
from hillclimb.model.trial import Trial

_REFUSALS = (Failure.AUTH, Failure.USAGE_LIMIT, Failure.TRANSIENT)


class Spending:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.measure_runs = 0
        """Warm-ups included."""
        self.warm_ups = 0
        self.test_reads = 0
        self.faults = 0
        self.cost_usd = 0.0
        """The part of the spend that is known."""
        self.agent_cost_usd = 0.0
        self.preflight_judging_usd = 0.0
        self.unpriced_calls = 0
        self.calls: list[events.Called] = []
        self.calls_for: Counter[str] = Counter()
        """How many calls, retries included, each candidate has had."""
        self.usual_call_seconds = 0.0
        """A moving mean over paid attempts."""

    @property
    def total_usd(self) -> float | None:
        """None if any part is unknown."""
        return None if self.unpriced_calls else round(self.cost_usd, 6)

    def left_of(self, limits: Budget, attempts: int) -> BudgetLeft:
        share, left = 1.0, math.inf
        if limits.attempts:
            share, left = 1 - attempts / limits.attempts, limits.attempts - attempts
        spending = (
            (self.seconds, limits.time),
            (self.cost_usd, limits.cost),
            (self.measure_runs, limits.measure_runs),
        )
        for spent, limit in spending:
            if limit and spent:
                share = min(share, 1 - spent / limit)
                if attempts:
                    left = min(left, attempts * (limit - spent) / spent)
        return BudgetLeft(DEFAULT_ATTEMPTS if left == math.inf else max(0, math.ceil(left)), max(0.0, share))

    def add_call(self, call: events.Called, *, is_paid_attempt: bool) -> None:
        self.calls.append(call)
        result, usual = call.result, self.usual_call_seconds
        if call.candidate and call.purpose == "attempt":
            self.calls_for[call.candidate] += 1
        if is_paid_attempt and result.is_worth_scoring:
            self.usual_call_seconds += 0.3 * (call.seconds - usual) if usual else call.seconds
        if result.cost_usd is None:
            turned_away = result.failure in _REFUSALS and result.tokens is None
            self.unpriced_calls += not turned_away
        else:
            self.cost_usd += result.cost_usd
            self.agent_cost_usd += result.cost_usd

    def add_trial(self, trial: Trial) -> None:
        self.measure_runs += 1 + trial.warm_ups
        self.warm_ups += trial.warm_ups
        self.faults += trial.faults
        self.cost_usd += trial.cost_usd

    def add(self, spent: events.Spent) -> None:
        self.measure_runs += spent.runs
        self.test_reads += spent.test_reads
        self.faults += spent.faults
        self.cost_usd += spent.cost_usd
