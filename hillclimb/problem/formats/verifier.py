"""The problems of `hillclimb` on PyPI: `problem.yaml`, and a verifier or a pair of scripts."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hillclimb.errors import require
from hillclimb.problem.files import SETTINGS_LIMIT_MB, read_text
from hillclimb.problem.formats.adapting import LONG_TIMEOUT, PACKAGE, Document, adapter_files
from hillclimb.problem.formats.interpreter import python_with, requirements_in, taken_for_granted

Table = dict[str, Any]

SOLUTION = "solution.py"
WORST = 1e9
"""How badly having no solution scores, where neither the problem nor its verifier will say."""

_PROVIDED = {"numpy": "numpy", "scipy": "scipy", "pandas": "pandas", "sklearn": "scikit-learn"}
_WORDS = tuple[str, ...]
_SPLITS = {"train": "validation", "test": "validation, again", "holdout": "holdout"}
_LAYOUT = (
    f"Write {SOLUTION}. It is run in a folder of its own, where `problem` is a link to this folder and "
    "`data` to the problem's data. It may take {seconds:g} s, and has one core."
)
_COPIER = '''"""Hands in the problem's sample files."""

import shutil

for destination, source in {files!r}.items():
    shutil.copyfile(f"problem/{{source}}", destination)
'''


def read(folder: Path) -> Table | None:
    spec = Document(folder / "problem.yaml")
    if not (spec.get("metric", Any) or (spec.path.exists() and (folder / "verifier.sh").exists())):
        return None
    higher = _is_higher_better(spec)
    declared = spec.get("baseline", float | str)
    floor = declared if isinstance(declared, int | float) else None
    start = _start(spec, declared)
    settings: Table = _commands(spec) | {
        "data": spec.get("data_dir", str, "data" if (folder / "data").is_dir() else "."),
        "private": _paths(spec, "private"),
        "time_limit": spec.get("time_limit_s", float),
        "holdout_metric": _metric(spec) if spec.get("holdout", bool) else None,
        "start": start,
        "start_is_stand_in": not isinstance(declared, str),
        "floor": floor,
        "worst": -WORST if higher else WORST,
    }
    timeout = max(LONG_TIMEOUT, 2 * (settings["time_limit"] or 0))
    references = spec.get("chart_baselines", Mapping[str, float], {})
    table = {
        "goal": f"{_task(spec)}\n\n{_LAYOUT.format(seconds=settings['time_limit'] or timeout)}",
        "scope": f"/{SOLUTION}",
        "direction": "max" if higher else "min",
        "metric": _metric(spec),
        "references": references if floor is None else {**references, "baseline": floor},
        "network": spec.get("allow_internet_during_solution", bool, spec.get("allow_network", bool, False)),
        "timeout": timeout,
        "private": [f"/{path}" for path in (*settings["private"], *_paths(spec, "holdout_inputs"))],
        "extra_files": ({} if (folder / SOLUTION).exists() else {SOLUTION: start})
        | adapter_files("verifier", settings, confining=True),
    }
    require(
        settings["score"] or not table["private"],
        f"{spec.path}: private data needs a `score` script. A verifier would let the solution read it.",
    )
    return _with_steps(table, settings, f"{_python(spec)} -m {PACKAGE}.verifier")


def _with_steps(table: Table, settings: Table, adapter: str) -> Table:
    table = table | {"measure": f"{adapter} measure"}
    if settings["score"] or settings["holdout_metric"]:
        table["run"] = f"{adapter} run"
    if settings["tests"]:
        table["guard"] = f"{adapter} guard"
    if settings["holdout_metric"]:
        # Each split is one case that always passes, and the score is a metric beside it.
        rows = [{"id": name, "input": name, "split": split} for split, name in _SPLITS.items()]
        table |= {"cases": f"{PACKAGE}/splits.json", "optimize": settings["holdout_metric"]}
        table["extra_files"] = table["extra_files"] | {table["cases"]: json.dumps(rows)}
    return table


def _is_higher_better(spec: Document) -> bool:
    higher, lower = (spec.get(f"{side}_is_better", bool) for side in ("higher", "lower"))
    require((higher, lower) != (None, None), f"{spec.path}: higher_is_better is missing. Say true or false.")
    return not lower if higher is None else bool(higher)


def _metric(spec: Document) -> str:
    """`optimize` keeps the name `score` for the mean of the cases."""
    name: str = spec.get("metric", str, "score")
    return "result" if name == "score" else name


def _task(spec: Document) -> str:
    names = [spec.get("description", str, "description.md"), spec.get("contract", str)]
    if not names[1] and (spec.path.parent / "contract.md").exists():
        names[1] = "contract.md"
    return "\n\n".join(_text(spec, name).strip() for name in names if name).lstrip("# ")


def _start(spec: Document, baseline: object) -> str:
    """The solution of a folder that has none."""
    if isinstance(baseline, str):
        return _text(spec, baseline)
    if files := spec.get("baseline_files", Mapping[str, str]):
        return _COPIER.format(files=dict(files))
    if baseline is None and not (spec.path.parent / SOLUTION).exists():
        logging.getLogger("hillclimb").warning(
            "%s has no `baseline`, so the size of a gain says little. Go by the best score.", spec.path
        )
    return '"""There is no solution yet."""\n'


def _commands(spec: Document) -> Table:
    folder = spec.path.parent

    def argv(key: str) -> list[str]:
        words = spec.get(key, _WORDS, ())
        for word in words:
            is_script = word.endswith((".py", ".sh")) and "{" not in word
            require(not is_script or (folder / word).is_file(), f"{spec.path}: {key}: there is no {word}.")
        python = ["{python}"] if len(words) == 1 and words[0].endswith(".py") else []
        return python + [f"{{problem}}/{word}" if (folder / word).is_file() else word for word in words]

    verifier, score = spec.get("verifier", str, "verifier.sh"), argv("score")
    require(score or (folder / verifier).is_file(), f"{spec.path} needs {verifier}, or a `score` script.")
    return {
        "verifier": verifier,
        "run": argv("run") or ["{python}", "{solution}"],
        "score": score,
        "tests": spec.get("unit_tests.command", _WORDS, ()),
        "test_root": spec.get("unit_tests.root", str, "."),
    }


def _paths(spec: Document, key: str) -> list[str]:
    root = spec.path.parent.resolve()
    paths = [os.path.relpath(root / Path(path).expanduser(), root) for path in spec.get(key, _WORDS, ())]
    for path in paths:
        require(not path.startswith("../"), f"{spec.path}: {key}: move {path} into the problem's folder.")
    return paths


def _python(spec: Document) -> str:
    tests = {"pytest": "pytest"} if "pytest" in spec.get("unit_tests.command", _WORDS, ()) else {}
    if name := spec.get("requirements", str):
        return python_with(requirements_in(spec.path.parent / name), tests)
    return python_with([], taken_for_granted(spec.path.parent, _PROVIDED) | tests)


def _text(spec: Document, name: str) -> str:
    return read_text(spec.path.parent / name, SETTINGS_LIMIT_MB)
