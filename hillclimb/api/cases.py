"""Adds one case to a problem, or runs one."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from hillclimb.api.plan import Options, Plan, Source
from hillclimb.engine.climb import Bench
from hillclimb.engine.workshop import Workshop
from hillclimb.errors import UsageError, suggestion
from hillclimb.evaluation.checks import checks_of, value_of
from hillclimb.evaluation.keep.cases import passes
from hillclimb.evaluation.keep.terms import Terms
from hillclimb.evaluation.rig import Reading, Subject
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import Spent
from hillclimb.model.trial import Trial
from hillclimb.problem.case import Case
from hillclimb.problem.cases import append_cases, read_cases
from hillclimb.problem.convert import convert, require
from hillclimb.problem.load import load
from hillclimb.problem.spec import Check, Problem
from hillclimb.workspace import Changeset


def problem_with_cases(source: Source, options: Options) -> tuple[Problem, Path]:
    """A problem, and the path of its case file, which need not exist yet."""
    problem, _ = load(source if isinstance(source, Problem) else Path(source), options.get("settings") or {})
    if not problem.cases:
        raise UsageError('This problem has no case file. Name one in hillclimb.toml: cases = "cases.jsonl".')
    return problem, problem.root / problem.cases


def cases_in(path: Path) -> tuple[Case, ...]:
    return read_cases(path).cases if path.exists() and path.stat().st_size else ()


def gist(given: Any) -> str:
    """An input, less the case and spacing that do not make it another one."""
    text = given if isinstance(given, str) else json.dumps(given, sort_keys=True)
    return re.sub(r"\s+", " ", text).strip().casefold()


def require_gradable(problem: Problem, cases: Iterable[Case]) -> None:
    for case in () if problem.measure else cases:
        for check in checks_of(case, problem.checks):
            value_of(check, case)


def add_case(
    problem: Source = ".",
    *,
    input: Any,
    expected: Any = None,
    checks: Sequence[Mapping[str, Any]] = (),
    should_pass: Sequence[str] = (),
    should_fail: Sequence[str] = (),
    columns: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Turn one real example into a case. `columns` holds any others, such as `id`, `split` or `must_pass`."""
    loaded, path = problem_with_cases(problem, options)
    require(gist(input), "The case has no input. Give it with --input or --input-file.")
    require(
        not (checks and loaded.measure), "`measure` scores this problem's cases, so a check would not run."
    )
    if twin := next((case for case in cases_in(path) if gist(case.input) == gist(input)), None):
        raise UsageError(f"Case {twin.id!r} has that input already. Edit it in {path}.")
    parsed = convert(list(checks), tuple[Check, ...], "checks")
    require_gradable(loaded, [Case("new", input, expected, checks=parsed)])
    row = {"input": input, "expected": expected, "checks": [*map(dict, checks)] or None, "origin": "real"}
    for name, outputs in (("should_pass", should_pass), ("should_fail", should_fail)):
        row |= {f"{name}_{number}" if number > 1 else name: text for number, text in enumerate(outputs, 1)}
    row = {name: value for name, value in {**row, **(columns or {})}.items() if value is not None}
    path.parent.mkdir(parents=True, exist_ok=True)
    append_cases(path, [row])
    cases = read_cases(path, screen=loaded.screen)
    added = cases.cases[-1]
    return {"id": added.id, "split": added.split.value, "file": str(path), "cases": len(cases.cases)}


class Examination:
    """Runs and grades chosen cases on the files as they are, outside any search."""

    def __init__(self, bench: Bench) -> None:
        session = bench.session
        require(session.problem.run, "This needs `run`: without it a case has no output of its own.")
        self._bench = bench
        self._sign = Terms(session.state, session.problem, session.settings.keep, None).case_sign

    def outputs(self, cases: Sequence[Case]) -> dict[str, str]:
        with self._accounted():
            return self._bench.session.crew.run(_outputs, cases)

    def read(self, cases: Sequence[Case], outputs: Mapping[str, str]) -> Reading:
        """All but the claims."""
        with self._accounted():
            reading = self._bench.session.crew.run(_grade, cases, outputs)
        self._bench.session.ledger.record(Spent(reading.trial.cost_usd))
        return reading

    def verdict(self, reading: Reading, case: str) -> dict[str, Any]:
        """How one case of a reading fared, once its claims are judged."""
        trial: Trial = reading.judged(self._bench.panel.verdicts(reading.claims))
        why = next((miss.feedback for miss in trial.misses if miss.id == case), "")
        return {"passed": passes(trial.cases[case], self._sign), "score": trial.cases[case], "why": why}

    @contextmanager
    def _accounted(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._bench.gauge.account()


def _outputs(workshop: Workshop, cases: Sequence[Case]) -> dict[str, str]:
    return workshop.rig.outputs(Subject(BASELINE, Changeset()), cases)


def _grade(workshop: Workshop, cases: Sequence[Case], outputs: Mapping[str, str]) -> Reading:
    return workshop.rig.grade(cases, outputs)


def spend(bench: Bench) -> dict[str, Any]:
    state = bench.session.state
    return {"calls": len(state.calls), "cost_usd": None if state.unpriced_calls else round(state.cost_usd, 6)}


def try_case(case: str, problem: Source = ".", **options: Unpack[Options]) -> dict[str, Any]:
    """Run one case end to end on the files as they are: `run`, then its checks and its judge."""
    loaded, path = problem_with_cases(problem, options)
    known = {each.id: each for each in read_cases(path, screen=loaded.screen).cases}
    if case not in known:
        hint = suggestion(case, known)
        raise UsageError(f"{path} has no case {case!r}. {hint if len(hint) < 200 else ''}".strip())
    chosen = known[case]
    with Plan.new(problem, options, proposing=False).bench() as bench:
        examination = Examination(bench)
        outputs = examination.outputs([chosen])
        verdict = examination.verdict(examination.read([chosen], outputs), case)
        given = {"id": case, "split": chosen.split.value, "input": chosen.input, "expected": chosen.expected}
        return {**given, "output": outputs[case], **verdict, **spend(bench)}
