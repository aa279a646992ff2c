import pytest

from colorstrip.store.elastic import address, connection
from tests.elastic.server import fresh_index_url, server_url


@pytest.fixture(autouse=True)
def _plain_settings(monkeypatch):
    for name in ("API_KEY", "USER", "PASSWORD", "CA_FILE", "TIMEOUT", "LOCAL_MOMENTS"):
        monkeypatch.delenv(getattr(address, name), raising=False)


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.001)


@pytest.fixture
def url():
    with fresh_index_url() as fresh:
        yield fresh


@pytest.fixture
def client():
    from elasticsearch import Elasticsearch

    with Elasticsearch(server_url(), request_timeout=120) as opened:
        yield opened
