"""Shortlisting: kNN on the server, and a search here for the moments of a small store."""

import math
from base64 import b64decode
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np

from colorstrip.fingerprint.fields import VECTORS
from colorstrip.model.arrays import Floats, Ints
from colorstrip.store.elastic.address import LOCAL_MOMENTS, number_from_environment
from colorstrip.store.elastic.connection import MAX_HITS, Json
from colorstrip.store.elastic.documents import vector_values
from colorstrip.store.elastic.records import Records, columns, packed_parts
from colorstrip.store.embedded.exact import Hits, largest_products
from colorstrip.store.embedded.neighbours import MAX_EXACT
from colorstrip.store.embedded.spaces import MOMENTS, Rows
from colorstrip.store.encoding import MOMENT_SCALE, MOMENT_SIZE, unpack_moments, vector_table

if TYPE_CHECKING:
    from colorstrip.store.embedded.approximate import InvertedIndex

type MomentHits = list[list[tuple[str, float]]]

# Up to about here, comparing a query with every moment costs less than one kNN search does.
MAX_LOCAL_MOMENTS = 500_000
QUERIES_AN_INDEX = 20_000  # exact searches that cost as much as indexing the moments here
MOMENT_CANDIDATES = 100
# The server ranks dithered vectors, so it is asked for a few more, which are then ranked exactly.
SPARE_HITS = 3
DITHER_MARGIN = 0.02  # five times the spread that dither gives a moment's score
_SCORE_SCALE = 32768 * MOMENT_SIZE  # the server scores bytes as 0.5 + dot product / this
_TOTALS = {"moments": {"stats": {"field": "moment_count"}}, "writes": {"sum": {"field": "_seq_no"}}}


class _LocalMoments:
    """Every moment of a small store, held here."""

    def __init__(self, totals: Json, packed: Mapping[str, bytes]) -> None:
        self.totals = totals  # of the film index when it was read; any write changes them
        self.ids = list(packed)
        counts = [len(part) // MOMENT_SIZE for part in packed.values()]
        values = unpack_moments(b"".join(packed.values())).astype(np.float32)
        self._rows = Rows(np.repeat(np.arange(len(counts)), counts), values)
        self._queries = 0

    def search(self, queries: Floats, k: int, least: float) -> Hits:
        """Each hit is a place in `ids`."""
        self._queries += len(queries)
        if len(self._rows.values) <= MAX_EXACT["moments"] or self._queries < QUERIES_AN_INDEX:
            hits = largest_products(queries, self._rows.values, k, least)
            return hits._replace(found=self._rows.serials[hits.found])
        hits = self._index.search(queries, k, k, self._rows.serials[:0])
        return hits.where(hits.score >= least)

    @cached_property
    def _index(self) -> InvertedIndex:
        from colorstrip.store.embedded.approximate import InvertedIndex  # loads Faiss

        index = InvertedIndex.trained(MOMENTS, [self._rows])
        index.add(self._rows)
        return index


class Neighbours:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._most_local = number_from_environment(LOCAL_MOMENTS, MAX_LOCAL_MOMENTS, least=0)
        self._local: _LocalMoments | None = None

    def near_vectors(
        self, queries: Sequence[Mapping[str, Floats]], k: int, num_candidates: int
    ) -> list[set[str]]:
        asked = min(k + SPARE_HITS, MAX_HITS)
        together = MAX_HITS // asked  # clauses; with more, a page could not hold their union
        searches = [
            (place, names)
            for place, query in enumerate(queries)
            for names in batched(query, together)
        ]
        bodies = (
            _search(
                [
                    _clause(name, vector_values(queries[place][name]), asked, num_candidates)
                    for name in names
                ],
                columns("id", "packed.vectors"),
            )
            for place, names in searches
        )
        near: list[set[str]] = [set() for _ in queries]
        answers = self._records.search_each("films", bodies)
        for (place, names), hits in zip(searches, answers, strict=True):
            near[place] |= _nearest_films({name: queries[place][name] for name in names}, hits, k)
        return near

    def near_moments(self, queries: Ints, k: int, floor: float) -> MomentHits:
        totals = self._records.aggregate("films", _TOTALS)
        if not totals or not totals["moments"]["sum"] or not len(queries):
            return [[] for _ in queries]
        if totals["moments"]["sum"] > self._most_local:
            self._local = None
            return self._search_server(queries, k, floor)
        local = self._local
        if local is None or local.totals != totals:
            local = self._local = self._fetch_moments(totals)
        hits = local.search(queries.astype(np.float32), k, _least_product(floor))
        near: MomentHits = [[] for _ in queries]
        for query, owner, score in zip(*(column.tolist() for column in hits), strict=True):
            near[query].append((local.ids[owner], score / MOMENT_SCALE))
        return near

    def _fetch_moments(self, totals: Json) -> _LocalMoments:
        having = {"range": {"moment_count": {"gt": 0}}}
        hits = self._records.read("films", having, columns("id", "packed.moments"))
        return _LocalMoments(totals, dict(sorted(packed_parts(hits, "packed.moments").items())))

    def _search_server(self, queries: Ints, k: int, floor: float) -> MomentHits:
        rows, least = queries.astype(np.int8), _least_product(floor)
        asked = min(k + SPARE_HITS, MAX_HITS)
        cut = {"min_score": 0.5 + (least - DITHER_MARGIN * MOMENT_SCALE) / _SCORE_SCALE}
        clauses = (_clause("vector", row.tobytes().hex(), asked, MOMENT_CANDIDATES) for row in rows)
        bodies = (_search([clause], columns("film", "packed")) | cut for clause in clauses)
        near = [
            _nearest_moments(row, hits, k, least)
            for row, hits in zip(rows, self._records.search_each("moments", bodies), strict=True)
        ]
        # A film that is being written, or whose scan was killed, has moments and is not there yet.
        named = {film_id for hits in near for film_id, _ in hits}
        found = self._records.by_id("films", named, columns("id"), MAX_HITS)
        stored = {hit["fields"]["id"][0] for hit in found}
        return [[hit for hit in hits if hit[0] in stored] for hits in near]


def _clause(field: str, vector: list[float] | str, k: int, num_candidates: int) -> Json:
    candidates = min(max(k, num_candidates), MAX_HITS)
    return {"field": field, "query_vector": vector, "k": k, "num_candidates": candidates}


def _search(clauses: list[Json], wanted: Json) -> Json:
    size = sum(clause["k"] for clause in clauses)
    return {"knn": clauses, "size": size, "track_total_hits": False, **wanted}


def _nearest_films(query: Mapping[str, Floats], hits: list[Json], k: int) -> set[str]:
    """Each field's `k` nearest among the hits, whose scores are sums over several fields."""
    parts = dict(sorted(packed_parts(hits, "packed.vectors").items()))
    ids, table = list(parts), vector_table(b"".join(parts.values()))
    nearest: set[str] = set()
    for name, vector in query.items():
        distances = np.square(table[:, VECTORS.index(name)] - vector, dtype=np.float64).sum(axis=1)
        nearest.update(ids[place] for place in np.argsort(distances, kind="stable")[:k])
    return nearest


def _nearest_moments(row: Ints, hits: list[Json], k: int, least: float) -> list[tuple[str, float]]:
    moments = unpack_moments(b"".join(b64decode(hit["fields"]["packed"][0]) for hit in hits))
    products = (moments @ row.astype(np.int32)).tolist()
    scored = [
        (hit["fields"]["film"][0], product / MOMENT_SCALE)
        for hit, product in zip(hits, products, strict=True)
        if product >= least
    ]
    return sorted(scored, key=lambda hit: (-hit[1], hit[0]))[:k]


def _least_product(floor: float) -> float:
    # Rounding makes some moments longer than others, so a score can be under -1.
    return math.ceil(floor * MOMENT_SCALE) if floor > -1 else -2 * MOMENT_SCALE
