"""Seeded properties of the aligner and of the arithmetic around it."""

import numpy as np
import pytest

from colorstrip.align.compare import compare
from colorstrip.align.footage import Footage
from colorstrip.align.geometry import cut_out
from colorstrip.align.segments import reverse, total, without
from colorstrip.align.shared import SURE_COPY
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.media.demo.scenes import footage
from tests.match.edits import RATE, fingerprint, join, one_shot, part


def prepared(frames, **sampling):
    return Footage(unpack_track(fingerprint(frames, **sampling).track))


@pytest.mark.parametrize("seed", range(12))
def test_a_random_edit_is_found_with_its_times_and_transform(seed):
    rng = np.random.default_rng(seed)
    film = footage(seed, 12)
    start, rate, kept = rng.uniform(0, 4), rng.choice([0.8, 1, 1, 1.2]), rng.uniform(0.75, 1)
    left, top = rng.uniform(0, 1 - kept, 2)
    edited = part(film, start, start + 7)[np.arange(0, 7 * RATE - 1, rate).astype(int)]
    rows = slice(round(top * 90), round((top + kept) * 90))
    edited = edited[:, rows, round(left * 160) : round((left + kept) * 160)]
    mirrored = seed % 2
    edited = (255 * (edited[:, :, :: 1 - 2 * mirrored] / 255) ** rng.uniform(0.8, 1.3)).astype("u1")

    a, b = prepared(edited), prepared(film)
    [segment] = compare(a, b).segments
    assert (*segment.a, *segment.b) == pytest.approx((0, 7 / rate, start, start + 7), abs=0.35)
    across = (-kept, 0, left + kept) if mirrored else (kept, 0, left)
    assert segment.transform == pytest.approx((*across, 0, kept, top), abs=0.04)
    [back] = reverse(compare(b, a).segments)
    assert (back.a, back.b) == (segment.a, segment.b)
    assert back.transform == pytest.approx(segment.transform, abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_two_takes_look_alike_and_share_nothing(seed):
    found = compare(*(prepared(one_shot(seed, 8, take)) for take in (0, 1)))
    assert found.segments == []
    assert found.rejected[0].evidence.picture > 0.6


@pytest.mark.parametrize("seed", range(4))
def test_ten_seconds_are_placed_among_key_frames_five_seconds_apart(seed):
    film, start = footage(seed, 60, (64, 36), shot_seconds=7), 11.3 + 9 * seed
    [segment] = compare(prepared(film, every=125), prepared(part(film, start, start + 10))).segments
    assert (*segment.a, *segment.b) == pytest.approx((start, start + 10, 0, 10), abs=0.5)


@pytest.mark.parametrize("seed", range(4))
def test_long_takes_behind_one_opening_share_only_that(seed):
    opening = footage(50, 4, (64, 36), 5)
    takes = (join(opening, footage(seed, 150, (64, 36), 5, 150, take, 0.1)) for take in (0, 1))
    found = compare(*(prepared(take.repeat(5, axis=0)) for take in takes))
    [(start, end)] = [segment.a for segment in found.segments]
    assert start < 0.4 and 3.6 <= end <= 5  # two takes may agree for a moment


@pytest.mark.parametrize("camera", [0, 0.15])
def test_long_takes_known_by_key_frames_share_nothing(camera):
    takes = (footage(1, 600, (64, 36), 1, 600, take, camera) for take in (0, 1))
    assert (
        compare(
            *(prepared(np.repeat(take[::4], 100, axis=0), every=100) for take in takes)
        ).segments
        == []
    )


def test_key_frames_that_never_coincide_still_match():
    film = footage(1, 240, (64, 36), shot_seconds=9, camera=0.2)
    found = compare(prepared(film, every=100), prepared(film, every=100, first=45))
    assert total(segment.a for segment in found.segments) > 0.9 * 240


def test_a_brief_fade_is_surer_of_a_copy_that_has_its_very_length():
    levels = np.interp(np.arange(60), (0, 15, 35, 60), (0, 0.1, 0.9, 1))[:, None, None, None]
    fade = one_shot(6, 2.4) * levels
    blotches = np.random.default_rng(0).normal(0, 3, (9, 16, 1)).repeat(10, 0).repeat(10, 1)
    fade, copy = (each.clip(0, 255).astype(np.uint8) for each in (fade, fade + blotches))
    [twin] = compare(prepared(fade), prepared(copy)).segments
    longer = compare(prepared(fade), prepared(join(copy, copy[-1:].repeat(10, 0))))
    held = (longer.segments or longer.rejected)[0]
    assert twin.evidence.confidence >= SURE_COPY > held.evidence.confidence
    other_take = (one_shot(6, 2.4, 1) * levels).astype(np.uint8)
    assert compare(prepared(fade), prepared(other_take)).segments == []


def test_a_tilted_cut_follows_its_placement():
    y, x = (np.indices((48, 48), np.float32) + 0.5) / 48
    placement = np.array([[0.6, 0.05, 0.15], [-0.08, 0.55, 0.25], [0, 0, 1]])
    v, u = (np.indices((10, 10)) + 0.5) / 10
    wanted = np.tensordot(placement[:2], [u, v, np.ones_like(u)], 1)
    assert cut_out(np.stack([x, y]), placement, 10) == pytest.approx(wanted, abs=0.003)


@pytest.mark.parametrize("seed", range(20))
def test_span_arithmetic_agrees_with_sets(seed):
    rng = np.random.default_rng(seed)
    spans, holes = ([tuple(sorted(p)) for p in rng.integers(0, 40, (4, 2)).tolist()] for _ in "ab")

    def cells(some):
        return {cell for start, end in some for cell in range(start, end)}

    assert cells(without(spans, holes)) == cells(spans) - cells(holes)
    assert total(spans) == len(cells(spans))
