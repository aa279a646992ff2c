"""Keeps indexes in a folder beside the store, as a cache that is safe to lose.

An index file never changes. The store records its random name only once it is whole on disk,
with the state of the films that it was made from. Films added since are searched exactly, and
films dropped since are left out, so an old index is slower but gives no other answer.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from colorstrip.model.errors import StoreError
from colorstrip.store.embedded.approximate import InvertedIndex
from colorstrip.store.embedded.database import Database
from colorstrip.store.embedded.spaces import Column, Rows, Space, Totals, dropped_since, read_column

INDEX_VERSION = 1
MAX_GROWTH = 3  # times its trained size, at which an index's lists are too long
MAX_DROPS = 2000  # films that searches step over before the index is rewritten without them
ABANDONED_SECONDS = 24 * 3600  # age at which a draft is taken for a crashed run's


@dataclass(frozen=True)
class Snapshot:
    index: InvertedIndex
    totals: Totals  # when it was last brought up to date
    trained_rows: int


class IndexCache:
    def __init__(self, database: Database, space: Space) -> None:
        self._database = database
        self._space = space
        self._folder = database.index_folder
        self._file = ""
        self._snapshot: Snapshot | None = None

    def get(self, totals: Totals) -> Snapshot:
        """The newest index that there is, made now if none will do."""
        self._load()
        count = self._space.count(totals)
        if self._snapshot is None or count > MAX_GROWTH * self._snapshot.trained_rows:
            index = InvertedIndex.trained(self._space, self._rows(0, totals))
            return self.update(Snapshot(index, Totals(drops=totals.drops), count), totals)
        if totals.drops - self._snapshot.totals.drops > MAX_DROPS:
            return self.update(self._snapshot, totals)
        return self._snapshot

    def update(self, old: Snapshot, totals: Totals) -> Snapshot:
        """Take in what was added and dropped since `old`."""
        self._snapshot = None  # an interruption must not leave half an update in use
        index = old.index.editable()
        index.remove(dropped_since(self._database, old.totals.drops))
        for rows in self._rows(old.totals.last_serial, totals):
            index.add(rows)
        # Another run's index may be newer than the totals that we read.
        totals = totals._replace(last_serial=max(totals.last_serial, old.totals.last_serial))
        self._snapshot = snapshot = Snapshot(index, totals, old.trained_rows)
        with suppress(OSError, StoreError):  # on a full or read-only disk it serves this run only
            self._save(snapshot)
        return snapshot

    def _rows(self, after: int, totals: Totals) -> Iterator[Rows]:
        for films in read_column(self._database, self._space.column, after, totals.last_serial):
            yield self._space.rows(Column.of(films))

    def _load(self) -> None:
        query = "SELECT description FROM indexes WHERE name = ?"
        for (text,) in self._database.read(query, [self._space.name]):
            saved = json.loads(text)
            if saved["version"] != INDEX_VERSION or (
                saved["file"] == self._file and self._snapshot
            ):
                return
            path = self._folder / saved["file"]
            with suppress(OSError, RuntimeError):  # gone, or not readable by this Faiss
                if path.stat().st_size == saved["bytes"]:
                    index = InvertedIndex.mapped(self._space, path)
                    self._snapshot = Snapshot(index, Totals(*saved["totals"]), saved["trained"])
            self._file = saved["file"]

    def _save(self, snapshot: Snapshot) -> None:
        self._folder.mkdir(exist_ok=True)
        path = self._folder / f"{self._space.name}-{os.urandom(8).hex()}.faiss"
        draft = path.with_suffix(".draft")
        try:
            with draft.open("xb") as stream:
                with suppress(OSError):  # some network shares refuse any change of mode
                    shutil.copymode(self._database.path, draft)
                snapshot.index.write(stream)
                stream.flush()
                os.fsync(stream.fileno())
            description = {
                "version": INDEX_VERSION,
                "file": path.name,
                "bytes": draft.stat().st_size,
                "totals": snapshot.totals,
                "trained": snapshot.trained_rows,
            }
            # Under the store's lock, so that two runs cannot delete each other's new index.
            with self._database.writing() as connection:
                draft.rename(path)
                row = [self._space.name, json.dumps(description)]
                connection.execute("INSERT OR REPLACE INTO indexes VALUES (?, ?)", row)
                self._delete_all_but(path)
            self._file = path.name
        finally:
            draft.unlink(missing_ok=True)

    def _delete_all_but(self, current: Path) -> None:
        for path in self._folder.glob(f"{self._space.name}-{'[0-9a-f]' * 16}.*"):
            with suppress(OSError):  # Windows keeps a file that another run has mapped
                is_abandoned = time.time() - path.stat().st_mtime > ABANDONED_SECONDS
                if path != current and (path.suffix == ".faiss" or is_abandoned):
                    path.unlink()
