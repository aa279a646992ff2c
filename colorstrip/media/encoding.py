"""Small pictures as JPEG and PNG, and the drawings that commands write."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from colorstrip.model.arrays import Floats, Pixels

THUMBNAIL_SIDE = 160
MAX_THUMBNAIL_BYTES = 2400
QUALITIES = (60, 40, 25, 15)
BAND_OPACITY = 130


def thumbnail_size(width: int, height: int) -> tuple[int, int]:
    scale = THUMBNAIL_SIDE / max(width, height)
    return round(width * scale) or 1, round(height * scale) or 1


def to_jpeg(picture: Pixels) -> bytes:
    """At the best quality that fits in `MAX_THUMBNAIL_BYTES`, or else at the lowest."""
    for quality in QUALITIES:
        written = io.BytesIO()
        Image.fromarray(picture).save(written, "JPEG", quality=quality, optimize=True)
        if written.tell() <= MAX_THUMBNAIL_BYTES:
            break
    return written.getvalue()


def to_png(picture: Pixels) -> bytes:
    written = io.BytesIO()
    Image.fromarray(picture).save(written, "PNG")
    return written.getvalue()


def with_bands(
    picture: Pixels, bands: Iterable[tuple[Sequence[tuple[float, float]], tuple[int, int, int]]]
) -> Pixels:
    """The picture under translucent polygons, each given by its corners and its colour."""
    image = Image.fromarray(picture)
    pen = ImageDraw.Draw(image, "RGBA")
    for corners, colour in bands:
        pen.polygon(corners, fill=(*colour, BAND_OPACITY), outline=colour)
    return np.array(image)


def named_colour(name: str) -> tuple[int, ...]:
    """sRGB from a CSS name or notation. Raises `ValueError` for anything else."""
    return ImageColor.getrgb(name)[:3]


def to_cielab(colours: Floats) -> Floats:
    """Of (n, 3) sRGB. Importing colour-science for this would take longer than a search."""
    image = Image.fromarray(np.rint(colours[None]).astype(np.uint8)).convert("LAB")
    bands = np.hstack([np.asarray(band, float).T for band in image.split()])
    return np.asarray(bands * (100 / 255, 1, 1))
