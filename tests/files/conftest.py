import pytest

from colorstrip.files import retries
from colorstrip.runtime.credentials import credentials
from tests.cleanup.conftest import (  # noqa: F401
    _workers_in_this_process,
    encodes,
    library,
    put,
    real_workers,
    videos,
)
from tests.files.server import serving


@pytest.fixture
def served(tmp_path):
    (folder := tmp_path.resolve() / "served").mkdir()
    return folder


@pytest.fixture
def server(served, monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", (0.001,) * 4)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving(served) as server:
        yield server
    credentials.clear()
