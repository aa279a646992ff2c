"""After a clean-up, each user still has the film where they look for it."""

import json
import os
import stat
import tempfile
from pathlib import Path

import pytest

from colorstrip import Library
from colorstrip.files.access import Restriction, admits_more_readers
from colorstrip.model.errors import UsageError
from tests.cleanup.media import in_library, on_disk

PHOTOS_LIBRARY = "Backup/Old Mac/Photos Library.photoslibrary"
posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no POSIX modes")


@pytest.fixture
def tmp_path():
    """Other users can enter it. Under pytest's own, every file is private already."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        yield Path(directory).resolve()


def make_old(path):
    os.utime(path, (1e9, 1e9))
    return path


@pytest.mark.parametrize("quality", ["best", "poor"])
@pytest.mark.parametrize(
    "transient",
    [
        "phone/DCIM/Camera/.trashed-1801000000-VID_20261201_101500.mp4",
        ".local/share/Trash/files/dog.mp4",
        "Takeout/Google Photos/Bin/dog.mp4",
        "nextcloud/files_trashbin/files/dog.mp4",
        "Recently Deleted/dog.mp4",
        "share/.sync/Archive/dog.mp4",
        "Library/Caches/dog.mp4",
        "Dropbox/.dropbox.cache/dog.mp4",
        "MEGA/.debris/2026-12-01/dog.mp4",
        "AppData/Local/Temp/dog.mp4",
    ],
)
def test_file_in_a_transient_location_is_never_the_primary(
    library, videos, put, list_moves, transient, quality
):
    visible, hidden = put("Videos/2026/VID_0001.mp4", quality), make_old(put(transient))
    assert list_moves() == [transient] * (quality == "best")
    assert library.match().groups[0].keep.file.path == str(visible)
    assert list_moves(primary=hidden, versions=True) == []


def test_temporary_directory_above_both_files_does_not_count(put, list_moves):
    put("tmp/a.mp4"), put("tmp/b.mp4", "poor")
    assert list_moves() == ["tmp/b.mp4"]


def test_mounted_camera_card_is_never_the_primary(videos, put, list_moves, monkeypatch):
    put("card/DCIM/Camera/VID_1.mp4"), put("family/party.mp4", "poor")
    monkeypatch.setattr(os.path, "ismount", lambda path: path == videos / "card")
    assert list_moves(prefer=videos / "card") == []


def test_family_file_stays_and_nothing_is_written_in_a_photos_library(library, videos, put):
    put("Family/2016/IMG_1733.mp4"), make_old(put(f"{PHOTOS_LIBRARY}/originals/4/4F1C.mp4"))
    put("Takeout/IMG_1733.mp4").with_suffix(".mp4.json").write_text("{}")
    before = on_disk(videos / PHOTOS_LIBRARY)
    library.resolve(videos, apply=True, prefer=videos / "Backup", exclude="Family")
    assert (videos / "Takeout/IMG_1733.mp4").exists()
    library.resolve(videos, apply=True)
    assert in_library(videos / "Family") == ["2016/IMG_1733.mp4", "2016/IMG_1733.mp4.json"]
    assert not (videos / "Takeout/IMG_1733.mp4").exists()
    assert on_disk(videos / PHOTOS_LIBRARY) == before


def test_better_file_in_a_bundle_leaves_one_loose_copy(put, list_moves, get_stay_reason):
    put(f"{PHOTOS_LIBRARY}/originals/4/4F1C.mp4")
    loose, _ = put("Family/party.mp4", "middling"), put("Shared/party.mp4", "poor")
    assert list_moves() == ["Shared/party.mp4"]
    assert "Photos Library.photoslibrary" in get_stay_reason(loose)


def test_transcode_of_a_media_server_stays(put, list_moves):
    put("Bunny/Bunny.mp4"), put("Bunny/Plex Versions/Optimized for Mobile/Bunny.mp4", "poor")
    assert list_moves(versions=True) == []


@posix_only
@pytest.mark.parametrize("pattern", ["/Plex Versions/", "/Plex Versions/*.mp4", "", "."])
def test_exclude_pattern_that_can_never_match_is_refused(library, videos, pattern):
    with pytest.raises(UsageError, match="can never match"):
        library.resolve(videos, exclude=[pattern])


def test_exclude_pattern_may_name_a_directory_that_is_offline(videos, put, list_moves):
    put("a.mp4"), put("b.mp4", "poor")
    assert list_moves(exclude=[str(videos / "unplugged/*")]) == ["b.mp4"]


@pytest.mark.parametrize(
    ("winner", "loser", "reason"),
    [
        ("Club final, second attempt.mp4", "9f3c1e77a0b24d51.mp4", "most descriptive name"),
        ("Club final.mp4", "IMG_1733.mp4", "most descriptive name"),
        ("Club final 2019.mp4", "final (3).mp4", "most descriptive name"),
        ("Family/2016/a.mp4", "Downloads/a.mp4", "outside backup, export and download"),
        ("a.mp4", "archive/a.mp4", "shortest path"),
    ],
)
def test_plan_describes_the_tie_break(library, videos, put, winner, loser, reason):
    make_old(put(winner)), make_old(put(loser))
    [move] = library.resolve(videos).moves
    assert move.keep.file.path == str(videos / winner)
    assert move.reason.startswith("of the identical files, it") and reason in move.reason


@posix_only
def test_readable_copy_stays_beside_a_better_private_file(videos, put, list_moves):
    put("private/a.mp4").parent.chmod(0o700)
    put("public/a.mp4", "poor")
    assert list_moves() == []
    assert list_moves(prefer=videos / "private") == ["public/a.mp4"]


@pytest.mark.parametrize(
    ("restrictions", "reference", "expected"),
    [
        ([], [Restriction(1, None)], True),
        ([Restriction(1, None)], [Restriction(2, None)], True),
        ([Restriction(1, (9, b""))], [Restriction(1, None)], True),
        ([Restriction(1, (9, b""))], [Restriction(1, (9, b"acl"))], True),
        ([Restriction(1, None)], [Restriction(1, (9, b""))], False),
        ([Restriction(1, (9, b""))], [Restriction(2, (9, b""))], False),
        ([Restriction(1, None)], [], False),
    ],
)
def test_restrictions_are_compared_by_owner_group_and_acl(restrictions, reference, expected):
    assert admits_more_readers(frozenset(restrictions), frozenset(reference)) == expected


@posix_only
def test_private_sidecar_is_not_copied_to_a_public_directory(library, videos, put):
    make_old(put("public/clip.mp4"))
    private = put("private/mine.mp4")
    private.with_suffix(".mp4.json").write_text('{"description": "private note"}')
    private.parent.chmod(0o700)
    before = on_disk(videos)
    plan = library.resolve(videos, apply=True)
    assert "readable by more users" in plan.stays[0].reason
    assert on_disk(videos) == before


@posix_only
def test_sidecar_copy_keeps_its_mode(library, videos, put):
    put("a.mp4")
    (note := put("b.mp4", "poor").with_suffix(".xmp")).write_text("note")
    note.chmod(0o640)
    library.resolve(videos, apply=True)
    assert stat.S_IMODE((videos / "a.xmp").stat().st_mode) == 0o640


@posix_only
def test_link_needs_equal_permissions(put, list_moves, get_stay_reason):
    put("a.mp4").chmod(0o644)
    (copy := put("b.mp4")).chmod(0o664)
    assert list_moves(link=True) == []
    assert "permissions" in get_stay_reason(copy, link=True)


@posix_only
def test_new_store_is_readable_only_by_its_owner(tmp_path, put):
    with Library(tmp_path / "new.db") as library:
        library.scan(put("a.mp4"))
    assert stat.S_IMODE((tmp_path / "new.db").stat().st_mode) == 0o600


LONG_STEM = "Birthday party at the lake with all the cousins"


@pytest.mark.parametrize(
    ("video_name", "json_name"),
    [
        ("MOV_0007(1).mp4", "MOV_0007.mp4.supplemental-metadata(1).json"),
        ("MOV_0007(1).mp4", "MOV_0007.mp4(1).json"),
        ("MOV_0007(1).mp4", "MOV_0007(1).mp4.json"),
        ("MOV_0007-edited.mp4", "MOV_0007.mp4.supplemental-metadata.json"),
        ("PXL_20230701_101500123.TS.mp4", "PXL_20230701_101500123.TS.mp4.supplemental-met.json"),
        (f"{LONG_STEM}.mp4", f"{LONG_STEM[:46]}.json"),
        (f"{LONG_STEM}(2).mp4", f"{LONG_STEM[:46]}(2).json"),
    ],
)
def test_takeout_json_follows_its_video(library, videos, put, video_name, json_name):
    put("album/trip.mp4"), put("year/MOV_0007.mp4", seed=2)
    put(f"year/{video_name}", "poor").with_name(json_name).write_text('{"title": "x"}')
    library.resolve(videos, apply=True)
    [sidecar] = (videos / "album").glob("trip.mp4*.json")
    assert json.loads(sidecar.read_text()) == {"title": "x"}


def test_numbered_json_does_not_follow_the_unnumbered_video(library, videos, put):
    put("album/trip.mp4"), put("year/MOV_0007.mp4", "poor"), put("year/MOV_0007(1).mp4", seed=2)
    (videos / "year/MOV_0007.mp4.supplemental-metadata(1).json").write_text("{}")
    [move] = library.resolve(videos).moves
    assert (move.sidecars, move.remarks) == ([], [])


def test_plan_names_each_sidecar_that_is_left_without_a_video(library, videos, put):
    put("a.mp4"), put("b.mp4", "poor"), put("c.mp4", "poor")
    for name in ("a.nfo", "b.nfo", "b.txt", "b-poster.jpg", "b.xmp", "c.xmp"):
        (videos / name).write_text(name)
    plan = library.resolve(videos, apply=True)
    assert plan.errors == []
    assert sorted(remark for move in plan.moves for remark in move.remarks) == [
        f"its sidecar {videos / name} stays without a video"
        for name in ("b-poster.jpg", "b.nfo", "b.txt", "c.xmp")
    ]
