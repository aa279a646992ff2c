"""What the user said holds, and so does what a file belongs to."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from colorstrip import ColorstripError, Library, StoreError, UsageError, cli
from colorstrip.cleanup.journal import Journal
from colorstrip.store.tables import JOURNAL
from tests.cleanup.media import film, in_library, on_disk, voice, write


def going(plan):
    return sorted(Path(move.file.path).name for move in plan.moves)


@pytest.mark.parametrize(
    "inside",
    [
        "Trip.fcpbundle/Media/z.mp4",
        "Disc/bdmv/STREAM/00001.mp4",
        "Camera/IMG_1.mp4",
        "downloads/z.mp4",
    ],
)
def test_owned_file_never_moves_and_displaces_a_loose_one_only_if_preferred(
    library, videos, put, inside
):
    loose, owned = put("a.mp4"), put(inside)
    (videos / "Camera").mkdir(exist_ok=True)
    (videos / "Camera/IMG_1.HEIC").touch()
    if "downloads" in inside:
        (videos / "shelf.mp4").symlink_to(owned)
    assert going(library.resolve(videos)) == []
    assert going(library.resolve(videos, prefer=owned.parent)) == ["a.mp4"]
    library.mark_keep(loose)
    library.discard(owned)
    assert going(library.resolve(videos, versions=True)) == []


def test_a_link_that_is_named_guards_its_target(library, videos, put, tmp_path):
    put("a.mp4")
    (tmp_path / "shelf.mp4").symlink_to(put("b.mp4", "poor"))
    library.scan(tmp_path / "shelf.mp4")
    assert going(library.resolve(videos)) == []


def test_a_part_goes_only_with_its_whole_set(library, videos, put):
    put("one.mp4"), put("rip/film cd1.mp4", "poor"), put("rip/film cd2.mp4", "poor", 2)
    assert going(library.resolve(videos)) == []
    put("two.mp4", seed=2)
    assert going(library.resolve(videos, apply=True)) == ["film cd1.mp4", "film cd2.mp4"]
    assert len(library.purge(0).done) == 2


def test_identical_only(library, videos, put):
    put("a.mp4"), put("b.mp4"), put("c.mp4", "poor"), put("d.mp4", "poor")
    assert going(library.resolve(videos, identical_only=True)) == ["b.mp4", "d.mp4"]
    assert going(library.resolve(videos)) == ["b.mp4", "c.mp4", "d.mp4"]


def test_a_link_takes_the_place_of_an_identical_file(library, videos, put):
    keep, twin, _ = put("a.mp4"), put("seeding/a.mp4"), put("small.mp4", "poor")
    before, inode = on_disk(videos), twin.stat().st_ino
    assert going(library.resolve(videos, apply=True, link=True)) == ["a.mp4"]
    assert twin.samefile(keep)
    assert library.resolve(videos, link=True).moves == []
    library.undo()
    assert (twin.stat().st_ino, keep.stat().st_nlink, on_disk(videos)) == (inode, 1, before)
    library.resolve(videos, apply=True, link=True)
    assert len(library.purge(0).done) == 1
    assert on_disk(videos) == before


def test_a_discarded_version_goes_while_it_is_unchanged(store_location, videos):
    write(videos / "master.mkv", film(1, (96, 54)), 14, sounds=[voice(1)])
    dub = write(videos / "dub.mkv", film(1, (96, 54)), 24, sounds=[voice(2)])
    with Library(store_location) as library:
        assert going(library.resolve(videos)) == []
        library.discard(dub)
        dub = dub.rename(videos / "renamed.mkv")
        assert going(library.resolve(videos)) == ["renamed.mkv"]
        assert [(each.kind, each.places[0][1]) for each in library.decisions()] == [
            ("discard", str(dub))
        ]
        library.resolve(videos, apply=True)
        library.discard(dub, remove=True)
        assert "no longer discarded" in library.purge(0).errors[0].reason
        library.undo()
        library.discard(dub)
        write(dub, film(1, (96, 54)), 24, sounds=[voice(3)])
        assert going(library.resolve(videos)) == []


def test_decisions_are_listed(library, videos, pair, put, capsys):
    other = put("other.mp4", seed=2)
    library.scan(videos)
    for words in (
        ["keep", pair[0]],
        ["discard", pair[1]],
        ["distinct", pair[0], other],
        ["protect", videos],
        ["decisions", "--format", "json"],
    ):
        assert cli.run([*map(str, words), "--store", library.store.location]) == 0
    listed = json.loads(capsys.readouterr().out.splitlines()[-1])["decisions"]
    assert [(each["kind"], each["path"], each.get("other")) for each in listed] == [
        ("discard", str(pair[1]), None),
        ("distinct", str(pair[0]), str(other)),
        ("keep", str(pair[0]), None),
        ("protect", str(videos), None),
    ]


@pytest.mark.parametrize("named_by", ["its old path", "its path in quarantine"])
def test_purge_spares_a_file_that_was_since_chosen(library, pair, named_by):
    library.resolve(apply=True)
    [entry] = library.quarantine()
    library.mark_keep(pair[1] if named_by == "its old path" else entry.path)
    assert "chosen" in library.purge(0).errors[0].reason
    assert entry.path.exists()


@pytest.mark.parametrize(("seed", "deleted"), [(1, 1), (2, 0)])
def test_purge_proves_what_was_moved_without_a_proof(library, videos, seed, deleted):
    write(videos / "master.mkv", film(1, (96, 54)), 14, sounds=[voice(1)])
    write(videos / "copy.mkv", film(1, (96, 54)), 24, sounds=[voice(seed)])
    library.resolve(videos, apply=True, versions=True)
    [(key, note)] = library.store.notes(JOURNAL.kind).items()
    del note["grounds"], note["deleting"]  # as format 1 has it
    library.store.put_notes(JOURNAL.kind, {key: note})
    outcome = library.purge(0)
    assert (len(outcome.done), ["sound" in each.reason for each in outcome.errors]) == (
        deleted,
        [True] * (1 - deleted),
    )


def test_a_purge_that_is_killed_leaves_no_deleted_file_listed(library, pair, monkeypatch):
    library.resolve(apply=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "strike", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        library.purge(0)
    assert library.quarantine() == []
    assert (library.purge(0).errors, library.undo().errors) == ([], [])


def test_apply_stops_when_a_protected_path_has_vanished(library, videos, pair):
    library.protect(videos / "web")
    (videos / "web").rename(videos / "renamed")
    with pytest.raises(ColorstripError, match=r"protected path .*web is gone"):
        library.resolve(videos, apply=True)
    assert len(in_library(videos)) == 2


def test_apply_stops_at_a_quarantine_that_the_store_does_not_know(library, videos, put, tmp_path):
    put("a/middling.mp4", "middling"), put("b/poor.mp4", "poor")
    library.resolve(videos, apply=True)
    put("c/best.mp4")
    with (
        Library(tmp_path / "other.db") as other,
        pytest.raises(ColorstripError, match="does not know the quarantine"),
    ):
        other.resolve(videos, apply=True)
    assert len(library.resolve(videos, apply=True).moves) == 1


def test_a_run_that_fails_midway_lists_its_moves(library, videos, put, monkeypatch, capsys):
    put("a.mp4"), put("b.mp4"), put("c.mp4")
    write_journal = Journal.write

    def failing(self, entries):
        if entries[0].file.path.endswith("c.mp4"):
            raise StoreError("the disk is full")
        write_journal(self, entries)

    monkeypatch.setattr(Journal, "write", failing)
    assert (
        cli.run(
            [
                "resolve",
                str(videos),
                "--apply",
                "--format",
                "json",
                "--store",
                library.store.location,
            ]
        )
        == 1
    )
    said = capsys.readouterr()
    assert [move["path"] for move in json.loads(said.out)["moves"]] == [str(videos / "b.mp4")]
    assert said.err == "colorstrip: the disk is full\n"


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("redirection", [">&-", "| true", "> /dev/full"])
def test_standard_output_that_is_closed_gives_no_traceback(videos, put, tmp_path, redirection):
    put("a.mp4"), put("b.mp4")
    command = f'"$0" -m colorstrip resolve videos --apply --store s.db {redirection}'
    done = subprocess.run(
        ["sh", "-c", command, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr
    assert in_library(videos) == ["a.mp4"]
    assert redirection == ">&-" or "b.mp4" in done.stderr


def test_one_pattern_is_not_split_into_letters(library, videos, put):
    put("ad.mp4"), put("originals/ad.mp4", "poor")
    library.scan(videos)
    assert library.resolve(exclude="originals").moves == []


@pytest.mark.parametrize(
    "wrong",
    [{"min_confidence": float("nan")}, {"also": "logo"}, {"also": "cut", "identical_only": True}],
)
def test_senseless_options_are_refused(library, wrong):
    with pytest.raises(UsageError):
        library.resolve(**wrong)
