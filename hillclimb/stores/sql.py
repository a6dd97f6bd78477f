"""The tables and statements that the SQLite and PostgreSQL stores share."""

import logging
import os
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, IntegrityError, SQLAlchemyError

from hillclimb.errors import RecordError
from hillclimb.model.records import (
    FORMAT_VERSION,
    ControlCommand,
    RunMeta,
    SearchKey,
    SearchMeta,
    SearchRecord,
    SearchStatus,
)
from hillclimb.stores import codec

_SCHEMA = sa.MetaData()


def _documents(name: str) -> sa.Table:
    return sa.Table(name, _SCHEMA, sa.Column("key", sa.Text, primary_key=True), sa.Column("body", sa.Text))


_FORMAT = sa.Table("hillclimb_format", _SCHEMA, sa.Column("version", sa.Integer))
_RUNS = _documents("hillclimb_runs")
_SEARCHES = _documents("hillclimb_searches")
_STATUSES = _documents("hillclimb_statuses")
_JOURNAL = sa.Table(
    "hillclimb_journal",
    _SCHEMA,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("line", sa.Text, nullable=False),
)
_COMMANDS = sa.Table(
    "hillclimb_commands",
    _SCHEMA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("token", sa.Text, unique=True),
    sa.Column("key", sa.Text, index=True),
    sa.Column("name", sa.Text),
    sa.Column("body", sa.Text),
    sa.Column("taken_by", sa.Text),
)
_MOST_ROWS_AT_ONCE = 32
_LINES = (
    sa.select(sa.cast(_JOURNAL.c.line, sa.Text))
    .where(_JOURNAL.c.key == sa.bindparam("key"), _JOURNAL.c.number > sa.bindparam("after"))
    .order_by(_JOURNAL.c.number)
)
_RECORDS = sa.select(_SEARCHES.c.key, _SEARCHES.c.body, _STATUSES.c.body).outerjoin(
    _STATUSES, _STATUSES.c.key == _SEARCHES.c.key
)


class SqlStore(ABC):
    """A subclass supplies an engine in autocommit mode and with no pool, and what its dialect changes.

    When a connection drops, nobody knows whether its last write took place. So every write here can be
    repeated without harm.
    """

    patience = 60.0
    """Seconds to wait for a database that is locked or restarting."""
    begin: str
    """Starts a transaction that waits for any other to end."""

    def __init__(self, engine: sa.Engine, name: str) -> None:
        self._engine = engine
        self.name = name
        self._spare: list[sa.Connection] = []
        # A result may read from its store for as long as it lives, so nothing else knows when to close.
        weakref.finalize(self, _disconnect, self._spare)
        try:
            codec.refuse_newer(f"The database {name}", self.run(self._format))
        except RecordError:
            self.close()
            raise

    @abstractmethod
    def insert(self, table: sa.Table) -> Any:
        """The dialect's `insert`, which knows `ON CONFLICT`."""

    @abstractmethod
    def is_passing(self, error: DBAPIError) -> bool:
        """Whether waiting may cure the error."""

    @contextmanager
    def transaction(self, connection: sa.Connection) -> Iterator[None]:
        connection.exec_driver_sql(self.begin)
        try:
            yield
            connection.exec_driver_sql("COMMIT")
        finally:
            connection.rollback()

    def run[T](self, work: Callable[[sa.Connection], T]) -> T:
        """Call `work` until the database lets it finish."""
        started, told = time.monotonic(), False
        while True:
            try:
                return self._run_once(work)
            except SQLAlchemyError as error:
                waited = time.monotonic() - started
                if waited > self.patience or not (isinstance(error, DBAPIError) and self.is_passing(error)):
                    cause = " ".join(str(getattr(error, "orig", error)).split()).rstrip(".")
                    raise RecordError(
                        f"Cannot use the database {self.name}: {cause}. "
                        "Check `store.url`, and that the database is up and has space."
                    ) from None
            if waited > 2 and not told:
                told = True
                logging.getLogger(__name__).warning("Waiting for the database %s ...", self.name)
            time.sleep(min(0.01 + waited / 4, 0.5))

    def execute(self, statement: sa.Executable, values: Any = None) -> Sequence[Any]:
        def work(connection: sa.Connection) -> Sequence[Any]:
            result = connection.execute(statement, values)
            return result.all() if result.returns_rows else ()

        return self.run(work)

    def record_run(self, meta: RunMeta) -> None:
        self._put(_RUNS, meta.id, meta)

    def record_search(self, meta: SearchMeta) -> None:
        self._put(_SEARCHES, meta.key, meta)

    def runs(self) -> list[RunMeta]:
        return codec.decode_runs(body for (body,) in self.execute(sa.select(_RUNS.c.body)))

    def searches(self, problem_key: str | None = None, run_id: str | None = None) -> list[SearchRecord]:
        return codec.listing(self.execute(_RECORDS), problem_key, run_id)

    def search(self, key: SearchKey) -> SearchRecord | None:
        for _, meta, status in self.execute(_RECORDS.where(_SEARCHES.c.key == key)):
            return SearchRecord(codec.decode_search(key, meta), codec.decode_status(status))
        return None

    def journal(self, key: SearchKey) -> SqlJournal:
        self.search(key)  # refuses a newer format
        return SqlJournal(self, key)

    def write_status(self, key: SearchKey, status: SearchStatus) -> None:
        self._put(_STATUSES, key, status)

    def read_status(self, key: SearchKey) -> SearchStatus | None:
        rows = self.execute(sa.select(_STATUSES.c.body).where(_STATUSES.c.key == key))
        return codec.decode_status(rows[0].body if rows else None)

    def enqueue_command(self, key: SearchKey, cmd: ControlCommand) -> None:
        row = {"token": os.urandom(16).hex(), "key": key, "name": cmd.name, "body": codec.encode(cmd)}
        self.execute(self.insert(_COMMANDS).on_conflict_do_nothing(), row)

    def drain_commands(self, key: SearchKey) -> list[ControlCommand]:
        waiting = (_COMMANDS.c.key == key) & _COMMANDS.c.taken_by.is_(None)
        if not self.execute(sa.select(_COMMANDS.c.id).where(waiting)):
            return []  # the usual case needs no write lock
        taker = os.urandom(16).hex()
        self.execute(_COMMANDS.update().where(waiting).values(taken_by=taker))
        taken = sa.select(_COMMANDS.c.body).where(_COMMANDS.c.key == key, _COMMANDS.c.taken_by == taker)
        commands = (codec.decode_command(body) for (body,) in self.execute(taken.order_by(_COMMANDS.c.id)))
        return [command for command in commands if command]

    def clear_stale_stops(self, key: SearchKey) -> None:
        self.execute(_COMMANDS.delete().where(_COMMANDS.c.key == key, _COMMANDS.c.name == "stop"))

    def erase(self, key: SearchKey) -> None:
        for table in (_COMMANDS, _JOURNAL, _STATUSES, _SEARCHES):  # if cut short, it is still listed
            self.execute(table.delete().where(table.c.key == key))

    def close(self) -> None:
        _disconnect(self._spare)

    def _run_once[T](self, work: Callable[[sa.Connection], T]) -> T:
        """A connection that worked is kept here, since SQLAlchemy's pool would add a fifth to an append."""
        try:
            connection = self._spare.pop()
        except IndexError:
            connection = self._engine.connect()
        try:
            outcome = work(connection)
        except BaseException:
            connection.close()
            raise
        self._spare.append(connection)
        return outcome

    def _put(self, table: sa.Table, key: str, record: Any) -> None:
        insert = self.insert(table)
        upsert = insert.on_conflict_do_update(index_elements=["key"], set_={"body": insert.excluded.body})
        self.execute(upsert, {"key": key, "body": codec.encode(record)})

    def _format(self, connection: sa.Connection) -> int:
        """The database's format. Only the first to open a database writes to it."""
        if not sa.inspect(connection).has_table(_FORMAT.name):
            with self.transaction(connection):
                _SCHEMA.create_all(connection)
                if connection.scalar(sa.select(_FORMAT)) is None:
                    connection.execute(_FORMAT.insert().values(version=FORMAT_VERSION))
        return connection.scalar(sa.select(_FORMAT)) or FORMAT_VERSION


def _disconnect(spare: list[sa.Connection]) -> None:
    while spare:
        spare.pop().close()


@cache
def _appending(lines: int) -> sa.TextClause:
    """One statement needs no transaction, and so only one trip to a server."""
    rows = ", ".join(f"(:key, CAST(:first AS INTEGER) + {n}, :line{n})" for n in range(lines))
    return sa.text(f"INSERT INTO {_JOURNAL.name} VALUES {rows}")


class SqlJournal:
    """The writer numbers its records, so a repeated append and a second writer both show as a clash."""

    def __init__(self, store: SqlStore, key: SearchKey) -> None:
        self._store = store
        self._key = key
        self._length: int | None = None

    def append(self, records: Sequence[str]) -> None:
        if not records:
            return
        if self._length is None:
            last = sa.select(sa.func.max(_JOURNAL.c.number)).where(_JOURNAL.c.key == self._key)
            self._length = self._store.execute(last)[0][0] or 0
        length = self._length
        self._store.run(lambda connection: self._insert(connection, length, list(records)))
        self._length = length + len(records)

    def read(self, after: int = 0) -> list[str]:
        return [line for (line,) in self._store.execute(_LINES, {"key": self._key, "after": after})]

    def _insert(self, connection: sa.Connection, after: int, records: list[str]) -> None:
        try:
            if len(records) <= _MOST_ROWS_AT_ONCE:
                lines = {f"line{offset}": line for offset, line in enumerate(records)}
                connection.execute(_appending(len(records)), {"key": self._key, "first": after + 1, **lines})
                return
            rows = [
                {"key": self._key, "number": n, "line": line} for n, line in enumerate(records, after + 1)
            ]
            with self._store.transaction(connection):
                connection.execute(_JOURNAL.insert(), rows)
        except IntegrityError:
            if connection.scalars(_LINES, {"key": self._key, "after": after}).all() != records:
                raise RecordError(
                    f"Another engine is writing search {self._key}. Stop one of the two."
                ) from None
