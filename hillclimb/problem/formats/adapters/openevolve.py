"""Calls `evaluate(program_path)` in evaluator.py."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from types import ModuleType
from typing import Any

from .results import ROOT, as_lines, claim_result, is_number, numbers_in, read_settings, report

_FAILURE_NOTES = {"error", "error_type", "error_message", "traceback", "failure_stage"}
_SUCCESS_FLAGS = ("validity", "runs_successfully")


@dataclass
class EvaluationResult:
    """All that most evaluators import from the tool, so that it need not be installed."""

    metrics: Mapping[str, Any]
    artifacts: Mapping[str, Any] = field(default_factory=dict)


def main() -> None:
    settings, path = read_settings(), claim_result()
    try:
        result = _evaluate(settings["program"], settings["arguments"])
    except SystemExit as early:
        sys.exit(f"The evaluation exited before it gave a result: {early}")
    metrics, artifacts = getattr(result, "metrics", result), getattr(result, "artifacts", None) or {}
    if not isinstance(metrics, Mapping):
        sys.exit(f"evaluate() returned {result!r}, which is not a dict of metrics.")
    numbers = numbers_in(metrics)
    notes = {name: value for name, value in metrics.items() if name not in numbers} | dict(artifacts)
    parts = [float(v) for name, v in metrics.items() if is_number(v) and name not in settings["features"]]
    score = metrics.get("combined_score", fmean(parts) if parts else None)
    if _has_failed(score, metrics, artifacts):
        sys.exit(f"The evaluator reports a failure.\n{as_lines(numbers | notes)}")
    report(path, score, numbers, as_lines(notes))


def _evaluate(program: str, arguments: Mapping[str, Any]) -> Any:
    if not importlib.util.find_spec("openevolve"):
        for name in ("openevolve", "openevolve.evaluation_result"):
            sys.modules[name] = ModuleType(name)
            vars(sys.modules[name])["EvaluationResult"] = EvaluationResult
    evaluate = importlib.import_module("evaluator").evaluate
    signature = inspect.getfullargspec(evaluate)
    taken = arguments if signature.varkw else {*signature.args, *signature.kwonlyargs} & arguments.keys()
    return evaluate(str(ROOT / program), **{name: arguments[name] for name in taken})


def _has_failed(score: Any, metrics: Mapping[str, Any], artifacts: Mapping[str, Any]) -> bool:
    """The format has no way to say so. A number called `error` beside a real score is only a metric."""
    if any(not is_number(metrics.get(name)) and metrics.get(name) for name in ("error", "timeout")):
        return True
    noted = {name for name, value in {**metrics, **artifacts}.items() if value is not None and value != ""}
    flags = [metrics.get(name, 1) for name in _SUCCESS_FLAGS]
    return not all(flags) or (score == 0 and bool(_FAILURE_NOTES & noted))


if __name__ == "__main__":
    main()
