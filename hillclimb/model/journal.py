"""Events as JSON lines, each chained to the one before by a hash."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from typing import get_args

lazy from cattrs import Converter
lazy from cattrs.preconf.json import make_converter

from hillclimb.errors import RecordError
lazy from hillclimb.model.events import Event

_HASH_LENGTH = 32
_PREFIX = '{"hash":"'
_BODY_START = len(_PREFIX) + _HASH_LENGTH + len('",')
_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


@cache
def converter() -> Converter:
    return make_converter(omit_if_default=True, detailed_validation=False)


@cache
def _event_types() -> dict[str, type[Event]]:
    return {kind.__name__: kind for kind in get_args(Event)}


class Chain:
    """The end of one journal: it writes the next line, or checks it."""

    def __init__(self, search: str) -> None:
        self.search = search
        self.length = 0
        self._hash = search

    def encode(self, event: Event, elapsed: float) -> str:
        record = {"type": type(event).__name__, "elapsed": elapsed, "data": converter().unstructure(event)}
        body = _to_json(record)[1:]
        return self._link(body) + body

    def check(self, line: str) -> None:
        if not line.startswith(self._link(line[_BODY_START:])):
            raise RecordError(
                f"The journal of search {self.search} is damaged at line {self.length}. "
                f"Restore it from a backup, or delete the search with `hillclimb rm {self.search}`."
            )

    def decode(self, lines: Iterable[str]) -> Iterator[tuple[Event, float]]:
        """Each line's event, with the seconds that the search had run by then."""
        for line in lines:
            self.check(line)
            record = json.loads(line)
            yield converter().structure(record["data"], _event_types()[record["type"]]), record["elapsed"]

    def _link(self, body: str) -> str:
        """Take in the next line's body, and give what has to stand before it."""
        self._hash = sha256((self._hash + body).encode()).hexdigest()[:_HASH_LENGTH]
        self.length += 1
        return f'{_PREFIX}{self._hash}",'
