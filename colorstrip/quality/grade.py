"""How a copy's colours differ from its keep's across the whole picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from colorstrip.fingerprint.tones import fit_tones
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.quality.framing import shrink
from colorstrip.quality.pairing import Frame

CELLS = (32, 20)  # so large that compression keeps the colour of each
FIT_FRAMES = 6
NEGLIGIBLE = (0.9, 0.7)  # levels of brightness and of colour; less is not worth taking out
GRADED = (1.8, 1.0)  # the same; more is no rounding between colour spaces
WIDESPREAD = 0.35  # share of the cells
CLIPPED = 1.5  # levels from the copy's darkest or lightest
# From YCbCr by BT.601 to YCbCr by BT.709. A change of picture size may bring either.
_TO_BT709 = np.array([[1, -0.1182, -0.2127], [0, 1.0186, 0.1146], [0, 0.0750, 1.0253]])
_CONVERSIONS = (np.eye(3), _TO_BT709, np.linalg.inv(_TO_BT709))


@dataclass(frozen=True)
class Grade:
    """What makes the keep's colours the copy's."""

    tones: Floats  # (256,) the brightness for each of the keep's
    mix: Floats  # (3, 4) what Y, Cb and Cr then gain from Y - 128, Cb - 128, Cr - 128 and 1
    bounds: tuple[float, float]  # of the copy's brightness, where it is clipped
    strength: float  # above 1, more than a rounding between colour spaces

    def apply(self, frame: Frame) -> tuple[Pixels, Pixels]:
        small = cv2.resize(frame.luma, frame.chroma.shape[1::-1], interpolation=cv2.INTER_AREA)
        colours = np.dstack([small, frame.chroma]).astype(np.float32) - 128
        gains = cv2.transform(colours, self.mix)
        lift = cv2.resize(np.ascontiguousarray(gains[..., 0]), frame.luma.shape[::-1])
        luma = (cv2.LUT(frame.luma, self.tones) + lift).clip(*self.bounds)
        chroma = (frame.chroma + gains[..., 1:]).clip(0, 255)
        return (luma + 0.5).astype(np.uint8), (chroma + 0.5).astype(np.uint8)


def fit_grade(pairs: Sequence[tuple[Frame, Frame]], converted: bool) -> Grade | None:
    """From frames of the copy and their twins. None if their colours are the same.

    `converted` says that the two may be in different colour spaces.
    """
    chosen = pairs[:: -(-len(pairs) // FIT_FRAMES)]
    wanted, given = (np.vstack(list(map(_cells, side))) for side in zip(*chosen, strict=True))
    if _size(wanted - given, NEGLIGIBLE) < 1:
        return None
    darkest, lightest = np.quantile(wanted[:, 0], (0, 1))
    free = (wanted[:, 0] > darkest + CLIPPED) & (wanted[:, 0] < lightest - CLIPPED)
    free |= free.mean() < 0.1
    curve = fit_tones(given[free, 0], wanted[free, 0])
    toned = np.column_stack([curve(given[:, 0]), given[:, 1:]])
    terms = np.column_stack([given - 128, np.ones(len(given))])
    left, mix = wanted - toned, np.zeros((4, 3))
    for _ in range(3):
        misfit = np.abs(left - terms @ mix).sum(axis=1)
        weights = free / (1 + (misfit / (2 * np.median(misfit) + 0.6)) ** 2)
        weighted = terms.T * weights
        mix = np.linalg.solve(weighted @ terms + np.diag([50, 50, 50, 1e-3]), weighted @ left)
    fitted = toned + terms @ mix
    # A grade is seen all over the picture. What is seen in a few cells was laid over them.
    moved = np.abs(wanted - given).max(axis=1) > NEGLIGIBLE[0]
    if moved.mean() < WIDESPREAD:
        return None
    if _size(fitted - given, NEGLIGIBLE) < 1:
        return None
    plain = [(given - 128) @ each.T + 128 for each in _CONVERSIONS[: 3 if converted else 1]]
    strength = min(_size(fitted - colours, GRADED) for colours in plain)
    seen = [cv2.minMaxLoc(copy.luma)[:2] for copy, _ in pairs]
    bounds = min(low for low, _ in seen), max(high for _, high in seen)
    tones = curve(np.arange(256, dtype=np.float32)).astype(np.float32)
    return Grade(tones, mix.T.astype(np.float32), bounds, strength)


def _cells(frame: Frame) -> Floats:
    """(n, 3) Y, Cb and Cr."""
    planes = [shrink(plane, CELLS) for plane in (frame.luma, frame.chroma)]
    return np.dstack(planes).reshape(-1, 3).astype(np.float32)


def _size(shifts: Floats, limits: tuple[float, float]) -> float:
    """Of (n, 3) changes of colour, as a multiple of the limits for brightness and colour."""
    squares = np.square(shifts).mean(axis=0)
    return float(max(np.sqrt(squares[0]) / limits[0], np.sqrt(squares[1:].mean()) / limits[1]))
