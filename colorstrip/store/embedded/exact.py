"""Exact nearest neighbours in NumPy, a block at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from colorstrip.model.arrays import Flags, Floats, Ints
from colorstrip.runtime.cores import allowed_threads, one_thread

# A block of scores stays in the processor's cache between being computed and being read.
QUERIES_PER_BLOCK = 256
ROWS_PER_BLOCK = 1024


class Hits(NamedTuple):
    """Three arrays of one length: which query found what, and how well. Higher is nearer."""

    query: Ints
    found: Ints
    score: Floats

    def where(self, chosen: Flags | Ints) -> Hits:
        return Hits(self.query[chosen], self.found[chosen], self.score[chosen])


NO_HITS = Hits(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))


def joined(parts: Sequence[Hits]) -> Hits:
    return Hits(*map(np.concatenate, zip(NO_HITS, *parts, strict=True)))


def best_hits(hits: Hits, k: int) -> Hits:
    """Each query's `k` best, ordered by query and then best first. The lower `found` wins a tie."""
    hits = hits.where(np.lexsort((hits.found, -hits.score, hits.query)))
    counts = np.bincount(hits.query)
    places = np.arange(len(hits.query)) - (np.cumsum(counts) - counts)[hits.query]
    return hits.where(places < k)


def largest_products(queries: Floats, rows: Floats, k: int, floor: float = -np.inf) -> Hits:
    """For each query, the `k` rows with the largest dot product, none of them under `floor`."""

    def search(start: int) -> Hits:
        hits = _search_block(queries[start : start + QUERIES_PER_BLOCK], rows, k, floor)
        return hits._replace(query=hits.query + start)

    # A thread for each block gains more than BLAS's threads within one.
    with ThreadPoolExecutor(allowed_threads()) as threads, one_thread():
        return joined(list(threads.map(search, range(0, len(queries), QUERIES_PER_BLOCK))))


def nearest_rows(queries: Floats, rows: Floats, k: int) -> Hits:
    """For each query, the `k` nearest rows by L2. The score is minus the squared distance."""
    # Doubles, because the distance between near copies is a tiny difference of large terms.
    wide_queries, wide_rows = _widened(queries), _widened(rows)
    wide_queries[:, :-2] *= 2
    wide_queries[:, [-2, -1]] = wide_queries[:, [-1, -2]]
    return largest_products(wide_queries, wide_rows, k)


def _widened(rows: Floats) -> Floats:
    """Each row followed by 1 and by minus its squared length."""
    wide = np.ones((len(rows), rows.shape[1] + 2))
    wide[:, :-2] = rows
    wide[:, -1] = -np.einsum("ij,ij->i", wide[:, :-2], wide[:, :-2])
    return wide


def _search_block(queries: Floats, rows: Floats, k: int, floor: float) -> Hits:
    bars = np.full((len(queries), 1), floor, queries.dtype)  # what a score must reach to matter
    room = 2 * k * len(queries)
    parts: list[Hits] = []
    held = 0
    step = ROWS_PER_BLOCK * QUERIES_PER_BLOCK // len(queries)
    for start in range(0, len(rows), step):
        scores = queries @ rows[start : start + step].T
        passed = scores >= bars
        if np.count_nonzero(passed) > room:
            bars = np.maximum(bars, np.partition(scores, -k, axis=1)[:, -k, None])
            passed = scores >= bars
        places = np.flatnonzero(passed)
        query, found = np.divmod(places, scores.shape[1])
        parts.append(Hits(query, found + start, scores.ravel()[places]))
        held += len(places)
        if held > room:
            best = best_hits(joined(parts), k)
            counts = np.bincount(best.query, minlength=len(queries))
            worst = best.score[np.cumsum(counts)[counts == k] - 1]
            bars[counts == k, 0] = np.nextafter(worst, np.inf)  # a later row loses a tie
            parts, held = [best], len(best.query)
    return best_hits(joined(parts), k)
