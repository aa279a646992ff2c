"""The measurements behind the choice of a keep, on pictures and matches that misled them."""

import numpy as np
import pytest

from colorstrip.quality.alignment import align
from colorstrip.quality.logos import change_between, overlaid
from colorstrip.quality.margins import _hold_picture, _measure
from colorstrip.quality.samples import count_changing
from colorstrip.results import Evidence, Segment


def segment(a=(0, 9), b=(0, 9), across=1.0, down=1.0):
    transform = (across, 0, (1 - across) / 2, 0, down, (1 - down) / 2)
    return Segment(a, b, transform, Evidence(1, 1, 1, 9))


@pytest.mark.parametrize(
    ("fit", "aspect", "scales"),
    [
        pytest.param((0.82, 0.93), 64 / 27, (0.75, 1), id="white bars, badly fitted"),
        pytest.param((0.99, 0.53), 8 / 9, (1, 0.5), id="a blurred surround, badly fitted"),
        pytest.param((1, 1), 1.9, (1, 1), id="stretched"),
        pytest.param((1.1, 1), 16 / 9, (1.1, 1), id="cropped and stretched back"),
        pytest.param((1.05, 1.12), 16 / 9 * 1.12 / 1.05, (1.05, 1.12), id="cropped unevenly"),
    ],
)
def test_only_a_bad_fit_of_padding_is_mended(fit, aspect, scales):
    alignment = align([segment(across=fit[0], down=fit[1])]).undistorted(16 / 9, aspect)
    assert np.diag(alignment.placement)[:2] == pytest.approx(scales)


def test_one_misplaced_segment_is_no_change_of_speed():
    spans = [((0, 9), (4, 13)), ((9, 22), (13.9, 25.3)), ((22, 23), (26, 27))]
    alignment = align([segment(*each) for each in spans])
    assert alignment.time_map == (1, 4)


def page():
    picture = np.full((1, 72, 128), 240, np.float32)
    picture[:, 8:64:4, 10:110] = picture[:, 9:64:4, 10:110] = 120
    return picture


def logo_on(a, b):
    return overlaid(a, b, change_between(a, b).patch)


def test_a_logo_that_dims_print_is_not_laid_to_the_clean_copy():
    veiled = page()
    veiled[:, 7:15, 8:30] = veiled[:, 7:15, 8:30] / 2 + 120
    assert logo_on(page(), veiled) <= 0
    veiled[:, 7:15, 8:30] = 20
    assert logo_on(page(), veiled) == -1


def test_specks_lost_to_a_codec_are_no_logo():
    sharp = np.full((1, 72, 128), 240, np.float32)
    sharp[:, 10:60:10, 10:110:9] = 200
    assert logo_on(sharp, np.full_like(sharp, 240)) == 0


def test_a_jolt_does_not_make_repeats_of_the_frames_around_it():
    steady, doubled = [0.6] * 4 + [3.3] + [0.6] * 5, [1.2, 0.02] * 5
    runs = [np.cumsum([0, *changes])[:, None] for changes in (steady, doubled)]
    assert count_changing(*runs) == [10, 5]


def test_a_blurred_surround_needs_a_seam_on_one_side_only():
    wall = np.tile(np.linspace(100, 200, 160, dtype=np.float32), (90, 1))
    seamed = np.vstack([wall[:24], wall[24:] - 40])
    assert _hold_picture([_measure(wall, 24), _measure(wall, 24)])
    assert not _hold_picture([_measure(wall, 24), _measure(seamed, 24)])
