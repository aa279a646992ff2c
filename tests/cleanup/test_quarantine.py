"""`undo` and `purge`."""

import errno
import os
import time

import pytest

from tests.cleanup.media import in_library, on_disk
from tests.cleanup.test_resolve import MISHAPS


@pytest.fixture
def moved(library, pair):
    library.resolve(apply=True)
    [entry] = library.quarantine()
    return entry.path


@pytest.mark.parametrize("hard_links", [True, False])
@pytest.mark.parametrize("newcomer", ["file", "dangling link", "link into quarantine"])
def test_undo_never_overwrites(library, videos, pair, moved, monkeypatch, hard_links, newcomer):
    def unsupported(*_):
        raise OSError(errno.EPERM, "no hard links here")

    if not hard_links:
        monkeypatch.setattr(os, "link", unsupported)
    if newcomer == "file":
        pair[1].write_text("new")
    else:
        pair[1].symlink_to("nowhere" if newcomer == "dangling link" else moved)
    before = on_disk(videos)
    assert "taken its place" in library.undo().errors[0].reason
    assert on_disk(videos) == before
    pair[1].unlink()
    assert len(library.undo().done) == 1
    assert in_library(videos) == ["masters/ad.mp4", "web/ad-small.mp4"]


def test_undo_goes_back_one_run_at_a_time(library, videos, put, moved):
    put("later.mp4", "middling")
    library.resolve(videos, apply=True)
    assert [entry.path.name for entry in library.undo().done] == ["later.mp4"]
    assert [entry.path.name for entry in library.undo().done] == ["ad-small.mp4"]
    assert library.undo().done == []


def test_the_journal_outlasts_an_unplugged_drive(library, videos, moved):
    away = (videos / "web").rename(videos.parent / "away")
    (videos / "web").mkdir()
    assert "offline" in library.undo().errors[0].reason
    assert "offline" in library.purge(0).errors[0].reason
    (videos / "web").rmdir()
    away.rename(videos / "web")
    assert len(library.undo().done) == 1


def test_purge_deletes_only_what_is_listed_and_old_enough(library, videos, moved, monkeypatch):
    stranger = moved.with_name("stranger.mp4")
    stranger.write_text("not ours")
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 3 * 86_400)
    assert library.purge(4).done == []
    assert len(library.purge(2, dry_run=True).done) == 1
    assert moved.exists()
    assert len(library.purge(2).done) == 1
    assert (moved.exists(), stranger.exists(), library.quarantine()) == (False, True, [])


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("rescanned", [False, True])
def test_purge_needs_the_keeper(library, videos, pair, moved, mishap, rescanned):
    MISHAPS[mishap](pair[0], moved)
    if rescanned:
        library.scan(videos)
    assert len(library.purge(0).errors) == 1
    assert moved.exists()


def test_purge_spares_what_replaced_a_quarantined_file(library, moved):
    moved.write_text("something else")
    assert library.purge(0).errors[0].reason == "it has changed since it was scanned"


def test_purge_follows_a_renamed_keeper_once_it_is_scanned(library, videos, pair, moved):
    pair[0].rename(videos / "renamed.mp4")
    assert library.purge(0).done == []
    library.scan(videos)
    assert len(library.purge(0).done) == 1


@pytest.mark.parametrize("last_keeper_lost", [False, True])
def test_purge_follows_a_keeper_that_made_way_itself(library, videos, put, last_keeper_lost):
    put("poor.mp4", "poor"), put("middling.mp4", "middling")
    library.resolve(videos, apply=True)
    best = put("best.mp4")
    library.resolve(videos, apply=True)
    if last_keeper_lost:
        best.unlink()
    assert len(library.purge(0).done) == (0 if last_keeper_lost else 2)


@pytest.mark.parametrize("decision", ["protect", "distinct"])
def test_purge_heeds_second_thoughts(library, pair, moved, decision):
    if decision == "protect":
        library.protect(pair[1].parent)
    else:
        library.mark_distinct(*pair)
    assert "undo" in library.purge(0).errors[0].reason
    assert moved.exists()
