"""The dotted keys that settings may have, and what was meant by one that they may not."""

import csv
import difflib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

import attrs

from hillclimb.errors import UsageError
from hillclimb.problem.convert import keys_of, options_of
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem

Table = dict[str, Any]

_FIELDS = attrs.fields_dict(Problem) | attrs.fields_dict(Settings)
_MEANT = {
    "policy": "search.policy",
    "agent": "search.agents",
    "budget": "budget.time",
    "store": "store.backend",
}
"""What people mean when they give a table's name a single value."""


def parts_of(key: str) -> list[str]:
    """As in TOML, quotes keep a dot inside a name."""
    return next(csv.reader([key], delimiter="."))


def checked(table: Table, path: Path | None = None) -> Table:
    """Refuse unknown keys while it is still known which file they are in."""
    try:
        for key, value in table.items():
            type_at([key])
            if key in _MEANT and isinstance(value, str | int | float | list):
                raise UsageError(f"{key} must be a table. Did you mean {_MEANT[key]}?")
            for inner in value if isinstance(value, Mapping) else ():
                type_at([key, inner])
    except UsageError as error:
        raise UsageError(f"{path}: {error}" if path else str(error)) from None
    return table


def type_at(parts: list[str]) -> Any:
    """The annotation of a dotted key."""
    kind: Any = None
    for depth, part in enumerate(parts):
        holder = options_of(kind)[0]
        if get_origin(holder) is Mapping:
            kind = get_args(holder)[1]
        elif holder is not Any:
            holder = get_args(holder)[0] if get_origin(holder) is tuple else holder
            known = _FIELDS if depth == 0 else attrs.fields_dict(holder) if attrs.has(holder) else {}
            if part not in known:
                raise UsageError(
                    f"Unknown key {'.'.join(parts[: depth + 1])}. {_advice(parts[:depth], part, known)}"
                )
            kind = known[part].type
    return kind


def _advice(table: list[str], name: str, known: Mapping[str, Any]) -> str:
    if not known:
        return f"{'.'.join(table)} is not a table."
    homes = defaultdict(list)
    for key in (*keys_of(Problem), *keys_of(Settings)):
        homes[key.rpartition(".")[2]].append(repr(key) if "." in key else f"{key!r}, above the first table")
    name = name.lower().replace("-", "_")
    for nearest in difflib.get_close_matches(
        f"{name}s" if f"{name}s" in known else name, [*known, *homes], n=1
    ):
        return f"Did you mean {repr(nearest) if nearest in known else ' or '.join(homes[nearest])}?"
    return f"Known: {', '.join(sorted(known))}."
