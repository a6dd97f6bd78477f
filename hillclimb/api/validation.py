"""Tests the answer key itself, before a search leans on it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Unpack

from hillclimb.api.cases import problem_with_cases
from hillclimb.api.examination import Examination, spend
from hillclimb.api.options import Options, Source
from hillclimb.api.plan import Plan
from hillclimb.engine.climb import Bench
from hillclimb.errors import require
from hillclimb.evaluation.checks import checks_of, require_gradable
from hillclimb.evaluation.rig import Claim
from hillclimb.model.text import as_text
from hillclimb.model.trial import Split
from hillclimb.problem.case import Case
from hillclimb.problem.cases import read_cases

LEAST_AGREEMENT = 0.8
SAMPLED_CASES = 10
"""With no exemplar that reaches a judge, claims are tried on today's outputs for so many cases."""

_EXEMPLAR_COLUMN = re.compile(r"should[\W_]*(pass|fail)[\W_]*\d*", re.IGNORECASE)


def validate_cases(problem: Source = ".", *, repeat: int = 2, **options: Unpack[Options]) -> dict[str, Any]:
    """Check the structure, grade the exemplars, and put each claim `repeat` more times to the judge."""
    require(repeat >= 0, f"repeat must be zero or more, not {repeat}.")
    loaded, path = problem_with_cases(problem, options)
    cases = read_cases(path, screen=loaded.screen)
    require_gradable(loaded, cases.cases)
    exemplars = [exemplar for case in cases.cases for exemplar in _exemplars(case)]
    judged = [
        case
        for case in (() if loaded.measure else cases.cases)
        if any(check.type == "claim" for check in checks_of(case, loaded.checks))
    ]
    found: dict[str, Any] = {"misjudged": [], "claims": 0, "flips": [], "calls": 0, "cost_usd": 0.0}
    if exemplars or (judged and repeat):
        with Plan.new(problem, options, proposing=False).bench() as bench:
            found = _examine(bench, exemplars, judged, repeat) | spend(bench)
    agreement = 1 - len(found["misjudged"]) / len(exemplars) if exemplars else None
    return {
        "ok": agreement is None or round(agreement, 9) >= LEAST_AGREEMENT,
        "cases": len(cases.cases),
        "splits": cases.sizes,
        "origins": dict(Counter(case.origin for case in cases.cases if case.origin)),
        "exemplars": len(exemplars),
        "agreement": agreement,
        "least_agreement": LEAST_AGREEMENT,
        **found,
    }


def _exemplars(case: Case) -> Iterator[tuple[Case, str, bool]]:
    """The outputs that the user marked, each with whether it should pass."""
    for column, value in case.extra.items():
        if (named := _EXEMPLAR_COLUMN.fullmatch(column)) and value is not None:
            for output in value if isinstance(value, list) else [value]:
                yield case, as_text(output), named[1].lower() == "pass"


def _examine(
    bench: Bench, exemplars: Sequence[tuple[Case, str, bool]], judged: Sequence[Case], repeat: int
) -> dict[str, Any]:
    examination = Examination(bench)
    readings = [examination.read([case], {case.id: output}) for case, output, _ in exemplars]
    claims = [claim for reading in readings for claim in reading.claims]
    if judged and repeat and not claims:
        sample = sorted(judged, key=lambda case: case.split is not Split.TRAIN)[:SAMPLED_CASES]
        claims = list(examination.read(sample, examination.outputs(sample)).claims)
    claims = list({(claim.claim, claim.output): claim for claim in claims}.values())
    flips = _flips(bench, claims, repeat)
    misjudged = []
    for (case, output, should_pass), reading in zip(exemplars, readings, strict=True):
        verdict = examination.verdict(reading, case.id)
        if verdict["passed"] != should_pass:
            marked = "pass" if should_pass else "fail"
            misjudged.append({"id": case.id, "output": output, "marked": marked, "why": verdict["why"]})
    return {"misjudged": misjudged, "claims": len(claims), "flips": flips}


def _flips(bench: Bench, claims: Sequence[Claim], repeat: int) -> list[dict[str, Any]]:
    """The first verdicts are the ones that the exemplars are graded by. The rest go past the cache."""
    askings = [bench.panel.verdicts(claims)]
    with ThreadPoolExecutor(bench.session.problem.case_parallel) as threads:
        askings += [list(threads.map(bench.panel.holds, claims)) for _ in range(repeat)]
    return [
        {"id": claim.case, "claim": claim.claim, "output": claim.output, "verdicts": verdicts}
        for claim, *verdicts in zip(claims, *askings, strict=True)
        if len(set(verdicts)) > 1
    ]
