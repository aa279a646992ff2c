"""A real server behind a proxy that checks the key and spoils answers."""

import json
import logging
import socket
from contextlib import closing

import pytest

from colorstrip import cli
from colorstrip.fingerprint.fields import FIELDS
from colorstrip.model.errors import StoreError
from colorstrip.store import open_store
from tests.elastic.proxy import PREFIX, error, proxy_for
from tests.elastic.server import fresh_index_url
from tests.store.records import make_file, make_film

pytestmark = pytest.mark.usefixtures("short_pauses")

FILM = make_film(1)
KEY = "c2VjcmV0LWlkOnNlY3JldC1rZXk="
BUSY = {"status": 429, **error("es_rejected_execution_exception", "the queue is full")}


@pytest.fixture(scope="module")
def filled():
    with fresh_index_url() as url, closing(open_store(url)) as store:
        store.put_films([FILM])
        store.put_files([make_file("/a.mp4", FILM.id)])
        yield url


@pytest.fixture
def proxy(filled):
    with proxy_for(filled) as running:
        yield running


@pytest.fixture
def store(proxy, monkeypatch):
    monkeypatch.setenv("COLORSTRIP_ES_LOCAL_MOMENTS", "0")
    with closing(open_store(proxy.url)) as opened:
        yield opened


def test_a_key_and_a_path_prefix_go_with_every_request(proxy, monkeypatch):
    proxy.authorization = f"ApiKey {KEY}"
    monkeypatch.setenv("COLORSTRIP_ES_API_KEY", KEY)
    with closing(open_store(proxy.url)) as store:
        store.put_notes("keyed", {str(number): number for number in range(1500)})
        assert len(store.notes("keyed")) == 1500
        assert store.near_vectors([FILM.vectors], 1, 10) == [{FILM.id}]


@pytest.mark.parametrize("name", ["API_KEY", "PASSWORD"])
def test_a_refused_login_is_one_line_without_the_secret(name, proxy, monkeypatch, capsys, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv(f"COLORSTRIP_ES_{name}", KEY)
    assert cli.run(["status", "--store", proxy.url]) == 1
    printed = capsys.readouterr()
    assert "wants a valid login" in printed.err
    assert printed.err.count("\n") == 1
    assert KEY not in printed.out + printed.err + caplog.text


def test_a_secret_that_the_server_quotes_is_hidden(proxy, monkeypatch):
    proxy.authorization = f"ApiKey {KEY}"
    proxy.intercept = lambda *_: (400, error("odd_exception", f"what is\n{KEY}?"))
    monkeypatch.setenv("COLORSTRIP_ES_API_KEY", KEY)
    with pytest.raises(StoreError, match=r"odd_exception: what is \*\*\*\?$"):
        open_store(proxy.url)


def test_a_wrong_prefix_and_a_web_page_are_told_from_an_empty_store(proxy):
    with pytest.raises(StoreError, match=r"HTTP 404.*path prefix"):
        open_store(proxy.url.replace(PREFIX, ""))
    proxy.intercept = lambda *_: (200, "<p>Sign in</p>")
    with pytest.raises(StoreError, match="not Elasticsearch"):
        open_store(proxy.url)


def test_the_next_node_is_used_when_one_is_down(filled):
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        url = filled.replace("//", f"//127.0.0.1:{down.getsockname()[1]},")
        with closing(open_store(url)) as store:
            assert [store.film_ids() for _ in range(3)] == [{FILM.id}] * 3


def test_only_rejected_items_are_sent_again(proxy, store):
    def reject_second(path, answer):
        if "_bulk" in path and len(answer["items"]) == 3:
            answer["items"][1] = {"index": BUSY}

    proxy.alter = reject_second
    store.put_notes("retried", {"a": 1, "b": 2, "c": 3})
    resent = proxy.requests[-1][1].splitlines()
    assert [json.loads(line)["note"] for line in resent[1::2]] == ['["b",2]']


def test_a_busy_server_is_waited_for(proxy, store):
    refusals = [(429, BUSY), (503, "<p>Restarting</p>")]
    proxy.intercept = lambda *_: refusals.pop() if refusals else None
    store.put_notes("waited", {"a": 1})
    refusals += [(429, BUSY), (502, "<p>Bad gateway</p>")]
    assert store.notes("waited") == {"a": 1}
    assert not refusals


@pytest.mark.parametrize("item", [BUSY, {"status": 400, **error("parsing_exception", "no")}])
def test_one_failed_item_fails_the_write(item, proxy, store):
    proxy.alter = lambda _, answer: answer.get("items", [{}])[-1].update(index=item)
    with pytest.raises(StoreError, match=item["error"]["type"]):
        store.put_notes("failed", {"a": 1, "b": 2})


@pytest.mark.parametrize(
    "ask",
    [
        lambda store: store.near_vectors([{name: FILM.vectors[name] for name in FIELDS}], 5, 50),
        lambda store: store.near_moments(FILM.moments, 5),
        lambda store: store.files(),
        lambda store: store.facts([FILM.id]),
        lambda store: store.note_kinds(),
    ],
    ids=["near_vectors", "near_moments", "files", "facts", "note_kinds"],
)
@pytest.mark.parametrize(
    ("spoiled", "cause"),
    [
        ({"timed_out": True}, "did not finish"),
        ({"_shards": {"failed": 1}}, "failed shard"),
        ({"status": 500, **error("corrupt_index_exception", "bad checksum")}, "bad checksum"),
    ],
)
def test_a_partial_answer_is_an_error(ask, spoiled, cause, proxy, store):
    proxy.alter = lambda _, answer: answer.get("responses", [answer])[-1].update(spoiled)
    with pytest.raises(StoreError, match=cause):
        ask(store)
