"""First steps: the examples, a starter file, and a look at a problem before any agent is paid."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Unpack

from attrs import asdict

from hillclimb.api.options import Options, Source
from hillclimb.api.plan import Plan
from hillclimb.api.search import Search
from hillclimb.engine import preflight
from hillclimb.errors import UsageError, suggestion
from hillclimb.model.candidate import BASELINE
from hillclimb.problem.load import FILE_NAME, load
from hillclimb.problem.starter import starter_toml
from hillclimb.report.progress import preflight_text

DEMO_ATTEMPTS = 40
_PACKAGE = Path(__file__).parent.parent
_SKILL_FOLDERS = (".claude/skills/hillclimb", ".agents/skills/hillclimb")
_LITTER = shutil.ignore_patterns("__pycache__", "node_modules", "target", ".pytest_cache")


def examples() -> dict[str, Path]:
    """The example problems, by name."""
    shipped = _PACKAGE / "_examples"
    folder = shipped if shipped.exists() else _PACKAGE.parent / "examples"
    return {readme.parent.name: readme.parent for readme in sorted(folder.glob("*/README.md"))}


def init(folder: str | Path = ".", *, example: str | None = None, skill: bool = False) -> list[Path]:
    """Write a commented `hillclimb.toml`, an example, or the skill for interactive agents."""
    folder = Path(folder)
    if skill:
        text = (_PACKAGE / "SKILL.md").read_text("utf-8")
        return [_write(folder / each / "SKILL.md", text, replace=True) for each in _SKILL_FOLDERS]
    if example is None:
        return [_write(folder / FILE_NAME, starter_toml(folder))]
    if example not in examples():
        raise UsageError(f"There is no example {example!r}. {suggestion(example, examples())}")
    target = folder / example if folder.exists() and any(folder.iterdir()) else folder
    if target != folder and target.exists():
        raise UsageError(f"{target} exists already. Move it, or name another folder.")
    return [shutil.copytree(examples()[example], target, ignore=_LITTER, dirs_exist_ok=True)]


def demo(**options: Unpack[Options]) -> Search:
    """A search that needs no model and no network, on a copy of the circle-packing example."""
    (folder,) = init(tempfile.mkdtemp(prefix="hillclimb-demo-"), example="circles")
    defaults = {"search.agents": ["dummy"], "budget.attempts": DEMO_ATTEMPTS, "search.seed": 1}
    # This Python is sure to exist, and starts faster than a version manager's shim.
    for key, line in load(folder)[0].commands.items():
        defaults[key] = line.replace("python3", f"{shlex.quote(sys.executable)} -S")
    options["settings"] = {**defaults, **(options.get("settings") or {})}
    return Search.start(folder, **options)


def verify(problem: Source = ".", *, repeat: int = 0, **options: Unpack[Options]) -> dict[str, Any]:
    """Run the preflight of a search and say what it found. `repeat` asks for that many more runs."""
    with Plan.new(problem, options, proposing=False).bench() as bench:
        preflight.calibrate(bench.session, bench.gauge)
        state, meter = bench.session.state, bench.gauge.meter("preflight")
        assert state.calibration
        scores = [meter.run(BASELINE).score or 0.0 for _ in range(repeat)]
        found: dict[str, Any] = asdict(state.calibration) | {
            "scores": scores,
            "metric": state.terms.metric,
            "direction": state.terms.direction,
            "metrics": state.candidates[BASELINE].metrics,
            "instrument": state.terms.instrument,
            "sandbox": state.terms.sandbox,
            "text": preflight_text(state),
        }
    if len(scores) > 1:
        found["text"] += (
            f"\n{len(scores)} more runs: mean {fmean(scores):.6g}, deviation {stdev(scores):.3g}."
        )
    return found


def _write(path: Path, text: str, *, replace: bool = False) -> Path:
    if path.exists() and not replace:
        raise UsageError(f"{path} exists already. Edit it, or move it away first.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path
