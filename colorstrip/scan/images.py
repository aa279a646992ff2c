"""Fingerprints of pictures and strip images. They import colour-science: run them in a worker."""

import numpy as np

from colorstrip.fingerprint.builder import FilmBuilder
from colorstrip.fingerprint.fields import BINS, TONES, make_vectors
from colorstrip.fingerprint.strip import make_strip
from colorstrip.fingerprint.track import SIDE
from colorstrip.media.encoding import thumbnail_size, to_jpeg
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Facts, Film

STRIP_ROWS = 32  # enough to see whether a column holds one colour
STRIP_NOISE = 1.5  # mean levels by which JPEG moves a pixel from its column's colour


def fingerprint_image(path: str, film_id: str) -> Film:
    """A picture as a film of one frame."""
    from colorstrip.media.images import read_picture

    picture = read_picture(path)
    thumbnail = to_jpeg(picture.on_white(*thumbnail_size(*picture.size)))
    builder = FilmBuilder()
    builder.add([(0.0, picture.on_white(SIDE, SIDE))])
    return builder.finish(film_id, Facts(1.0, *picture.size, kind="image"), thumbnail)


def fingerprint_strip(path: str, film_id: str) -> Film:
    """The nine fields from a picture of any size with one colour to a column."""
    from colorstrip.media.images import read_picture

    picture = read_picture(path)
    width = picture.image.width
    pixels = picture.on_white(width, STRIP_ROWS).astype(np.float32)
    columns = np.median(pixels, axis=0)
    if np.abs(pixels - columns).mean() > STRIP_NOISE:
        raise UnreadableError("it is not a strip, which has one colour to a column")
    strip = make_strip(np.arange(width) + 0.5, columns, width)
    # With no track to score, a strip must not take a film's place on a shortlist by tones.
    vectors = make_vectors(strip, strip.astype(np.float32)) | {TONES: np.ones(BINS, np.float32)}
    facts = Facts(0.0, *picture.size, kind="strip")
    return Film(film_id, facts, strip, vectors, b"", np.empty((0, 64), np.int8), b"")
