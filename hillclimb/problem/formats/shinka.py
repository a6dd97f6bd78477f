"""ShinkaEvolve: `initial.*` and `evaluate.py`."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hillclimb.errors import UsageError
from hillclimb.problem.formats.adapting import LONG_TIMEOUT, PACKAGE, Document, adapter_files, program_in
from hillclimb.problem.formats.interpreter import python_with, requirements_in, taken_for_granted

_PROVIDED = {"shinka": "shinka-evolve", "numpy": "numpy", "pandas": "pandas", "scipy": "scipy"}
_LAUNCHERS = "run*.py"
_TASK = "task_sys_msg"


def read(folder: Path) -> dict[str, Any] | None:
    if not (folder / "evaluate.py").is_file() or not (program := program_in(folder, "initial")):
        return None
    requirements = requirements_in(folder / "requirements.txt", optional=True)
    # A script that only starts the tool's own search imports it too, and is no reason to install it.
    python = python_with(requirements, taken_for_granted(folder, _PROVIDED, but=_LAUNCHERS))
    task = next(filter(None, _tasks(folder)), f"Improve {program}, so that evaluate.py scores it higher.")
    return {
        "goal": task.strip(),
        "scope": f"/{program}",
        "measure": f"{python} -m {PACKAGE}.shinka",
        "direction": "max",
        "timeout": LONG_TIMEOUT,
        "extra_files": adapter_files("shinka", {"program": program}),
    }


def _tasks(folder: Path) -> Iterator[str | None]:
    """The task's text has no fixed place: it is in some configuration, or in a script that starts a run."""
    for path in sorted(folder.glob("*.yaml")):
        with suppress(UsageError):
            config = Document(path)
            yield from (config.get(f"{table}.{_TASK}", str) for table in ("evo_config", "evo"))
    for path in sorted(folder.glob(_LAUNCHERS)):
        with suppress(SyntaxError, ValueError):
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
            named = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
            for given in (n.value for n in nodes if isinstance(n, ast.keyword) and n.arg == _TASK):
                yield str(ast.literal_eval(named.get(ast.unparse(given), given)) or "")
