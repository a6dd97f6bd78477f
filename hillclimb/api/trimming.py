"""Finds out what each change of a search's best is worth, and leaves out those that are worth nothing."""

from collections.abc import Iterable
from itertools import chain, combinations, islice
from typing import Any, Unpack

from attrs import asdict, evolve

from hillclimb import workspace
from hillclimb.api import catalog, sidelines
from hillclimb.api.options import Options
from hillclimb.api.plan import Plan
from hillclimb.api.result import Result
from hillclimb.engine import instrument, preflight
from hillclimb.engine.climb import Bench
from hillclimb.engine.proposer import bring_in
from hillclimb.errors import UsageError
from hillclimb.evaluation.keep import Crashed
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Gain, Reason, Stage
from hillclimb.model.trial import Split
from hillclimb.workspace import Changeset
from hillclimb.workspace.derive import copied
from hillclimb.workspace.pieces import changes_of, joined, label

PATCH_NAME = "trimmed.patch"
MOST_CHANGES = 16
"""More than this are measured in groups of neighbours."""
_MOST_COUPLES = 15
_NIGHT = 8 * 3600
_TOLERANCE = 0.1  # the share of a noisy gain that trimming may seem to lose


def trim(search: str | None = None, *, apply: bool = False, **options: Unpack[Options]) -> dict[str, Any]:
    """Credit each change of a finished search's best, and write a smaller patch if one passes the gate.

    With `apply`, that patch goes into the project; or the whole best, if there is no smaller one.
    """
    if apply:
        search = catalog.to_apply(search, options.get("store")).id
    result = sidelines.finished(search, options.get("store"))
    if result.state.best.id == BASELINE:
        raise UsageError(f"Search {result.id} has no proven gain, so there is nothing to trim.")
    if result.state.rounds:
        raise UsageError(f"A council chose the best of search {result.id}, so its score cannot credit it.")
    instrument.verify(result.snapshot, thorough=True)
    budget = {"time": _NIGHT, "cost": result.state.budget.cost}
    meta = evolve(result.meta, settings={**result.meta.settings, "budget": budget})
    plan = Plan.stored(meta, options, proposing=False)
    with evolve(plan, snapshot=lambda _, folder: copied(result.snapshot, folder)).bench() as bench:
        preflight.calibrate(bench.session, bench.gauge)
        found, smaller = _trimmed(bench, result)
    patch = result.folder.path / PATCH_NAME
    if smaller:
        patch.write_bytes(workspace.patch(result.snapshot, smaller))
    else:
        patch.unlink(missing_ok=True)
    if apply:
        workspace.apply(result.snapshot, smaller or result.shelf.get(result.state.best.id))
    return {"search": result.id, **found, "patch": smaller and str(patch), "applied": apply}


class _Ablation:
    """Measures a changeset without some of its changes, which go by their numbers."""

    def __init__(self, bench: Bench, best: Changeset) -> None:
        self._bench, self._session = bench, bench.session
        self._pairs = sidelines.estimate_pairs(bench) or 1
        self._ids = {Changeset().digest: BASELINE}
        self._losses: dict[str, Gain | None] = {}
        # Half of what the budget allows is kept for leaving changes out together, and for the gate.
        affordable = self._runs_left() / (4 * self._pairs if self._session.state.noisy else 2)
        self.changes = changes_of(self._session.baseline, best, int(max(2, min(MOST_CHANGES, affordable))))
        self.best = self.candidate(())

    def candidate(self, without: Iterable[int]) -> str:
        kept = (self.changes[number] for number in sorted({*range(len(self.changes))} - {*without}))
        changeset = joined(self._session.baseline, kept)
        if changeset.digest not in self._ids:
            self._ids[changeset.digest] = bring_in(self._session, changeset, "trim", "").id
        return self._ids[changeset.digest]

    def loss(self, without: Iterable[int]) -> Gain | None:
        """How much worse the best is without these; None if the rest does not work."""
        rest = self.candidate(without)
        if rest not in self._losses:
            self._losses[rest] = self._measure(rest)
        return self._losses[rest]

    def needless(self, tolerance: float) -> set[int]:
        """Changes that can all go at once. Each step is measured against the best, so no losses add up."""
        numbers, dropped = range(len(self.changes)), set[int]()

        def is_harmless(loss: Gain | None) -> bool:
            return loss is not None and loss.low <= 0 and loss.estimate <= tolerance

        idle = [number for number in numbers if is_harmless(self.loss([number]))]
        # Such as a new function with its only call, or a name that changed in several places.
        tied = [number for number in numbers if self.loss([number]) is None]
        couples = islice(combinations(tied, 2), _MOST_COUPLES)
        for step in chain([idle], zip(idle), [tied], zip(tied), couples):
            wider = dropped | {*step}
            affordable = len(wider) == 1 or self._runs_left() >= 2 * self._pairs
            if len(dropped) < len(wider) < len(numbers) and affordable and is_harmless(self.loss(wider)):
                dropped = wider
        return dropped

    def _measure(self, rest: str) -> Gain | None:
        gauge, session = self._bench.gauge, self._session
        if rest != BASELINE and (session.scope.violation(session.shelf.get(rest)) or gauge.guard(rest)):
            return None
        try:
            return session.referee.compare(gauge.meter(Stage.LEAD), self.best, rest, self._pairs)
        except Crashed as crash:
            if crash.trial.candidate == self.best:
                raise UsageError(f"The best no longer works on this machine. {crash}") from crash
            return None

    def _runs_left(self) -> float:
        return self._bench.gauge.meter(Stage.LEAD, self._session.referee.reserve).runs_left()


def _trimmed(bench: Bench, result: Result) -> tuple[dict[str, Any], Changeset | None]:
    session = bench.session
    ablation = _Ablation(bench, result.shelf.get(result.state.best.id))
    numbers = range(len(ablation.changes))
    total, losses = ablation.loss(numbers), [ablation.loss([number]) for number in numbers]
    assert total
    dropped = ablation.needless(_TOLERANCE * max(0.0, total.estimate) * session.state.noisy)
    rest = ablation.candidate(dropped)
    decision = sidelines.refusal(rest, Reason.NO_CHANGE, "No change could be left out.")
    if dropped:
        decision, _ = sidelines.prove(bench, rest, f"trim {result.id}")
    if decision.passed and _loses_on_test(bench, rest, ablation.best):
        decision = sidelines.refusal(rest, Reason.WORSE, "It scores worse than the best on the test cases.")
    shares = _shares(total, losses)
    changes = [
        {
            "label": label(ablation.changes[number]),
            "gain": (loss := losses[number]) and asdict(loss),
            "share": shares[number],
            "kept": not (decision.passed and number in dropped),
        }
        for number in numbers
    ]
    found = {
        "total": asdict(total),
        "changes": changes,
        "unattributed": round(1 - sum(shares), 9),
        "tried_without": len(dropped),
        "has_cases": bool(session.cases),
    }
    return found | sidelines.findings(bench, decision), session.shelf.get(rest) if decision.passed else None


def _shares(total: Gain, losses: list[Gain | None]) -> list[float]:
    """Changes that only work together each cost their whole gain when left out, so they divide it."""
    credits = [loss.estimate if loss and loss.low > 0 else 0.0 for loss in losses]
    whole = max(total.estimate, sum(credits))
    return [credit and credit / whole for credit in credits]


def _loses_on_test(bench: Bench, rest: str, best: str) -> bool:
    """Train cannot show what a change is worth on cases that it lacks."""
    state = bench.session.state
    if state.noisy or not bench.session.cases:
        return False
    ours, theirs = bench.gauge.meter(Stage.GATE).pair(rest, best, Split.TEST)
    return state.sign * ((ours.score or 0.0) - (theirs.score or 0.0)) < 0
