"""OpenEvolve and SkyDiscover: `initial_program.*`, `evaluator.py` and perhaps `config.yaml`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hillclimb.problem.formats.adapting import PACKAGE, Document, adapter_files, program_in
from hillclimb.problem.formats.interpreter import python_with, requirements_in, taken_for_granted

_PROVIDED = {"numpy": "numpy", "yaml": "pyyaml"}
_TIMEOUT = 300.0


def read(folder: Path) -> dict[str, Any] | None:
    if not (folder / "evaluator.py").is_file() or not (program := program_in(folder, "initial_program")):
        return None
    config = Document(folder / "config.yaml")
    settings = {
        "program": program,
        "arguments": config.get("evaluator.evaluator_args", Mapping[str, Any], {}),
        "features": config.get("database.feature_dimensions", tuple[str, ...], ()),
    }
    requirements = requirements_in(folder / "requirements.txt", optional=True)
    python = python_with(requirements, taken_for_granted(folder, _PROVIDED))
    task = config.get("prompt.system_message", str, "").strip()
    is_text = len(task.split()) > 1  # A single word names one of the tool's own templates.
    return {
        "goal": task if is_text else f"Improve {program}, so that evaluator.py scores it higher.",
        "scope": f"/{program}",
        "context": "evaluator.py",
        "measure": f"{python} -m {PACKAGE}.openevolve",
        "direction": "max",
        "timeout": config.get("evaluator.timeout", float, _TIMEOUT),
        "extra_files": adapter_files("openevolve", settings),
    }
