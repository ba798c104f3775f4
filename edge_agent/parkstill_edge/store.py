"""Keeps all the agent's data in one SQLite file, so that every change is whole or absent."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parkstill_core.errors import ParkstillError

log = logging.getLogger(__name__)

# Tables and columns that an older agent can ignore need no new format.
FORMAT = 1
CAMERA_EPOCH = "camera_epoch"
"""The key of a value that changes whenever the server's camera is replaced by a namesake."""
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL, at REAL NOT NULL, run TEXT, body BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS clock_offsets (run TEXT PRIMARY KEY, seconds REAL NOT NULL);
CREATE TABLE IF NOT EXISTS clock_runs (
    run TEXT PRIMARY KEY, boot TEXT NOT NULL, booted_at REAL NOT NULL);
CREATE TABLE IF NOT EXISTS set_aside (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, at REAL NOT NULL, reason TEXT NOT NULL, body BLOB);
CREATE TABLE IF NOT EXISTS taken (file BLOB PRIMARY KEY) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class StoreError(ParkstillError):
    pass


class AgentStore:
    """The agent's SQLite file, with its keyed values and its outbox.

    It is safe to share between threads. A second process cannot open the same file.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = path
        self._lock = threading.RLock()
        self.was_damaged = False
        try:
            self._db = self._open()
        except sqlite3.DatabaseError as error:
            # Nobody is there to repair it: start afresh, and keep the file for a later look.
            damaged = path.replace(path.with_suffix(".damaged"))
            log.error("%s was damaged (%s), and is kept as %s", path, error, damaged.name)
            self.was_damaged = True
            self._db = self._open()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot use {self._path}: {error}") from error

    def get(self, key: str) -> bytes | None:
        with self.transaction() as db:
            row = db.execute("SELECT value FROM state WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def put(self, **values: bytes) -> None:
        """Writes all of the values or none, and commits a transaction that is open round it."""
        with self.transaction() as db:
            db.executemany("REPLACE INTO state VALUES (?, ?)", values.items())

    def empty_log(self) -> None:
        """Empties the write-ahead log, which still holds what was overwritten or deleted."""
        with self.transaction() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _open(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
        try:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise StoreError(f"{self._path} was written by a newer version of Parkstill")
            db.execute("PRAGMA cache_size = -128")  # In KB. A site has a store for each camera.
            db.execute("PRAGMA auto_vacuum = FULL")
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA journal_size_limit = 1048576")
            db.execute("PRAGMA synchronous = FULL")
            # Or a deleted frame stays readable in the file, with some builds of SQLite.
            db.execute("PRAGMA secure_delete = ON")
            db.executescript(_SCHEMA)
            if "layout" not in (column[1] for column in db.execute("PRAGMA table_info(outbox)")):
                db.execute("ALTER TABLE outbox ADD COLUMN layout TEXT")
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
        except BaseException as error:
            db.close()
            if isinstance(error, sqlite3.OperationalError):
                busy = error.sqlite_errorname == "SQLITE_BUSY"
                reason = "another agent is running for this camera" if busy else error
                raise StoreError(f"cannot open {self._path}: {reason}") from error
            raise
        return db
