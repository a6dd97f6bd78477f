"""Turns values as people write them into the types that the settings classes declare."""

import numbers
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin

import attrs

from hillclimb.errors import UsageError, require, suggestion
from hillclimb.model.budget import parse_duration

_NOUNS = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    Path: "a path",
    tuple: "a list",
}
_MISMATCH = object()


def convert(value: Any, kind: Any, key: str) -> Any:
    """`value` as the annotation `kind`. Errors name it as `key`."""
    options = options_of(kind)
    if NoneType in options and (value is None or (isinstance(value, str) and not value.strip())):
        return None
    for option in options:
        if (converted := _attempt(value, option, key)) is not _MISMATCH:
            return converted
    nouns = [
        _noun(option) for option in options if not (option is NoneType or get_origin(option) is Callable)
    ]
    raise UsageError(f"{key} must be {' or '.join(nouns)}, not {value!r:.80}.")


def build(kind: Any, table: Mapping[str, Any], key: str = "") -> Any:
    """An instance of the attrs class `kind`, from the table at `key`."""
    prefix = f"{key}." if key else ""
    known = attrs.fields_dict(kind)
    for name in table:
        if name not in known:
            raise UsageError(f"Unknown key {prefix}{name}. {suggestion(str(name), known)}")
    values = {}
    for name, field in known.items():
        if name not in table:
            require(field.default is not attrs.NOTHING, f"{prefix}{name} is missing.")
        elif _is_duration(field) and isinstance(table[name], str) and table[name]:
            values[name] = _duration(table[name], prefix + name)
        else:
            values[name] = convert(table[name], field.type, prefix + name)
    return kind(**values)


def options_of(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def keys_of(kind: Any, prefix: str = "") -> Iterator[str]:
    """The dotted keys of an attrs class and of the tables in it."""
    for field in attrs.fields(kind):
        yield prefix + field.name
        if attrs.has(inner := options_of(field.type)[0]):
            yield from keys_of(inner, f"{prefix}{field.name}.")


def _attempt(value: Any, kind: Any, key: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any or (origin is Callable and callable(value)):
        return value
    if origin is Literal and isinstance(value, str) and value.strip().lower() in arguments:
        return value.strip().lower()
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [] if value == "" else [value]
        return tuple(convert(item, arguments[0], key) for item in items)
    if origin is Mapping and isinstance(value, Mapping):
        return {str(name): convert(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
    if origin is None and attrs.has(kind):
        return _instance(value, kind, key)
    return _scalar(value, kind)


def _instance(value: Any, kind: Any, key: str) -> Any:
    first = attrs.fields(kind)[0]
    if isinstance(value, kind):
        value = attrs.asdict(value, recurse=False)
    elif isinstance(value, str) and get_origin(first.type) is Literal:
        value = {first.name: value}  # "exact" is short for {type = "exact"}
    return build(kind, value, key) if isinstance(value, Mapping) else _MISMATCH


def _scalar(value: Any, kind: Any) -> Any:
    if isinstance(value, bool):
        return value if kind is bool else _MISMATCH
    if kind in (str, Path) and isinstance(value, str | os.PathLike):
        return kind(os.fspath(value))
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value):
        value = float(value) if "." in value else int(value)
    finite = isinstance(value, numbers.Real) and abs(cast(float, value)) <= sys.float_info.max
    if finite and (kind is float or (kind is int and value % 1 == 0)):
        return kind(value)
    return _MISMATCH


def _is_duration(field: Any) -> bool:
    return field.converter is parse_duration


def _duration(text: str, key: str) -> float | None:
    try:
        return parse_duration(text)
    except UsageError as error:
        raise UsageError(f"{key}: {error}") from None


def _noun(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(f'"{choice}"' for choice in get_args(kind))
    return _NOUNS.get(get_origin(kind) or kind, "a table")
