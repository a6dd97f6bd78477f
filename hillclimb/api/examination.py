"""Runs and grades chosen cases on the files as they are, outside any search."""

from collections.abc import Mapping, Sequence
from typing import Any

from hillclimb.engine.climb import Bench
from hillclimb.errors import require
from hillclimb.evaluation.keep.cases import passes
from hillclimb.evaluation.rig import Reading, Rig, Subject
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import Spent
from hillclimb.problem.case import Case
from hillclimb.workspace import Changeset


class Examination:
    def __init__(self, bench: Bench) -> None:
        require(bench.session.problem.run, "This needs `run`: without it a case has no output of its own.")
        self._bench = bench

    def outputs(self, cases: Sequence[Case]) -> dict[str, str]:
        return self._bench.gauge.errand(Rig.outputs, Subject(BASELINE, Changeset()), cases)

    def read(self, cases: Sequence[Case], outputs: Mapping[str, str]) -> Reading:
        """All but the claims."""
        reading = self._bench.gauge.errand(Rig.grade, cases, outputs)
        self._bench.session.ledger.record(Spent(reading.trial.cost_usd))
        return reading

    def verdict(self, reading: Reading, case: str) -> dict[str, Any]:
        """How one case of a reading fared, once its claims are judged."""
        trial = reading.judged(self._bench.panel.verdicts(reading.claims))
        why = next((miss.feedback for miss in trial.misses if miss.id == case), "")
        score = trial.cases[case]
        return {"passed": passes(score, self._bench.session.problem.case_sign), "score": score, "why": why}


def spend(bench: Bench) -> dict[str, Any]:
    spent = bench.session.state.spent
    return {"calls": len(spent.calls), "cost_usd": spent.total_usd}
