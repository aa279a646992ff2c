import shutil

import pytest

from colorstrip import Library
from colorstrip.model.errors import UnreadableError
from colorstrip.runtime.pool import Pool
from tests.cleanup.media import film, write


@pytest.fixture(autouse=True)
def _workers_in_this_process(request, monkeypatch):
    """Starting a worker costs more than all that it would do here."""

    def run(self, function, items, **_):
        for item in items:
            try:
                yield item, function(item)
            except UnreadableError as error:
                yield item, error

    if "real_workers" not in request.fixturenames:
        monkeypatch.setattr(Pool, "run", run)


@pytest.fixture
def real_workers():
    pass


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "store.db") as library:
        yield library


@pytest.fixture(scope="session")
def encodes(tmp_path_factory):
    """The best, a middling and a poor encode of each of three films."""
    folder = tmp_path_factory.mktemp("encodes")
    return {
        (seed, quality): write(folder / f"{seed}-{quality}.mp4", film(seed, (96, 54), 10), crf, 10)
        for seed in (1, 2, 3)
        for quality, crf in (("best", 12), ("middling", 24), ("poor", 30))
    }


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"


@pytest.fixture
def put(videos, encodes):
    def put(name, quality="best", seed=1):
        (videos / name).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copyfile(encodes[seed, quality], videos / name)

    return put


@pytest.fixture
def pair(library, videos, put):
    """A scanned keeper and its poorer copy."""
    files = put("masters/ad.mp4"), put("web/ad-small.mp4", "poor")
    library.scan(videos)
    return files
