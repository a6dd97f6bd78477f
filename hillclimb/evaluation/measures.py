"""The ways to score a copy: timed, in one step, in two steps, and over cases."""

import inspect
import stat
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hillclimb.errors import HillclimbError
from hillclimb.evaluation.builds import Builds, Copy, readable
from hillclimb.evaluation.examiner import Examiner
from hillclimb.evaluation.outputs import (
    OUTPUTS,
    Row,
    output_rows,
    read_outputs,
    require_ids,
    whole_row,
    write_rows,
)
from hillclimb.evaluation.scores import (
    RESULT_LIMIT,
    Report,
    cost_of,
    find_result,
    parse_report,
    read_file,
)
from hillclimb.evaluation.steps import Job, Place, Steps, require_success, tail
from hillclimb.evaluation.values import Buggy
from hillclimb.model.text import as_text
from hillclimb.model.trial import Split
from hillclimb.problem.case import Case
from hillclimb.problem.spec import Problem
from hillclimb.workspace import disk
from hillclimb.workspace.changeset import UNCHANGED

OWN_CASE_COUNT = 20_000

Cases = Sequence[Case] | None
Variables = Mapping[str, object]


class Measures:
    def __init__(self, problem: Problem, steps: Steps, builds: Builds, graders: Builds) -> None:
        self._problem = problem
        self._steps = steps
        self._graders = graders
        self._examiner = Examiner(problem, steps, builds, graders)
        self._keywords = _keywords(problem.measure) if callable(problem.measure) else frozenset()

    def score(self, copy: Copy, job: Job, cases: Cases) -> Report:
        """A report with no faults in it. Where its cases stand alone, only the faulty ones are rerun."""
        partial: Report | None = None

        def once() -> Report:
            nonlocal partial
            if partial and cases:
                partial.complete(self._score(copy, job, [c for c in cases if c.id in partial.case_errors]))
            report = partial or self._score(copy, job, cases)
            partial = report if cases and report.score is None and not report.metrics else None
            report.require_no_errors()
            return report

        return self._steps.persist(job, once)

    def _score(self, copy: Copy, job: Job, cases: Cases) -> Report:
        problem = self._problem
        if job.standard.deterministic and not (problem.setup or job.standard.products):
            # With no build and no warmth to keep, another copy of a large project would cost for nothing.
            copy.reusable = False
        last_use = not copy.reusable and job.split is Split.TRAIN
        place = copy.prepare(job, trusted=(callable(problem.measure) or last_use) and not problem.run)
        if problem.time:
            seconds = require_success("time", self._steps.run("time", problem.time, place, job)).seconds
            return Report(seconds, seconds=seconds)
        start = time.perf_counter()
        if problem.run:
            with self.produced(copy, job, cases) as folder:
                report = self.grade(folder, job, cases)
        else:
            report = self._measure(place, job, cases, {})
        report.seconds = time.perf_counter() - start
        return report

    @contextmanager
    def produced(self, copy: Copy, job: Job, cases: Cases) -> Iterator[Path]:
        """The folder that `run` has filled, in a copy that is prepared."""
        place, line = copy.place, self._problem.run or ""
        if cases is not None and self._problem.per_case:
            with written(place, self._examiner.ask_each(copy, job, cases)) as folder:
                yield folder
            return
        inputs = None if cases is None else [{"id": case.id, "input": case.input} for case in cases]
        with _handed(place, "inputs", inputs) as given, self.filled("run", line, place, job, given) as folder:
            yield folder

    @contextmanager
    def filled(self, step: str, line: str, place: Place, job: Job, given: Variables) -> Iterator[Path]:
        """`$HILLCLIMB_OUTPUT` once a command has ended, with nothing in it that leads elsewhere."""
        with place.spot("output") as folder:
            folder.mkdir()
            done = self._steps.run(step, line, place, job, {**given, "HILLCLIMB_OUTPUT": folder})
            plain = _holds_plain_files(folder)
            if plain and done.exit_code and not self._problem.measure:
                with suppress(Buggy):
                    job.costs.append(sum(map(cost_of, output_rows(folder))))
            require_success(step, done)
            if not plain:
                raise Buggy("$HILLCLIMB_OUTPUT must be a folder of plain files, with no links or pipes")
            yield folder

    def grade(self, folder: Path, job: Job, cases: Cases) -> Report:
        """Score an output folder, with nothing of the candidate's at hand."""
        if not self._problem.measure:
            return self._examiner.grade(read_outputs(folder, cases or (), job), job, cases or ())
        outputs = {}
        if cases and job.split is Split.TRAIN:
            with suppress(Buggy):  # a measure of its own may want any format
                outputs = {str(row["id"]): as_text(row.get("output")) for row in output_rows(folder)}
        if callable(self._problem.measure):
            report = self._call(self._problem.measure, folder, job, cases)
        else:
            with self._graders.lease(UNCHANGED, job.split) as copy, copy.prepare(job).spot("output") as moved:
                report = self._measure(copy.place, job, cases, {"HILLCLIMB_OUTPUT": folder.rename(moved)})
        report.outputs = outputs
        return report

    def _measure(self, place: Place, job: Job, cases: Cases, given: Variables) -> Report:
        measure = self._problem.measure or ""
        if callable(measure):
            return self._call(measure, place.path, job, cases)
        rows = None if cases is None else [*map(whole_row, cases)]
        with place.spot("result") as file, _handed(place, "cases", rows) as handed:
            given = {**given, **handed, "HILLCLIMB_RESULT": file, "HILLCLIMB_SPLIT": job.split}
            done = self._steps.run("measure", measure, place, job, given, output_limit=2 * RESULT_LIMIT)
            try:
                text = read_file(file, "$HILLCLIMB_RESULT")
                result = find_result(text, done.stdout, done.stderr, self._problem.pattern)
                report = _accepted(result, job, cases)
            except Buggy as failure:
                require_success("measure", done)
                raise Buggy(failure.reason, f"{failure.detail}\n{tail(done)}".strip()) from None
        require_success("measure", done)
        return report

    def _call(self, measure: Callable[..., Any], folder: Path, job: Job, cases: Cases) -> Report:
        self._steps.pause()
        offered = {"seed": job.seed, "split": job.split, "cases": cases}
        try:
            result = measure(
                folder, **{key: offered[key] for key in self._keywords if offered[key] is not None}
            )
        except HillclimbError:
            raise
        except (Exception, SystemExit) as error:  # the user's own code, which may run the candidate's
            raise Buggy(f"`measure` raised {type(error).__name__}", traceback.format_exc(-3)) from None
        return _accepted(result, job, cases)


def _accepted(result: Any, job: Job, cases: Cases) -> Report:
    job.costs.append(cost_of(result))
    report = parse_report(result)
    if cases is not None:
        require_ids([*report.cases, *report.case_errors], cases, "the result's `cases`")
    elif len(report.cases) > OWN_CASE_COUNT:
        raise Buggy(f"the result has more than the limit of {OWN_CASE_COUNT:,} cases without a case file")
    return report


def _keywords(function: Callable[..., Any]) -> frozenset[str]:
    offered = frozenset({"seed", "split", "cases"})
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return offered if takes_any else offered & parameters.keys()


def _holds_plain_files(folder: Path) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        return False
    with readable():
        stamps = disk.stamps_below(str(folder))
    return all(stamp == disk.FOLDER or stat.S_ISREG(stamp[-1]) for stamp in stamps.values())


@contextmanager
def written(place: Place, rows: list[Row]) -> Iterator[Path]:
    """An output folder as `run` would have left it."""
    with place.spot("output") as folder:
        folder.mkdir()
        write_rows(folder / OUTPUTS, rows)
        yield folder


@contextmanager
def _handed(place: Place, name: str, rows: list[Row] | None) -> Iterator[Variables]:
    """Rows in a file that exists only while its command runs."""
    if rows is None:
        yield {}
        return
    with place.spot(f"{name}.jsonl") as file:
        write_rows(file, rows)
        yield {f"HILLCLIMB_{name.upper()}": file}
