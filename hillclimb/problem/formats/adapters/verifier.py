"""Lays a solution out as its verifier expects, and takes one step: `run`, `measure` or `guard`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .confine import Stage, confined
from .results import HERE, ROOT, claim_result, numbers_in, read_settings, report

_TAIL = 64 << 10
_INVALID = re.compile(r"^INVALID\b.*", re.MULTILINE)
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")
_PYTHON = """#!/bin/sh
for word; do
    [ "$word" -ef {solution} ] && exec {python} -I -S -B -c {confine} {folder} "$@"
    case $word in *.py | - | -c | -m) break ;; esac
done
exec {python} "$@"
"""


class Invalid(SystemExit):
    """The scorer's refusal, with the score that it gives for that."""

    score: Any = None


class Evaluation:
    def __init__(self, stage: Stage, settings: Any) -> None:
        self.stage, self.settings = stage, settings
        self.split = os.environ.get("HILLCLIMB_SPLIT", "train")
        self.result, self.solution = claim_result(), b""
        # An agent that takes a step by hand sets neither.
        self.output, self.cases = (os.environ.pop(f"HILLCLIMB_{name}", "") for name in ("OUTPUT", "CASES"))

    def run(self) -> None:
        """Hands the solution on, with what it wrote if a script will score that."""
        is_stand_in = self._lay_out(ROOT)
        try:
            if self.settings["score"]:
                self._solve()
        except SystemExit:
            if not is_stand_in:
                raise
        if self.output:
            for path in [path for path in self.stage.work.iterdir() if not path.is_symlink()]:
                shutil.move(path, Path(self.output, path.name))
            Path(self.output, "solution.py").write_bytes(self.solution)

    def guard(self) -> None:
        if not self._lay_out(ROOT):
            sys.exit(subprocess.call(self._argv("tests"), env=self._env()))

    def measure(self) -> None:
        if self.output and self.split != "holdout":
            shutil.copytree(self.output, self.stage.work)
        is_stand_in = self._lay_out(Path(self.output or ROOT))
        try:
            found = self._verdict()
        except SystemExit as failure:
            if not is_stand_in:
                raise
            scores = (self.settings["floor"], getattr(failure, "score", None), self.settings["worst"])
            found = {"score": next(s for s in scores if s is not None), "report": "There is no solution yet."}
        score, cases = found.pop("score", None), numbers_in(found.get("instances"))
        metrics = numbers_in(found)
        if self.cases:
            name = self.settings["holdout_metric"]
            metrics = {name: score} | {key: value for key, value in metrics.items() if key != name}
            cases = {json.loads(Path(self.cases).read_bytes())["id"]: 1}
        feedback = json.dumps(found["report"]) if found.get("report") else ""
        report(self.result, score, metrics, feedback, cases=cases)

    def _verdict(self) -> Any:
        stage, flags = self.stage, ["--holdout"] if self.split == "holdout" else []
        if self.settings["score"] and (flags or not self.output):  # Only this step has the holdout's inputs.
            with _withheld(self.settings["private"]):
                self._solve()
        if not (argv := self._argv("score")):
            argv = [str(ROOT / self.settings["verifier"])]
            argv = argv if os.access(argv[0], os.X_OK) else ["bash", *argv]  # An archive may lose the mode.
        with stage.said.open("w+b") as stdout:
            status = subprocess.call(argv + flags, env=self._env(), stdout=stdout)
            stdout.seek(max(0, stdout.seek(0, os.SEEK_END) - _TAIL))
            said = stdout.read().decode(errors="replace")
        print(said, end="", flush=True)
        if status:
            sys.exit(status if status > 0 else 128 - status)
        return _checked(stage.result, said)

    def _solve(self) -> None:
        if status := confined(self._argv("run"), self.stage, self._env(), self.settings["time_limit"]):
            sys.exit(status)

    def _lay_out(self, source: Path) -> bool:
        """Enters a folder with the solution in it, and tells whether that is only a stand-in."""
        stage = self.stage
        for folder in (stage.work, stage.tmp):
            folder.mkdir(exist_ok=True)
        path, start = source / "solution.py", self.settings["start"].encode()
        self.solution = path.read_bytes() if path.exists() else start  # A commit may be older than the file.
        stage.solution.write_bytes(self.solution)
        (stage.work / "problem").symlink_to(ROOT)
        (stage.work / "data").symlink_to(ROOT / self.settings["data"])
        entry = f"import sys; sys.path.append({str(ROOT)!r}); from {HERE.name}.confine import main; main()"
        words = {
            "solution": stage.solution,
            "python": sys.executable,
            "confine": entry,
            "folder": stage.folder,
        }
        stage.python.write_text(_PYTHON.format(**{key: shlex.quote(str(v)) for key, v in words.items()}))
        stage.python.chmod(0o755)
        os.chdir(stage.work)
        return bool(self.settings["start_is_stand_in"] and self.solution == start)

    def _argv(self, key: str) -> list[str]:
        places = {
            "{python}": sys.executable,
            "{problem}": ROOT,
            "{solution}": self.stage.solution,
            "{result}": self.stage.result,
            "{tests}": ROOT / self.settings["test_root"],
        }
        return [re.sub(r"\{\w+\}", lambda m: str(places.get(m[0], m[0])), w) for w in self.settings[key]]

    def _env(self) -> dict[str, str]:
        return {
            **{f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS},
            **os.environ,
            "TMPDIR": str(self.stage.short_tmp),
            "PYTHONDONTWRITEBYTECODE": "1",
            "HILLCLIMB_PYTHON": str(self.stage.python),
            "HILLCLIMB_SOLUTION": str(self.stage.solution),
            "HILLCLIMB_RESULT": str(self.stage.result),
            "HILLCLIMB_SPLIT": "holdout" if self.split == "holdout" else "validation",
            "HILLCLIMB_REPLICATE_SEED": os.environ.get("HILLCLIMB_SEED", "0"),
            "HILLCLIMB_CPUS": "1",
        }


def _checked(result: Path, said: str) -> Any:
    """The result as an object. Scorers give an invalid solution a penalty, and say so beside it."""
    try:
        text = result.read_text().strip()
        found = json.loads(text) if text.startswith("{") else {"score": float(text)}
    except (OSError, ValueError):
        sys.exit("The verifier wrote neither a number nor a JSON object to $HILLCLIMB_RESULT.")
    details = found.get("report")
    reasons = [*_INVALID.findall(said), details.get("report_error") if isinstance(details, dict) else None]
    if reason := next(filter(None, reasons), None):
        refusal = Invalid(f"The verifier refuses the solution. {reason}")
        refusal.score = found.get("score")
        raise refusal
    return found


@contextmanager
def _withheld(names: list[str]) -> Iterator[None]:
    """Empties files of this copy of the problem for a while, into a file that has no name."""
    paths = {path.resolve() for name in names for path in (ROOT / name, *(ROOT / name).rglob("*"))}
    sizes = {path: path.stat().st_size for path in paths if path.is_file() and ROOT in path.parents}
    with tempfile.TemporaryFile() as held:
        for path in sizes:
            held.write(path.read_bytes())
            path.write_bytes(b"")
        try:
            yield
        finally:
            held.seek(0)
            for path, size in sizes.items():
                path.write_bytes(held.read(size))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as room:
        getattr(Evaluation(Stage(Path(room)), read_settings()), sys.argv[1])()
