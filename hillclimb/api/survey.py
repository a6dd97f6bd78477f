"""Ranks the problems under a folder by how much they need a search."""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from hillclimb.api import catalog
from hillclimb.api.checking import check_against, last_win, plan_for
from hillclimb.api.options import Options
from hillclimb.api.plan import Plan
from hillclimb.api.reference import Reference
from hillclimb.api.result import Result
from hillclimb.engine.folders import data_folder
from hillclimb.errors import HillclimbError, UsageError
from hillclimb.evaluation.keep.cases import passes
from hillclimb.model.candidate import BASELINE
from hillclimb.model.trial import Split
from hillclimb.problem.load import READERS
from hillclimb.workspace.patterns import is_dependency_folder

_UNKNOWN = dict.fromkeys(("score", "regressed", "search", "failing", "cases", "headroom"))


def survey(folder: str | Path = ".", **options: Unpack[Options]) -> list[dict[str, Any]]:
    """A row for each problem: regressions first, then by failing cases, then by headroom."""
    top = Path(folder).resolve()
    if not top.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    searches = catalog.searches(options.get("store"))
    roots = list(_problems(top, {result.meta.root for result in searches}))
    if not roots:
        raise UsageError(f"There is no problem under {top}. Write one with `hillclimb init`.")
    rows = [{"problem": os.path.relpath(root, top)} | _row(root, searches, options) for root in roots]
    return sorted(rows, key=_urgency, reverse=True)


def _problems(top: Path, searched: set[str]) -> Iterator[Path]:
    for folder, names, _ in os.walk(top):
        inside = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        names[:] = [
            path.name for path in inside if not is_dependency_folder(str(path)) and path != data_folder()
        ]
        try:
            if folder in searched or any(reader(Path(folder)) is not None for reader in READERS):
                yield Path(folder)
        except HillclimbError, OSError:
            yield Path(folder)  # Its row says what is wrong with it.


def _row(root: Path, searches: list[Result], options: Options) -> dict[str, Any]:
    row: dict[str, Any] = {"status": "unavailable", **_UNKNOWN, "reason": ""}
    reference = None
    try:
        if win := last_win(root, searches):
            reference = Reference.read(win) if isinstance(win, Path) else Reference.of(win)
            found = check_against(reference, root, options)
            row |= {"regressed": found["regressed"], "search": reference.search}
            row |= {"reason": found["detail"], "gain": found["gain"]} if found["regressed"] else {}
    except (HillclimbError, OSError) as error:
        row["reason"] = f"It could not be checked for a regression. {error}"
    try:
        plan = plan_for(reference, root, options) if reference else Plan.new(root, options, proposing=False)
        row |= {"status": "ok", **_standing(plan)}
    except (HillclimbError, OSError) as error:
        row["reason"] = str(error)
    return row | {"status": "regressed"} if row["regressed"] else row


def _standing(plan: Plan) -> dict[str, Any]:
    """From one run on train. Headroom is the share of the way to the target, or to full marks."""
    with plan.bench() as bench:
        bench.gauge.establish()
    state, target, sign = bench.session.state, plan.problem.target, plan.problem.case_sign
    trial = state.trials[BASELINE, Split.TRAIN][0]
    score, marks = trial.score or 0.0, list(trial.cases.values())
    found: dict[str, Any] = {"score": score, "metric": state.terms.metric, "timed": state.terms.timed}
    if marks and all(0 <= mark <= 1 for mark in marks):
        found |= {"failing": sum(not passes(mark, sign) for mark in marks), "cases": len(marks)}
        if not plan.problem.optimize:
            found["headroom"] = 1 - fmean(marks) if sign > 0 else fmean(marks)
    if target is not None:
        found["headroom"] = max(0.0, state.sign * (target - score)) / (max(abs(target), abs(score)) or 1)
    return found


def _urgency(row: dict[str, Any]) -> tuple[Any, ...]:
    headroom = row["headroom"]
    # Headroom that is unknown ranks below any that is known to exist, and above none at all.
    return (
        bool(row["regressed"]),
        row["status"] != "unavailable",
        row["failing"] or 0,
        headroom or 0,
        headroom is None,
    )
