"""Gets a candidate's outputs for cases, and grades them by their checks."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from hillclimb.evaluation import checks
from hillclimb.evaluation.builds import Builds, Copy
from hillclimb.evaluation.outputs import Row, json_object, whole_row, write_rows
from hillclimb.evaluation.scores import Report, cost_of, metrics_of, read_file
from hillclimb.evaluation.steps import BACKOFF, Job, Place, Steps, require_success, tail
from hillclimb.evaluation.values import Buggy, Claim, Fault
from hillclimb.model.text import as_text
from hillclimb.problem.case import Case
from hillclimb.problem.spec import Check, Problem
from hillclimb.workspace import Changeset
from hillclimb.workspace.changeset import UNCHANGED

OUTPUT_LIMIT = 1 << 20
"""For one case in the per-case form."""
CLAIM_TEXT = 100_000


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
                usage = json_object(read_file(file, "$HILLCLIMB_USAGE") or "{}")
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


def _in_parallel[A, B](function: Callable[[A], B], items: Sequence[A], width: int) -> list[B]:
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
