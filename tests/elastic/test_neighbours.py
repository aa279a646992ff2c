"""The server's own search, which a small store would not use for moments."""

import json
import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from colorstrip.store import open_store
from colorstrip.store.elastic import loading, neighbours
from tests.elastic.proxy import proxy_for
from tests.elastic.server import fresh_index_url
from tests.store.records import make_film

FILMS = [make_film(seed, 4) for seed in range(20)]
QUERIES = np.vstack([film.moments for film in FILMS[:6]])


@pytest.fixture(scope="module")
def filled():
    with fresh_index_url() as url, closing(open_store(url)) as store:
        store.put_films(FILMS)
        yield url


@pytest.mark.parametrize("floor", [-1.0, 0.25])
def test_the_server_gives_the_exact_scores(floor, filled, monkeypatch):
    exact = open_store(filled).near_moments(QUERIES, len(FILMS) * 4, floor)
    monkeypatch.setenv("COLORSTRIP_ES_LOCAL_MOMENTS", "0")
    with proxy_for(filled) as proxy:
        assert open_store(proxy.url).near_moments(QUERIES, len(FILMS) * 4, floor) == exact
    assert sum("_msearch" in path for path, _ in proxy.requests) == 1
    assert [hits[0][0] for hits in exact[::4]] == [film.id for film in FILMS[:6]]


def test_moments_are_fetched_once_while_nothing_changes(filled):
    with proxy_for(filled) as proxy:
        store = open_store(proxy.url)
        assert store.near_moments(QUERIES, 3) == store.near_moments(QUERIES, 3)
    assert sum(b"packed.moments" in body for _, body in proxy.requests) == 1


def test_many_queries_are_answered_from_an_index_held_here(filled, monkeypatch):
    exact = open_store(filled).near_moments(QUERIES, 3, 0.25)
    monkeypatch.setitem(neighbours.MAX_EXACT, "moments", 10)
    monkeypatch.setattr(neighbours, "QUERIES_AN_INDEX", len(QUERIES))
    monkeypatch.delattr(neighbours, "largest_products")
    assert open_store(filled).near_moments(QUERIES, 3, 0.25) == exact


@pytest.mark.parametrize("most_local", ["0", "1000"])
def test_replaced_and_half_written_films_are_not_found(most_local, url, client, monkeypatch):
    monkeypatch.setenv("COLORSTRIP_ES_LOCAL_MOMENTS", most_local)
    name, (first, second, third, fourth) = url.rpartition("/")[2], FILMS[:4]
    store, other = open_store(url), open_store(url)

    def found(film):
        return [hit[0] for hits in store.near_moments(film.moments, 1, 0.9) for hit in hits]

    other.put_films([first, second])
    assert found(first) == [first.id] * 4
    other.put_films([make_film(0, third.moments)])
    assert (found(first), found(third)) == ([], [first.id] * 4)
    other.put_films([make_film(0, fourth.moments[:1])])
    assert (found(third), found(fourth)) == ([], [first.id])
    client.delete(index=name, id=second.id, refresh=True)  # as a killed scan leaves it
    assert found(second) == []
    other.drop_films([first.id, second.id])
    assert client.count(index=f"{name}.moments")["count"] == 0


def test_equal_vectors_hide_no_others(url, monkeypatch):
    monkeypatch.setenv("COLORSTRIP_ES_LOCAL_MOMENTS", "0")
    films = [make_film(seed, 1) for seed in range(600)]
    plain, alike = films[::4], films[1]
    crowd = [replace(film, vectors=alike.vectors, moments=alike.moments) for film in films]
    store = open_store(url)
    store.put_films([*crowd[1::4], *crowd[2::4], *plain, *crowd[3::4]])
    near = store.near_vectors([{"oa": film.vectors["oa"]} for film in plain], 1, 100)
    assert near == [{film.id} for film in plain]
    hits = store.near_moments(np.vstack([film.moments for film in plain]), 1)
    assert [best[0] for (best,) in hits] == [film.id for film in plain]


def test_each_chosen_field_is_one_clause_of_one_request(filled):
    queries = [{name: film.vectors[name] for name in ("ol", "oa")} for film in FILMS]
    with proxy_for(filled) as proxy:
        near = open_store(proxy.url).near_vectors(queries, 1, 30)
    assert near == [{film.id} for film in FILMS]
    searches = [json.loads(line) for line in proxy.requests[-1][1].splitlines()[1::2]]
    assert [[clause["field"] for clause in one["knn"]] for one in searches] == [["ol", "oa"]] * 20


def test_a_request_for_more_than_a_page_is_answered(filled):
    near = open_store(filled).near_vectors([FILMS[0].vectors], 20_000, 50_000)
    assert near == [{film.id for film in FILMS}]


def test_the_query_in_the_manual_runs(filled, client):
    manual = (Path(__file__).parents[2] / "docs" / "elasticsearch.md").read_text()
    (query,) = re.findall(r"GET films/_search\n(.*?)```", manual, re.DOTALL)
    hits = client.search(index=filled.rpartition("/")[2], body=json.loads(query))["hits"]["hits"]
    assert len(hits) == 10
    assert {hit["_source"]["id"] for hit in hits} <= {film.id for film in FILMS}


def test_a_load_leaves_the_indices_alone_until_its_last_films(url, monkeypatch):
    monkeypatch.setattr(loading, "FILMS_PER_BATCH", 2)
    with proxy_for(url) as proxy:
        open_store(proxy.url).add_films(FILMS)
    paths = [path for path, _ in proxy.requests if "_bulk" in path or "_search" in path]
    assert all("_bulk" in path and "refresh=false" in path for path in paths[:16])
    assert sum("refresh=true" in path for path in paths[16:]) == 2
