"""How much of the budget is left for what, and when a search has to stop proposing."""

import math

from hillclimb.engine.session import Session
from hillclimb.model.budget import DEFAULT_ATTEMPTS, DEFAULT_PATIENCE
from hillclimb.model.candidate import Status
from hillclimb.model.events import StopReason
from hillclimb.model.trial import Split

PLATEAU_KINDS = 3
# A policy that only ever debugs tries no kinds at all, and still has to end.
_PATIENCE_STRETCH = 3
# Runs take longer than the baseline's did, what with builds, guards and slower candidates.
_TIME_MARGIN = 1.3
_RUNS_TO_SCORE_ONE = 2
_LEAST_DOLLARS = 1e-6


class Allowance:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._state = session.state
        self._grants: dict[str, float] = {}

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
        return min(self._session.settings.agent.timeout, self._seconds_for_a_call())

    def grant(self, candidate: str) -> None:
        """Set money aside for a call, so that all the calls in flight together stay within the budget."""
        if self._state.budget.cost:
            self._grants = {each: self._grants[each] for each in self._working() if each in self._grants}
            dollars, usual = self._dollars_free(), self._usual_cost()
            slots = self._session.settings.search.parallel - len(self._grants)
            # The first call gets it all, so no other starts until the price of one is known.
            sharing = min(slots, dollars // usual) if usual else slots if self._state.spent.calls_for else 1
            self._grants[candidate] = dollars / max(1, sharing)

    def dollars_for_a_call(self, candidate: str | None = None) -> float | None:
        limit = self._state.budget.cost
        return (
            max(0.01, self._grants.get(candidate or "", limit - self._state.spent.cost_usd))
            if limit
            else None
        )

    def runs_left(self, seconds: float, cost_per_run: float) -> float:
        state, budget = self._state, self._state.budget
        left = self._trials_left()
        if budget.time and seconds:
            left = min(left, self.seconds_left() / (seconds * _TIME_MARGIN))
        if budget.cost and cost_per_run:
            left = min(left, (budget.cost - state.spent.cost_usd) / cost_per_run)
        return left

    def goal_reached(self) -> StopReason | None:
        session = self._session
        if session.council_sits():
            if session.council_is_satisfied():
                return StopReason.TARGET
            reads = self._state.budget.test_reads
            return StopReason.TEST_READS if reads and self._state.spent.test_reads >= reads else None
        return session.referee.stop_reason()

    def no_more_candidates(self) -> StopReason | None:
        state = self._state
        if reason := self.goal_reached():
            return reason
        if state.budget.time and self.seconds_to_search() <= _RUNS_TO_SCORE_ONE * self._seconds_per_run():
            return StopReason.TIME
        if state.budget.measure_runs and self._trials_left() < self._runs_foreseen():
            return StopReason.MEASURE_RUNS
        return StopReason.COST if self._dollars_free(calls=False) < 0 else None

    def no_more_calls(self) -> StopReason | None:
        """Merges cost no call, so they may go on after this."""
        state, budget = self._state, self._state.budget
        if budget.attempts and state.attempts >= budget.attempts:
            return StopReason.ATTEMPTS
        if budget.cost and self._dollars_free() < max(self._usual_cost(), _LEAST_DOLLARS):
            return StopReason.COST
        if budget.time and self._seconds_for_a_call() < state.spent.usual_call_seconds:
            return StopReason.TIME
        if budget.patience and state.misses >= budget.patience:
            varied = len(set(state.missed_kinds)) >= PLATEAU_KINDS
            if varied or state.misses >= _PATIENCE_STRETCH * max(budget.patience, PLATEAU_KINDS):
                return StopReason.PLATEAU
        if state.attempts >= DEFAULT_ATTEMPTS and not self._is_running_down():
            return StopReason.PLATEAU if state.misses >= DEFAULT_PATIENCE else StopReason.ATTEMPTS
        return None

    def _is_running_down(self) -> bool:
        """Whether some limit is being used up. Free calls use no money, and rejected candidates no runs."""
        state, budget = self._state, self._state.budget
        if budget.attempts or budget.time or budget.patience or (budget.cost and state.spent.cost_usd):
            return True
        latest = (state.candidates[each] for each in state.settled[-DEFAULT_PATIENCE:])
        return bool(budget.measure_runs) and any(candidate.trials for candidate in latest)

    def _seconds_for_a_call(self) -> float:
        """Short enough that what the agent leaves can still be scored."""
        to_score = 4 * _RUNS_TO_SCORE_ONE * self._seconds_per_run()
        left = self.seconds_to_search()
        return max(left - to_score, left / 2, 0.1)

    def _usual_cost(self) -> float:
        """The mean of a finished attempt; zero until there is one."""
        state = self._state
        finished = state.attempts - len(self._working())
        return (
            (state.spent.agent_cost_usd - state.spent.preflight_judging_usd) / finished
            if finished > 0
            else 0.0
        )

    def _dollars_free(self, *, calls: bool = True) -> float:
        """What is left beside the measurements to come and, with `calls`, the calls in flight."""
        state, limit = self._state, self._state.budget.cost
        if not limit or not state.calibration:
            return math.inf
        sizes = state.calibration.split_sizes
        train, test, holdout = (sizes.get(split, 0) for split in (Split.TRAIN, Split.TEST, Split.HOLDOUT))
        # Preflight had the baseline judged on train and test. The gate adds the leader on test, and the
        # closing both sides of the holdout.
        judging = state.spent.preflight_judging_usd * (test + 2 * holdout) / max(1, train + test)
        granted = sum(self._grants.get(each, 0.0) for each in self._working()) if calls else 0.0
        measuring = self._runs_foreseen() * state.calibration.cost_usd
        return limit * (1 + 1e-9) - state.spent.cost_usd - measuring - judging - granted

    def _runs_foreseen(self) -> int:
        """For the candidates in flight, one more, the last gate and the closing."""
        return self._session.referee.reserve() + _RUNS_TO_SCORE_ONE * (len(self._state.board.in_flight) + 1)

    def _trials_left(self) -> float:
        """Warm-ups are runs too: one for each side of a pair, or of every pair if copies are never reused."""
        state = self._state
        left = state.budget.measure_runs - state.spent.measure_runs if state.budget.measure_runs else math.inf
        if not (state.noisy and state.spent.warm_ups and state.calibration):
            return left
        return left / 2 if state.calibration.rebuild else left - 2

    def _working(self) -> list[str]:
        """The paid candidates whose agents are still at work."""
        candidates = (self._state.candidates[each] for each in list(self._state.board.in_flight))
        return [each.id for each in candidates if each.paid and each.status is Status.WORKING]

    def _seconds_per_run(self) -> float:
        return self._state.calibration.seconds * _TIME_MARGIN if self._state.calibration else 0.0
