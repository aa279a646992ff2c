"""Whole scans into one store: from two machines, at once, and through an outage."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from colorstrip.library import Library
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from colorstrip.model.errors import StoreError
from tests.elastic.proxy import proxy_for


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for seed in range(3):
        write_video(folder / f"{seed}.mp4", footage(seed, 2, rate=10), 10)
    return folder


def scan(location, folder):
    with Library(location, jobs=1) as library:
        result = library.scan([folder])
        return result, holdings(library.store)


def holdings(store):
    films = store.films(store.film_ids())
    return sorted(store.files()), {key: film.moments.tobytes() for key, film in films.items()}


@pytest.fixture(scope="module")
def clean(videos, tmp_path_factory):
    return scan(tmp_path_factory.mktemp("clean") / "store.db", videos)[1]


def test_no_machine_takes_anothers_files_for_missing(url, videos, tmp_path, monkeypatch):
    folder = shutil.copytree(videos, tmp_path / "videos")
    monkeypatch.setenv("COLORSTRIP_HOST", "studio")
    scan(url, folder)
    (folder / "0.mp4").unlink()
    monkeypatch.setenv("COLORSTRIP_HOST", "laptop")
    result, (files, films) = scan(url, folder)
    assert (result.fingerprinted, len(films)) == (0, 3)
    assert [file.host for file in files if not file.offline] == ["laptop"] * 2 + ["studio"] * 3


def test_two_scans_at_once_store_what_one_does(url, videos, clean):
    with ThreadPoolExecutor() as threads:
        assert [held for _, held in threads.map(scan, [url] * 2, [videos] * 2)] == [clean] * 2


@pytest.mark.usefixtures("short_pauses")
def test_an_outage_between_two_writes_loses_and_doubles_nothing(url, videos, clean, client):
    name = url.rpartition("/")[2]
    with proxy_for(url) as proxy:
        proxy.intercept = lambda path, _: f"{name}/_bulk" in path and (502, "<p>Bad gateway</p>")
        with pytest.raises(StoreError, match="down or overloaded"):
            scan(proxy.url, videos)
    assert client.count(index=f"{name}.moments")["count"] > 0
    assert scan(url, videos)[1] == clean
    assert client.count(index=f"{name}.moments")["count"] == sum(map(len, clean[1].values())) / 64
