"""Reads what a measure reported: from its result file, by a pattern, or from its last line."""

import json
import math
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, SupportsFloat

from attrs import define, field

from hillclimb.evaluation.values import Buggy, Claim, Fault
from hillclimb.model.text import as_text

RESULT_LIMIT = 16 << 20
METRIC_COUNT = 200

_SECONDS = {
    "ps": 1e-12,
    **dict.fromkeys(("ns", "nsec", "nanosecond"), 1e-9),
    **dict.fromkeys(("us", "µs", "μs", "usec", "microsecond"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millisecond"), 1e-3),
    **dict.fromkeys(("s", "sec", "second"), 1.0),
    **dict.fromkeys(("m", "min", "minute"), 60.0),
    **dict.fromkeys(("h", "hr", "hour"), 3600.0),
}
_BYTES = {
    **{f"{prefix}b": 1000.0**power for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": 1024.0**power for power, prefix in enumerate("kmgt", 1)},
}
_PREFIXES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
NUMBER = r"[-+]?(?:\d{1,3}(?:[,_]\d{3})+(?!\d)(?:\.\d+)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TERM = re.compile(rf" ?({NUMBER})[ \t]*([^\W\d_]*)")


@define
class Report:
    """What one run of a measure said."""

    score: float | None = None
    cases: dict[str, float] = field(factory=dict)
    metrics: dict[str, float] = field(factory=dict)
    models: dict[str, str] = field(factory=dict)
    feedback: str = ""
    case_feedback: dict[str, str] = field(factory=dict)
    case_errors: dict[str, str] = field(factory=dict)
    """Infrastructure faults, by case."""
    outputs: dict[str, str] = field(factory=dict)
    claims: list[Claim] = field(factory=list)
    seconds: float = 0.0
    cost_usd: float | None = None

    def require_no_errors(self) -> None:
        for case, error in self.case_errors.items():
            raise Fault(f"{len(self.case_errors)} of the cases ended in an error", f"Case {case}: {error}")

    def complete(self, rerun: Report) -> None:
        """Take in the results of the cases that had faults."""
        self.cases |= rerun.cases
        self.case_feedback |= rerun.case_feedback
        self.outputs |= rerun.outputs
        self.claims += rerun.claims
        self.cost_usd = self.cost_usd and self.cost_usd + (rerun.cost_usd or 0.0)
        self.case_errors = rerun.case_errors


def read_file(path: Path, what: str, limit: int = RESULT_LIMIT) -> str | None:
    """The text that a command left at `path`, which may be a link or a pipe meant to mislead."""
    try:
        found = os.lstat(path)
        if not stat.S_ISREG(found.st_mode):
            raise Buggy(f"{what} is not a regular file")
        if found.st_size > limit:
            raise Buggy(f"{what} is larger than the limit of {limit >> 20} MB")
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
    except PermissionError:
        raise Buggy(f"{what} cannot be read") from None


def find_result(written: str | None, stdout: str, stderr: str, pattern: str | None) -> Any:
    """The number or JSON value in the first of the places where a score may be."""
    if written and not written.isspace():
        return _decoded(written.strip(), "$HILLCLIMB_RESULT")
    if pattern:
        return _matched(pattern, stdout, stderr)
    last_line = stdout.rstrip().rpartition("\n")[2].rpartition("\r")[2]
    if not last_line:
        raise Buggy("no score was printed or written to $HILLCLIMB_RESULT")
    return _decoded(last_line.strip(), "the last line of output")


def _decoded(text: str, where: str) -> Any:
    try:
        return json.loads(text) if text.startswith("{") else float(text)
    except ValueError, RecursionError:
        raise Buggy(f"no score: {where} is neither a number nor a JSON object", text[:200]) from None


def _matched(pattern: str, stdout: str, stderr: str) -> float:
    regex = re.compile(pattern, re.MULTILINE)
    values = {_quantity(match) for match in [*regex.finditer(stdout)] or regex.finditer(stderr)}
    if not values:
        raise Buggy("no score: `pattern` matches nothing in the output")
    if len(values) > 1:
        listed = ", ".join(f"{value:g}" for value in sorted(values)[:5])
        raise Buggy("no score: `pattern` matches several different values", listed)
    return values.pop()


def _quantity(match: re.Match[str]) -> float:
    """The matched number: in seconds or bytes, if a unit comes with it or right after it."""
    captured = (index for index, text in enumerate(match.groups(), 1) if text is not None)
    start, end = match.span(next(captured, 0))
    number = re.compile(NUMBER).search(match.string, start, end)
    if number is None or re.match(r",\d", match.string[number.end() : end]):
        raise Buggy("no score: what `pattern` matches is not a number", match[0][:200])
    value = 0.0
    term = _TERM.match(number[0] + match.string[number.end() : number.end() + 80].lstrip("0123456789."))
    while term:
        factor = _factor(term[2])
        value += as_float(term[1]) * factor
        # A duration may go on, as in 1m2.5s.
        term = _TERM.match(term.string, term.end()) if factor in (60, 3600) else None
        if term and term[2] not in _SECONDS:
            break
    return float(f"{value:.15g}")


def _factor(unit: str) -> float:
    name = unit.lower()
    seconds = _SECONDS.get(name) or _SECONDS.get(name.removesuffix("s"))
    return _PREFIXES.get(unit) or _BYTES.get(name) or seconds or 1.0


def as_float(number: str) -> float:
    return float(number.replace(",", ""))


def finite(value: object, what: str) -> float:
    number = _finite_or_none(value)
    if number is None:
        raise Buggy(f"{what} is not a finite number", repr(value)[:200] if type(value) is not int else "")
    return number


def _finite_or_none(value: object) -> float | None:
    if type(value) is not float:
        if type(value).__name__ in ("bool", "bool_") or not isinstance(value, SupportsFloat):
            return None
        try:
            value = float(value)
        except OverflowError, TypeError, ValueError:
            return None
    return value if math.isfinite(value) else None


def cost_of(result: Any) -> float:
    """Dollars spent, which count even if the rest of the result is of no use."""
    cost = _finite_or_none(result.get("cost_usd")) if isinstance(result, Mapping) else None
    return max(cost or 0.0, 0.0)


def parse_report(result: Any) -> Report:
    if not isinstance(result, Mapping):
        return Report(finite(result, "the score"))
    report = Report(feedback=as_text(result.get("feedback") or ""), models=models_of(result))
    if result.get("cost_usd") is not None:
        report.cost_usd = finite(result["cost_usd"], "`cost_usd`")
        if report.cost_usd < 0:
            raise Buggy("`cost_usd` is negative")
    for case, value in _table(result, "cases").items():
        _add_case(report, str(case), value)
    if "score" in result:
        report.score = finite(result["score"], "the score")
    elif not report.cases and not report.case_errors:
        raise Buggy("the result has neither `score` nor `cases`", report.feedback)
    report.metrics = metrics_of(result)
    return report


def metrics_of(result: Mapping[str, Any]) -> dict[str, float]:
    metrics = _table(result, "metrics")
    if len(metrics) > METRIC_COUNT:
        raise Buggy(f"the result has more than the limit of {METRIC_COUNT} metrics")
    return {str(name): finite(value, "a metric") for name, value in metrics.items()}


def models_of(result: Mapping[str, Any]) -> dict[str, str]:
    roles = (("model", "model"), ("grader", "grader_model"))
    return {role: str(result[key]) for role, key in roles if result.get(key)}


def _table(result: Mapping[str, Any], key: str) -> Mapping[Any, Any]:
    table = result.get(key) or {}
    if not isinstance(table, Mapping):
        raise Buggy(f"`{key}` is not an object of names and values")
    return table


def _add_case(report: Report, case: str, value: Any) -> None:
    if type(value) is not float and isinstance(value, Mapping):
        if value.get("error"):
            report.case_errors[case] = as_text(value["error"])
            return
        if value.get("feedback"):
            report.case_feedback[case] = as_text(value["feedback"])
        value = value.get("score")
    report.cases[case] = finite(value, "a case's score")
