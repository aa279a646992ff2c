"""Cropping, scaling and the DCT as small matrices, so that a whole track takes two products."""

from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from colorstrip.model.arrays import Floats, Ints

PICTURES_AT_ONCE = 1024
PHASES = 32  # places within a pixel, for which weights are tabled


def dct_basis(terms: int, length: int) -> Floats:
    """The first rows (terms, length) of the orthonormal DCT-II."""
    basis = np.cos(np.outer(np.arange(terms), np.arange(length) + 0.5) * np.pi / length)
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True), np.float32)


def resampler(
    start: float | Floats, width: float, cells: int, pixels: int, blur: float = 1.0
) -> Floats:
    """(cells, pixels) weights that spread `cells` over a part of a line that runs from 0 to 1.

    Each cell is a Gaussian mean about `blur` cells wide. Past the line, its last pixel repeats.
    Starts of shape (n, 1) give one matrix for each.
    """
    pitch = width * pixels / cells
    table, firsts, scales = _gaussians(round(max(0.5 * blur * abs(pitch), 0.45) * PHASES), pixels)
    places = _middles(cells) * (pitch * PHASES) + ((start * pixels - 0.5) * PHASES + 0.5)
    centres = np.minimum(np.maximum(places, 0), len(scales) - 1).astype(int)
    weights: Floats = table[firsts[centres]]
    weights *= scales[centres]
    return weights


@cache
def _middles(cells: int) -> Floats:
    return np.arange(cells) + 0.5


@lru_cache(maxsize=256)
def _gaussians(spread: int, pixels: int) -> tuple[Floats, Ints, Floats]:
    """Rows of weights; and for a centre at each phase of each pixel, which row is its own, and
    what makes that add up to 1. `spread` is in phases. The rows overlap, and so take no room."""
    distances = np.arange(1 - pixels, pixels) * PHASES - np.arange(PHASES)[:, None]
    # The floor keeps denormal numbers, which are very slow, out of the products.
    curves = np.exp(np.maximum(-0.5 * (distances / spread) ** 2, -20)).astype(np.float32)
    table = sliding_window_view(curves.ravel(), pixels)
    pixel, phase = np.divmod(np.arange((pixels - 1) * PHASES + 1), PHASES)
    firsts = phase * curves.shape[1] + pixels - 1 - pixel
    return table, firsts, 1 / table[firsts].sum(axis=1, keepdims=True)


def apply(down: Floats, pictures: Floats, across: Floats) -> Floats:
    """`down @ picture @ across.T` for each of (n, rows, columns) pictures."""
    if len(pictures) > PICTURES_AT_ONCE:
        parts = np.array_split(pictures, len(pictures) // PICTURES_AT_ONCE + 1)
        return np.concatenate([apply(down, part, across) for part in parts])
    narrowed = pictures.reshape(-1, pictures.shape[2]) @ across.T
    return np.asarray(down @ narrowed.reshape(len(pictures), -1, len(across)))


def resample_box(
    planes: Floats, box: tuple[float, ...], rows: int, columns: int, blur: float = 1.0
) -> Floats:
    """(n, rows, columns): left, top, right and bottom of (..., height, width) planes, in 0..1."""
    left, top, right, bottom = box
    height, width = planes.shape[-2:]
    down, across = (
        _cached(top, bottom - top, rows, height, blur),
        _cached(left, right - left, columns, width, blur),
    )
    return apply(down, planes.reshape(-1, height, width), across)


_cached = lru_cache(maxsize=128)(resampler)  # most boxes are a whole frame, again and again
