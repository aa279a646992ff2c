import shutil
from types import SimpleNamespace

import pytest

from colorstrip import Library
from colorstrip.runtime.pool import Pool
from tests.scan.media import encode, frames


@pytest.fixture(scope="package")
def warm_pool():
    with Pool(1) as pool:
        yield pool


@pytest.fixture(autouse=True)
def _share_one_worker(monkeypatch, warm_pool):
    """Starting a worker costs more than anything that these tests give it to do."""
    lent = SimpleNamespace(run=warm_pool.run, jobs=1, close=lambda: None)
    monkeypatch.setattr("colorstrip.library.Pool", lambda jobs: lent)


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """Puts a copy of the film with that seed at a path."""
    folder = tmp_path_factory.mktemp("films")

    def place(path, seed=1):
        if not (master := folder / f"{seed}.mp4").exists():
            encode(master, frames(seed))
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(master, path)
        return path

    return place


@pytest.fixture
def videos(tmp_path):
    (folder := tmp_path.resolve() / "videos").mkdir()
    return folder


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "store.db", jobs=1) as library:
        yield library
