"""Messy folders: names, litter, links and files that are no videos."""

import io
import json
import os
import sys

import pytest

from colorstrip import ColorstripError, UsageError
from colorstrip.cli import run
from tests.scan.media import encode, frames, remux, write_sound

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX names and links")


def names(library, folder):
    return sorted(os.path.relpath(file.path, folder) for file in library.store.files())


def reasons(result):
    return {os.path.basename(path): reason for path, reason in result.errors}  # noqa: PTH119


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_odd_names(library, videos, film, capsys):
    odd = [
        os.fsdecode(b"\xff.mp4"),
        'it\'s "quoted".mp4',
        "s%03d.mp4",
        "http:colon.mp4",
        "-dash.mp4",
        "new\nline.mp4",
        "\N{CLAPPER BOARD}.mp4",
        "<img src=x>.mp4",
        "=1+1.mp4",
        "LOUD.MP4",
        "/".join(["d" * 250] * 12) + ".mp4",
    ]
    for number, name in enumerate(odd):
        with film(videos / name).open("ab") as file:  # each its own content, so each is opened
            file.write(b"\0\0\0\x09free" + bytes([number]))
    result = library.scan(videos)
    assert (result.fingerprinted, result.errors) == (len(odd), [])
    assert names(library, videos) == sorted(odd)
    assert (
        run(
            [
                "forget",
                str(videos),
                "--dry-run",
                "--format",
                "json",
                "--store",
                library.store.location,
            ]
        )
        == 0
    )
    listed = json.loads(capsys.readouterr().out)["files"]
    assert {each["path"] for each in listed} == {str(videos / name) for name in odd}


def test_litter_is_passed_over(library, videos, film):
    folders = ["@eaDir/a.mp4", ".@__thumb", "#recycle", "$RECYCLE.BIN", ".Trash-1000", ".zfs"]
    for folder in [*folders, ".colorstrip-quarantine"]:
        film(videos / folder / "a.mp4")
    for name in ("a.mp4", "._a.mp4", "b.mp4.part", ".hidden/a.mp4"):
        film(videos / name)
    assert library.scan(videos).errors == []
    assert names(library, videos) == [os.path.normpath(".hidden/a.mp4"), "a.mp4"]
    assert "quarantine" in library.scan(videos / ".colorstrip-quarantine").errors[0].reason


def test_content_decides_the_format(library, videos, film):
    film(videos / "really-mp4.avi")
    film(videos / "no-suffix")
    remux(film(videos / "odd.bin"), videos / "stream.ts")
    remux(
        videos / "odd.bin",
        videos / "camera.MTS",
        muxing={"mpegts_m2ts_mode": "1"},
        container="mpegts",
    )
    for name in ("code.ts", "same-code.ts", "README"):
        (videos / name).write_text("G" * 2000 + "export const answer: number = 42;\n")
    assert library.scan(videos).errors == []
    assert names(library, videos) == [
        "camera.MTS",
        "no-suffix",
        "odd.bin",
        "really-mp4.avi",
        "stream.ts",
    ]


def test_named_files_that_are_no_videos_are_never_stored(library, videos, film):
    film(videos / "a.mp4")
    film(videos / "video.txt")
    for name in ("a.srt", "b.srt"):
        (videos / name).write_text("the same subtitles")
    assert library.scan(videos.iterdir()).errors == []
    assert reasons(library.scan(videos / "a.srt")) == {"a.srt": "it is not a video"}
    assert names(library, videos) == ["a.mp4", "video.txt"]


def test_each_unreadable_file_is_listed_with_its_cause(library, videos, film):
    good = film(videos / "good.mp4")
    (videos / "empty.mp4").touch()
    (videos / "text.mp4").write_text("Not a film at all.\n" * 500)
    (videos / "cut.mp4").write_bytes(good.read_bytes()[:5000])
    write_sound(videos / "sound.mp4")
    write_sound(videos / "cover.mp4", cover=True)
    keys = {
        "encryption_scheme": "cenc-aes-ctr",
        "encryption_key": "1" * 32,
        "encryption_kid": "2" * 32,
    }
    remux(good, videos / "drm.mp4", muxing=keys)
    encode(videos / "one-frame.mp4", frames(1)[:1])
    encode(videos / "half-a-second.mp4", frames(1)[:12])
    result = library.scan(videos)
    assert result.fingerprinted == 3
    assert reasons(result) == {
        "empty.mp4": "it is empty",
        "text.mp4": "it is not a video in any known format",
        "cut.mp4": "the MP4 index is missing or broken; the copy may be incomplete",
        "sound.mp4": "it holds only sound",
        "cover.mp4": "it holds only sound and cover art",
        "drm.mp4": "it is protected by DRM",
    }


def test_a_playlist_opens_no_other_file(library, videos, film, tmp_path, monkeypatch):
    target = remux(film(tmp_path / "a.mp4"), tmp_path / "a.ts")
    (videos / "concat.mp4").write_text(f"ffconcat version 1.0\nfile '{target}'\n")
    (videos / "hls.mp4").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{target}\n#EXT-X-ENDLIST\n"
    )
    result = library.scan(videos)
    assert set(reasons(result).values()) == {"it is not a video in any known format"}
    assert (result.fingerprinted, len(result.errors)) == (0, 2)


@posix
def test_a_fifo_is_listed_and_never_opened(library, videos, film):
    film(videos / "a.mp4")
    os.mkfifo(videos / "x.mp4")
    os.mkfifo(videos / "pipe")
    for path in (videos, videos / "x.mp4"):
        assert reasons(library.scan(path)) == {"x.mp4": "it is not a regular file"}
    assert names(library, videos) == ["a.mp4"]


def test_an_unreadable_folder_is_listed_and_loses_nothing(library, videos, film, monkeypatch):
    film(videos / "a.mp4")
    film(videos / "locked" / "b.mp4", 2)
    library.scan(videos)

    def refusing(call):
        def refuse(path, **options):  # permissions do not hold back root, who may run the tests
            if "locked" in os.fspath(path):
                raise PermissionError(13, "Permission denied")
            return call(path, **options)

        return refuse

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing(os.scandir))
        patch.setattr(os, "lstat", refusing(os.lstat))
        result = library.scan(videos)
    assert reasons(result) == {"locked": "it cannot be read: Permission denied"}
    assert (result.unchanged, result.offline, result.removed) == (1, 1, 0)
    assert library.scan(videos).unchanged == 2


@posix
def test_no_link_makes_a_file_its_own_duplicate(library, videos, film, tmp_path):
    original = film(videos / "real" / "a.mp4")
    (videos / "soft.mp4").symlink_to(original)
    (videos / "hard.mp4").hardlink_to(original)
    (videos / "parent").symlink_to(videos / "real")
    (videos / "real" / "loop").symlink_to(videos)
    (videos / "real" / "self").symlink_to("self")
    (videos / "everything").symlink_to(tmp_path)
    film(tmp_path / "outside.mp4", 2)
    roots = [videos, videos / "real", videos / "parent", videos / "soft.mp4", f"{videos}/real/.."]
    result = library.scan(roots)
    assert (result.fingerprinted, result.errors) == (1, [])
    assert names(library, videos) == ["hard.mp4", "real/a.mp4"]
    assert library.report(roots).groups == []


@posix
def test_links_that_lead_elsewhere_are_followed(library, videos, film, tmp_path):
    (videos / "disk").symlink_to(film(tmp_path / "disk" / "a.mp4").parent)
    (videos / "b.mp4").symlink_to(film(tmp_path / "blobs" / "0f3a"))
    (videos / "dead.mp4").symlink_to("nowhere")
    report = library.report(videos)
    assert reasons(report) == {"dead.mp4": "it is a link that leads nowhere"}
    assert [len(group.copies) for group in report.groups] == [1]


@posix
def test_a_folder_replaced_by_a_link_to_its_new_place(library, videos, film, tmp_path):
    film(videos / "old" / "a.mp4")
    library.scan(videos)
    (videos / "old").rename(tmp_path / "new")
    (videos / "old").symlink_to(tmp_path / "new")
    assert library.scan(videos).fingerprinted == 0
    assert names(library, tmp_path) == ["new/a.mp4"]


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("*.MOV", ["a.mp4", "b.mp4"]),
        ("Extras [[]*", ["a.mp4", "c.mov"]),
        ("Extras [2019]", ["a.mp4", "c.mov"]),
        ("show/*/b.mp4", ["a.mp4", "c.mov"]),
        ("show/", ["a.mp4"]),
        ("how", ["a.mp4", "b.mp4", "c.mov"]),
    ],
)
@pytest.mark.parametrize("scanned_before", [False, True])
def test_exclusions(library, videos, film, pattern, left, scanned_before):
    for name in ("a.mp4", "show/Extras [2019]/b.mp4", "show/c.mov"):
        film(videos / name)
    if scanned_before:
        library.scan(videos)
    library.scan(videos, exclude=[pattern])
    assert sorted(name[-5:] for name in names(library, videos)) == left


@pytest.mark.parametrize("separator", [b"\n", b"\r\n", b"\0"])
def test_paths_from_standard_input(library, videos, film, monkeypatch, capsys, separator):
    listed = [film(videos / f"film {number}.mp4") for number in range(30)]
    film(videos / "unlisted.mp4")
    for _ in range(2):
        data = b"".join(os.fsencode(path) + separator for path in listed)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert run(["scan", "-", "--store", library.store.location]) == 0
    assert capsys.readouterr().out.splitlines()[-1] == "0 files fingerprinted, 30 unchanged."


def test_a_missing_path_changes_nothing(library, videos, film, tmp_path):
    film(videos / "a.mp4")
    with pytest.raises(ColorstripError, match="typo"):
        library.scan([videos, tmp_path / "typo"])
    with pytest.raises(UsageError, match="empty"):
        library.scan([""])
    assert not (tmp_path / "store.db").exists()
