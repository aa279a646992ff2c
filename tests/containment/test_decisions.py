"""`check` and `purge` act only on what they have verified, and decisions outlast later ones."""

import json
import os
import shutil
from dataclasses import replace

import av
import pytest

from colorstrip.cleanup.journal import Journal
from colorstrip.cli import main
from colorstrip.model.notes import Grounds
from tests.cleanup.media import film, remux, write
from tests.containment.cameras import build_skip_box
from tests.containment.test_hidden_data import set_attribute


def run_check(library, path, capsys, monkeypatch):
    """Return the exit status, the verdict and the reason."""
    arguments = ["check", str(path), "--store", str(library.store.location), "--format", "json"]
    monkeypatch.setattr("sys.argv", ["colorstrip", *arguments])
    with pytest.raises(SystemExit) as raised:
        main()
    [arrival] = json.loads(capsys.readouterr().out)["files"]
    return raised.value.code, arrival["verdict"], arrival["reason"]


@pytest.mark.parametrize("quality", ["best", "poor"])
def test_check_cannot_compare_with_a_library_that_is_gone(
    library, videos, put, capsys, monkeypatch, quality
):
    library.scan(put("library/clip.mp4").parent)
    library.scan(download := put("downloads/clip.mp4", quality))
    library.match(thorough=True)  # stores a proof for the pair
    shutil.rmtree(videos / "library")
    status, verdict, reason = run_check(library, download, capsys, monkeypatch)
    assert (status, verdict) == (3, "unverified")
    assert reason.startswith("could not compare")


def test_check_says_that_a_truncated_upload_is_damaged(library, videos, capsys, monkeypatch):
    library.scan(write(videos / "library/ad.mp4", film(1, seconds=8), 15, gop=25))
    whole = videos.parent / "whole.mp4"
    with (
        av.open(str(write(videos.parent / "encode.mp4", film(1, seconds=8), 25, gop=25))) as reader,
        av.open(str(whole), "w", options={"movflags": "faststart"}) as writer,
    ):
        stream = writer.add_stream_from_template(reader.streams[0])
        for packet in filter(lambda packet: packet.size, reader.demux()):
            packet.stream = stream
            writer.mux(packet)
    (upload := videos / "half.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    assert run_check(library, upload, capsys, monkeypatch)[:2] == (3, "damaged")


def test_check_does_not_count_a_trash_entry(library, put):
    library.scan(put("phone/.trashed-1801000000-VID_1.mp4"))
    assert [arrival.verdict for arrival in library.check(put("a.mp4")).files] == ["new"]


def test_check_compares_extended_attributes(library, put):
    library.scan(put("library/a.mp4"))
    set_attribute(incoming := put("b.mp4"), "user.xdg.comment", b"wedding")
    assert [arrival.verdict for arrival in library.check(incoming).files] == ["version"]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("rejected", "third"), [("middling", "poor"), ("poor", "middling")])
def test_rejected_file_stays_out_after_a_third_file_is_chosen(
    library, videos, put, list_moves, rejected, third, seed
):
    paths = {quality: put(f"{quality}.mp4", quality, seed) for quality in ("best", rejected, third)}
    library.scan(videos)
    library.mark_distinct(paths["best"], paths[rejected])
    assert list_moves(primary=paths[third]) == ["best.mp4"]
    [group] = library.match().groups
    assert str(paths[rejected]) not in [entry.file.path for entry in group.entries]


def quarantine_as_release_0_2(library, videos, primary):
    """Move every copy, and journal it as release 0.2 did a copy that it had verified."""
    library.scan(videos)
    library.mark_keep(primary)
    library.resolve(videos, apply=True, versions=True)
    library.mark_keep(primary, keep=False)
    journal = Journal(library.store)
    journal.write([replace(entry, grounds=Grounds(checked=True)) for entry in journal.entries()])


def test_purge_verifies_again_what_release_0_2_moved(library, source, videos):
    build_skip_box(source, videos)
    remux(source, videos / "remux.mkv")
    set_attribute(shutil.copy(source, videos / "tagged.mp4"), "user.xdg.tags", b"wedding")
    quarantine_as_release_0_2(library, videos, videos / "plain.mp4")
    outcome = library.purge(0)
    assert [entry.file.path for entry in outcome.done] == [str(videos / "remux.mkv")]
    assert sorted(os.path.split(error.path)[1] for error in outcome.errors) == [
        "own.mp4",
        "tagged.mp4",
    ]


def test_purge_spares_a_copy_whose_primary_is_in_a_bundle(library, videos, put):
    put("family/a.mp4")
    quarantine_as_release_0_2(library, videos, put("Old.photoslibrary/originals/a.mp4"))
    outcome = library.purge(0)
    assert outcome.done == [] and "Old.photoslibrary" in outcome.errors[0].reason


def test_purge_spares_a_copy_whose_primary_has_since_been_trashed(library, videos, put):
    primary, _ = put("a.mp4"), put("b.mp4", "poor")
    library.resolve(videos, apply=True)
    primary.rename(videos / ".trashed-1801000000-a.mp4")
    library.scan(videos)
    outcome = library.purge(0)
    assert outcome.done == [] and "trash" in outcome.errors[0].reason


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot flush a directory")
def test_purge_syncs_the_primary_before_it_deletes(library, videos, put, monkeypatch):
    primary, _ = put("a.mp4"), put("copies/b.mp4", "poor")
    library.resolve(videos, apply=True)
    [entry], synced_inodes = library.quarantine(), set()

    def record_sync(descriptor):
        if entry.path.exists():
            synced_inodes.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", record_sync)
    assert len(library.purge(0).done) == 1
    assert {primary.stat().st_ino, videos.stat().st_ino} <= synced_inodes
