"""Films that look alike, or share something, and are not duplicates."""

import numpy as np
import pytest

from colorstrip.media.demo.scenes import footage
from tests.match import edits
from tests.match.edits import flat, groups_of, join, links_of, one_shot


def test_black_fading_and_noisy_openings_are_no_evidence(report_on):
    fade = np.linspace(255, 0, 125)[:, None, None, None] * np.ones_like(flat(5))
    noise = np.random.default_rng(0).integers(0, 14, flat(5).shape, np.uint8)
    films = {}
    for number, opening in enumerate((flat(5), fade.astype(np.uint8), noise)):
        for side in (0, 1):
            films[f"film{number}{side}"] = join(opening, footage(2 * number + side, 1.2))
    report = report_on(**films)
    assert (report.groups, report.matches) == ([], [])


@pytest.mark.parametrize("body_seconds", [2, 5])
def test_two_episodes_with_one_opening_and_ending_overlap(report_on, body_seconds):
    opening, ending = footage(100, 6), footage(101, 5)
    report = report_on(**{f"e{n}": join(opening, footage(n, body_seconds), ending) for n in (1, 2)})
    assert report.groups == []
    assert list(links_of(report).values()) == ["overlap"]


def test_twenty_episodes_with_one_opening_and_ending_are_unrelated(report_on):
    opening, ending = footage(100, 4), footage(101, 4)
    episodes = {f"e{n}": join(opening, footage(n, 2), ending) for n in range(20)}
    report = report_on(**episodes, e7_again=(episodes["e7"], 32))
    assert groups_of(report) == [["e7", "e7_again"]]
    assert report.matches == []


def test_portraits_between_bars_match_only_their_own_copies(report_on):
    a, b = footage(1, 5, (50, 90)), footage(2, 5, (50, 90))
    report = report_on(a=a, b=b, a_bars=edits.padded(a, 160, 90), b_bars=edits.padded(b, 160, 90))
    assert groups_of(report) == [["a", "a_bars"], ["b", "b_bars"]]
    assert report.matches == []


def test_short_nearly_still_shots_are_not_grouped(report_on):
    still = np.repeat(one_shot(1, 1)[:1], 50, axis=0)
    shots = {}
    for number in range(3):
        grain = np.random.default_rng(number).integers(0, 6, still.shape, np.uint8)
        shots[f"shot{number}"] = shot = still.clip(0, 249) + grain
        for index, frame in enumerate(shot):
            frame[20 + 18 * number : 25 + 18 * number, 40 + index // 5 : 45 + index // 5] = 255
    report = report_on(**shots)
    assert (report.groups, report.matches) == ([], [])


def test_slide_decks_on_one_template_share_only_their_opening(report_on):
    opening = footage(9, 2)
    one, other = (join(opening, edits.slides(seed)) for seed in (1, 2))
    report = report_on(one=one, other=other, one_again=(one, 30))
    assert groups_of(report) == [["one", "one_again"]]
    [match] = report.matches
    assert match.relation == "overlap"
    assert [segment.a for segment in match.segments] == [pytest.approx((0, 2), abs=0.4)]


def test_takes_from_one_fixed_camera_are_each_others_first_family(report_on, library, tmp_path):
    takes = {
        f"set{place}take{take}": one_shot(place, 6, take) for place in (1, 2) for take in range(3)
    }
    report = report_on(families=True, **takes)
    assert report.groups == []
    assert {match.relation for match in report.matches} == {"family"}
    for name in takes:
        first_two = library.find(tmp_path / f"{name}.mp4", limit=2)
        assert [(edits.name_of(m.b)[:4], m.relation) for m in first_two] == [
            (name[:4], "family")
        ] * 2


def test_a_take_in_other_light_leads_a_stranger_of_the_same_colours(report_on, library, tmp_path):
    take = one_shot(1, 6)
    stranger = np.roll(take[::-1], (45, 60), axis=(1, 2)).reshape(-1, 160, 90, 3).swapaxes(1, 2)
    report_on(take=take, dimmer=edits.darkened(one_shot(1, 6, 1), 0.9), stranger=stranger.copy())
    first, second = library.find(tmp_path / "take.mp4")
    assert (edits.name_of(first.b), first.relation) == ("dimmer", "family")
    assert first.confidence > second.confidence
    assert first.similarity["duplicate"] < second.similarity["duplicate"]


def test_dark_films_and_small_shapes_on_black_differ(report_on):
    shapes = {f"shapes{seed}": edits.drifting_shapes(seed, 5) for seed in range(3)}
    dark = {f"dark{seed}": edits.darkened(footage(seed, 5), 0.06) for seed in range(2)}
    report = report_on(**shapes, **dark)
    assert (report.groups, report.matches) == ([], [])


def test_films_that_overlap_in_a_chain_form_no_group(report_on):
    a, b, c, d = (footage(seed, 4) for seed in range(4))
    report = report_on(ab=join(a, b), bc=join(b, c), cd=join(c, d))
    assert report.groups == []
    assert {frozenset(pair): relation for pair, relation in links_of(report).items()} == {
        frozenset(("ab", "bc")): "overlap",
        frozenset(("bc", "cd")): "overlap",
    }


def test_trims_that_drift_apart_are_each_verified_against_the_keep(report_on):
    film = footage(1, 18)
    trims = {f"from{start}": edits.part(film, start, start + 10) for start in (0, 1.5, 3, 4.5, 6)}
    groups = groups_of(report_on(**trims))
    assert groups
    for group in groups:
        starts = [float(name.removeprefix("from")) for name in group]
        assert max(starts) - min(starts) <= 3


def test_black_and_single_colour_files_match_nothing(report_on):
    report = report_on(
        black=flat(4),
        black2=(flat(4), 30),
        red=flat(4, (200, 0, 0)),
        red2=(flat(4, (200, 0, 0)), 30),
    )
    assert (report.groups, report.matches) == ([], [])
