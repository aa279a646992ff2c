import pytest

from colorstrip import Library


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "store.db", jobs=1) as opened:
        yield opened


@pytest.fixture
def each_library(store_location):
    with Library(store_location, jobs=1) as opened:
        yield opened
