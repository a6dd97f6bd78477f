"""Where records live. A store is one module and one line here, or an entry point in `hillclimb.stores`."""

from pathlib import Path

from hillclimb.errors import UsageError
from hillclimb.protocols import DataStore
from hillclimb.registry import load

STORES = {
    "files": "hillclimb.stores.files:FileStore",
    "sqlite": "hillclimb.stores.sqlite:SqliteStore",
    "postgresql": "hillclimb.stores.postgresql:PostgresStore",
}


def create(name: str, folder: Path, url: str | None = None) -> DataStore:
    """Open the store called `name`; `folder` is the data folder."""
    kind = load(name, STORES, "hillclimb.stores", "store")
    if missing := [method for method in vars(DataStore) if method[0] != "_" and not hasattr(kind, method)]:
        raise UsageError(f"The store {name!r} is no DataStore: it lacks {', '.join(missing)}.")
    store: DataStore = kind(folder, url)
    return store
