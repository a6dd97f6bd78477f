"""Every search in a PostgreSQL database, which other machines can reach too."""

from importlib.util import find_spec
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import ArgumentError, DBAPIError

from hillclimb.errors import UsageError
from hillclimb.stores.sql import SqlStore

# Without these, a server that goes silent holds a call for as long as TCP likes. The URL overrides them.
_TIMEOUTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}


class PostgresStore(SqlStore):
    begin = f"BEGIN; SELECT pg_advisory_xact_lock({int.from_bytes(b'hill')})"

    def __init__(self, folder: Path, url: str | None = None) -> None:
        if find_spec("psycopg") is None:
            raise UsageError(
                "The postgresql store needs the extra `postgres`. Install it: pip install 'psycopg[binary]'"
            )
        address = _address(url or "")
        self._was_reached = False
        engine = sa.create_engine(
            address.set(drivername="postgresql+psycopg", query={**_TIMEOUTS, **address.query}),
            poolclass=sa.NullPool,
            isolation_level="AUTOCOMMIT",
        )
        super().__init__(engine, address.set(query={}).render_as_string(hide_password=True))
        self._was_reached = True

    def insert(self, table: sa.Table) -> postgresql.Insert:
        return postgresql.insert(table)

    def is_passing(self, error: DBAPIError) -> bool:
        """A lost connection, or a server that is stopping or starting. A wrong URL fails at once."""
        state = getattr(error.orig, "sqlstate", None)
        lost = isinstance(error, sa.exc.OperationalError) and (
            state is None or state.startswith(("08", "57P"))
        )
        return self._was_reached and (lost or error.connection_invalidated)


def _address(url: str) -> sa.URL:
    try:
        address = sa.make_url(url)
    except ArgumentError, ValueError:
        address = None
    # With a second @, part of the password would be taken for the host, and shown in errors.
    if address is None or not address.drivername.startswith("postgres") or url.count("@") > 1:
        raise UsageError(
            "The postgresql store needs postgresql://USER:PASSWORD@HOST/DATABASE in HILLCLIMB_STORE_URL "
            "or `store.url`. In a user name or password, write @ as %40."
        )
    return address
