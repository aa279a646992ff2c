"""Two spellings of a path are one file where the disk says so, and only there."""

import os
import shutil
import subprocess
import time
import unicodedata
from contextlib import contextmanager

import pytest

from colorstrip.files.exclusions import Exclusions
from colorstrip.files.paths import stored_path
from tests.cleanup.media import in_library

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "Café") for form in ("NFC", "NFD"))


def ignores(folder, name, other):
    (folder / name).mkdir()
    ignored = (folder / other).exists()
    (folder / name).rmdir()
    return ignored


@contextmanager
def mounted_like_a_mac(tmp_path):
    """rclone can show a folder as a disk that ignores both letter case and Unicode form."""
    if not (
        shutil.which("rclone") and shutil.which("fusermount") and os.access("/dev/fuse", os.W_OK)
    ):
        pytest.skip("this test needs a disk that ignores letter case, or rclone and FUSE")
    for name in ("behind", "disk"):
        (tmp_path / name).mkdir()
    options = ["--vfs-case-insensitive", "--config", os.devnull, "--attr-timeout", "0s"]
    with subprocess.Popen(
        ["rclone", "mount", tmp_path / "behind", tmp_path / "disk", *options]
    ) as it:
        try:
            while not (tmp_path / "disk").is_mount():
                assert it.poll() is None
                time.sleep(0.02)
            yield tmp_path / "disk"
        finally:
            it.terminate()


@pytest.fixture
def videos(tmp_path):
    """On a disk that ignores letter case."""
    if ignores(tmp_path, "probe", "PROBE"):
        yield tmp_path
    else:
        with mounted_like_a_mac(tmp_path) as disk:
            yield disk


@pytest.mark.parametrize(("name", "other"), [("Films", "fILMS"), (DECOMPOSED, COMPOSED)])
def test_two_spellings_are_one_file(library, videos, put, name, other):
    if not ignores(videos, name, other):
        pytest.skip("this disk tells those spellings apart")
    path = put(f"{name}/{name}.mp4")
    report = library.report([videos / other, videos / name, videos / other / f"{other}.mp4"])
    assert (report.groups, [file.path for file in library.store.files()]) == ([], [str(path)])
    assert library.protect(videos / other) == [str(videos / name)]


@pytest.mark.parametrize(("name", "other"), [("Films", "fILMS"), (DECOMPOSED, COMPOSED)])
def test_they_stay_two_where_the_disk_tells_them_apart(tmp_path, name, other):
    if ignores(tmp_path, name, other):
        pytest.skip("this disk takes those spellings for one")
    (tmp_path / name).touch()
    assert stored_path(tmp_path / other) == str(tmp_path / other)
    (tmp_path / other).hardlink_to(tmp_path / name)
    for each in (name, other):
        assert stored_path(tmp_path / each) == str(tmp_path / each)


@pytest.mark.skipif(os.name == "nt", reason="Windows always gave the disk's own spelling")
def test_what_was_stored_as_typed_is_kept(library, videos, put, monkeypatch):
    put("Films/ad.mp4"), put("Films/ad-small.mp4", "poor"), put("Films/other.mp4", seed=2)
    with monkeypatch.context() as patch:  # as an earlier version did
        patch.setattr("colorstrip.files.paths.as_on_disk", lambda path: path)
        library.resolve(videos / "films", apply=True)
        library.scan(videos / "FILMS")
        library.mark_keep(videos / "films/other.mp4")
        library.protect(videos / "films/other.mp4")
    assert library.scan().removed == 0
    wanted = [str(videos / "Films" / name) for name in ("ad.mp4", "other.mp4")]
    assert [file.path for file in library.store.files()] == wanted
    assert library.decisions()[0].places[0][1] == wanted[1]
    assert library.protect(wanted[1], remove=True) == []
    assert library.resolve(videos / "Films", apply=True).errors == []
    assert len(library.undo().done) == 1
    assert "Films/ad-small.mp4" in in_library(videos)


def test_a_pattern_matches_either_unicode_form():
    assert Exclusions(COMPOSED).match(f"{os.sep}{DECOMPOSED}")
    assert Exclusions(f"{DECOMPOSED}/*.mp4").match(os.path.normpath(f"/v/{COMPOSED}/a.mp4"))
