"""Records as JSON text, the same in every store."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from attrs import asdict, fields_dict

from hillclimb.errors import RecordError
from hillclimb.model.records import (
    FORMAT_VERSION,
    ControlCommand,
    RunMeta,
    SearchMeta,
    SearchRecord,
    SearchState,
    SearchStatus,
)

_DAMAGE = (ValueError, TypeError, KeyError, AttributeError)


def encode(record: Any) -> str:
    return json.dumps(asdict(record, recurse=False), default=dict)


def refuse_newer(what: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise RecordError(
            f"{what} has format {version}, and this release reads up to format {FORMAT_VERSION}. "
            "Upgrade hillclimb to open it."
        )


def decode_search(key: str, text: str | bytes) -> SearchMeta:
    try:
        values = json.loads(text)
        refuse_newer(f"Search {key}", values["format"])
        values.update(key=key, in_process=tuple(values["in_process"]))
        return SearchMeta(**_known(SearchMeta, values))
    except _DAMAGE:
        raise RecordError(
            f"The record of search {key} is damaged. "
            f"Restore it from a backup, or delete the search with `hillclimb rm {key}`."
        ) from None


def decode_status(text: str | bytes | None) -> SearchStatus | None:
    """A damaged status is no status: the journal holds all that it said."""
    with suppress(*_DAMAGE):
        values = _known(SearchStatus, json.loads(text or ""))
        return SearchStatus(SearchState(values.pop("state")), **values)
    return None


def decode_command(text: str | bytes) -> ControlCommand | None:
    with suppress(*_DAMAGE):
        return ControlCommand(**_known(ControlCommand, json.loads(text)))
    return None


def decode_runs(texts: Iterable[str | bytes]) -> list[RunMeta]:
    """The runs that can be read, oldest first."""
    runs = []
    for text in texts:
        with suppress(*_DAMAGE):
            runs.append(RunMeta(**_known(RunMeta, json.loads(text))))
    return sorted(runs, key=lambda run: (run.created, run.id))


def listing(
    rows: Iterable[tuple[str, str | bytes, str | bytes | None]], problem_key: str | None, run_id: str | None
) -> list[SearchRecord]:
    """Records from each search's key, meta and status, oldest first.

    A search that cannot be read keeps its key, so that it can be named, and says why in place of its goal.
    """
    records = []
    for key, meta_text, status_text in rows:
        try:
            record = SearchRecord(decode_search(key, meta_text), decode_status(status_text))
        except RecordError as error:
            record = SearchRecord(SearchMeta(key, run_id="", problem_key="", goal=str(error)))
        if problem_key in (None, record.meta.problem_key) and run_id in (None, record.meta.run_id):
            records.append(record)
    return sorted(records, key=lambda record: (record.meta.created, record.meta.key))


def _known(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    """Without fields that a later release of the same format added."""
    known = {name: values[name] for name in fields_dict(kind) if name in values}
    if "created" in known:
        known["created"] = float(known["created"])
    return known
