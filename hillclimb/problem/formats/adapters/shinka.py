"""Runs evaluate.py, and passes on all that it found but its private metrics."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .results import ROOT, as_lines, claim_result, numbers_in, read_settings, report

_TAIL = 3000


def main() -> None:
    path, program = claim_result(), ROOT / read_settings()["program"]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        argv = [sys.executable, "evaluate.py", "--program_path", str(program), "--results_dir", folder]
        # Evaluators print their private metrics too, so only a crash before any result is shown.
        status = subprocess.call(argv, stdout=subprocess.DEVNULL, stderr=errors)
        metrics, verdict = (_read(Path(folder, name)) for name in ("metrics.json", "correct.json"))
        if not metrics and not verdict:
            errors.seek(max(0, errors.seek(0, 2) - _TAIL))
            sys.exit(f"{errors.read().decode(errors='replace')}\nevaluate.py wrote no result.")
    public, feedback = metrics.get("public") or {}, metrics.get("text_feedback") or ""
    if status or not verdict.get("correct"):
        sys.exit(f"The evaluator reports a failure: {verdict.get('error') or 'no reason given'}\n{feedback}")
    numbers = numbers_in(public)
    notes = as_lines({name: value for name, value in public.items() if name not in numbers})
    report(path, metrics.get("combined_score"), numbers, f"{feedback}\n{notes}".strip())


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


if __name__ == "__main__":
    main()
