"""Finds stored searches, whichever store holds them."""

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from hillclimb import stores
from hillclimb.api.result import Result
from hillclimb.engine import lock
from hillclimb.engine.folders import data_folder, problem_key
from hillclimb.errors import HillclimbError, UsageError
from hillclimb.problem.load import FILE_NAME, load_settings
from hillclimb.protocols import DataStore
lazy from hillclimb.engine import leftovers
lazy from hillclimb.engine.session import erase

SIDE_LABEL = "side"
"""Marks the short-lived records of `verify`, `try`, `check` and `trim`, which are not searches."""

StoreChoice = str | DataStore | None


def remember_store(backend: str, url: str | None) -> None:
    """Note where records went, so that later commands find them without being told."""
    if backend != "files":
        entry = json.dumps([backend, url])
        folder = data_folder() / "stores"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / sha256(entry.encode()).hexdigest()[:16]).write_text(entry)


def _stores(store: StoreChoice) -> Iterator[DataStore]:
    """The one that is asked for, or else every one in use on this machine."""
    if store is not None and not isinstance(store, str):
        yield store
        return
    folder = data_folder()
    chosen = load_settings(folder, {"store.backend": store}).store
    yield stores.create(chosen.backend, folder, chosen.url)
    if store is None:
        entries = [b'["files", null]', *(path.read_bytes() for path in folder.glob("stores/*"))]
        for backend, url in map(json.loads, filter(None, entries)):
            if [backend, url] != [chosen.backend, chosen.url]:
                try:
                    yield stores.create(backend, folder, url)
                except HillclimbError:
                    continue


def searches(store: StoreChoice = None) -> list[Result]:
    """Every stored search, oldest first."""
    found: dict[str, Result] = {}
    for each in _stores(store):
        for record in each.searches():
            if record.meta.label != SIDE_LABEL:
                found.setdefault(record.meta.key, Result(each, record))
    return sorted(found.values(), key=lambda result: result.meta.created)


def load(search: str | None = None, store: StoreChoice = None) -> Result:
    """The search with this id or unique prefix; by default, the latest."""
    if search and search.isalnum():
        for each in _stores(store):
            if record := each.search(search):
                return Result(each, record)
    found = _find(search, store)
    # A listing shows damaged and newer records too, but opening one has to fail by name.
    found.store.search(found.id)
    return found


def searches_of(folder: Path, among: list[Result]) -> list[Result]:
    key = problem_key(folder)
    return [result for result in among if result.meta.problem_key == key]


def to_apply(search: str | None, store: StoreChoice = None) -> Result:
    """Like `load`, but from inside one problem's folder it never defaults to another's search."""
    result, here = load(search, store), Path.cwd()
    if search or result.meta.problem_key == problem_key(here):
        return result
    own = searches_of(here, searches(store))
    if own or (here / FILE_NAME).exists():
        raise UsageError(
            f"The latest search, {result.id}, is of {result.meta.root}, but you are in {here}. "
            "Name the search that you mean. "
            + (f"This folder's latest is {own[-1].id}." if own else "This folder has none.")
        )
    return result


def remove(search: str, store: StoreChoice = None) -> str:
    """Delete a search's records and files, even damaged ones. Returns its whole id."""
    if not search:
        raise UsageError("Name the search to delete.")
    found = _find(search, store)
    if found.is_alive():
        raise lock.busy(found.id)
    leftovers.tidy(found.folder)
    erase(found.store, found.id)
    return found.id


def _find(search: str | None, store: StoreChoice) -> Result:
    matches = [result for result in searches(store) if result.id.startswith(search or "")]
    if not matches:
        raise UsageError(
            f"No search's id starts with {search!r}. `hillclimb ls` lists them."
            if search
            else "There is no search yet. Start one with `hillclimb run`, or try `hillclimb demo`."
        )
    if search and len(matches) > 1:
        raise UsageError(
            f"{search!r} could be {', '.join(match.id for match in matches[:6])}. Type more of the id."
        )
    return matches[-1]


def listing(store: StoreChoice = None) -> list[dict[str, Any]]:
    """A summary of every search. One that is damaged says so, and hides no other."""
    rows = []
    for result in searches(store):
        try:
            summary = result.summary(verify=False)
        except HillclimbError as error:
            summary = {
                "search": result.id,
                "state": "damaged",
                "goal": result.meta.goal,
                "message": str(error),
            }
        rows.append(summary | {"created": result.meta.created, "root": result.meta.root})
    return rows
