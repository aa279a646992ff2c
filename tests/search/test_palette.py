import numpy as np
import pytest
from PIL import Image, ImageColor

from colorstrip.media.images import read_picture
from colorstrip.search.palette import make_palette, picture_pixels
from tests.search.pictures import BLUE, GREEN, RED, bands, saved

SHARES = [0.5, 0.3, 0.2]


def palette_of(image):
    return make_palette(picture_pixels(read_picture(saved(image))))


def assert_palette(swatches, colours, shares):
    assert [swatch.share for swatch in swatches] == pytest.approx(shares, abs=0.02)
    found = [ImageColor.getrgb(swatch.hex) for swatch in swatches]
    np.testing.assert_allclose(found, colours, atol=6)


@pytest.mark.parametrize("noise", [0, 8, 30])
def test_three_noisy_colours_give_three_with_their_shares(noise):
    picture = bands(GREEN, RED, BLUE, shares=[0.2, 0.5, 0.3], size=(100, 100), noise=noise)
    assert_palette(palette_of(picture), [RED, BLUE, GREEN], SHARES)


def test_two_near_colours_are_not_merged_for_being_far_from_a_third():
    orange = (230, 110, 40)
    picture = bands(RED, BLUE, orange, shares=SHARES, size=(100, 100), noise=8)
    assert_palette(palette_of(picture), [RED, BLUE, orange], SHARES)


@pytest.mark.parametrize(("noise", "size"), [(0, (1, 1)), (3, (99, 99)), (25, (99, 99))])
def test_a_flat_picture_gives_one_colour(noise, size):
    assert_palette(palette_of(bands((90, 140, 120), size=size, noise=noise)), [(90, 140, 120)], [1])


def test_the_same_picture_gives_the_same_palette():
    cells = np.random.default_rng(3).integers(0, 256, (3, 3, 3), np.uint8)
    picture = Image.fromarray(cells).resize((90, 90))
    assert len(first := palette_of(picture)) > 1
    assert palette_of(picture) == first


def test_what_is_transparent_has_no_colour():
    picture = bands(RED, GREEN, BLUE, shares=[0.3, 0.5, 0.2], size=(100, 100)).convert("RGBA")
    picture.paste((*GREEN, 0), (0, 30, 100, 80))
    assert_palette(palette_of(picture), [RED, BLUE], [0.6, 0.4])
