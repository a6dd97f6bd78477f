"""Every search in one SQLite file, on a local disk."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from hillclimb.errors import RecordError, UsageError
from hillclimb.stores.sql import SqlStore

FILE_NAME = "hillclimb.sqlite3"


class SqliteStore(SqlStore):
    # A plain BEGIN fails at once, whatever the timeout, if another writer overtakes it.
    begin = "BEGIN IMMEDIATE"

    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.path = Path(url.removeprefix("sqlite:///")).expanduser() if url else Path(folder, FILE_NAME)
        if url and not self.path.is_absolute():
            raise UsageError(
                "For the sqlite store, `store.url` is an absolute path, or sqlite:////that/path."
            )
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RecordError(f"Cannot make the folder for {self.path}: {error.strerror}.") from error
        engine = sa.create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=sa.NullPool,
            isolation_level="AUTOCOMMIT",
        )
        super().__init__(engine, str(self.path))

    def insert(self, table: sa.Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def is_passing(self, error: DBAPIError) -> bool:
        return str(getattr(error.orig, "sqlite_errorname", "")).startswith("SQLITE_BUSY")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=2, check_same_thread=False)
        # Damaged bytes reach the journal's hash check, which names their line.
        connection.text_factory = lambda data: data.decode(errors="replace")
        try:
            connection.execute("PRAGMA journal_mode = WAL")  # so that readers never hold up the writer
            connection.execute("PRAGMA synchronous = FULL")
        except sqlite3.Error:
            connection.close()
            raise
        return connection
