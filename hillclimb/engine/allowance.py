"""How much of the budget is left for what, and when a search has to stop proposing."""

import math

from hillclimb.engine.session import Session
from hillclimb.model.candidate import Status
from hillclimb.model.events import StopReason
from hillclimb.model.trial import Split

PLATEAU_KINDS = 3
# A policy that only ever debugs tries no kinds at all, and still has to end.
_PATIENCE_STRETCH = 3
# Runs take longer than the baseline's did, what with builds, guards and slower candidates.
_TIME_MARGIN = 1.3
_RUNS_TO_SCORE_ONE = 2


class Allowance:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._state = session.state

    def seconds_left(self) -> float:
        limit = self._state.budget.time
        return limit - self._session.ledger.now() if limit else math.inf

    def seconds_to_search(self) -> float:
        """Until the time that is kept for the last gate and the closing."""
        limit = self._state.budget.time
        if not limit or not self._state.calibration:
            return self.seconds_left()
        closing = self._session.referee.reserve() * self._seconds_per_run() + min(2.0, limit / 10)
        return self.seconds_left() - min(closing, 0.7 * limit)

    def agent_timeout(self) -> float:
        """Short enough that what the agent leaves can still be scored."""
        to_score = 4 * _RUNS_TO_SCORE_ONE * self._seconds_per_run()
        left = self.seconds_to_search()
        return min(self._session.settings.agent.timeout, max(left - to_score, left / 2, 0.1))

    def dollars_for_a_call(self) -> float | None:
        limit = self._state.budget.cost
        return max(0.01, (limit - self._state.cost_usd) / max(1, self._working())) if limit else None

    def runs_left(self, seconds: float, cost_per_run: float) -> float:
        state, budget = self._state, self._state.budget
        left = budget.measure_runs - state.measure_runs if budget.measure_runs else math.inf
        if budget.time and seconds:
            left = min(left, self.seconds_left() / (seconds * _TIME_MARGIN))
        if budget.cost and cost_per_run:
            left = min(left, (budget.cost - state.cost_usd) / cost_per_run)
        return left

    def goal_reached(self) -> StopReason | None:
        session = self._session
        if session.council_sits():
            return StopReason.TARGET if session.council_is_satisfied() else None
        return session.referee.stop_reason()

    def no_more_candidates(self) -> StopReason | None:
        state = self._state
        if reason := self.goal_reached():
            return reason
        if state.budget.time and self.seconds_to_search() <= _RUNS_TO_SCORE_ONE * self._seconds_per_run():
            return StopReason.TIME
        if limit := state.budget.measure_runs:
            wanted = self._session.referee.reserve() + _RUNS_TO_SCORE_ONE * (len(state.board.in_flight) + 1)
            if state.measure_runs + wanted > limit:
                return StopReason.MEASURE_RUNS
        return StopReason.COST if self._over_cost(calls=0) else None

    def no_more_calls(self) -> StopReason | None:
        """Merges cost no call, so they may go on after this."""
        state, budget = self._state, self._state.budget
        if budget.attempts and state.attempts >= budget.attempts:
            return StopReason.ATTEMPTS
        if self._over_cost(calls=self._working() + 1):
            return StopReason.COST
        if budget.patience and state.misses >= budget.patience:
            varied = len(set(state.missed_kinds)) >= PLATEAU_KINDS
            if varied or state.misses >= _PATIENCE_STRETCH * max(budget.patience, PLATEAU_KINDS):
                return StopReason.PLATEAU
        return None

    def _over_cost(self, calls: int) -> bool:
        state, limit = self._state, self._state.budget.cost
        if not limit or not state.calibration:
            return False
        runs = self._session.referee.reserve() + _RUNS_TO_SCORE_ONE if state.calibration.cost_usd else 0
        per_call = (state.agent_cost_usd - state.preflight_judging_usd) / max(
            1, state.attempts - self._working()
        )
        sizes = state.calibration.split_sizes
        train, test, holdout = (sizes.get(split, 0) for split in (Split.TRAIN, Split.TEST, Split.HOLDOUT))
        # Preflight had the baseline judged on train and test. The gate adds the leader on test, and the
        # closing both sides of the holdout.
        judging = state.preflight_judging_usd * (test + 2 * holdout) / max(1, train + test)
        foreseen = calls * per_call + runs * state.calibration.cost_usd + judging
        return state.cost_usd + foreseen > limit * (1 + 1e-9)

    def _working(self) -> int:
        in_flight = list(self._state.board.in_flight)
        return sum(self._state.candidates[each].status is Status.WORKING for each in in_flight)

    def _seconds_per_run(self) -> float:
        return self._state.calibration.seconds * _TIME_MARGIN if self._state.calibration else 0.0
