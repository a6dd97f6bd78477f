"""What `try`, `check` and `trim` share: they put a change to the gate outside any search."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from hillclimb.api import catalog
from hillclimb.api.plan import Plan
from hillclimb.api.result import Result
from hillclimb.engine import instrument, preflight
from hillclimb.engine.climb import Bench
from hillclimb.engine.folders import problem_folder
from hillclimb.engine.privacy import take_snapshot
from hillclimb.engine.session import new_id
from hillclimb.errors import Blocked, InfrastructureFault, UsageError
from hillclimb.evaluation.keep import Crashed
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import GateOpened
from hillclimb.model.evidence import Decision, Reason, Stage
from hillclimb.model.records import SearchState
from hillclimb.model.trial import Split
from hillclimb.problem.spec import Problem
from hillclimb.report.explain import why
from hillclimb.workspace import Baseline, File, Scope
from hillclimb.workspace.derive import amended

Versions = Mapping[str, File | None]

_ESTIMATE_PAIRS = 10


def finished(search: str | None, store: catalog.StoreChoice) -> Result:
    result = catalog.load(search, store)
    if (state := result.summary()["state"]) != SearchState.FINISHED:
        raise UsageError(
            f"Search {result.id} is {state}, so its best is not final. Let it finish, or close it with "
            f"`hillclimb stop --finish {result.id}`."
        )
    return result


@contextmanager
def rewound(plan: Plan, earlier: Callable[[Scope], Versions]) -> Iterator[tuple[Bench, Versions]]:
    """A bench whose baseline is the working tree with `earlier` files, and the files that those replaced."""
    replaced: dict[str, File | None] = {}

    def snapshot(problem: Problem, folder: Path) -> Baseline:
        live = take_snapshot(problem, folder)
        versions = earlier(instrument.scope_of(problem, live))
        replaced.update({path: now for path, old in versions.items() if (now := live.read(path)) != old})
        return amended(live, {path: versions[path] for path in replaced}) if replaced else live

    with evolve(plan, problem=evolve(plan.problem, council=None), snapshot=snapshot).bench() as bench:
        try:
            yield bench, replaced
        except InfrastructureFault as fault:
            raise Blocked(f"There is no verdict, as the measure is out of order. {fault}") from fault


def prepare(bench: Bench, *, changed: bool) -> None:
    """Measure the baseline. With nothing to compare it with, it only has to work."""
    if changed:
        preflight.calibrate(bench.session, bench.gauge)
    else:
        bench.gauge.establish()


def refusal(candidate: str, reason: Reason, detail: str) -> Decision:
    return Decision(Stage.GATE, candidate, BASELINE, reason, detail)


def prove(bench: Bench, candidate: str, subject: str) -> tuple[Decision, int]:
    """Guard, gate and close a candidate, with no holdout. Returns its number among reads on `subject`."""
    session, state = bench.session, bench.session.state
    if failure := bench.gauge.guard(candidate):
        return refusal(candidate, Reason.GUARD_FAILED, failure), 0
    try:
        session.ledger.record(session.referee.contest(bench.gauge.meter(Stage.LEAD), candidate))
    except Crashed as crash:
        return refusal(candidate, Reason.BUGGY, crash.trial.error), 0
    read = 0
    while True:
        if session.referee.is_read():
            # A deterministic measure has nothing new to say of a change that it has seen.
            entry = new_id() if state.noisy else state.candidates[candidate].change.digest
            read = _book(session.problem.root, subject, entry)
            session.ledger.record(*[GateOpened(candidate)] * (read - 1 - state.reads_since_keep))
        if bench.keeper.gate(candidate).passed:
            bench.keeper.close(holdout=False)
        if state.decisions[-1].reason is not Reason.MISMATCH:
            return state.decisions[-1], read


def _book(root: Path, subject: str, entry: str) -> int:
    """An entry's place in the ledger. One append is atomic, and it is on disk before the gate is read."""
    path = problem_folder(root) / f"tries-{sha256(subject.encode()).hexdigest()[:16]}"
    with path.open("ab", buffering=0) as file:
        file.write(f"\n{entry}".encode())
        os.fsync(file.fileno())
    return [*dict.fromkeys(path.read_bytes().split())].index(entry.encode()) + 1


def estimate_pairs(bench: Bench) -> int:
    calibration = bench.session.state.calibration
    assert calibration
    return min(_ESTIMATE_PAIRS, calibration.closing_pairs)


def reestimated(bench: Bench, decision: Decision) -> Decision:
    """A duel stops as soon as it knows, so its own pairs give no honest interval. This takes fresh ones."""
    session, state, pairs = bench.session, bench.session.state, estimate_pairs(bench)
    before = decision.against_score
    if session.cases or not (state.noisy and pairs and decision.stage is Stage.GATE) or before is None:
        return decision
    try:
        gain = session.referee.compare(bench.gauge.meter(Stage.CLOSING), decision.candidate, BASELINE, pairs)
    except Crashed as crash:
        return refusal(decision.candidate, Reason.BUGGY, crash.trial.error)
    return evolve(decision, gain=gain, score=before + state.sign * gain.estimate)


def findings(bench: Bench, decision: Decision) -> dict[str, Any]:
    """A decision, in the words of a search's summary."""
    state = bench.session.state
    before, detail = decision.against_score, why(decision)
    if before is None and (runs := state.trials[BASELINE, Split.TRAIN]):
        before = (state.calibration or runs[0]).score
    if decision.gain:
        # The gain has a key of its own, so its sentence is worth keeping only where it counts cases.
        detail = f"{why(evolve(decision, detail=''))} {decision.detail * bool(bench.session.cases)}".strip()
    return {
        "reason": decision.reason.value,
        "detail": detail,
        "baseline": {"score": before},
        "candidate": {"score": before if decision.candidate == BASELINE else decision.score},
        "gain": decision.gain and asdict(decision.gain),
        "metric": state.terms.metric,
        "direction": state.terms.direction,
        "timed": state.terms.timed,
        "measure_runs": state.spent.measure_runs,
        "cost_usd": state.spent.total_usd,
        "sandbox": state.terms.sandbox,
    }
