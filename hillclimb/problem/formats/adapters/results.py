"""An adapter's settings, and its way to answer."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
MOST_METRICS = 199


def read_settings() -> Any:
    return json.loads((HERE / "settings.json").read_bytes())


def claim_result() -> Path | None:
    """Keeps the result's path from candidate code, and an early exit from passing output off as a score."""
    if path := os.environ.pop("HILLCLIMB_RESULT", None):
        Path(path).write_text("The evaluation exited before it gave a result.")
    return Path(path) if path else None


def is_number(value: Any) -> bool:
    is_flag = type(value).__name__ in ("bool", "bool_")
    return hasattr(value, "__float__") and not is_flag and not getattr(value, "ndim", 0)


def numbers_in(table: Any) -> dict[str, float]:
    items = table.items() if isinstance(table, Mapping) else ()
    return {str(name): float(value) for name, value in items if is_number(value) and math.isfinite(value)}


def as_lines(table: Mapping[str, Any]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in table.items())


def report(path: Path | None, score: Any, metrics: Mapping[str, float], feedback: str, **more: Any) -> None:
    """Prints the result if there is no path for it, as when an agent runs the measure."""
    if not is_number(score):
        raise SystemExit(f"The evaluation gave no score. {feedback}")
    kept = dict(list(metrics.items())[:MOST_METRICS])
    text = json.dumps({"score": float(score), "metrics": kept, "feedback": feedback, **more})
    if path:
        path.write_text(text)
    else:
        print(text)
