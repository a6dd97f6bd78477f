"""Finds a plugin's class from its registry name, `module:Class` or `file.py:Class`."""

import importlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
lazy from importlib.metadata import entry_points

from hillclimb.errors import HillclimbError, UsageError


def plugins(builtin: Mapping[str, str], group: str) -> dict[str, str]:
    """Every name on offer with its import path. Built-in names win over entry points."""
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


def anchored(name: str, root: Path = Path()) -> str:
    """The same name, made to work from any folder. A file that is not found from here is sought in `root`."""
    stem, separator, rest = name.partition(".py:")
    if not separator:
        return name
    path = Path(f"{stem}.py")
    return f"{(path if path.exists() else root / path).resolve()}:{rest}"


def _import_file(path: Path) -> ModuleType:
    """Unlike an import, this writes no bytecode beside the file, which may be in the user's project."""
    module = ModuleType(f"hillclimb_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def building(noun: str, name: str) -> Iterator[None]:
    """Whatever a plugin's constructor raises becomes one message."""
    try:
        yield
    except HillclimbError:
        raise
    except Exception as error:
        raise UsageError(
            f"The {noun} {name!r} could not be built: {type(error).__name__}: {error}"
        ) from error
