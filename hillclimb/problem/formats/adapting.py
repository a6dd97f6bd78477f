"""What the readers share: the tools' own files, and the adapters that go into the snapshot."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

lazy import yaml

from hillclimb.errors import UsageError, require
from hillclimb.problem.convert import convert
from hillclimb.problem.files import SETTINGS_LIMIT_MB, read_text

PACKAGE = "_hillclimb"
"""The adapters' folder, which only copies of the problem have."""
LONG_TIMEOUT = 1800.0
"""Starting programs do next to nothing, so their time says nothing about a fair limit."""

_ADAPTERS = Path(__file__).parent / "adapters"
_WARDEN = Path(__file__).parents[2] / "execution" / "warden"
_LAZY_ANNOTATIONS = "from __future__ import annotations\n"  # The problem's Python may be older than ours.
_BACKUPS = (".bak", ".orig", ".pyc", "~")


def adapter_files(adapter: str, settings: Mapping[str, Any], *, confining: bool = False) -> dict[str, str]:
    """An adapter with its settings. One that is `confining` brings the warden's code along."""
    names = ["__init__", "results", adapter, *(["confine"] if confining else [])]
    sources = {f"{name}.py": _ADAPTERS / f"{name}.py" for name in names}
    if confining:
        sources |= {f"warden/{path.name}": path for path in sorted(_WARDEN.glob("*.py"))}
    files = {name: _LAZY_ANNOTATIONS + path.read_text("utf-8") for name, path in sources.items()}
    files["settings.json"] = json.dumps(settings, default=str)
    return {f"{PACKAGE}/{name}": text for name, text in files.items()}


class Document:
    """A YAML file, read by dotted keys."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._table = yaml.safe_load(read_text(path, SETTINGS_LIMIT_MB)) if path.exists() else None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise UsageError(f"{path} is not valid YAML: {error}") from None

    def get(self, key: str, kind: Any, default: Any = None) -> Any:
        value = self._table
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return default if value is None else convert(value, kind, f"{self.path}: {key}")


def program_in(folder: Path, stem: str) -> str | None:
    """The name of the starting program, which may be in any language."""
    names = sorted(path.name for path in folder.glob(f"{stem}.*") if not path.name.endswith(_BACKUPS))
    if f"{stem}.py" in names:
        return f"{stem}.py"
    require(len(names) < 2, f"{folder} has several starting programs: {', '.join(names)}. Keep one.")
    return names[0] if names else None
