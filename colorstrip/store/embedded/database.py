"""The SQLite file: its format, its transactions, and its errors in plain words."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from pathlib import Path
from typing import Any
from urllib.parse import quote

from colorstrip.model.errors import StoreError
from colorstrip.store.protocol import FORMAT_VERSION

APPLICATION_ID = int.from_bytes(b"CStr")
PRIVATE_MODE = 0o600
PAGE_SIZE = 2048  # each film leaves part of a page empty
PATIENCE = 120.0  # seconds to wait for another run's transaction
KEYS_PER_QUERY = 900  # older SQLite builds take 999 parameters

# A serial is never used twice, so an index that names one can be out of date but not wrong.
# Text from users is kept as bytes, since it need not be UTF-8, and a file's time as text, since
# one from 1601 does not fit in 64 bits. The row of `indexes` named 'files' marks their last write.
_TABLES = """
CREATE TABLE films (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, facts TEXT NOT NULL);
CREATE TABLE parts (
    serial INTEGER PRIMARY KEY, vectors BLOB, moments BLOB, strip BLOB, thumbnail BLOB, track BLOB);
CREATE TABLE files (
    host BLOB, path BLOB, film TEXT, size INTEGER, modified_ns TEXT, inode TEXT, digest TEXT,
    failure BLOB, catalogue_id BLOB, offline INTEGER, changed_ns TEXT,
    PRIMARY KEY (path, host)) WITHOUT ROWID;
CREATE INDEX files_by_film ON files (film);
CREATE TABLE notes (kind TEXT, key BLOB, value TEXT, PRIMARY KEY (kind, key)) WITHOUT ROWID;
CREATE TABLE dropped (number INTEGER PRIMARY KEY, serial INTEGER);
CREATE TABLE totals (films INTEGER, moments INTEGER, last_serial INTEGER);
INSERT INTO totals VALUES (0, 0, 0);
CREATE TRIGGER film_added AFTER INSERT ON parts BEGIN UPDATE totals SET
    films = films + 1, moments = moments + length(new.moments) / 64, last_serial = new.serial; END;
CREATE TRIGGER film_dropped AFTER DELETE ON parts BEGIN UPDATE totals SET
    films = films - 1, moments = moments - length(old.moments) / 64; INSERT INTO dropped (serial)
    VALUES (old.serial); END;
CREATE TABLE indexes (name TEXT PRIMARY KEY, description TEXT);
"""
IS_DAMAGED = """instr(facts, '"damaged":true')"""
IS_VIDEO = """instr(facts, '"kind":"video"')"""
DURATION = "json_extract(facts, '$.duration')"
HAS_FAILED = "length(failure)"
# These spare a census the rows. Any write adds them, and a store without them answers the same.
_CENSUS_INDEXES = (
    f"damaged_films ON films (id) WHERE {IS_DAMAGED}",
    f"video_durations ON films ({DURATION}) WHERE {IS_VIDEO}",
    f"failed_files ON files (path, host) WHERE {HAS_FAILED}",
    "files_by_host ON files (host, offline, size)",
)

_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full; free some space and run again",
    sqlite3.SQLITE_BUSY: "is held by another program; try again when that has finished",
    sqlite3.SQLITE_READONLY: "is read-only; check the permissions of the file and its folder",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check the permissions of the file and its folder",
    sqlite3.SQLITE_CORRUPT: "is damaged; import a backup into a new store, or scan into one",
    sqlite3.SQLITE_IOERR: "met a disk error; check that its drive is connected and has space",
}


class Database:
    """One connection that threads take turns on. The first write creates the file.

    The rollback journal is used because a write-ahead log is unsafe on a network share.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.index_folder = Path(f"{path}.index")
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        with self._explained():
            self._connect(create=False)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def read(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._lock, self._explained():
            connection = self._connection or self._connect(create=False)
            return connection.execute(query, values).fetchall() if connection else []

    def read_keyed(self, query: str, keys: Iterable[Any], *first: Any) -> Iterator[Any]:
        """The rows of a query that ends in `IN`, for any number of keys."""
        for some in batched(dict.fromkeys(keys), KEYS_PER_QUERY):
            yield from self.read(f"{query} ({','.join('?' * len(some))})", [*first, *some])

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction: all of it is stored, or none."""
        with self._lock, self._explained():
            connection = self._connection or self._connect(create=True)
            assert connection
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                if _pragma(connection, "user_version") < FORMAT_VERSION:
                    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                for index in _CENSUS_INDEXES:
                    connection.execute(f"CREATE INDEX IF NOT EXISTS {index}")
                yield connection

    def write(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self.writing() as connection:
                connection.executemany(statement, rows)

    def _connect(self, create: bool) -> sqlite3.Connection | None:
        if self.path.exists():
            self._refuse_foreign_file()
        elif create:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # It holds paths, thumbnails and locations. SQLite gives its journal the same mode.
            self.path.touch(PRIVATE_MODE)
        else:
            return None
        connection = sqlite3.connect(
            self.path, timeout=PATIENCE, isolation_level=None, check_same_thread=False
        )
        try:
            # Below EXTRA, a power cut can undo the last commit, such as a quarantine record.
            connection.execute("PRAGMA synchronous = EXTRA")
            if create and not _pragma(connection, "page_count"):
                _create_tables(connection)
            if _pragma(connection, "page_count"):
                self._check_format(connection)
                self._connection = connection
        finally:
            if not self._connection:
                connection.close()
        return self._connection

    def _refuse_foreign_file(self) -> None:
        """Look without locks or recovery, either of which can change another program's files."""
        if not self.path.is_file():
            raise StoreError(f"the store {self.path} is not a file; name one such as store.db")
        size = self.path.stat().st_size
        if 0 < size < 512:  # SQLite would overwrite a file of one byte
            raise self._not_ours()
        if size:
            # With every separator quoted, SQLite cannot take a share's server for a URI's host.
            address = f"file:{quote(os.fsencode(self.path), safe='')}?mode=ro&immutable=1"
            with closing(sqlite3.connect(address, uri=True)) as connection:
                # Read a store that is halfway through a write, whose header runs ahead of it.
                connection.execute("PRAGMA writable_schema = ON")
                if _pragma(connection, "application_id") != APPLICATION_ID:
                    raise self._not_ours()

    def _check_format(self, connection: sqlite3.Connection) -> None:
        if _pragma(connection, "application_id") != APPLICATION_ID:
            raise self._not_ours()
        if not 1 <= (version := _pragma(connection, "user_version")) <= FORMAT_VERSION:
            raise StoreError(
                f"the store {self.path} has format {version}, and this colorstrip reads up to "
                f"{FORMAT_VERSION}; use the version that wrote it, or name another store"
            )

    def _not_ours(self) -> StoreError:
        return StoreError(f"{self.path} is not a colorstrip store; name another file with --store")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"the store {self.path} cannot be opened: {error.strerror}") from error
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._not_ours() from error
            cause = _CAUSES.get(code, f"failed: {error}")
            raise StoreError(f"the store {self.path} {cause}") from error


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _create_tables(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA page_size = {PAGE_SIZE}")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if _pragma(connection, "application_id"):  # another run got there first
            return
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for statement in _TABLES.split(";\n"):
            connection.execute(statement)
