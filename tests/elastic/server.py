"""The real server that tests use. `scripts/elasticsearch/server.py start` provides one."""

import os
import urllib.request
import uuid
from contextlib import contextmanager

import pytest

VARIABLE = "COLORSTRIP_TEST_ELASTICSEARCH"


def server_url():
    if url := os.environ.get(VARIABLE):
        return url.rstrip("/")
    if os.environ.get("CI"):
        pytest.fail(f"CI must run the Elasticsearch tests, but {VARIABLE} is not set")
    pytest.skip(f"Elasticsearch tests need a server in {VARIABLE}; see docs/elasticsearch.md")


@contextmanager
def fresh_index_url():
    """The URL of a store that does not exist yet, and is deleted afterwards."""
    from colorstrip.store.elastic.indices import ROLES, index_name

    server, name = server_url(), f"colorstrip-test-{uuid.uuid4().hex[:12]}"
    try:
        yield f"{server}/{name}"
    finally:
        indices = ",".join(index_name(name, role) for role in ROLES)
        request = f"{server}/{indices}?ignore_unavailable=true"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(urllib.request.Request(request, method="DELETE"), timeout=120).close()
