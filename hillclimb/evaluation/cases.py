"""Gets a candidate's outputs for cases, and grades them by their checks."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from hillclimb.evaluation import checks
from hillclimb.evaluation.builds import Builds, Copy
from hillclimb.evaluation.scores import Report, as_text, cost_of, metrics_of, models_of, read_file
from hillclimb.evaluation.steps import BACKOFF, Job, Place, Steps, require_success, tail
from hillclimb.evaluation.values import Buggy, Claim, Fault
from hillclimb.problem.case import Case
from hillclimb.problem.spec import Check, Problem
from hillclimb.workspace import Changeset
from hillclimb.workspace.changeset import UNCHANGED

OUTPUTS = "outputs.jsonl"
OUTPUTS_LIMIT = 256 << 20
OUTPUT_LIMIT = 1 << 20
"""For one case in the per-case form."""
CLAIM_TEXT = 100_000

Row = dict[str, Any]
A = TypeVar("A")
B = TypeVar("B")


def whole_row(case: Case) -> Row:
    known = {"id": case.id, "input": case.input, "expected": case.expected, "must_pass": case.must_pass}
    return {**case.extra, **known, "group": case.group, "origin": case.origin}


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with path.open("x") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def require_ids(found: Iterable[str], cases: Sequence[Case], what: str) -> None:
    found, wanted = set(found), {case.id for case in cases}
    if missing := wanted - found:
        raise Buggy(f"{what} lacks {len(missing)} of the {len(wanted)} cases", _some(missing))
    if unknown := found - wanted:
        raise Buggy(f"{what} has {len(unknown)} ids that were not asked for", _some(unknown))


def _some(ids: set[str]) -> str:
    return "Such as: " + ", ".join(sorted(ids)[:5])


def _object(text: str) -> Row | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def output_rows(folder: Path) -> list[Row]:
    text = read_file(folder / OUTPUTS, OUTPUTS, OUTPUTS_LIMIT)
    if text is None:
        raise Buggy(f"`run` did not write $HILLCLIMB_OUTPUT/{OUTPUTS}")
    rows = []
    for line in filter(str.strip, text.split("\n")):
        row = _object(line)
        if not (row and "id" in row and ("output" in row or row.get("error"))):
            raise Buggy(f"a line of {OUTPUTS} is not a JSON object with `id` and `output`", line[:200])
        rows.append(row)
    return rows


def read_outputs(folder: Path, cases: Sequence[Case], job: Job) -> Report:
    """The outputs that `run` wrote, with their faults and the sums of their metrics."""
    report = Report()
    rows = output_rows(folder)
    if any("cost_usd" in row for row in rows):
        report.cost_usd = sum(map(cost_of, rows))
        job.costs.append(report.cost_usd)
    ids = [str(row["id"]) for row in rows]
    require_ids(ids, cases, OUTPUTS)
    if len(ids) > len(cases):
        raise Buggy(f"{OUTPUTS} has several outputs for one case")
    for case, row in zip(ids, rows, strict=True):
        report.models |= models_of(row)
        if row.get("error"):
            report.case_errors[case] = as_text(row["error"])
        else:
            report.outputs[case] = as_text(row["output"])
        for name, value in metrics_of(row).items():
            report.metrics[name] = report.metrics.get(name, 0.0) + value
    report.metrics = metrics_of({"metrics": report.metrics})
    report.metrics.pop("score", None)
    return report


class Examiner:
    def __init__(self, problem: Problem, steps: Steps, builds: Builds, graders: Builds) -> None:
        self._problem = problem
        self._steps = steps
        self._builds = builds
        self._graders = graders

    def ask_each(self, copy: Copy, job: Job, cases: Sequence[Case]) -> list[Row]:
        """Start `run` once for each case, and give the rows that one run for all would write."""
        return _in_parallel(lambda case: self._ask(copy, job, case), cases, self._problem.case_parallel)

    def _ask(self, copy: Copy, job: Job, case: Case) -> Row:
        for seconds in (*BACKOFF[:-1], None) if job.patient else (None,):
            try:
                return self._answer(copy.place, job, case)
            except Buggy as failure:
                last = Buggy(failure.reason, f"On case {case.id}:\n{failure.detail}")
                if seconds is not None:
                    job.faults.append(failure)
                    self._steps.pause(seconds)
        if job.patient and not job.is_first:
            self._blame(copy, job, case, last)
        raise last

    def _blame(self, copy: Copy, job: Job, case: Case, failure: Buggy) -> None:
        """A case that the baseline cannot answer either says nothing about the candidate."""
        if copy.is_baseline:
            raise self._steps.outage(failure, job)
        try:
            with self._builds.lease(UNCHANGED, job.split) as baseline:
                self._answer(baseline.prepare(job), job, case)
        except Buggy as also:
            raise self._steps.outage(also, job) from None

    def _answer(self, place: Place, job: Job, case: Case) -> Row:
        def once() -> Row:
            line, stdin = self._problem.run or "", as_text(case.input)
            with place.spot(f"usage-{os.urandom(8).hex()}") as file:
                given = {"HILLCLIMB_USAGE": file}
                done = self._steps.run("run", line, place, job, given, stdin=stdin, output_limit=OUTPUT_LIMIT)
                usage = _object(read_file(file, "$HILLCLIMB_USAGE") or "{}")
            job.costs.append(cost_of(usage))
            output = require_success("run", done).stdout.removesuffix("\n")
            if usage is None:
                raise Buggy("$HILLCLIMB_USAGE is not a JSON object")
            cost = {"cost_usd": cost_of(usage)} if "cost_usd" in usage else {}
            return {
                "id": case.id,
                "output": output,
                "model": usage.get("model"),
                "metrics": metrics_of(usage) | cost,
            }

        return self._steps.persist(job, once)

    def grade(self, report: Report, job: Job, cases: Sequence[Case]) -> Report:
        """Score the report's outputs. Cheap checks go first, and a case's first failure ends it."""
        jobs = [
            (check, case, report.outputs[case.id])
            for case in cases
            if case.id in report.outputs
            for check in checks.checks_of(case, self._problem.checks)
        ]
        failed = report.case_feedback

        def pending(*types: str) -> list[tuple[Check, Case, str]]:
            return [job for job in jobs if job[0].type in types and job[1].id not in failed]

        for check, case, output in pending("exact", "contains", "length", "json", "number"):
            if checks.holds(check, case, output) == check.negate:
                failed.setdefault(case.id, checks.complaint(check, case))
        searches = pending("regex")
        for (check, case, _), found in zip(searches, checks.regexes_hold(searches), strict=True):
            if found in (None, check.negate):
                late = "; the search ran out of time" if found is None else ""
                failed.setdefault(case.id, checks.complaint(check, case) + late)
        for check, case, output in pending("command"):
            if case.id not in failed and (complaint := self._command(check, case, output, job)):
                failed[case.id] = complaint
        report.claims = [
            Claim(
                case.id,
                as_text(checks.value_of(check, case)),
                self._steps.safe(text, CLAIM_TEXT),
                check.negate,
            )
            for check, case, text in pending("claim")
        ]
        report.cases = {case: float(case not in failed) for case in report.outputs}
        return report

    def _command(self, check: Check, case: Case, output: str, job: Job) -> str | None:
        """A command may execute the output, so it gets its own case and a copy without the case file."""
        files = Changeset(deleted=frozenset({self._problem.cases or ""} & self._graders.tracked))
        line = as_text(checks.value_of(check, case))

        def once() -> str | None:
            with self._graders.lease(files, job.split) as copy:
                place = copy.prepare(job)
                with place.spot("case.json") as row:
                    write_rows(row, [whole_row(case)])
                    done = self._steps.run("check", line, place, job, {"HILLCLIMB_CASE": row}, stdin=output)
            try:
                require_success("check", done)
            except Buggy as failure:
                if isinstance(failure, Fault) or (done.exit_code == 127 and job.is_first):
                    raise
            if done.ending == "exited" and (done.exit_code == 0) != check.negate:
                return None
            return f"{checks.complaint(check, case)}\n{'' if self._problem.private else tail(done)}".strip()

        return self._steps.persist(job, once)


def _in_parallel(function: Callable[[A], B], items: Sequence[A], width: int) -> list[B]:
    """Like `map`, but nothing more is started after a failure."""
    failed = threading.Event()

    def call(item: A) -> list[B]:
        if failed.is_set():
            return []
        try:
            return [function(item)]
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(width) as pool:
        return [result for results in pool.map(call, items) for result in results]
