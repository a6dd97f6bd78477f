"""Lays flags over the problem's file over the user's config, and builds a `Problem` and its `Settings`."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs
lazy import platformdirs

from hillclimb.errors import UsageError, require
from hillclimb.problem.convert import build, convert, options_of
from hillclimb.problem.files import read_toml
from hillclimb.problem.keys import Table, checked, parts_of, type_at
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem
lazy from hillclimb.problem.formats import openevolve, shinka, verifier

FILE_NAME = "hillclimb.toml"
STORE_URL_VARIABLE = "HILLCLIMB_STORE_URL"


def _read_own_format(folder: Path) -> Table | None:
    return _read_file(folder / FILE_NAME) if (folder / FILE_NAME).exists() else None


def _read_other_format(folder: Path) -> Table | None:
    return verifier.read(folder) or openevolve.read(folder) or shinka.read(folder)


READERS: list[Callable[[Path], Table | None]] = [_read_own_format, _read_other_format]
"""Each turns a folder into the keys of a `hillclimb.toml`, or returns None if the format is not its own."""

_SCORE_KEYS = ("direction", "metric", "target", "deterministic", "references", "optimize", "hold")
_UNTIMED_KEYS = ("measure", "run", "pattern", "cases", "checks", "per_case", "screen")


def load(source: str | Path | Problem, overrides: Mapping[str, Any] = {}) -> tuple[Problem, Settings]:
    """From a folder, a `.toml` file or an object. `overrides` has dotted keys, and None overrides nothing."""
    flags = _nested(overrides)
    table = attrs.asdict(source, recurse=False) if isinstance(source, Problem) else _read(Path(source), flags)
    problem, settings = _built(_layered(_user_config(), table, _environment(), flags))
    require(problem.root.is_dir(), f"There is no folder {problem.root}.")
    return problem, settings


def load_settings(folder: str | Path = ".", overrides: Mapping[str, Any] = {}) -> Settings:
    """The settings alone, for commands that need the store but no problem."""
    table = _read_own_format(Path(folder)) or {}
    return _settings(_layered(_user_config(), table, _environment(), _nested(overrides)))


def user_config_path() -> Path:
    return platformdirs.user_config_path("hillclimb") / "config.toml"


def parse_override(text: str) -> tuple[str, Any]:
    """The key and value of `--set KEY=VALUE`. The value is TOML if that suits the key's type, else text."""
    key, equals, written = (part.strip() for part in text.partition("="))
    require(key and equals, f"--set takes KEY=VALUE, such as budget.attempts=50, not {text!r}.")
    kind = type_at(parts_of(key))
    try:
        (value,) = tomllib.loads(f"value = {written}").values()
    except ValueError:
        return key, written
    if not isinstance(value, list | dict):
        try:
            convert(value, kind, key)
        except UsageError:
            if {str, tuple[str, ...]} & set(options_of(kind)):
                return key, written
    return key, value


def dump(problem: Problem, settings: Settings) -> Table:
    """Every key as a JSON value, less a callable measure and the store's password."""
    table = attrs.asdict(problem, filter=lambda _, value: not callable(value)) | attrs.asdict(settings)
    if url := settings.store.url:
        table["store"]["url"] = _without_password(url)
    plain: Table = json.loads(json.dumps(table, default=str))
    return plain


def restore(data: Mapping[str, Any], overrides: Mapping[str, Any] = {}) -> tuple[Problem, Settings]:
    """What `dump` was given. A callable measure has to be in `overrides` before it can be called."""
    same_store = _without_password(os.environ.get(STORE_URL_VARIABLE, "")) == data["store"]["url"]
    password = _environment() if same_store else {}
    return _built(_layered({"measure": _absent_measure, **data}, password, _nested(overrides)))


def _without_password(url: str) -> str:
    return re.sub(r"(://[^:/]*):.*@", r"\1@", re.sub(r"(?i)\w*password=[^&]*&?", "", url))


def _absent_measure(workdir: Path) -> float:
    raise UsageError("This search's measure is a Python function. Resume it from Python, with that function.")


def _read(source: Path, flags: Table) -> Table:
    source = source.expanduser()
    if not source.is_dir():
        require(source.exists(), f"There is no folder or file {source}.")
        require(source.suffix.lower() == ".toml", f"{source} is neither a folder nor a .toml file.")
        return _read_file(source)
    for reader in READERS:
        if (table := reader(source)) is not None:
            return {"root": source} | table
    require(
        flags.keys() & {"goal", "scope", "time", "measure", "run"},
        f"{source.resolve()} has no {FILE_NAME}. Write one with `hillclimb init`, or pass --goal, --scope "
        "and --time or --measure. To see a search first, run `hillclimb demo`.",
    )
    return {"root": source}


def _read_file(path: Path) -> Table:
    table = checked(read_toml(path), path)
    return table | {"root": path.parent / convert(table.get("root", "."), Path, "root").expanduser()}


def _user_config() -> Table:
    path = user_config_path()
    return checked(read_toml(path), path) if path.is_file() else {}


def _environment() -> Table:
    url = os.environ.get(STORE_URL_VARIABLE)
    return {"store": {"url": url}} if url else {}


def _nested(overrides: Mapping[str, Any]) -> Table:
    table: Table = {}
    for key, value in overrides.items():
        if value is not None:
            for part in reversed(parts_of(key)):
                value = {part: value}
            table = _merged(table, value)
    return checked(table)


def _layered(*layers: Table) -> Table:
    """Later layers win, and take with them what only made sense beside the values that they replace."""
    table: Table = {}
    for layer in layers:
        table = _merged(
            {key: value for key, value in table.items() if key not in _outdated(table, layer)}, layer
        )
    return table


def _outdated(below: Table, above: Table) -> list[str]:
    keys: list[str] = []
    if above.get("time") and (below.get("measure") or below.get("run")):
        keys += [*_UNTIMED_KEYS, *_SCORE_KEYS]
    if above.get("measure"):
        keys += ["time", *_SCORE_KEYS] if below.get("time") else ["checks"]
    old, new = (_as_table(layer.get("search")).get("policy") for layer in (below, above))
    if old and new and old != new:
        keys.append("policy")
    return keys


def _merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> Table:
    table = dict(below)
    for key, value in above.items():
        table[key] = _merged(_as_table(table.get(key)), value) if isinstance(value, Mapping) else value
    return table


def _as_table(value: Any) -> Mapping[str, Any]:
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    return value if isinstance(value, Mapping) else {}


def _built(table: Table) -> tuple[Problem, Settings]:
    own = attrs.fields_dict(Problem)
    return build(Problem, {key: value for key, value in table.items() if key in own}), _settings(table)


def _settings(table: Table) -> Settings:
    store = _as_table(table.get("store"))
    if store.get("url") and "backend" not in store:
        backend = "postgresql" if str(store["url"]).startswith("postgres") else "sqlite"
        table = table | {"store": {**store, "backend": backend}}
    own = attrs.fields_dict(Settings)
    settings: Settings = build(Settings, {key: value for key, value in table.items() if key in own})
    return settings
