"""Adds one case to a problem, or runs one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from hillclimb.api.examination import Examination, spend
from hillclimb.api.options import Options, Source
from hillclimb.api.plan import Plan
from hillclimb.errors import UsageError, require, suggestion
from hillclimb.evaluation.checks import require_gradable
from hillclimb.problem.case import Case, gist
from hillclimb.problem.cases import append_cases, read_cases
from hillclimb.problem.convert import convert
from hillclimb.problem.load import load
from hillclimb.problem.spec import Check, Problem


def problem_with_cases(source: Source, options: Options) -> tuple[Problem, Path]:
    """A problem, and the path of its case file, which need not exist yet."""
    problem, _ = load(source if isinstance(source, Problem) else Path(source), options.get("settings") or {})
    if not problem.cases:
        raise UsageError('This problem has no case file. Name one in hillclimb.toml: cases = "cases.jsonl".')
    return problem, problem.root / problem.cases


def cases_in(path: Path) -> tuple[Case, ...]:
    return read_cases(path).cases if path.exists() and path.stat().st_size else ()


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
