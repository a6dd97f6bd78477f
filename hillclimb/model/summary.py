"""The JSON summary that `run`, `resume`, `demo` and `status` print."""

from pathlib import Path
from typing import Any

from attrs import asdict

from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Decision, Stage, lowest
from hillclimb.model.state import State

PATCH_NAME = "best.patch"


def proof(state: State) -> Decision | None:
    """The decision that the reported gain rests on: the closing, or the gate until there is one."""
    if state.best.id == BASELINE:
        return None
    decisions = (decision for decision in reversed(state.decisions) if decision.stage is not Stage.LEAD)
    return next(decision for decision in decisions if decision.passed and decision.candidate == state.best.id)


def summarize(state: State, folder: Path) -> dict[str, Any]:
    """`folder` is the search's own, where its patch lies."""
    best, decision = state.best, proof(state)
    baseline_score, best_score, gain = state.candidates[BASELINE].score, best.score, None
    exact = not state.noisy and not state.has_cases
    if decision and decision.against == BASELINE and decision.gain:
        baseline_score, best_score, gain = decision.against_score, decision.score, asdict(decision.gain)
    elif decision and exact and best_score is not None and baseline_score is not None:
        gain = dict.fromkeys(("estimate", "low", "high"), state.sign * (best_score - baseline_score))
    elif decision and (steps := state.sum_of_keeps()):
        gain, baseline_score = asdict(steps[0]), steps[1]
        best_score = baseline_score + state.sign * steps[0].estimate
    ended, parked = state.ended, state.parked
    return {
        "search": state.terms.search,
        "state": state.phase.value,
        "stop_reason": ended.reason.value if ended else None,
        "verdict": "improved" if decision else "no_gain",
        "baseline": {"score": baseline_score},
        "best": {"id": best.id, "score": best_score},
        "gain": gain,
        "attempts": state.attempts,
        "measure_runs": state.spent.measure_runs,
        "test_reads": state.spent.test_reads,
        "cost_usd": state.spent.total_usd,
        "patch": str(folder / PATCH_NAME) if decision else None,
        "message": ended.message if ended else parked.message if parked else "",
        "parked_on": parked.on if parked else None,
        "deterministic": not state.noisy,
        "council": _council(state),
        "goal": state.terms.goal,
        "metric": state.terms.metric,
        "direction": state.terms.direction,
        "timed": state.terms.timed,
        "leader": {"id": state.leader.id, "score": state.leader.score},
        "awaits_gate": state.leader.id not in (BASELINE, best.id, state.gated),
        "stepwise": any(parent != BASELINE for parent in best.parents),
        "has_cases": state.has_cases,
        "closed": state.closing is not None,
        "method": state.closing.method if state.closing else "",
        "optimistic": bool(decision) and (state.closing.optimistic if state.closing else not exact),
        "holdout_reads": state.closing.holdout_reads if state.closing else 0,
        "spot_checked": best.id in state.spot_checks,
        "known_cost_usd": round(state.spent.cost_usd, 6),
        "faults": state.spent.faults,
        "seconds": round(state.spent.seconds, 1),
        "sandbox": state.terms.sandbox,
    }


def _council(state: State) -> dict[str, Any] | None:
    """The judges' lowest score for the first work that they saw, and for the best."""
    if not state.standing:
        return None
    first, best = lowest(state.rounds[0].ballots), lowest(state.standing.ballots)
    return {"first": first, "best": best, "ship": all(ballot.ship for ballot in state.standing.ballots)}
