"""One way to reach SQLite or PostgreSQL. Nothing outside this file asks which it is."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import (
    BigInteger,
    Connection,
    Insert,
    Integer,
    MetaData,
    Table,
    bindparam,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError

from parkstill_core.errors import InputError
from parkstill_server.base.commit_hook import COMMIT_HOOK
from parkstill_server.base.settings import Settings

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
Instant = BigInteger  # As in `clock`.
# SQLite numbers rows only for a key of exactly this type, which it holds in 64 bits.
BigKey = BigInteger().with_variant(Integer, "sqlite")
_MIGRATION_LOCK = 0x7061726B
# Readers take turns (`api/turns.py`), so they hold at most a quarter of these.
_POOL = {"pool_size": 10, "max_overflow": 10}
# A firewall may forget an idle connection and tell neither end. Keepalives stop most from doing
# so, and the last option gives up on one that has. The address may set any of these otherwise.
_POSTGRESQL_OPTIONS = {"connect_timeout": "5", "keepalives_idle": "30", "tcp_user_timeout": "10000"}


class Database:
    def __init__(self, settings: Settings) -> None:
        given = settings.database_url
        default = f"sqlite:///{settings.data_dir.resolve() / 'parkstill.db'}"
        try:
            url = make_url(given.get_secret_value() if given else default)
        except (ArgumentError, ValueError) as error:
            raise InputError("PARKSTILL_DATABASE_URL is not a database address") from error
        self._embedded = url.get_backend_name() == "sqlite"
        if self._embedded:
            self.engine = create_engine(
                url, connect_args={"timeout": 30}, hide_parameters=True, **_POOL
            )
            event.listen(self.engine, "connect", _configure_sqlite)
        elif url.get_backend_name() in ("postgres", "postgresql"):
            self.engine = create_engine(
                url.set(
                    drivername="postgresql+psycopg", query={**_POSTGRESQL_OPTIONS, **url.query}
                ),
                # A prepared statement belongs to one of the server's connections, and PgBouncer
                # before 1.21 hands out another for each transaction.
                connect_args={"prepare_threshold": None},
                pool_pre_ping=True,
                hide_parameters=True,
                **_POOL,
            )
        else:
            raise InputError("PARKSTILL_DATABASE_URL must start with postgresql:// or sqlite://")
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def read(self) -> Connection:
        """Opens a connection with no transaction, which saves two round trips."""
        return self._reader.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Opens one transaction, which is durable once the block ends.

        A request's first transaction also takes its audit entry, through `COMMIT_HOOK`.
        """
        hook = COMMIT_HOOK.get()
        with self.engine.begin() as connection:
            if self._embedded:
                # SQLite has no row locks, so a writer takes the whole database before it reads.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            if hook and hook.write:
                hook.write(connection)
        if hook:
            hook.write = None

    def empty_log(self) -> None:
        """Empties SQLite's write-ahead log, which still holds the rows that were deleted.

        Waiting for a reader would keep writers out, so it then leaves the log to the next call.
        """
        if self._embedded:
            with closing(sqlite3.connect(self.engine.url.database or "", timeout=0)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def migrate(self) -> None:
        """Brings the schema up to date. Processes that start together take turns."""
        from alembic import command, config, util

        scripts = config.Config()
        location = str(Path(__file__).with_name("migrations"))
        scripts.set_main_option("script_location", location.replace("%", "%%"))
        with self.write() as connection:
            if not self._embedded:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            scripts.attributes["connection"] = connection
            try:
                command.upgrade(scripts, "head")
            except util.CommandError as error:
                raise InputError(f"the database is from a newer Parkstill: {error}") from error


def keep_to_index_order(connection: Connection) -> None:
    """Has the rest of a transaction read a page of rows straight from an index.

    Until its statistics catch up with a camera's rows, PostgreSQL may sort them all for each page.
    """
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL enable_bitmapscan = off")


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Builds an insert with `on_conflict_do_*`, which both databases spell alike."""
    return _insert(connection.dialect.name, table)


def replacing(connection: Connection, table: Table) -> Insert:
    """Builds an insert that overwrites the row with the same primary key."""
    return _replacing(connection.dialect.name, table)


def replace_rows(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, object]]
) -> None:
    """Stores whole rows of distinct keys, each in place of the row that has its key."""
    if connection.dialect.name == "sqlite":
        connection.execute(replacing(connection, table), rows)
    else:
        # PostgreSQL would plan and run a statement for each row, so it gets an array a column.
        columns = {f"all_{column.name}": [row[column.name] for row in rows] for column in table.c}
        connection.execute(_replacing_from_arrays(table), columns)


@cache
def _replacing_from_arrays(table: Table) -> Insert:
    arrays = [bindparam(f"all_{each.name}", type_=postgresql.ARRAY(each.type)) for each in table.c]
    return _replacing("postgresql", table).from_select(
        table.c.keys(), select(*map(func.unnest, arrays))
    )


def _insert(dialect: str, table: Table) -> postgresql.Insert | sqlite.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


@cache
def _replacing(dialect: str, table: Table) -> Insert:
    insert = _insert(dialect, table)
    others = {
        column.name: insert.excluded[column.name] for column in table.c if not column.primary_key
    }
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Without the last, deleted rows stay readable in the file with some builds of SQLite.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
