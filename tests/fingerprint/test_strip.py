import numpy as np
import pytest

from colorstrip.fingerprint.strip import draw_strip, make_strip


def test_a_column_is_the_mean_of_its_slice():
    colours = np.random.default_rng(1).uniform(0, 255, (1024, 3))
    strip = make_strip(np.arange(1024) + 0.5, colours, 1024)
    assert np.abs(strip - colours.reshape(256, 4, 3).mean(axis=1)).max() <= 0.5


def test_one_sample_fills_the_strip():
    assert (make_strip(np.zeros(1), np.array([[10, 20, 30]]), 0.04) == (10, 20, 30)).all()


@pytest.mark.parametrize("seed", range(10))
def test_the_strip_does_not_depend_on_speed(seed):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.uniform(0, 1, rng.integers(2, 900)))
    colours = rng.uniform(0, 255, (len(times), 3))
    slow = make_strip(times * 7200, colours, 7200)
    assert np.abs(make_strip(times, colours, 1).astype(int) - slow).max() <= 1


def test_drawn_columns_are_3_by_75():
    strip = np.random.default_rng(1).integers(0, 256, (256, 3), np.uint8)
    drawn = draw_strip(strip)
    assert drawn.shape == (75, 768, 3)
    assert (drawn.reshape(75, 256, 3, 3) == strip[:, None]).all()
