"""What stored tracks are too coarse to settle is settled from the files."""

from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from colorstrip import Library
from colorstrip.model.errors import UnreadableError
from colorstrip.quality import measurements
from colorstrip.report.text import copy_remark
from tests.cleanup.media import film, in_library, scaled, write

SIZE = (320, 180)


def lettered(frames, text, place=(130, 110), start=2.0, end=4.0):
    """With a small label, a twelfth of the picture high."""
    label = Image.new("RGB", (56, 20), "firebrick")
    ImageDraw.Draw(label).text((3, 1), text, "white", ImageFont.load_default(15))
    frames, (left, top) = frames.copy(), place
    frames[round(start * 25) : round(end * 25), top : top + 20, left : left + 56] = np.array(label)
    return frames


def advert(price="$19.99"):
    return lettered(film(1, SIZE), price)


def scan_pair(library, videos, copied, crf=24, kept=None, sounds=((), ())):
    keep = write(videos / "keep.mp4", advert() if kept is None else kept, 16, sounds=sounds[0])
    write(videos / "copy.mp4", copied, crf, sounds=sounds[1])
    library.scan(videos)
    library.mark_keep(keep)


def only_copy(library, **options):
    [group] = library.match(**options).groups
    [copy] = group.copies
    return copy


def spans(copy):
    return [difference.at for difference in copy.differences]


def near(start, end):
    return pytest.approx((start, end), abs=0.45)


@pytest.mark.parametrize(
    "copied",
    [lambda: advert("$14.99"), lambda: scaled(advert("$24.99"), 0.75), lambda: film(1, SIZE)],
    ids=["one digit", "a smaller export", "no label"],
)
def test_another_price_makes_a_version(library, videos, copied):
    scan_pair(library, videos, copied())
    assert spans(only_copy(library)) == [near(2, 4)]
    library.resolve(videos, apply=True)
    assert in_library(videos) == ["copy.mp4", "keep.mp4"]


@pytest.mark.parametrize(("price", "stays"), [("$14.99", True), ("$19.99", False)])
@pytest.mark.parametrize(
    "edit",
    [lambda f: f[:, :, ::-1], lambda f: f[15:], lambda f: f[:, 8:-8, 16:-16]],
    ids=["mirrored", "trimmed", "cropped"],
)
def test_an_edited_copy_is_proved_before_it_is_moved(library, videos, edit, price, stays):
    scan_pair(library, videos, edit(advert(price)))
    library.match()  # its lesser look must not stand in for the thorough one
    library.resolve(videos, apply=True, also="mirror,cut,framing")
    assert ("copy.mp4" in in_library(videos)) == stays
    if stays:
        assert only_copy(library).differences


@pytest.mark.parametrize(
    ("copied", "crf"),
    [
        (advert, 34),
        (lambda: scaled(advert(), 0.5), 30),
        (lambda: (advert() * 0.8 + 30).astype(np.uint8), 24),
    ],
    ids=["compressed", "halved", "graded"],
)
def test_a_plain_copy_has_no_difference(library, videos, copied, crf):
    scan_pair(library, videos, copied(), crf)
    assert spans(only_copy(library, thorough=True)) == []


def test_another_shot_stays_a_difference(library, videos):
    kept = film(1, SIZE, seconds=12)
    copied = kept.copy()
    copied[125:155] = film(2, SIZE)[:30]
    scan_pair(library, videos, copied, kept=kept)
    assert spans(only_copy(library)) == [near(5, 6.2)]


def test_groups_measured_together_get_the_verdicts_of_one_at_a_time(
    tmp_path, videos, put, real_workers
):
    for seed, quality in product((1, 2, 3), ("best", "middling", "poor")):
        put(f"{seed}-{quality}.mp4", quality, seed)
    found = []
    for jobs in (1, 2):
        with Library(tmp_path / f"{jobs}.db", jobs=jobs) as library:
            groups = library.report(videos).groups
            found.append((groups, measurements.COMPARISONS.read(library.store)))
    assert found[0] == found[1]
    assert len(found[0][0]) == 3
    assert len(found[0][1]) >= 6


def test_a_corner_logo_stays_until_overlays_are_named(library, videos):
    scan_pair(library, videos, lettered(advert(), "TV ONE", (255, 8), 0, 6))
    plan = library.resolve(videos)
    assert (plan.moves, plan.further) == (
        [],
        [(("overlay",), 1, (videos / "copy.mp4").stat().st_size)],
    )
    assert library.resolve(videos, also=["sound", "cut"]).moves == []
    assert len(library.resolve(videos, also="overlay").moves) == 1


def share_dropped(_):
    raise UnreadableError("the share dropped", passing=True)


def test_a_copy_stays_until_it_has_been_proved_and_is_proved_once(library, videos, monkeypatch):
    scan_pair(library, videos, advert())
    assert copy_remark(only_copy(library)) == "not yet checked"
    with monkeypatch.context() as patch:
        patch.setattr(measurements, "_prove", share_dropped)
        [stay] = library.resolve(videos).stays
    assert stay.reason == "it could not be compared with the keeper: the share dropped"
    assert len(library.resolve(videos).moves) == 1
    monkeypatch.setattr(measurements, "_prove", share_dropped)
    assert len(library.resolve(videos).moves) == 1
    assert only_copy(library).proof == "proved"
