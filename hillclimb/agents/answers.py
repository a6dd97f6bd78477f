"""Reads JSON out of what agents print."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

Json = dict[str, Any]

_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "null": (type(None),),
}


def json_lines(text: str) -> Iterator[Json]:
    """The lines that are JSON objects."""
    for line in text.split("\n"):
        with suppress(ValueError, RecursionError):
            if line.startswith("{"):
                yield json.loads(line)


def answer_in(text: str, schema: Mapping[str, Any] | None) -> Json | None:
    """The last JSON object in `text` that fits `schema`, whatever prose or fences surround it."""
    decoder, answer, end = json.JSONDecoder(), None, 0
    for opening in re.finditer(r'\{\s*["}]', text):
        with suppress(ValueError, RecursionError):
            if opening.start() >= end:
                value, end = decoder.raw_decode(text, opening.start())
                answer = value if fits(value, schema or {}) else answer
    return answer


def fits(value: Any, schema: Mapping[str, Any]) -> bool:
    """Checks `type`, `enum`, `minimum`, `maximum`, `items`, `required` and `properties`."""
    names = schema.get("type", list(_TYPES))
    if not any(type(value) in _TYPES[name] for name in ([names] if isinstance(names, str) else names)):
        return False
    if value not in schema.get("enum", [value]):
        return False
    if isinstance(value, dict):
        parts = schema.get("properties", {})
        has_all = value.keys() >= set(schema.get("required", ()))
        return has_all and all(fits(value[key], parts[key]) for key in value.keys() & parts.keys())
    if isinstance(value, list):
        return all(fits(item, schema.get("items", {})) for item in value)
    if isinstance(value, int | float):
        return bool(schema.get("minimum", value) <= value <= schema.get("maximum", value))
    return True
