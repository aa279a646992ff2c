"""Wherever a copy is changed or its keep is ruined, the copy stays."""

import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from colorstrip.align.shared import SharedFootage
from colorstrip.media import frames as decoding
from tests.cleanup.media import SOUND_RATE, film, remux, tune, voice, write

SIZE = (240, 136)
STEREO = np.stack([voice(1) + tune(1), voice(2) + tune(1)])
PLACE = {"location": "+48.8577+002.2950/"}


def moved(library, videos, **options):
    plan = library.resolve(videos, **options)
    assert plan.errors == []
    return [Path(move.file.path).name for move in plan.moves]


def patch_the_picture(rng, copy):
    count, (height, width) = rng.integers(2, 12), rng.integers(10, 30, 2)
    first, top, left = rng.integers((151 - count, SIZE[1] - height + 1, SIZE[0] - width + 1))
    copy["frames"] = copy["frames"].copy()
    patch = copy["frames"][first : first + count, top : top + height, left : left + width]
    patch[..., rng.integers(3)] ^= 128
    return "overlay"


def change_a_word(rng, copy):
    channel, first = rng.integers(2), rng.integers(len(STEREO[0]) - SOUND_RATE // 2)
    word = slice(first, first + SOUND_RATE * 2 // 5)
    copy["sounds"] = [STEREO.copy()]
    copy["sounds"][0][channel, word] = (voice(rng.integers(3, 99)) + tune(1))[word]
    return "sound"


def add_a_tag(rng, copy):
    copy["tags"] = {rng.choice(["title", "comment", "artist", "location", "tomorrow"]): "+1.5+2.5/"}
    return "metadata"


def add_a_stream(rng, copy):
    if rng.integers(2):
        copy["subtitles"] = [["Hello"]]
        return "subtitles"
    copy["sounds"] = [STEREO, voice(rng.integers(3, 99))]
    return "sound"


CHANGES = (patch_the_picture, change_a_word, add_a_tag, add_a_stream)


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    path = tmp_path_factory.mktemp("master") / "keep.mkv"
    return write(path, film(1, SIZE), 15, sounds=[STEREO]).read_bytes()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("change", CHANGES)
def test_a_copy_that_was_changed_anywhere_never_moves(library, videos, master, change, seed):
    rng = np.random.default_rng(seed)
    copy = {"frames": film(1, SIZE), "sounds": [STEREO], "crf": int(rng.integers(20, 28))}
    write(videos / "plain.mkv", **copy)
    kind = change(rng, copy)
    write(videos / "changed.mkv", **copy)
    (videos / "keep.mkv").write_bytes(master)
    library.scan(videos)
    library.mark_keep(videos / "keep.mkv")
    plan = library.resolve(videos)
    assert [move.file.path for move in plan.moves] == [str(videos / "plain.mkv")]
    assert kind in plan.stays[0].also


@pytest.fixture(scope="module")
def encodes_of(tmp_path_factory):
    """A good and a poor encode of a short film, and of one that is scanned by its key frames."""
    folder = tmp_path_factory.mktemp("encodes")
    films = {"short": film(1, (96, 54)), "long": film(2, (96, 54), seconds=40)}
    return {
        (name, suffix): [
            write(
                folder / f"{name}{crf}{suffix}",
                frames,
                crf,
                sounds=[voice(1, len(frames) / 25)],
                gop=10,
            ).read_bytes()
            for crf in (16, 27)
        ]
        for name, frames in films.items()
        for suffix in (".mp4", ".mkv")
    }


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize("length", ["short", "long"])
def test_the_intact_file_never_moves_for_one_with_a_piece_zeroed(
    library, videos, encodes_of, monkeypatch, length, suffix, seed
):
    if length == "long":
        monkeypatch.setattr("colorstrip.media.plan.CHEAP_PIXELS", 0)
    rng, (good, poor) = np.random.default_rng(seed), encodes_of[length, suffix]
    count = int(2 ** rng.uniform(7, 13))
    first = rng.integers(len(good) // 20, len(good) * 9 // 10 - count)
    keep = videos / f"zeroed{suffix}"
    keep.write_bytes(good[:first] + bytes(count) + good[first + count :])
    (videos / f"intact{suffix}").write_bytes(poor)
    assert library.scan(videos).errors == []
    assert f"intact{suffix}" not in moved(library, videos, versions=True)
    library.mark_keep(keep)
    assert moved(library, videos, versions=True) == []
    keep.write_bytes(good)
    assert moved(library, videos) == [f"intact{suffix}"]


def test_a_remux_is_proved_without_decoding_and_the_tagged_file_is_kept(
    library, videos, monkeypatch
):
    original = write(videos / "camera.mp4", film(), sounds=[voice(1)], tags=PLACE)
    remux(original, videos / "stripped.mkv"), remux(original, videos / "stripped.ts")
    library.scan(videos)
    monkeypatch.setattr(decoding.WholeFilm, "__iter__", lambda _: pytest.fail("decoded"))
    assert sorted(moved(library, videos)) == ["stripped.mkv", "stripped.ts"]
    assert library.match().groups[0].keep.facts.place == "+48.8577+2.2950"


def with_chapter(out):
    chapter = {
        "id": 1,
        "start": 0,
        "end": 3,
        "time_base": Fraction(1),
        "metadata": {"title": "One"},
    }
    out.set_chapters([chapter])


def with_attachment(out):
    out.add_attachment("font.ttf", "font/ttf", b"glyphs")


def appended(path, data):
    path.write_bytes(path.read_bytes() + data)


RICHER = {
    "chapters": (".mkv", lambda source, path: remux(source, path, extra=with_chapter)),
    "attachment": (".mkv", lambda source, path: remux(source, path, extra=with_attachment)),
    "location tag": (".mp4", lambda source, path: remux(source, path, PLACE)),
    "'uuid' box": (
        ".mp4",
        lambda source, path: appended(
            remux(source, path), struct.pack(">I4s", 32, b"uuid") + b"x" * 24
        ),
    ),
    "data after its end": (
        ".mkv",
        lambda source, path: appended(remux(source, path), b"gyroscope" * 9),
    ),
}


@pytest.mark.parametrize("part", RICHER)
def test_a_part_that_the_chosen_keep_lacks_keeps_the_copy(library, videos, part):
    suffix, enrich = RICHER[part]
    keep = write(videos / "keep.mp4", film(1, (96, 54)))
    enrich(keep, videos / f"richer{suffix}")
    library.scan(videos)
    library.mark_keep(keep)
    assert moved(library, videos) == []
    [copy] = library.match().groups[0].copies
    assert (copy.proof, [each.what for each in copy.differences]) == ("refuted", [part])


def test_transparency_keeps_the_copy(library, videos):
    keep, frames = write(videos / "keep.mp4", film(1, (96, 54)), 10), film(1, (96, 54))
    with av.open(str(videos / "alpha.mkv"), "w") as out:
        stream = out.add_stream("ffv1", 25, width=96, height=54, pix_fmt="yuva420p")
        for pixels in np.concatenate([frames, frames[..., :1]], axis=3):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgba")))
        out.mux(stream.encode())
    library.scan(videos)
    library.mark_keep(keep)
    assert moved(library, videos) == []
    assert "transparency" in [each.what for each in library.match().groups[0].copies[0].differences]


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.parametrize("form", ["raw", "joined"])
def test_a_stream_that_cannot_be_sought_never_passes_unread(
    library, videos, tmp_path, form, changed
):
    frames = film(1, (160, 90), seconds=12).copy()
    write(videos / "keep.mp4", frames, 15)
    frames[270:280, 30:50, 60:90] ^= 128 * changed
    if form == "raw":
        copy = write(videos / "copy.h264", frames, 25)
    else:
        halves = (
            write(tmp_path / "half.ts", half, 25).read_bytes() for half in np.split(frames, 2)
        )
        (copy := videos / "copy.ts").write_bytes(b"".join(halves))
    library.scan(videos)
    library.mark_keep(videos / "keep.mp4")
    [found] = library.match(thorough=True).groups[0].copies
    if form == "raw":
        assert [each.at for each in found.differences] == [
            pytest.approx((10.8, 11.2), abs=0.1)
        ] * changed
    assert moved(library, videos) == [copy.name] * (form == "raw" and not changed)


EDITS = {
    "cut": lambda frames: np.delete(frames, slice(70, 80), axis=0),
    "framing": lambda frames: frames[:, 8:-8, 14:-14],
    "mirror": lambda frames: frames[:, :, ::-1],
    "grade": lambda frames: (frames * (1, 0.92, 0.85)).astype(np.uint8),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_stays_until_its_kind_is_named(library, videos, edit):
    keep = write(videos / "keep.mp4", film(1, SIZE), 15)
    write(videos / "copy.mp4", EDITS[edit](film(1, SIZE)), 24)
    library.scan(videos)
    library.mark_keep(keep)
    assert moved(library, videos) == moved(library, videos, also=EDITS.keys() - {edit}) == []
    [copy] = library.match().groups[0].copies
    assert (copy.proof, copy.edits, copy.differences) == ("proved", [edit], [])
    assert moved(library, videos, also=edit) == ["copy.mp4"]


@pytest.mark.parametrize(("trimmed", "goes"), [(2, True), (5, False)])
def test_a_trim_of_under_two_per_cent_is_plain(library, videos, trimmed, goes):
    write(videos / "keep.mp4", film(1, SIZE), 15)
    write(videos / "copy.mp4", film(1, SIZE)[trimmed:], 24)
    assert moved(library, videos) == ["copy.mp4"] * goes


@pytest.mark.parametrize(("lettered", "goes"), [(False, True), (True, False)])
def test_black_bars_are_plain_unless_something_is_written_in_them(library, videos, lettered, goes):
    frames = np.pad(film(1, SIZE), ((0, 0), (22, 22), (0, 0), (0, 0)))
    frames[60:70, -14:-6, 100:140:3] = 255 * lettered
    keep = write(videos / "keep.mp4", film(1, SIZE), 15)
    write(videos / "copy.mp4", frames, 24)
    library.scan(videos)
    library.mark_keep(keep)
    assert moved(library, videos) == ["copy.mp4"] * goes


@pytest.mark.parametrize("other_middle", [False, True])
def test_frames_settle_the_gaps_in_a_match(library, videos, monkeypatch, other_middle):
    """Tracks may sample fast action at different instants, and so leave a gap in a plain copy."""
    frames = film(1, SIZE)
    write(videos / "keep.mkv", frames, 15)
    frames = frames.copy()
    if other_middle:
        frames[50:100] = film(2, SIZE)[50:100]
    write(videos / "copy.mkv", frames, 24)
    link = SharedFootage.link

    def with_a_gap(*arguments):
        return link(*arguments)._replace(relation="overlap", shares=(0.66, 0.66))

    monkeypatch.setattr(SharedFootage, "link", with_a_gap)
    assert moved(library, videos) == ([] if other_middle else ["copy.mkv"])
    assert bool(library.match().groups) != other_middle
