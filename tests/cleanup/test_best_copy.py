from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from av.video.reformatter import Interpolation
from PIL import Image, ImageFilter

from colorstrip import Library
from colorstrip.runtime.pool import Pool
from tests.cleanup.media import film, grainy, scaled, voice, write

EXACT = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def original():
    return grainy(film())


def padded(frames, level=0):
    return np.pad(frames, ((0, 0), (24, 24), (0, 0), (0, 0)), constant_values=level)


def watermarked(frames):
    frames = frames.copy()
    frames[:, 6:16, 130:152] = frames[:, 6:16, 130:152] // 3 + 170
    return frames


def blur_padded(frames):
    surround = scaled(scaled(frames.repeat(2, axis=1), 0.1), 10)
    surround[:, 44:134] = frames
    return surround


# Each is written at a quality that makes it the larger file.
EDITS = {
    "upscaled": lambda frames: scaled(frames, 1.5),
    "padded": padded,
    "padded with white": lambda frames: padded(frames, 255),
    "padded with a blur": blur_padded,
    "doubled frames": lambda frames: frames.repeat(2, axis=0),
    "watermarked": watermarked,
    "trimmed": lambda frames: frames[12:],
    "cropped": lambda frames: frames[:, 6:-6, 10:-10],
    "grey": lambda frames: frames.mean(axis=3, keepdims=True).astype(np.uint8).repeat(3, axis=3),
    "encoded again": lambda frames: frames,
}


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    path = write(tmp_path_factory.mktemp("master") / "master.mp4", original(), crf=24)
    with av.open(str(path)) as container:
        frames = [
            frame.to_ndarray(format="rgb24", interpolation=EXACT)
            for frame in container.decode(video=0)
        ]
    return path.read_bytes(), np.stack(frames)


@pytest.fixture
def beside_the_master(videos, master):
    (videos / "m.mp4").write_bytes(master[0])
    return master[1]


def only_group(library, videos, **options):
    [group] = library.report(videos, **options).groups
    return group


def kept(library, videos, **options):
    return Path(only_group(library, videos, **options).keep.file.path).name


@pytest.mark.parametrize("edit", EDITS)
def test_the_original_beats_a_larger_copy(library, videos, beside_the_master, edit):
    rate = 50 if edit == "doubled frames" else 25
    copy = write(videos / "c.mp4", EDITS[edit](beside_the_master), 16, rate)
    assert copy.stat().st_size > (videos / "m.mp4").stat().st_size
    group = only_group(library, videos)
    assert group.keep.file.path == str(videos / "m.mp4")


@pytest.mark.parametrize(
    ("worse", "rate", "reason"),
    [
        (lambda frames: scaled(frames, 0.5), 25, "it has more real detail"),
        (lambda frames: frames[::2].repeat(2, axis=0), 25, "it has more real frames"),
        (watermarked, 25, "it has no added logo"),
    ],
)
def test_the_reason_names_what_won(library, videos, beside_the_master, worse, rate, reason):
    write(videos / "c.mp4", worse(beside_the_master), 14, rate)
    group = only_group(library, videos)
    assert (group.keep.file.path, group.reason) == (str(videos / "m.mp4"), reason)


def nearest(frame, size):
    return Image.fromarray(frame).resize(size, Image.NEAREST)


def blanked(frames, start, end):
    frames = frames.copy()
    frames[25 * start : 25 * end] = 0
    return frames


GAPS = {
    "blanked": lambda frames: blanked(frames, 7, 9),
    "blanked at the start": lambda frames: blanked(frames, 0, 2),
    "cut, and longer at the end": lambda frames: np.vstack(
        [frames[:175], frames[215:], film(9, (96, 54), seconds=2.4)]
    ),
}


@pytest.mark.parametrize("gap", GAPS)
def test_the_whole_film_beats_a_better_copy_with_a_gap(library, videos, gap):
    frames = film(1, (96, 54), seconds=18)
    write(videos / "whole.mp4", frames, 24)
    write(videos / "gap.mp4", GAPS[gap](frames), 14)
    group = only_group(library, videos)
    assert group.keep.file.path == str(videos / "whole.mp4")
    assert group.reason == "it is the most complete"


def test_a_logo_on_black_is_no_footage(library, videos):
    frames = blanked(film(1, (96, 54), seconds=18), 7, 9)
    write(videos / "plain.mp4", frames)
    frames[:, 6:12, 74:88] = 255
    write(videos / "logo.mp4", frames)
    assert kept(library, videos) == "plain.mp4"


def test_the_noise_in_an_upscale_of_a_smooth_film_is_not_detail(library, videos):
    smooth = scaled(scaled(film(), 0.25), 4) // 4
    with av.open(str(write(videos / "m.mp4", smooth, 20))) as container:
        frames = [
            each.to_ndarray(format="rgb24", interpolation=EXACT) for each in container.decode()
        ]
    write(videos / "c.mp4", scaled(np.stack(frames), 2), 16)
    assert kept(library, videos) == "m.mp4"


@pytest.mark.parametrize("size", [(80, 44), (54, 30)])
def test_aliasing_is_not_detail(library, videos, beside_the_master, size):
    write(videos / "c.mp4", np.stack([nearest(frame, size) for frame in beside_the_master]), 14)
    assert kept(library, videos) == "m.mp4"


def test_larger_of_two_files_that_measure_the_same_is_kept(library, videos):
    smaller = write(videos / "smaller.mp4", film())
    (videos / "larger.mp4").write_bytes(smaller.read_bytes() + b"\0\0\0\x40free" + bytes(56))
    library.scan(videos)
    [group] = library.match().groups
    assert Path(group.keep.file.path).name == "larger.mp4"
    assert group.reason == "it is the largest of the copies that measure the same"


def test_sound_outweighs_a_slightly_better_picture(library, videos, beside_the_master):
    write(videos / "c.mp4", beside_the_master, 22, sounds=[voice(1)])
    assert only_group(library, videos).reason == "it has more sound tracks"
    assert kept(library, videos) == "c.mp4"


@pytest.mark.parametrize(("peak", "keep"), [(0.7, "m.mp4"), (1.0, "c.mp4")])
def test_hdr_wins_only_with_highlights(library, videos, beside_the_master, peak, keep):
    lit = beside_the_master.copy()
    lit[:, 30:40, 60:74] = 255
    write(videos / "m.mp4", lit, 16)
    frames = (lit * 0.7).astype(np.uint8)
    frames[:, 30:40, 60:74] = 255 * peak
    write(videos / "c.mp4", frames, 26, hdr=True)
    assert kept(library, videos) == keep


def with_noise(frames, levels):
    grain = np.random.default_rng(0).normal(0, levels, (*frames.shape[:3], 1))
    return (frames + grain).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("crf", [12, 26])
@pytest.mark.parametrize(
    "enhance",
    [
        lambda frames: np.stack(
            [Image.fromarray(each).filter(ImageFilter.UnsharpMask(2, 100, 0)) for each in frames]
        ),
        partial(with_noise, levels=7),
        partial(with_noise, levels=12),
    ],
    ids=["sharpened", "grain", "heavy grain"],
)
def test_an_original_never_goes_for_its_enhanced_copy(
    library, videos, beside_the_master, enhance, crf
):
    write(videos / "c.mp4", enhance(beside_the_master), crf)
    assert kept(library, videos) == "m.mp4"
    assert str(videos / "m.mp4") not in [
        move.file.path for move in library.resolve(videos, versions=True).moves
    ]


def test_most_copies_outvote_a_mirror_and_an_added_opening(library, videos):
    write(videos / "plain.mp4", film(), 23)
    write(videos / "plain-small.mp4", scaled(film(), 0.6), 28)
    write(videos / "mirrored.mp4", film()[:, :, ::-1], 21)
    write(videos / "opening.mp4", np.vstack([film(9, seconds=1.2), film()]), 21)
    assert kept(library, videos) == "plain.mp4"


def test_only_the_users_own_choice_of_keep_moves_the_better_copy(library, videos):
    write(videos / "whole.mp4", scaled(original(), 0.5))
    write(videos / "sharp.mp4", original()[12:])
    [stay] = library.resolve(videos, versions=True).stays
    assert (stay.keep.path, stay.reason) == (
        str(videos / "whole.mp4"),
        "it has more detail than the keeper",
    )
    library.mark_keep(videos / "whole.mp4")
    assert library.resolve(videos).stays[0].reason == "it is another cut"
    [move] = library.resolve(videos, also="cut").moves
    assert move.better == "more detail"


def test_a_preferred_path_waives_nothing_for_the_copies_under_it(library, videos):
    write(videos / "a/whole.mp4", scaled(original(), 0.5))
    write(videos / "a/sharp.mp4", original()[12:])
    write(videos / "b/sharp.mp4", original()[12:], 21)
    plan = library.resolve(videos, versions=True, prefer=videos / "a")
    assert [move.file.path for move in plan.moves] == [str(videos / "b/sharp.mp4")]


def test_a_copy_at_another_speed_is_not_waste(library, videos):
    write(videos / "fast.mp4", original(), 16, 30)
    write(videos / "slow.mp4", original(), 26, 24)
    [copy] = only_group(library, videos, thorough=True).copies
    assert (copy.edits, copy.differences, copy.reclaimable) == (["speed"], [], False)


def test_a_preferred_path_wins_and_a_choice_beats_that(library, videos, put):
    put("a/ad.mp4"), put("b/worse.mp4", "poor"), put("b/better.mp4", "middling")
    assert kept(library, videos) == "ad.mp4"
    assert kept(library, videos, prefer=[videos / "b"]) == "better.mp4"
    library.mark_keep(videos / "b/worse.mp4")
    assert kept(library, videos, prefer=[videos / "a"]) == "worse.mp4"
    library.mark_keep(videos / "b/better.mp4")
    assert kept(library, videos) == "better.mp4"


def retag(path):
    with path.open("ab") as stream:
        stream.write(b"\0\0\0\x0cfreetags")


@pytest.mark.parametrize("event", ["moved", "retagged", "fingerprinted anew"])
def test_decisions_last(store_location, videos, put, event):
    put("one.mp4"), put("two.mp4", seed=2)
    chosen, other = put("one-small.mp4", "poor"), put("two-small.mp4", "poor", 2)
    with Library(store_location) as library:
        library.scan(videos)
        library.mark_keep(chosen)
        library.mark_distinct(videos / "two.mp4", other)
        if event == "moved":
            chosen, other = chosen.rename(videos / "x.mp4"), other.rename(videos / "y.mp4")
        elif event == "retagged":
            retag(chosen), retag(other)
        else:
            library.forget(videos)
        assert kept(library, videos) == chosen.name
        library.mark_keep(chosen, keep=False)
        library.mark_distinct(videos / "two.mp4", other, distinct=False)
        keeps = {group.keep.file.path for group in library.report(videos).groups}
        assert keeps == {str(videos / "one.mp4"), str(videos / "two.mp4")}


def test_an_unchanged_report_measures_nothing(library, videos, monkeypatch):
    for name, crf in (("a.mp4", 18), ("b.mp4", 28)):
        write(videos / name, film(), crf, sounds=[voice(1)])
    first = library.report(videos)
    monkeypatch.setattr(
        Pool, "run", lambda _, job, items, **__: [pytest.fail(job.__name__) for _ in items]
    )
    assert library.report(videos) == first
    assert first.groups[0].reclaimable_bytes > 0
