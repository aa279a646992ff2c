"""Where one film's frame lies in another's.

A placement is a 3 x 3 affine matrix that takes (x, y, 1) in one frame to the same point in the
other. Each frame runs from (0, 0) at its top left to (1, 1).
"""

import numpy as np

from colorstrip.fingerprint.descriptor import Box
from colorstrip.fingerprint.resample import resample_box, resampler
from colorstrip.fingerprint.track import SIDE
from colorstrip.model.arrays import Floats

type Transform = tuple[float, float, float, float, float, float]

RIM = 0.8 / SIDE  # of a picture; it mixes with the bars around it
SMALLEST_REGION = 0.18  # of the frame's side; less has too few pixels to judge by

_MIRROR = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])
_FLIP = np.array([[1.0, 0, 0], [0, -1, 1], [0, 0, 1]])
_SWAP = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 1]])


def onto(box: Box) -> Floats:
    """The placement of a whole frame in a box."""
    left, top, right, bottom = box
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def inverse(placement: Floats) -> Floats:
    """Several times faster than a general inverse."""
    (a, b, c), (d, e, f), _ = placement.tolist()
    scale = a * e - b * d
    a, b, d, e = a / scale, b / scale, d / scale, e / scale
    return np.array([[e, -b, b * f - c * e], [-d, a, c * d - a * f], [0, 0, 1]])


def transform_of(placement: Floats) -> Transform:
    """As a segment holds it."""
    (xx, xy, x0), (yx, yy, y0) = placement[:2].round(4).tolist()
    return xx, xy, x0, yx, yy, y0


def box_to_box(source: Box, orientation: int, target: Box) -> Floats:
    """The placement that turns `source` as `descriptor.reorient` does and lays it over `target`."""
    placement = inverse(onto(source))
    for bit, turn in enumerate((_MIRROR, _FLIP, _SWAP)):
        if orientation >> bit & 1:
            placement = turn @ placement
    return np.asarray(onto(target) @ placement)


def moved(placement: Floats, box: Box) -> Box:
    """Where a box lands, ignoring tilt."""
    (a, b, c), (d, e, f), _ = (placement @ onto(box)).tolist()
    x, y = c + (a + b) / 2, f + (d + e) / 2
    half_width, half_height = max(abs(a), abs(b)) / 2, max(abs(d), abs(e)) / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def grown(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


def shared_region(placement: Floats, here: Box, there: Box) -> Box | None:
    """The part of `here` that also shows in `there`, less its rim."""
    other = moved(inverse(placement), there)
    left, top = max(here[0], other[0]), max(here[1], other[1])
    right, bottom = min(here[2], other[2]), min(here[3], other[3])
    if min(right - left, bottom - top) < SMALLEST_REGION:
        return None
    return grown((left, top, right, bottom), -RIM)


def cut_out(pictures: Floats, placement: Floats, cells: int, blur: float = 1.0) -> Floats:
    """(n, cells, cells): the part of each picture on which `placement` lays a whole frame."""
    if abs(placement[0, 1] * placement[1, 0]) > abs(placement[0, 0] * placement[1, 1]):
        return cut_out(pictures, placement @ _SWAP, cells, blur).swapaxes(1, 2)
    (width, lean, left), (tilt, height, top), _ = placement.tolist()
    side = pictures.shape[-1]
    if max(abs(lean), abs(tilt)) < 1e-6:
        return resample_box(pictures, (left, top, left + width, top + height), cells, cells, blur)
    # A tilted cut is two shears: each line is resampled from its own starting point.
    rows = (np.arange(side)[:, None] + 0.5) / side
    starts = left + lean * (rows - top) / height
    across = resampler(starts, width - lean * tilt / height, cells, side, blur)
    narrowed = across @ pictures.transpose(1, 2, 0)
    starts = top + tilt * (np.arange(cells)[:, None] + 0.5) / cells
    down = resampler(starts, height, cells, side, blur)
    return np.asarray(down @ narrowed.swapaxes(0, 1)).T


def apart(first: Floats, second: Floats) -> float:
    """The farthest that two placements put one point from each other."""
    return float(np.abs((first - second) @ [[0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]]).max())
