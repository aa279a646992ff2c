"""Serverless, a proxy that limits requests, and a full disk, in front of the real server."""

import json
import random
from contextlib import closing

import pytest

from colorstrip.model.errors import StoreError
from colorstrip.store import open_store
from colorstrip.store.elastic.limits import SizeLimit, TooLargeError
from tests.elastic.proxy import error, proxy_for
from tests.store.records import make_file, make_film

pytestmark = pytest.mark.usefixtures("short_pauses")

TOO_LARGE = 413, "<h1>413 Request Entity Too Large</h1>"


@pytest.fixture
def proxy(url):
    with proxy_for(url) as running:
        yield running


@pytest.fixture
def store(proxy):
    with closing(open_store(proxy.url)) as opened:
        yield opened


def test_serverless_gets_indices_without_settings(proxy, store):
    def refuse_settings(_, body):
        if body.startswith(b"{") and b'"mappings"' in body and json.loads(body).get("settings"):
            reason = "Settings [index.x] are not available when running in serverless mode"
            return 400, error("illegal_argument_exception", reason)
        return None

    proxy.intercept = refuse_settings
    store.put_films([film := make_film(1)])
    assert store.near_vectors([film.vectors], 1, 10) == [{film.id}]


def test_writes_and_reads_shrink_to_a_proxys_limit(proxy, store):
    films = [make_film(number) for number in range(12)]
    notes = {str(number): number for number in range(1500)}
    ids = [f"{number:032x}" for number in range(10**6, 10**6 + 2000)] + [films[0].id]
    proxy.intercept = lambda _, body: TOO_LARGE if len(body) > 40_000 else None
    store.put_films(films)
    store.put_files([make_file("/a.mp4", films[0].id)])
    store.put_notes("many", notes)
    assert store.notes("many", notes) == notes
    assert len(store.files_of(ids)) == len(store.facts(ids)) == 1
    assert store.near_vectors([film.vectors for film in films], 1, 20) == [{f.id} for f in films]
    assert 0 < sum(len(body) > 40_000 for _, body in proxy.requests) < 10


def test_a_record_that_cannot_shrink_names_the_limit(proxy, store):
    proxy.intercept = lambda _, body: TOO_LARGE if len(body) > 40_000 else None
    with pytest.raises(StoreError, match=r"HTTP 413.*client_max_body_size"):
        store.put_notes("large", {"a": 1, "b": "x" * 50_000})


@pytest.mark.parametrize("seed", range(20))
def test_every_item_is_sent_once_and_in_order(seed):
    rng = random.Random(seed)
    items = ["x" * rng.randrange(100) for _ in range(rng.randrange(300))]
    limit = rng.randrange(100, 3000)

    def request(part):
        if sum(map(len, part)) > limit:
            raise TooLargeError
        return part

    assert [item for part in SizeLimit().in_parts(items, request) for item in part] == items


def test_an_index_that_gets_no_shard_names_the_disk(proxy, store):
    def take_shards(_, answer):
        if "shards_acknowledged" in answer:
            answer["shards_acknowledged"] = False

    proxy.alter = take_shards
    with pytest.raises(StoreError, match="disk is nearly full"):
        store.put_notes("kind", {"a": 1})
