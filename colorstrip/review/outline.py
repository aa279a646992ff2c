"""Where two pictures of one moment differ by more than scaling and compression explain.

A placement is 2 x 3, from one picture's frame to the other's. Each runs from (0, 0) to (1, 1).
"""

from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from colorstrip.fingerprint.tones import fit_tones
from colorstrip.model.arrays import Floats, Pixels

type Box = tuple[float, float, float, float]  # left, top, right and bottom

FAINTEST = 7.0  # levels by which a change must stand out
BUSY_ERROR = 0.3  # of the contrast that both pictures have around a pixel
OUTSHONE = 0.25  # of the strongest change, under which another is taken for compression
ABOVE_NOISE = 2.5  # times the error that most of the picture stays under
NEARLY_WHOLE = 0.04  # of the frame, within which a fit may be of one whole frame on the other
JOINED = 0.03  # of the frame; marks closer than this, such as letters, get one outline
SMALLEST_WEIGHT = 150.0  # levels times pixels
MINOR = 0.08  # of the heaviest region's weight
MAX_BOXES = 6
EVERYWHERE = 0.4  # share of the frame from which all of it is outlined
ALL_OF_IT = (0.01, 0.018, 0.99, 0.982)  # just inside the edge, where its outline can be seen
_AROUND = np.ones((3, 3), np.uint8)


def warp(picture: Pixels, placement: Floats, size: tuple[int, int], fill: bool = False) -> Pixels:
    """The picture as it lies in the other frame. Beyond it is black, or with `fill` its edge."""
    across, down = np.hypot(*placement[:, :2] * np.reshape(size, (2, 1)))
    scaled = cv2.resize(
        picture, (max(round(across), 1), max(round(down), 1)), interpolation=cv2.INTER_AREA
    )
    matrix = _to_pixels(size) @ _square(placement) @ np.linalg.inv(_to_pixels(_size(scaled)))
    border = cv2.BORDER_REPLICATE if fill else cv2.BORDER_CONSTANT
    return np.asarray(cv2.warpAffine(scaled, matrix[:2], size, borderMode=border), np.uint8)


def fit_placement(head: Pixels, copy: Pixels, guess: Floats) -> Floats:
    """A match places a frame only to within a few per cent, which would outline every edge."""
    whole = np.round(guess)
    if np.abs(guess - whole).max() < NEARLY_WHOLE and abs(np.linalg.det(whole[:, :2])) == 1:
        options = [whole, guess]
    else:
        options = [guess]
    grey, to_pixels = _grey(copy), _to_pixels(_size(copy))
    inside = cv2.erode(warp(np.full_like(head, 255), guess, _size(copy))[..., 0] // 255, _AROUND)
    with suppress(cv2.error):  # a flat picture gives nothing to go by
        placed = _grey(warp(head, guess, _size(copy), True))
        start, until = np.eye(2, 3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT, 25, 0.0)
        _, shift = cv2.findTransformECC(placed, grey, start, cv2.MOTION_AFFINE, until, inside, 5)
        options.append((np.linalg.inv(to_pixels) @ _square(shift) @ to_pixels @ _square(guess))[:2])

    def misfit(placement: Floats) -> float:
        gap = grey - _grey(warp(head, placement, _size(copy), True))
        edges = np.abs(gap - cv2.blur(gap, (9, 9)))[inside > 0]  # a grade shifts whole areas
        error = float(edges.clip(0, 20).mean()) if edges.size else 0.0
        return error if placement is options[0] else 1.03 * error

    return np.asarray(min(options, key=misfit), np.float32)


def changes(copy: Pixels, head: Pixels, placement: Floats, same_footage: bool) -> Floats:
    """For each pixel of the copy, by how many levels its difference stands out, or 0."""
    ours, theirs = _smoothed(copy), _smoothed(warp(head, placement, _size(copy), True))
    inside = warp(np.full_like(head, 255), placement, _size(copy))[..., 0] == 255
    if same_footage and inside[::4, ::4].any():
        for channel in range(3):
            given, wanted = (each[::4, ::4, channel][inside[::4, ::4]] for each in (theirs, ours))
            theirs[..., channel] = fit_tones(given, wanted, noise=2.0, degree=1 if channel else 3)(
                theirs[..., channel]
            )
    # Codecs keep colour far less sharply than brightness.
    error = np.maximum(
        _apart(ours[..., :1], theirs[..., :1], 3), _apart(ours[..., 1:], theirs[..., 1:], 7)
    )
    noise = float(np.quantile(error[inside], 0.9)) if same_footage and inside.any() else 0.0
    # Beside the head's picture, only sharp marks count: bars and blurred surrounds are framing.
    marks = cv2.morphologyEx(_grey(copy), cv2.MORPH_GRADIENT, _AROUND) / 4
    seam = cv2.dilate(inside.astype(np.uint8), _AROUND, iterations=3) > 0
    within = cv2.erode(inside.astype(np.uint8), _AROUND, iterations=2) > 0
    error = np.where(within, error, np.where(seam, 0, marks))
    return np.asarray((error - FAINTEST - ABOVE_NOISE * noise).clip(0), np.float32)


def outline(excess: Floats) -> list[Box]:
    """Around the regions that stand out, the heaviest first."""
    rows, columns = excess.shape
    reach = max(round(JOINED * max(rows, columns)) | 1, 3)
    if (excess > 0).mean() > EVERYWHERE:
        return [ALL_OF_IT]
    excess = excess * (excess > OUTSHONE * excess.max())
    marked = cv2.dilate((excess > 0).astype(np.uint8), np.ones((reach, reach), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marked)
    weights = np.bincount(np.ravel(labels), excess.ravel())
    least = max(SMALLEST_WEIGHT, MINOR * weights.max())
    heaviest = [at for at in np.argsort(-weights)[:MAX_BOXES] if weights[at] >= least]
    return [
        (x / columns, y / rows, (x + width) / columns, (y + height) / rows)
        for x, y, width, height, _ in stats[heaviest].tolist()
    ]


def _apart(a: NDArray[Any], b: NDArray[Any], reach: int) -> NDArray[Any]:
    """How far each pixel of either picture lies outside the range of the other's around it."""
    around, gaps, spreads = np.ones((reach, reach), np.uint8), [], []
    for one, other in ((a, b), (b, a)):
        least, most = (np.atleast_3d(each(other, around)) for each in (cv2.erode, cv2.dilate))
        gaps += [one - most, least - one]
        spreads.append(most - least)
    allowed = BUSY_ERROR * np.minimum(*spreads)
    return np.asarray((np.max(gaps, axis=0) - allowed).max(axis=2).clip(0))


def _smoothed(picture: Pixels) -> Floats:
    """Brightness and two planes of colour."""
    return np.asarray(cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb), (3, 3), 0), "f4")


def _grey(picture: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.float32)


def _size(picture: NDArray[Any]) -> tuple[int, int]:
    return picture.shape[1], picture.shape[0]


def _square(placement: NDArray[Any]) -> NDArray[Any]:
    return np.vstack([placement, (0, 0, 1)])


def _to_pixels(size: tuple[int, int]) -> NDArray[Any]:
    """A pixel's coordinates are those of its centre."""
    return np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])
