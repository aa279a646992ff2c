"""How fast, and how completely, a server finds the planted copies among synthetic films.

    python -m scripts.elasticsearch.recall http://127.0.0.1:9250/benchmark-100000-1700000000

The store is one that the benchmark's `elasticsearch` section left.
"""

import argparse
import os
import time
from contextlib import closing

import numpy as np

from colorstrip.fingerprint.fields import FIELDS
from colorstrip.fingerprint.moments import picture_queries
from colorstrip.graph.shortlist import MOMENT_HITS, WEAKEST_PICTURE
from colorstrip.store import Store, open_store
from colorstrip.store.elastic.address import LOCAL_MOMENTS
from colorstrip.store.embedded.exact import nearest_rows
from scripts.benchmark.background import HOST, film_id, source_of

SEARCHES = ((4, 20), (10, 100))  # k and num_candidates: a report's, and a wider search


def search(store: Store) -> None:
    """Every planted copy is a query, with one request each."""
    count = len(store.files(HOST))
    numbers = [number for number in range(count) if source_of(number) is not None]
    originals = [film_id(source_of(number)) for number in numbers]
    films = store.films([film_id(number) for number in numbers])
    copies = [films[film_id(number)] for number in numbers]
    queries = [{name: film.vectors[name] for name in FIELDS} for film in copies]
    others = store.vectors([film_id(number - 1) for number in numbers])
    store.near_vectors(list(others.values()), *SEARCHES[0])  # warms the JVM
    print(f"{count} films, {len(copies)} planted copies")

    by_moments, rows, began = [], 0, time.perf_counter()
    for film, original in zip(copies, originals, strict=True):
        asked = picture_queries(film.moments[:1])[0][:2]  # as it is, and mirrored
        hits = store.near_moments(asked, MOMENT_HITS, WEAKEST_PICTURE)
        by_moments.append(any(found == original for row in hits for found, _ in row))
        rows += len(asked)
    pace = 1000 * (time.perf_counter() - began) / rows
    print(f"first moment alone: {sum(by_moments)} originals found, {pace:.1f} ms a query")

    table = store.vectors(store.film_ids())
    for k, candidates in SEARCHES:
        times, near = [], []
        for query in queries:
            began = time.perf_counter()
            near += store.near_vectors([query], k, candidates)
            times.append(1000 * (time.perf_counter() - began))
        median, p95 = np.percentile(times, [50, 95])
        found = np.array([one in ids for one, ids in zip(originals, near, strict=True)])
        exact = exact_neighbours(table, queries, k)
        recall = sum(len(a & b) for a, b in zip(exact, near, strict=True)) / sum(map(len, exact))
        print(
            f"nine fields, k {k} of {candidates}: median {median:.1f} ms, 95% under {p95:.1f} ms; "
            f"{found.sum()} found ({(found | by_moments).sum()} with the moment; an exact "
            f"search finds {sum(map(set.__contains__, exact, originals, strict=True))}); "
            f"{recall:.4f} of the exact neighbours"
        )


def exact_neighbours(table: dict[str, dict], queries: list[dict], k: int) -> list[set[str]]:
    ids, near = list(table), [set() for _ in queries]
    for name in FIELDS:
        rows = np.array([vectors[name] for vectors in table.values()])
        hits = nearest_rows(np.array([query[name] for query in queries]), rows, k)
        for query, found in zip(hits.query, hits.found, strict=True):
            near[query].add(ids[found])
    return near


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("store", help="its URL")
    os.environ[LOCAL_MOMENTS] = "0"
    with closing(open_store(parser.parse_args().store)) as store:
        search(store)


if __name__ == "__main__":
    main()
