import random
import socket
import string
import traceback
from base64 import b64encode
from urllib.parse import quote

import pytest

from colorstrip.model.errors import StoreError
from colorstrip.store import open_store
from colorstrip.store.elastic.address import parse_address


def basic(login):
    return f"Basic {b64encode(login.encode()).decode()}"


@pytest.mark.parametrize(
    ("url", "nodes", "index"),
    [
        ("http://nas:9200", ["http://nas:9200"], "colorstrip"),
        ("http://nas:9200/films/", ["http://nas:9200"], "films"),
        ("HTTPS://nas/a/es/films\n", ["https://nas:443/a/es"], "films"),
        ("http://[::1]/films", ["http://[::1]:80"], "films"),
        ("http://a:1,b:2/es/films", ["http://a:1/es", "http://b:2/es"], "films"),
    ],
)
def test_the_last_part_of_the_path_is_the_index(url, nodes, index):
    address = parse_address(url)
    assert (list(address.nodes), address.index) == (nodes, index)
    assert parse_address(address.location) == address


@pytest.mark.parametrize(
    "url",
    [
        "http://",
        "http://me:hunter2",
        "http://me:hunter2@:9200/films",
        "http://nas:99999/films",
        "http://nas/films?key=hunter2",
        "http://nas/Films",
        "http://nas/films*",
        "http://nas/a,b",
        "http://nas/_all",
        "http://nas/..",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(StoreError, match="the store URL") as raised:
        parse_address(url)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_any_password_in_the_url_is_sent_and_never_shown():
    rng = random.Random(1)
    for _ in range(300):
        password = "pw" + "".join(rng.choices(string.punctuation + "é ", k=6))
        spellings = [quote(password, safe="")] + [password] * ("%" not in password)
        address = parse_address(f"https://me:{rng.choice(spellings)}@nas:9200/films")
        assert address.location == "https://nas:9200/films"
        assert address.authorization == basic(f"me:{password}")
        assert "pw" not in repr(address) + address.hide_secrets(f"refused {password}")


@pytest.mark.parametrize(
    ("settings", "header"),
    [
        ({}, ""),
        ({"API_KEY": "aWQ6a2V5\n", "PASSWORD": "unused"}, "ApiKey aWQ6a2V5"),
        ({"API_KEY": "id:key"}, "ApiKey aWQ6a2V5"),
        ({"PASSWORD": "pw"}, basic("elastic:pw")),
        ({"USER": "me", "PASSWORD": "pw"}, basic("me:pw")),
    ],
)
def test_the_login_comes_from_the_environment(settings, header, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(f"COLORSTRIP_ES_{name}", value)
    assert parse_address("http://nas/films").authorization == header


@pytest.fixture
def unused_port():
    with socket.socket() as held:  # bound and not listening, so that nothing else can take it
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("API_KEY", "hunter2\nhunter2", "COLORSTRIP_ES_API_KEY must hold"),
        ("USER", "me", "no password"),
        ("TIMEOUT", "soon", "COLORSTRIP_ES_TIMEOUT must be a whole number"),
        ("CA_FILE", __file__, "no PEM certificate"),
        ("CA_FILE", "missing.pem", "no PEM certificate"),
        ("PASSWORD", "hunter2", "cannot reach the server .*refused"),
    ],
)
def test_a_wrong_setting_or_a_stopped_server_is_named(name, value, cause, unused_port, monkeypatch):
    monkeypatch.setenv(f"COLORSTRIP_ES_{name}", value)
    with pytest.raises(StoreError, match=cause) as raised:
        open_store(f"https://127.0.0.1:{unused_port}/films")
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setenv("COLORSTRIP_ES_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/films"
        with pytest.raises(StoreError, match="did not answer in time"):
            open_store(url)
