"""Films shown inside other pictures, or with their time bent."""

import cv2
import numpy as np
import pytest

from colorstrip.fingerprint.packing import unpack_track
from colorstrip.fingerprint.seams import Edges
from colorstrip.media.demo.scenes import footage
from colorstrip.scan.decode import fingerprint_video
from tests.cleanup.media import tune, write
from tests.match.edits import groups_of, join, links_of, name_of, part, resized, slides

SIZE = (320, 180)
WHOLE = np.float32([[0, 0], [320, 0], [320, 180], [0, 180]])


def film(seed, seconds=6):
    return footage(seed, seconds, SIZE)


def page(seed):
    return resized(slides(seed, 1, 0.04), *SIZE).repeat(150, axis=0)


def laid_on(backdrop, frames, corners):
    """`corners` are clockwise from the top left, in pixels; or one such set for each frame."""
    shown = np.array(backdrop)
    for target, frame, its in zip(
        shown, frames, np.broadcast_to(corners, (len(frames), 4, 2)), strict=True
    ):
        mapping = cv2.getPerspectiveTransform(WHOLE, np.float32(its))
        cv2.warpPerspective(frame, mapping, SIZE, target, borderMode=cv2.BORDER_TRANSPARENT)
    return shown


def turned(degrees):
    return cv2.transform(WHOLE[None], cv2.getRotationMatrix2D((160, 90), degrees, 1))[0]


def filmed(frames):
    times = np.arange(len(frames))[:, None, None] / 25
    shake = np.sin(times * (1.3, 0.9)) * (9, 5) + np.sin(times * (6, 7)) * 1.5
    corners = np.array([[60, 25], [265, 38], [255, 150], [52, 160]]) + shake
    return laid_on(np.full_like(frames, 25), frames, corners)


REPOSTS = {
    "in a page": lambda frames: laid_on(page(1), frames, WHOLE * 0.45 + (150, 70)),
    "on other footage": lambda frames: laid_on(film(2), frames, WHOLE * 0.4 + (20, 90)),
    "turned": lambda frames: laid_on(0 * frames, frames, turned(27)),
    "off centre": lambda frames: laid_on(
        np.full_like(frames, 230), frames, WHOLE + np.array([80, 40])
    ),
    "filmed": filmed,
    "backward": lambda frames: frames[::-1].copy(),
    "in slow motion": lambda frames: part(frames, 1, 5).repeat(4, axis=0),
    "in a loop": lambda frames: join(*[part(frames, 1, 4)] * 3),
}


@pytest.mark.parametrize("edit", REPOSTS)
def test_a_repost_is_linked_to_its_source_and_to_no_other_film(report_on, edit):
    report = report_on(
        source=film(1),
        repost=REPOSTS[edit](film(1)),
        other=REPOSTS[edit](film(3)) if "other" not in edit else film(3),
    )
    linked = [*map(sorted, links_of(report)), *groups_of(report)]
    assert linked == [["repost", "source"]]


def test_panes_are_found_where_they_were_put(tmp_path):
    """A line of the page may pass for a side. The fit of a match makes up for a near one."""
    misses = []
    for seed in range(9):
        rng = np.random.default_rng(seed)
        corners = (
            WHOLE * rng.uniform(0.4, 0.6) + rng.uniform(20, 60, 2) + rng.uniform(-6, 6, (4, 2))
        )
        path = write(tmp_path / "a.mp4", laid_on(page(seed), film(10 + seed), corners))
        pane = unpack_track(fingerprint_video(str(path), "a").track).panes[0]
        found = cv2.perspectiveTransform(WHOLE[None] / np.float32(SIZE), pane.placement)[0] * SIZE
        misses.append(np.abs(found - corners).max())
    assert np.median(misses) < 7 and max(misses) < 0.1 * SIZE[0]


@pytest.mark.parametrize("seed", range(4))
def test_a_surround_full_of_steep_edges_leaves_room_for_a_panes_top_and_bottom(seed):
    rng = np.random.default_rng(seed)
    pictures = np.tile(np.arange(96) // 4 % 2 * np.float32(60), (12, 96, 1)).astype(np.float32)
    top, left = rng.integers(10, 50, 2)
    pictures[:, top : top + 30, left : left + 24] = rng.uniform(120, 250, (12, 1, 1))
    level = [c * b + 48 for a, b, c in Edges(pictures).lines() if abs(a) < 0.05]
    assert all(any(abs(row - side) < 1 for row in level) for side in (top, top + 30))


def test_footage_that_many_repost_beside_their_own_is_no_ident(report_on):
    viral = film(1, 10)
    reposts = {
        f"repost-{seed}": np.dstack(
            [join(part(viral, 0, 6), film(40 + seed, 3)), film(20 + seed, 9)]
        )
        for seed in range(4)
    }
    linked = links_of(report_on(viral=viral, **reposts))
    assert {name for pair in linked if "viral" in pair for name in pair} == {"viral", *reposts}


@pytest.mark.parametrize("at", [150, 70], ids=["end card", "pause"])
def test_a_brief_film_with_one_picture_held_is_still_a_duplicate(report_on, at):
    frames = film(1)
    held = (page(3)[:1] if at == len(frames) else frames[at : at + 1]).repeat(75, axis=0)
    report = report_on(source=frames, copy=join(frames[:at], held, frames[at:]))
    assert groups_of(report) == [["copy", "source"]]


def test_two_still_films_behind_one_opening_are_no_duplicates(report_on):
    first, second = (join(film(1, 4), film(s, 0.04).repeat(75, axis=0)) for s in (2, 3))
    assert report_on(first=first, second=second).groups == []


@pytest.mark.parametrize(
    "join_them",
    [lambda a, b: np.dstack([a, b]), lambda a, b: a // 2 + b // 2],
    ids=["split", "blend"],
)
def test_two_films_are_never_grouped_through_a_third_that_shows_both(report_on, join_them):
    report = report_on(first=film(4), second=film(5), both=join_them(film(4), film(5)))
    assert report.groups == []
    assert {name for pair in links_of(report) for name in pair} >= {"both"}
    assert all("both" in pair for pair in links_of(report))


@pytest.mark.parametrize("stack", [np.dstack, np.hstack], ids=["beside", "above"])
def test_smooth_footage_next_to_a_film_is_no_card(report_on, stack):
    """Sky or asphalt has as little detail as a card, but a card holds still."""
    smooth = np.array([cv2.GaussianBlur(frame, (0, 0), 14) for frame in film(5)])
    report = report_on(source=film(4), both=stack([smooth, film(4)]))
    assert report.groups == []
    assert list(map(sorted, links_of(report))) == [["both", "source"]]


def test_a_film_in_one_half_of_a_card_is_a_duplicate(report_on):
    report = report_on(source=film(4), copy=np.dstack([np.full_like(film(4), 200), film(4)]))
    assert groups_of(report) == [["copy", "source"]]


def test_a_backward_copy_says_so_and_maps_its_times_that_way(report_on):
    [match] = report_on(source=film(1), back=part(film(1), 1, 5)[::-1].copy()).matches
    [segment] = match.segments
    assert (name_of(match.a), segment.evidence.backward) == ("source", True)
    assert segment.time_map.at(2.0) == pytest.approx(3, abs=0.15)


def test_two_still_screens_under_one_ticker_are_not_linked(report_on):
    words = np.random.default_rng(0).integers(0, 2, (1, 90, 1)).repeat(10, axis=1) * 200 + 30
    screens = page(1), page(2)
    for screen in screens:
        for index, frame in enumerate(screen):
            frame[150:] = words[:, 3 * index :][:, :320]
    report = report_on(first=screens[0], second=screens[1])
    assert not (report.groups or report.matches)


def test_sound_settles_still_pictures(tmp_path, library):
    cover = film(6, 0.04).repeat(150, axis=0)
    for name, seed, crf in (("song", 1, 18), ("copy", 1, 28), ("other", 2, 18)):
        write(tmp_path / f"{name}.mp4", cover, crf, sounds=[tune(seed)])
    report = library.report(tmp_path)
    assert (groups_of(report), report.matches) == ([["copy", "song"]], [])
    found = {name_of(match.b): match.relation for match in library.find(tmp_path / "song.mp4")}
    assert found == {"copy": "duplicate", "other": "family"}


def test_a_split_screen_is_no_duplicate_of_a_film_that_shows_a_little_more_of_one_side(report_on):
    wide = film(4)
    report = report_on(wide=wide, split=np.dstack([film(5)[:, :, 50:270], wide[:, :, :240]]))
    assert (report.groups, len(report.matches)) == ([], 1)


@pytest.mark.parametrize("seed", [13, 14, 15])
def test_a_film_on_other_footage_is_no_duplicate_of_its_repost_between_bars(report_on, seed):
    shown = film(seed)
    slanted = np.float32([[46, 12], [280, 20], [276, 164], [40, 158]])
    report = report_on(
        amid=laid_on(film(2), shown, WHOLE * 0.69 + (28, 5)),
        barred=laid_on(0 * shown, shown, slanted),
    )
    assert (report.groups, len(report.matches)) == ([], 1)


@pytest.mark.parametrize("seed", [13, 15])
def test_two_films_that_show_one_inset_are_no_duplicates(report_on, seed):
    def around(backdrop, corners):
        return laid_on(film(backdrop) // 3, film(seed), corners)

    report = report_on(
        first=around(2, WHOLE * 0.69 + (14, 28)), second=around(3, WHOLE * 0.6 + (12, 36))
    )
    assert (report.groups, len(report.matches)) == ([], 1)
