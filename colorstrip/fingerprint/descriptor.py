"""A picture's layout in 64 numbers, which grading, scaling and small overlays barely change."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from colorstrip.fingerprint.resample import PICTURES_AT_ONCE, apply, dct_basis, resampler
from colorstrip.fingerprint.track import SIDE, Track
from colorstrip.model.arrays import Floats, Pixels

type Box = tuple[float, float, float, float]  # left, top, right, bottom in a frame of 0..1

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
TERMS = 8
FLATTEST_PICTURE = 0.35  # levels of contrast; under it a picture is black or a flat card
ORIENTATIONS = 8  # bit 0 mirrors, bit 1 flips, and bit 2 then swaps rows and columns

_CELLS = 24
_TAPER = np.sin((np.arange(_CELLS) + 0.5) * np.pi / _CELLS)  # hides logos and subtitles
_TAPERED_DCT = (dct_basis(TERMS, _CELLS) * _TAPER).astype(np.float32)
_OF_FLAT = np.outer(_TAPERED_DCT.sum(axis=1), _TAPERED_DCT.sum(axis=1)).ravel()
# Pictures have most of their energy in the lowest terms; this evens it out.
_WEIGHTS = np.hypot(*np.indices((TERMS, TERMS))).ravel().astype(np.float32) ** 1.3
_ODD = np.where(np.arange(TERMS) % 2, -1, 1).astype(np.float32)


def box_inside(bars: Pixels) -> Box:
    """The real picture, given one row of `Track.bars`."""
    across, down = ((bars + (bars > 0)) / SIDE).tolist()  # the line next to a bar is part bar
    return across, down, 1 - across, 1 - down


def part_of(picture: Box, part: Box) -> Box:
    """Where a box that is given relative to a picture lies in the frame."""
    left, top, right, bottom = picture
    width, height = right - left, bottom - top
    return (
        left + part[0] * width,
        top + part[1] * height,
        left + part[2] * width,
        top + part[3] * height,
    )


def crops(width: float, height: float, places: int = 1) -> list[Box]:
    """Boxes of one size at `places` x `places` even steps across a picture; one is centred."""
    steps = np.linspace(0, 1, places).tolist() if places > 1 else [0.5]
    corners = [(x * (1 - width), y * (1 - height)) for x in steps for y in steps]
    return [(left, top, left + width, top + height) for left, top in corners]


def describe(luma: Floats, box: Box) -> Floats:
    """(n, 64) unit vectors for one box of (n, 48, 48) pictures; zeros for a flat picture."""
    left, top, right, bottom = box
    return _finish(apply(_axis(top, bottom), luma, _axis(left, right)))


def describe_views(luma: Floats, boxes: Sequence[Box]) -> Floats:
    """(boxes, n, 64): `describe` for many boxes at once."""
    down, across = _axes(tuple(boxes))
    rows = down.reshape(-1, SIDE) @ luma.swapaxes(0, 1).reshape(SIDE, -1)
    terms = (rows.reshape(len(boxes), -1, SIDE) @ across).reshape(len(boxes), TERMS, -1, TERMS)
    return _finish(terms.swapaxes(1, 2))


def describe_track(track: Track) -> Floats:
    """(n, 64) for the real picture of every sample."""
    described = np.empty((len(track.times), TERMS**2), np.float32)
    _, firsts, kinds = np.unique(track.bars @ (SIDE, 1), return_index=True, return_inverse=True)
    for kind, first in enumerate(firsts):
        rows = np.flatnonzero(kinds == kind)
        for part in np.array_split(rows, len(rows) // PICTURES_AT_ONCE + 1):
            described[part] = describe(track.luma[part], box_inside(track.bars[first]))
    return described


def reorient(descriptors: Floats) -> Floats:
    """(8, n, 64): what (n, 64) would be with the pictures in each orientation."""
    terms = descriptors.reshape(1, -1, TERMS, TERMS)
    terms = np.concatenate([terms, terms * _ODD])
    terms = np.concatenate([terms, terms * _ODD[:, None]])
    return np.concatenate([terms, terms.swapaxes(2, 3)]).reshape(ORIENTATIONS, -1, TERMS**2)


@lru_cache(maxsize=4096)
def _axis(start: float, end: float) -> Floats:
    return np.asarray(_TAPERED_DCT @ resampler(start, end - start, _CELLS, SIDE))


@lru_cache(maxsize=64)
def _axes(boxes: tuple[Box, ...]) -> tuple[Floats, Floats]:
    down = np.stack([_axis(top, bottom) for _, top, _, bottom in boxes])
    return down, np.stack([_axis(left, right).T for left, _, right, _ in boxes])


def _finish(terms: Floats) -> Floats:
    terms = terms.reshape(*terms.shape[:-2], TERMS**2)
    terms = terms - terms[..., :1] * (_OF_FLAT / _OF_FLAT[0])
    contrast = np.linalg.norm(terms, axis=-1, keepdims=True) / _OF_FLAT[0]
    terms *= _WEIGHTS
    terms /= np.sqrt(np.sqrt(np.abs(terms) + 1e-6))  # so that no one edge dominates
    length = np.linalg.norm(terms, axis=-1, keepdims=True)
    return np.asarray(terms * ((contrast >= FLATTEST_PICTURE) / (length + 1e-9)))
