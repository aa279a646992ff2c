import errno
import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import av
import pytest

from colorstrip import Library, cli
from colorstrip.cleanup import checks, moving
from colorstrip.cleanup.journal import Journal
from colorstrip.cleanup.plan import Rules, make_plan
from colorstrip.files.identity import identify, this_host
from colorstrip.files.walk import QUARANTINE
from colorstrip.model.errors import StoreError
from colorstrip.runtime.pool import Pool
from colorstrip.store.context import Context
from tests.cleanup.media import film, in_library, on_disk, write


def apply(library, plan):
    return moving.apply_plan(Context(library.store, Pool()), plan)


def reasons(resolution):
    return [each.reason for each in (*resolution.stays, *resolution.errors)]


def test_a_plan_moves_nothing_and_applying_it_can_be_undone(store_location, videos, put):
    odd = "\udcff <b>\n.mp4" if sys.platform == "linux" else "\u00e9 [1] & %.mp4"
    put("ad.mp4"), put("old/ad.mp4"), put(odd, "poor"), put("other.mp4", seed=2)
    before = on_disk(videos)
    with Library(store_location) as library:
        assert len(library.resolve(videos).moves) == 2
        assert on_disk(videos) == before
        library.resolve(videos, apply=True)
        assert in_library(videos) == ["ad.mp4", "other.mp4"]
        assert library.report(videos).groups == []
        assert len(library.undo().done) == 2
        assert on_disk(videos) == before
        assert len(library.match().groups[0].copies) == 2
        assert library.scan(videos).fingerprinted == 0


def test_the_commands(real_workers, tmp_path, videos, put, capsys):
    keeper, copy = put("ad.mp4"), put("ad-small.mp4", "poor")

    def run(*words):
        status = cli.run([*map(str, words), "--store", str(tmp_path / "s.db"), "--format", "json"])
        return status, json.loads(capsys.readouterr().out or "null")

    status, plan = run("resolve", videos, "--apply", "--jobs", 1)
    [move] = plan["moves"]
    assert (status, move["path"], move["keep"]) == (0, str(copy), str(keeper))
    assert run("quarantine")[1]["files"][0]["quarantine"] == move["quarantine"]
    assert run("purge")[0] == 2
    assert run("purge", "--older-than", "nan")[0] == 2
    assert run("purge", "--older-than", 1) == (0, {"deleted": [], "bytes": 0, "errors": []})
    copy.write_text("new")
    assert run("undo")[0] == 3
    assert run("purge", "--older-than", 0)[1]["deleted"][0]["path"] == str(copy)
    assert not Path(move["quarantine"]).exists()
    assert run("protect", videos / "mistyped")[0] == 1
    assert run("protect", videos) == (0, {"protected": [str(videos)]})


def overwrite_keeping_the_date(path):
    status = path.stat()
    with path.open("r+b") as stream:
        stream.seek(status.st_size // 2)
        stream.write(bytes(200))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def link_to(path, other):
    path.unlink()
    path.symlink_to(other)


MISHAPS = {
    "deleted": lambda path, other: path.unlink(),
    "unplugged": lambda path, other: shutil.rmtree(path.parent),
    "cut short": lambda path, other: os.truncate(path, 900),
    "overwritten under its old date": lambda path, other: overwrite_keeping_the_date(path),
    "made a link to the copy": link_to,
}


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("when", ["before the plan", "after the plan", "after the inspection"])
def test_nothing_moves_when_the_keeper_is_not_as_it_was(library, pair, monkeypatch, mishap, when):
    keeper, copy = pair
    plan, inspect = library.resolve(), checks.verify_files
    if when == "after the inspection":
        monkeypatch.setattr(
            checks, "verify_files", lambda job: (inspect(job), MISHAPS[mishap](keeper, copy))[0]
        )
    else:
        MISHAPS[mishap](keeper, copy)
    done = library.resolve(apply=True) if when == "before the plan" else apply(library, plan)
    assert (done.moves, [error.path for error in done.errors]) == ([], [str(copy)])
    assert on_disk(copy.parent).keys() == {copy.name}
    assert library.quarantine() == []


def test_a_copy_that_changed_stays(library, pair):
    library.resolve()
    overwrite_keeping_the_date(pair[1])
    assert reasons(library.resolve(apply=True)) == ["it has changed since it was scanned"]


def test_a_keeper_that_does_not_decode_is_no_keeper(library, videos, pair):
    keeper, copy = pair
    library.resolve()
    [record] = library.store.files(this_host(), str(keeper))
    keeper.write_bytes(bytes(record.size))
    # As if it had rotted in a place that no check of its bytes reaches.
    rotten = identify(str(keeper))
    library.store.put_files([rotten._replace(film=record.film)])
    assert library.resolve(apply=True).moves == []
    assert copy.exists()


def test_identical_files_that_are_no_videos_stay(library, videos):
    for name in ("a.mp4", "b.mp4"):
        (videos / name).write_bytes(b"not a film" * 100)
    assert "its keeper cannot be decoded" in reasons(library.resolve(videos, apply=True))
    assert in_library(videos) == ["a.mp4", "b.mp4"]


def test_a_clip_stays(library, videos):
    write(videos / "whole.mp4", film(1, (96, 54), seconds=12))
    write(videos / "clip.mp4", film(1, (96, 54), seconds=12)[50:175])
    assert [match.relation for match in library.report(videos).matches] == ["clip"]
    assert library.resolve(apply=True, versions=True).moves == []


def test_a_copy_with_a_second_camera_angle_stays(library, videos, put, encodes):
    put("ad.mp4")
    with av.open(str(videos / "angles.mkv"), "w") as out:
        sources = [av.open(str(encodes[seed, "poor"])) for seed in (1, 2)]
        streams = [out.add_stream_from_template(source.streams.video[0]) for source in sources]
        for source, stream in zip(sources, streams, strict=True):
            with source:
                for packet in filter(lambda packet: packet.size, source.demux()):
                    packet.stream = stream
                    out.mux(packet)
    assert library.report(videos).groups[0].reclaimable_bytes == 0
    library.mark_keep(videos / "ad.mp4")
    [copy] = library.report(videos).groups[0].copies
    assert [(each.kind, each.what) for each in copy.differences] == [
        ("stream", "second video stream")
    ]
    resolution = library.resolve(videos, apply=True)
    assert (resolution.moves, resolution.errors) == ([], [])


def test_an_unsure_match_stays(library, pair):
    [group] = library.match(thorough=True).groups
    unsure = replace(group, copies=[replace(group.copies[0], confidence=0.7)])
    plan = make_plan(library.store, [unsure], Rules())
    assert reasons(plan) == ["the match has a confidence of only 0.70"]


def test_only_copies_under_the_paths_and_not_excluded_move(library, videos, put):
    put("a/ad.mp4"), put("b/ad.mp4", "poor"), put("c/ad.mp4", "poor"), put("c/x/ad.mp4", "poor")
    library.scan(videos)
    library.resolve(videos / "c", apply=True, exclude=["x"])
    assert in_library(videos) == ["a/ad.mp4", "b/ad.mp4", "c/x/ad.mp4"]


def test_a_protected_copy_stays_however_the_path_was_spelled(library, videos, pair, put):
    put("web-old/ad.mp4", "middling")
    (videos.parent / "alias").symlink_to(videos / "web")
    library.protect(videos.parent / "alias")
    assert reasons(library.resolve(videos, apply=True)) == ["it is protected"]
    assert in_library(videos) == ["masters/ad.mp4", "web/ad-small.mp4"]
    library.protect(videos / "web", remove=True)
    assert len(library.resolve(apply=True).moves) == 1


def test_of_identical_files_the_protected_one_is_kept(library, videos, put):
    put("a.mp4"), put("archive/2020/a.mp4")
    library.protect(videos / "archive")
    library.resolve(videos, apply=True)
    assert in_library(videos) == ["archive/2020/a.mp4"]


def test_two_films_marked_distinct_do_not_both_give_way_to_a_third(library, videos, put):
    a, b = put("a.mp4", "middling"), put("b.mp4", "poor")
    library.scan(videos)
    library.mark_distinct(a, b)
    put("c.mp4")
    library.resolve(videos, apply=True)
    assert len(in_library(videos)) >= 2


def test_links_never_move(library, videos, pair):
    keeper, copy = pair
    os.link(keeper, videos / "hard.mp4")
    os.link(copy, videos.parent / "seeded.mp4")
    (videos / "soft.mp4").symlink_to(keeper)
    before = on_disk(videos)
    assert library.report(videos).groups[0].reclaimable_bytes == 0
    library.resolve(videos, apply=True, versions=True)
    assert on_disk(videos) == before


def test_one_file_on_two_machines_is_no_waste(store_location, videos, put, monkeypatch):
    put("ad.mp4")
    with Library(store_location) as library:
        for host in ("desk", "nas"):
            monkeypatch.setenv("COLORSTRIP_HOST", host)
            library.scan(videos)
        for host in ("desk", "nas"):
            monkeypatch.setenv("COLORSTRIP_HOST", host)
            assert sum(group.reclaimable_bytes for group in library.match().groups) == 0
            assert library.resolve(apply=True, versions=True).moves == []
        copy = put("small.mp4", "poor")
        for host in ("desk", "nas"):
            monkeypatch.setenv("COLORSTRIP_HOST", host)
            library.scan(videos)
        assert library.match().groups[0].reclaimable_bytes == copy.stat().st_size
        library.resolve(apply=True)
        assert in_library(videos) == ["ad.mp4"]
        monkeypatch.setenv("COLORSTRIP_HOST", "desk")
        assert library.undo().done == library.purge(0).done == []


def test_one_file_under_two_mounts_is_no_waste(library, videos, put):
    put("nfs/ad.mp4"), put("smb/ad.mp4")
    library.scan(videos)
    nfs, smb = sorted(library.store.files())
    rounded = {name: getattr(nfs, name) // 100 * 100 for name in ("modified_ns", "changed_ns")}
    library.store.put_files([smb._replace(inode="999:5", **rounded)])
    assert library.match().groups[0].reclaimable_bytes == 0
    assert reasons(library.resolve()) == ["it may be the same file, seen through another mount"]


def test_a_move_that_takes_the_keeper_with_it_is_taken_back(library, videos, put, monkeypatch):
    """So does a pooled file system behave, whose two views of a file agree on nothing."""
    keeper, copy = put("disk/ad.mp4"), put("pool/views/ad.mp4")
    library.scan(videos)
    rename = Path.rename
    monkeypatch.setattr(Path, "rename", lambda old, new: (keeper.unlink(), rename(old, new)))
    assert library.resolve(apply=True).moves == []
    assert copy.exists()


def test_two_runs_that_move_each_others_keeper_leave_one(library, videos, pair, monkeypatch):
    first, second = library.resolve(), library.resolve(prefer=[pair[1].parent])
    rename = Path.rename

    def let_the_other_run_in(old, new):
        monkeypatch.setattr(Path, "rename", rename)
        assert len(apply(library, second).moves) == 1
        rename(old, new)

    monkeypatch.setattr(Path, "rename", let_the_other_run_in)
    assert apply(library, first).moves == []
    assert in_library(videos) == ["web/ad-small.mp4"]


@pytest.mark.parametrize("code", [errno.EXDEV, errno.ENOSPC, errno.EACCES])
@pytest.mark.parametrize("carried_out", [False, True])
def test_a_failed_move_leaves_no_trace_and_the_rest_go_on(
    library, videos, pair, put, monkeypatch, code, carried_out
):
    put("x/ad.mp4", "middling")
    before, rename = on_disk(videos / "web"), Path.rename

    def failing(old, new):
        if old != pair[1] or carried_out:
            rename(old, new)
        if old == pair[1]:
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "rename", failing)
    done = library.resolve(videos, apply=True)
    assert [error.path for error in done.errors] == [str(pair[1])]
    assert ("another file system" in done.errors[0].reason) == (code == errno.EXDEV)
    assert on_disk(videos / "web") == before
    assert [entry.file.path for entry in library.quarantine()] == [str(videos / "x/ad.mp4")]


def test_a_quarantine_that_leads_elsewhere_is_not_used(library, tmp_path, pair):
    (tmp_path / "elsewhere").mkdir()
    (pair[1].parent / QUARANTINE).symlink_to(tmp_path / "elsewhere")
    assert "symbolic link" in library.resolve(apply=True).errors[0].reason
    assert pair[1].exists()
    assert on_disk(tmp_path / "elsewhere") == {}


def test_nothing_moves_without_a_journal(library, videos, pair, monkeypatch):
    def full(*_):
        raise StoreError("the disk is full")

    monkeypatch.setattr(Journal, "write", full)
    before = on_disk(videos)
    with pytest.raises(StoreError):
        library.resolve(apply=True)
    assert on_disk(videos) == before


def test_the_keeper_gets_the_sidecars_of_a_copy(library, videos, pair, put):
    put("web/ad-small.v2.mp4", seed=2)
    for name in ("ad-small.en.srt", "ad-small.mp4.xmp", "ad-small.v2.srt"):
        (videos / "web" / name).write_text(name)
    before = on_disk(videos)
    library.resolve(videos, apply=True)
    assert {
        name: held for name, held in on_disk(videos / "masters").items() if name != "ad.mp4"
    } == {
        "ad.en.srt": b"ad-small.en.srt",
        "ad.mp4.xmp": b"ad-small.mp4.xmp",
    }
    assert (videos / "web/ad-small.en.srt").exists()
    library.undo()
    assert on_disk(videos) == before


def test_a_copy_stays_if_its_subtitles_would_fit_nothing(library, videos, pair):
    (videos / "web/ad-small.srt").write_text("Bonjour")
    (videos / "masters/ad.srt").write_text("Hello")
    write(videos / "trimmed.mp4", film(1, (96, 54), 10)[8:], 28, 10)
    (videos / "trimmed.de.srt").write_text("Hallo")
    before = on_disk(videos)
    assert sorted(reasons(library.resolve(videos, apply=True, also="cut"))) == [
        "its ad-small.srt differs from the keeper's ad.srt",
        "its trimmed.de.srt would be out of step with the keeper",
    ]
    assert on_disk(videos) == before
