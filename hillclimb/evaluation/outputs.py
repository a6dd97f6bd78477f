"""The files of rows that pass between the steps of a problem with cases."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hillclimb.evaluation.scores import Report, cost_of, metrics_of, models_of, read_file
from hillclimb.evaluation.steps import Job
from hillclimb.evaluation.values import Buggy
from hillclimb.model.text import as_text, some
from hillclimb.problem.case import Case

OUTPUTS = "outputs.jsonl"
OUTPUTS_LIMIT = 256 << 20
Row = dict[str, Any]


def whole_row(case: Case) -> Row:
    known = {"id": case.id, "input": case.input, "expected": case.expected, "must_pass": case.must_pass}
    return {**case.extra, **known, "group": case.group, "origin": case.origin}


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with path.open("x") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def require_ids(found: Iterable[str], cases: Sequence[Case], what: str) -> None:
    found, wanted = set(found), {case.id for case in cases}
    if missing := wanted - found:
        raise Buggy(
            f"{what} lacks {len(missing)} of the {len(wanted)} cases", f"Such as: {some(sorted(missing), 5)}"
        )
    if unknown := found - wanted:
        raise Buggy(
            f"{what} has {len(unknown)} ids that were not asked for", f"Such as: {some(sorted(unknown), 5)}"
        )


def json_object(text: str) -> Row | None:
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


def output_rows(folder: Path) -> list[Row]:
    text = read_file(folder / OUTPUTS, OUTPUTS, OUTPUTS_LIMIT)
    if text is None:
        raise Buggy(f"`run` did not write $HILLCLIMB_OUTPUT/{OUTPUTS}")
    rows = []
    for line in filter(str.strip, text.split("\n")):
        row = json_object(line)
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
