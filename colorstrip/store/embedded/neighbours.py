"""Shortlisting: exact in a small store, and through an index in a large one."""

import sys
import threading
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from colorstrip.model.arrays import Floats, Ints
from colorstrip.store.embedded.database import Database
from colorstrip.store.embedded.exact import Hits, best_hits, joined, largest_products, nearest_rows
from colorstrip.store.embedded.spaces import (
    MOMENTS,
    Column,
    Space,
    Totals,
    dropped_since,
    read_column,
    read_totals,
)
from colorstrip.store.encoding import MOMENT_SCALE

if TYPE_CHECKING:
    from colorstrip.store.embedded.cache import IndexCache

# Past these sizes, searching for every film exactly would take minutes.
MAX_EXACT = {"moments": 150_000, "vectors": 20_000}
# Rows that may wait outside an index, to be searched exactly, before it is rewritten with them.
MAX_WAITING = {"moments": 30_000, "vectors": 2_000}
PRODUCTS_PER_REWRITTEN_ROW = 500  # dot products that cost as much as rewriting one row of an index


class Neighbours:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._indexes: dict[Space, IndexCache] = {}
        self._totals = Totals()
        self._columns: dict[tuple[str, int], Column] = {}
        self._ids: dict[int, str] = {}  # by serial, which never comes to mean another film

    def near_vectors(
        self, queries: Sequence[Mapping[str, Floats]], k: int, candidates: int
    ) -> list[set[str]]:
        near: list[set[str]] = [set() for _ in queries]
        for name in dict.fromkeys(chain.from_iterable(queries)):
            asking = [place for place, query in enumerate(queries) if name in query]
            values = np.array([queries[place][name] for place in asking], np.float32)
            hits, ids = self._search(Space(name), values, k, candidates, -np.inf)
            for place, its in zip(asking, _by_query(hits, len(asking)), strict=True):
                near[place].update(ids[its])
        return near

    def near_moments(self, queries: Ints, k: int, floor: float) -> list[list[tuple[str, float]]]:
        least = float(np.ceil(floor * MOMENT_SCALE)) if floor > -1 else -np.inf
        hits, ids = self._search(MOMENTS, queries.astype(np.float32), k, k, least)
        scores = hits.score.astype(np.float64) / MOMENT_SCALE
        pairs = list(zip(ids, scores.tolist(), strict=True))
        return [pairs[its] for its in _by_query(hits, len(queries))]

    def _search(
        self, space: Space, queries: Floats, k: int, candidates: int, floor: float
    ) -> tuple[Hits, list[str]]:
        """Hits in the order of their queries, and the film of each."""
        with self._lock:
            totals = read_totals(self._database)
            if totals != self._totals:
                self._totals, self._columns = totals, {}
            k = max(min(k, space.count(totals)), 1)
            if space.count(totals) <= MAX_EXACT[space.column] or not len(queries):
                hits = self._search_exactly(space, queries, k, floor, after=0)
            else:
                hits = self._search_index(space, queries, k, candidates, floor)
            hits = self._named(hits)
            if read_totals(self._database).drops != totals.drops:
                hits = self._with_rewritten(hits, space, queries, k, floor)
            return hits, [self._ids[serial] for serial in hits.found.tolist()]

    def _with_rewritten(
        self, hits: Hits, space: Space, queries: Floats, k: int, floor: float
    ) -> Hits:
        """A film that another run wrote again meanwhile has moved past the serials searched."""
        newer = self._read(space, self._totals.last_serial, sys.maxsize)
        moved = {self._ids[serial] for serial in newer.serials.tolist()}
        stale = np.array([self._ids[serial] in moved for serial in hits.found.tolist()], bool)
        fresh = _nearest(space, newer, queries, k, floor)
        return best_hits(joined([hits.where(~stale), fresh]), k)

    def _read(self, space: Space, after: int, last: int) -> Column:
        batches = read_column(self._database, space.column, after, last)
        newest = {film[0]: film for film in chain.from_iterable(batches)}
        # In the order of ids, so that a tie does not depend on which film came first.
        films = sorted(newest.values())
        self._ids.update((serial, film_id) for film_id, serial, _ in films)
        return Column.of(films)

    def _search_exactly(
        self, space: Space, queries: Floats, k: int, floor: float, after: int
    ) -> Hits:
        if not len(queries):
            return joined([])
        if (key := (space.column, after)) not in self._columns:
            self._columns[key] = self._read(space, after, self._totals.last_serial)
        return _nearest(space, self._columns[key], queries, k, floor)

    def _search_index(
        self, space: Space, queries: Floats, k: int, candidates: int, floor: float
    ) -> Hits:
        from colorstrip.store.embedded.cache import IndexCache  # loads Faiss

        cache = self._indexes.setdefault(space, IndexCache(self._database, space))
        snapshot = cache.get(self._totals)
        count = space.count(self._totals)
        # Drops can hide the growth in rows, so it is also estimated from the films added.
        added = self._totals.last_serial - snapshot.totals.last_serial
        waiting = max(count - space.count(snapshot.totals), added * count / self._totals.films)
        if (
            waiting > MAX_WAITING[space.column]
            or waiting * len(queries) > PRODUCTS_PER_REWRITTEN_ROW * count
        ):
            snapshot = cache.update(snapshot, self._totals)
        dropped = dropped_since(self._database, snapshot.totals.drops)
        hits = snapshot.index.search(queries, k, candidates, dropped)
        hits = hits.where(hits.score >= floor)
        if snapshot.totals.last_serial >= self._totals.last_serial:
            return hits
        recent = self._search_exactly(space, queries, k, floor, snapshot.totals.last_serial)
        return best_hits(joined([hits, recent]), k)

    def _named(self, hits: Hits) -> Hits:
        """Learn the id of each film that was hit. Another run may just have dropped one."""
        serials, places = np.unique(hits.found, return_inverse=True)
        unknown = [serial for serial in serials.tolist() if serial not in self._ids]
        query = "SELECT serial, id FROM films WHERE serial IN"
        self._ids.update(self._database.read_keyed(query, unknown))
        present = np.array([serial in self._ids for serial in serials.tolist()], bool)
        return hits.where(present[places])


def _nearest(space: Space, column: Column, queries: Floats, k: int, floor: float) -> Hits:
    rows = space.rows(column)
    if space.is_moments:
        hits = largest_products(queries, rows.values, k, floor)
    else:
        hits = nearest_rows(queries, rows.values, k)
    return hits._replace(found=rows.serials[hits.found])


def _by_query(hits: Hits, count: int) -> list[slice]:
    edges = np.searchsorted(hits.query, np.arange(count + 1)).tolist()
    return [slice(start, end) for start, end in pairwise(edges)]
