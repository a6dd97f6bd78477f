"""Finds a plugin's class from its registry name, `module:Class` or `file.py:Class`."""

import importlib
import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from hillclimb.errors import UsageError


def plugins(builtin: Mapping[str, str], group: str) -> dict[str, str]:
    """Every name on offer with its import path. Built-in names win over entry points."""
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=group)} | dict(builtin)


def load(name: str, builtin: Mapping[str, str], group: str, noun: str) -> Any:
    """Import the class that `name` stands for; `noun` says what it is in messages."""
    target = name if ":" in name else builtin.get(name) or plugins(builtin, group).get(name)
    if target is None:
        known = ", ".join(sorted(plugins(builtin, group)))
        raise UsageError(f"Unknown {noun} {name!r}. Use one of {known}, module:Class or file.py:Class.")
    source, _, attribute = target.rpartition(":")
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
        return getattr(module, attribute)
    except Exception as error:
        raise UsageError(f"The {noun} {name!r} failed to load: {type(error).__name__}: {error}") from error


def anchored(name: str) -> str:
    """The same name, made to work from any folder, as a resumed search needs."""
    path, separator, rest = name.partition(".py:")
    return f"{Path(path + '.py').resolve()}:{rest}" if separator else name


def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"hillclimb_plugin_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
