"""The sets of vectors that can be searched, and how their rows are read from the database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from colorstrip.fingerprint.fields import VECTORS
from colorstrip.model.arrays import Floats, Ints
from colorstrip.store.embedded.database import Database
from colorstrip.store.encoding import MOMENT_SIZE, unpack_moments, vector_table

FILMS_PER_READ = 2000  # a longer read would keep other runs from writing


class Totals(NamedTuple):
    """The state of the films in a store. Any change to them changes it."""

    films: int = 0
    moments: int = 0
    last_serial: int = 0
    drops: int = 0


class Column(NamedTuple):
    """One packed part of many films, end to end."""

    serials: Ints
    lengths: Ints
    packed: bytes

    @classmethod
    def of(cls, films: Sequence[tuple[str, int, bytes]]) -> Column:
        """Join what `read_column` gave."""
        parts = [part for _, _, part in films]
        serials = np.array([serial for _, serial, _ in films], np.int64)
        return cls(serials, np.array(list(map(len, parts)), np.int64), b"".join(parts))


class Rows(NamedTuple):
    serials: Ints  # of the film that each row belongs to
    values: Floats  # (n, 64)


@dataclass(frozen=True)
class Space:
    """The moments, compared by dot product, or one of a film's vectors, compared by L2."""

    name: str

    @property
    def is_moments(self) -> bool:
        return self.name == "moments"

    @property
    def column(self) -> str:
        return "moments" if self.is_moments else "vectors"

    def count(self, totals: Totals) -> int:
        return totals.moments if self.is_moments else totals.films

    def rows(self, column: Column) -> Rows:
        if self.is_moments:
            serials = column.serials.repeat(column.lengths // MOMENT_SIZE)
            return Rows(serials, unpack_moments(column.packed).astype(np.float32))
        return Rows(column.serials, vector_table(column.packed, VECTORS.index(self.name)))


MOMENTS = Space("moments")


def read_totals(database: Database) -> Totals:
    rows = database.read("SELECT *, (SELECT coalesce(max(number), 0) FROM dropped) FROM totals")
    return Totals(*rows[0]) if rows else Totals()


def read_column(
    database: Database, column: str, after: int, last: int
) -> Iterator[list[tuple[str, int, bytes]]]:
    """Batches of (id, serial, packed column) for the films with a serial in (after, last]."""
    query = (
        f"SELECT id, serial, {column} FROM films JOIN parts USING (serial) "
        f"WHERE serial > ? AND serial <= ? ORDER BY serial LIMIT {FILMS_PER_READ}"
    )
    while films := database.read(query, [after, last]):
        yield films
        after = films[-1][1]


def dropped_since(database: Database, drops: int) -> Ints:
    """The serials of the films that were dropped or replaced after the first `drops`."""
    rows = database.read("SELECT serial FROM dropped WHERE number > ?", [drops])
    return np.array(rows, np.int64).reshape(-1)
