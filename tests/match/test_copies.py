"""Copies that must be found, in real video files."""

import shutil
from fractions import Fraction

import av
import numpy as np
import pytest

from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from tests.match import edits
from tests.match.edits import flat, groups_of, join, links_of, name_of, part
from tests.scan.media import encode, remux
from tests.scan.test_colour import BT709_TO_BT2020, pq, tagged


def places(match):
    return [(*segment.a, *segment.b) for segment in match.segments]


def near(*times, within=0.35):
    return pytest.approx(times, abs=within)


def differences(report):
    [group] = report.groups
    return [[each.at for each in copy.differences] for copy in group.copies]


def test_clips_of_an_hour_long_film_are_found_with_their_place(library, tmp_path):
    def hour():
        for minute in range(60):
            yield from footage(minute, 60, (64, 36), rate=2, shot_seconds=12)

    write_video(tmp_path / "hour.mp4", hour(), rate=2, preset="ultrafast")
    for minute, seconds in ((7, 10), (31, 30), (58, 60)):
        clip = footage(minute, 60, (64, 36), rate=10, shot_seconds=12)[-10 * seconds :]
        write_video(tmp_path / f"clip{minute}.mp4", clip, rate=10)
    report = library.report(tmp_path)
    assert links_of(report) == {("hour", f"clip{minute}"): "clip" for minute in (7, 31, 58)}
    for match in report.matches:
        end, seconds = 60 * int(name_of(match.b)[4:]) + 60, match.b.facts.duration
        assert places(match) == [near(end - seconds, end, 0, seconds, within=1)]


def test_episodes_inside_one_small_file_leave_its_own_footage(report_on):
    episodes = {f"e{number}": footage(number, 5) for number in range(4)}
    order = [episodes["e2"], episodes["e0"], footage(9, 3), episodes["e3"], episodes["e1"]]
    report = report_on(box=edits.resized(join(*order), 96, 54), **episodes)
    assert links_of(report) == {("box", name): "clip" for name in episodes}
    starts = {name_of(match.b): match.segments[0].a[0] for match in report.matches}
    assert starts == pytest.approx({"e2": 0, "e0": 5, "e3": 13, "e1": 18}, abs=0.3)
    [coverage] = report.coverage
    assert name_of(coverage.entry) == "box"
    assert coverage.share == pytest.approx(20 / 23, abs=0.03)
    assert coverage.found_nowhere_else == [near(10, 13)]


def test_a_rerelease_with_an_opening_a_logo_and_heavy_compression(report_on):
    film = footage(1, 12)
    report = report_on(film=film, again=(edits.with_logo(join(footage(2, 2), film)), 38))
    assert groups_of(report) == [["again", "film"]]


def test_mirrored_flipped_and_turned_copies(report_on):
    film = footage(1, 5)
    turned = {f"turned{turns}": np.rot90(film, turns, (1, 2)) for turns in (1, 2, 3)}
    report = report_on(film=film, mirrored=film[:, :, ::-1], flipped=film[:, ::-1], **turned)
    assert groups_of(report) == [["film", "flipped", "mirrored", *turned]]


def test_cropped_reframed_inset_and_faster_copies(report_on):
    film = footage(1, 9)
    copies = {
        "corner": film[:, 20:, :120],
        "square": film[:, :, 34:124],
        "inset": edits.padded(film, 230, 130, (0, 0, 120), left=60, top=34),
        "inset_trimmed": edits.padded(part(film, 1, 9), 320, 180, (0, 120, 120), left=140, top=15),
        "faster": film[np.arange(0, len(film), 1.25).astype(int)],
    }
    assert groups_of(report_on(film=film, **copies)) == [sorted(["film", *copies])]


def test_a_very_dark_film_at_two_bit_rates(report_on):
    dark = edits.darkened(footage(1, 6), 0.08)
    assert groups_of(report_on(good=(dark, 18), poor=(dark, 30))) == [["good", "poor"]]


def test_a_copy_with_three_seconds_blanked_out(report_on):
    film = footage(1, 18)
    report = report_on(film=film, blanked=join(part(film, 0, 7), flat(3), part(film, 10, 18)))
    assert groups_of(report) == [["blanked", "film"]]
    assert name_of(report.groups[0].keep) == "film"
    assert differences(report) == [[pytest.approx((7, 10), abs=0.3)]]


def test_identical_files_even_black_or_undecodable(library, tmp_path):
    write_video(tmp_path / "black.mp4", flat(2))
    (tmp_path / "broken.mp4").write_bytes(bytes(range(256)) * 40)
    for name in ("black", "broken"):
        shutil.copy(tmp_path / f"{name}.mp4", tmp_path / f"{name}2.mp4")
    report = library.report(tmp_path)
    assert groups_of(report) == [["black", "black2"], ["broken", "broken2"]]
    assert {copy.relation for group in report.groups for copy in group.copies} == {"identical"}


def test_a_cut_down_of_short_shots_in_another_order(report_on):
    advert = footage(1, 24)
    shots = [(15.3, 17.3), (3.2, 4.4), (21.1, 23.1), (9.4, 10.9), (0.4, 2.4)]
    report = report_on(advert=advert, short=join(*(part(advert, *shot) for shot in shots)))
    assert links_of(report) == {("advert", "short"): "clip"}
    assert [segment.a for segment in report.matches[0].segments] == [
        near(*s) for s in sorted(shots)
    ]


def test_another_end_card_is_a_difference(report_on):
    body = footage(1, 12)
    report = report_on(home=join(body, footage(2, 2)), abroad=join(body, footage(3, 2)))
    assert differences(report) == [[near(12, 14)]]
    assert report.groups[0].reclaimable_bytes == 0


@pytest.mark.parametrize("still", [False, True])
def test_a_changed_price_is_a_difference(report_on, still):
    advert = footage(1, 12)
    if still:
        advert = join(part(advert, 0, 9), np.repeat(advert[-1:], 75, axis=0))
    old, new = (edits.with_text(advert, price, 9, 12) for price in ("$19", "$45"))
    assert differences(report_on(old=old, new=new)) == [[near(9, 12, within=0.5)]]


def test_a_film_behind_a_recurring_ident_is_a_duplicate(report_on):
    ident, film = footage(100, 4), footage(1, 6)
    others = {f"other{seed}": join(ident, footage(seed, 6)) for seed in (2, 3)}
    report = report_on(film=film, shown=join(ident, film), **others)
    assert groups_of(report) == [["film", "shown"]]
    assert report.matches == []


def test_a_remux_in_which_only_the_rotation_tag_differs(library, tmp_path):
    plain = encode(tmp_path / "plain.mp4", footage(1, 4))
    remux(plain, tmp_path / "tagged.mp4", prepare=lambda stream: stream.set_display_rotation(90))
    assert groups_of(library.report(tmp_path)) == [["plain", "tagged"]]


def test_hdr_and_an_interlaced_anamorphic_disc_are_copies_of_the_rip(library, tmp_path):
    film = footage(1, 4, (256, 144))
    encode(tmp_path / "rip.mp4", film)
    signal = np.rint(pq((film / 255) ** 2.4 @ BT709_TO_BT2020.T) * 65535).astype("<u2")
    deep = [av.VideoFrame.from_ndarray(picture, "rgb48le") for picture in signal]
    encode(
        tmp_path / "hdr.mp4",
        [frame.reformat(format="yuv420p10le", dst_colorspace="BT2020") for frame in deep],
        pixel_format="yuv420p10le",
        prepare=tagged(color_trc=16, color_primaries=9, colorspace=9),
    )
    fields = film[:-1].copy()
    fields[:, 1::2] = film[1:, 1::2]
    encode(
        tmp_path / "disc.vob",
        edits.resized(fields, 180, 144),
        "mpeg2video",
        options={"flags": "+ildct+ilme", "b": "2M"},
        prepare=tagged(sample_aspect_ratio=Fraction(64, 45)),
    )
    assert groups_of(library.report(tmp_path)) == [["disc.vob", "hdr", "rip"]]


def test_excerpts_that_end_together_are_no_ident(report_on):
    film = footage(1, 16)
    reel = join(footage(2, 6), part(film, 5, 10))
    report = report_on(film=film, half=part(film, 0, 10), clip=part(film, 4, 11.7), reel=reel)
    with_reel = {name for pair in links_of(report) if "reel" in pair for name in pair}
    assert with_reel == {"reel", "film", "half", "clip"}
