"""Bars, packing and the builder."""

from dataclasses import replace

import numpy as np
import pytest

from colorstrip.fingerprint import builder
from colorstrip.fingerprint.bars import find_bars
from colorstrip.fingerprint.packing import check_track, pack_track, unpack_track
from colorstrip.fingerprint.track import SIDE, Pane, Track, split_colour
from colorstrip.media.demo.scenes import footage
from colorstrip.model.errors import StoreError
from colorstrip.model.records import Facts


def pictures(seed, seconds):
    return footage(seed, seconds, (SIDE, SIDE), rate=5)


def barred(luma, across, down, level=0):
    framed = np.full_like(luma, level)
    inside = np.s_[:, down : SIDE - down, across : SIDE - across]
    framed[inside] = luma[inside]
    return framed


@pytest.mark.parametrize(
    ("across", "down", "level"), [(0, 0, 0), (6, 0, 0), (0, 6, 20), (16, 0, 0)]
)
def test_bars_are_found(across, down, level):
    luma = barred(split_colour(pictures(1, 4))[0], across, down, level)
    assert (find_bars(luma) == (across, down)).all()


def test_bars_may_change_within_a_film():
    luma = split_colour(pictures(1, 4))[0]
    found = find_bars(np.concatenate([barred(luma, 0, 6), luma]))
    assert found.tolist() == [[0, 6]] * 20 + [[0, 0]] * 20


def test_a_small_light_in_the_dark_has_no_bars():
    luma = np.zeros((10, SIDE, SIDE), np.float32)
    luma[:, 20:28, 20:28] = 200
    assert not find_bars(luma).any()


@pytest.mark.parametrize("seed", range(4))
def test_a_track_survives_packing(seed):
    rng = np.random.default_rng(seed)
    luma, chroma = split_colour(pictures(seed, 30))
    times = np.cumsum(rng.uniform(0.19, 0.21, len(luma))).round(3)
    bars = rng.integers(0, 16, (len(luma), 2), np.uint8)
    packed = pack_track(Track(31.0, 16 / 9, times, luma, chroma, bars))
    track = unpack_track(packed)
    assert (track.duration, track.aspect) == (31.0, 16 / 9)
    assert track.times == pytest.approx(times)
    assert (track.bars == bars).all()
    assert np.corrcoef(track.luma.ravel(), luma.ravel())[0, 1] > 0.9
    assert len(packed) < 24_000


@pytest.mark.parametrize("seed", range(3))
def test_a_check_refuses_just_the_damaged_tracks_that_cannot_be_unpacked(seed):
    def passes(read, packed):
        try:
            read(packed)
        except StoreError:
            return False
        return True

    rng = np.random.default_rng(seed)
    luma, chroma = split_colour(pictures(seed, 2))
    bars = np.zeros((len(luma), 2), np.uint8)
    plain = Track(2.0, 16 / 9, np.arange(len(luma)) / 5, luma, chroma, bars)
    reel = pack_track(plain)
    with_pane = pack_track(replace(plain, panes=(Pane(np.eye(3), True, plain),)))
    for whole in (reel, reel * 3, with_pane):
        assert passes(check_track, whole)
        assert not passes(check_track, whole[:-1])
        assert not passes(check_track, bytes([whole[0] + 1]) + whole[1:])
        for place in [*range(24), *rng.integers(len(whole), size=20)]:
            flipped = bytearray(whole)
            flipped[place] ^= 1 << rng.integers(8)
            for damaged in (bytes(flipped), whole[:place]):
                assert passes(check_track, damaged) == passes(unpack_track, damaged)


def test_a_film_far_longer_than_it_claimed_is_packed_in_reels_that_lose_no_detail(monkeypatch):
    monkeypatch.setattr(builder, "REEL_SAMPLES", 50)
    monkeypatch.setattr(builder, "SHORT_REEL", 30)
    shot = pictures(1, 4)
    film_builder = builder.FilmBuilder(expected_duration=10)
    film_builder.add((index / 2, shot[index % len(shot)]) for index in range(2000))
    track = unpack_track(film_builder.finish("a", Facts(1000, 160, 90), b"").track)
    assert (track.duration, track.aspect) == (1000, 160 / 90)
    assert 250 <= len(track.times) <= 340
    assert track.times[-1] > 995
    assert 0 < np.diff(track.times).min() <= np.diff(track.times)[-100:].max() <= 3.5
    wanted = split_colour(shot[round(2 * track.times[-1]) % len(shot)][None])[0][0]
    assert np.corrcoef(track.luma[-1].ravel(), wanted.ravel())[0, 1] > 0.9


def test_no_ghost_of_a_shot_lingers_after_a_cut_to_black():
    shot = pictures(1, 20)
    luma, chroma = split_colour(np.concatenate([shot, np.zeros_like(shot[:10])]))
    times, bars = np.arange(len(luma)) * 0.2, np.zeros((len(luma), 2), np.uint8)
    track = unpack_track(pack_track(Track(22.0, 16 / 9, times, luma, chroma, bars)))
    assert np.abs(track.luma[len(shot) :]).max() < 0.5
