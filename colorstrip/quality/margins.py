"""Whether what one copy shows outside another's picture is more picture, or padding.

Stored tracks settle most cases. A soft or empty margin may be a blurred surround or a wall out of
focus, a white border or the edge of a page: that takes one frame at full size.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from colorstrip.fingerprint.bars import BRIGHTEST_BAR
from colorstrip.fingerprint.descriptor import Box
from colorstrip.model.arrays import Floats
from colorstrip.model.errors import UnreadableError

type Margin = Literal["padding", "doubtful", "picture"]

THINNEST = 0.031  # of the frame; less holds nothing of the film
MISPLACED = 0.25  # of the deepest margin, by which the match may misplace another edge
EVEN = 2.0  # levels by which the pixels of a plain surround differ
RIPPLE = 0.1  # of a step, by which a stored track varies next to it
SEAM = 3.0  # times the change beside it, which the edge of an inset picture exceeds
SOFT = 0.5  # of the picture's detail, which a blurred surround stays under
SHARP = 12.0  # levels from one pixel to the next, which nothing blurred or plain has


class _Surround(NamedTuple):
    """Shares of one margin."""

    plain: float
    sharp: float
    seam: float  # of its inner edge


def judge_by_track(pictures: Floats, inner: Box) -> Margin:
    """Of the part of (n, rows, columns) small pictures that lies outside `inner`."""
    verdicts = [_judge_side(*side) for side in _sides(pictures, inner)]
    return next((each for each in ("picture", "doubtful") if each in verdicts), "padding")


def shows_picture(path: str, time: float, inner: Box) -> bool:
    """The same from one frame of the file."""
    from colorstrip.media.frames import PlaneReader, decode_between

    for _, frame in decode_between(path, time, time + 2):
        planes = PlaneReader()(frame)
        picture = planes.upright.apply(planes.y)
        step = -(-max(picture.shape) // 1280)
        sides = _sides(picture[None, ::step, ::step].astype(np.float32), inner)
        return _hold_picture([_measure(side[0], depth) for side, depth in sides])
    raise UnreadableError("it has no frame there")


def _sides(pictures: Floats, inner: Box) -> Iterator[tuple[Floats, float]]:
    """Each margin, turned to be at the top, with its depth in pixels."""
    _, height, width = pictures.shape
    left, top, right, bottom = inner
    level = pictures[:, :, round(left * width) : round(right * width)]
    upright = pictures[:, round(top * height) : round(bottom * height)].swapaxes(1, 2)
    shares = top, 1 - bottom, left, 1 - right
    thinnest = max(THINNEST, min(MISPLACED * max(shares), 2 * THINNEST))
    for side, share in zip((level, level[:, ::-1], upright, upright[:, ::-1]), shares, strict=True):
        if share >= thinnest and side.shape[2] > 2:
            yield side, share * side.shape[1]


def _judge_side(pictures: Floats, depth: float) -> Margin:
    last = max(int(depth - 0.7), 1)
    first = min(int(depth + 1.2), pictures.shape[1] - 1)
    # A mean over rows, in which the ripple next to a sharp edge cancels.
    margin = pictures[:, : max(last - 1, 1)].mean(axis=1)
    varied = float(np.abs(margin - np.median(margin)).mean())
    step = np.abs(pictures[:, first] - pictures[:, last - 1]).mean(axis=0)
    beside = np.abs(pictures[:, last - 1] - pictures[:, max(last - 4, 0)]).mean(axis=0)
    seamed = (step > SEAM * beside + EVEN).mean() > 0.5
    if seamed and varied < RIPPLE * step.mean():
        return "padding"
    # A page or a card stands still, right up to a picture that moves.
    outer, inner = pictures[:, max(last - 2, 0)].std(axis=0), pictures[:, first].std(axis=0)
    if pictures[:, :last].std(axis=0).mean() < EVEN and (inner > SEAM * outer + EVEN).mean() > 0.5:
        return "padding"
    if varied < EVEN:
        return "padding" if np.median(margin) <= BRIGHTEST_BAR else "doubtful"
    soft = _detail(pictures[:, :last]) < SOFT * _detail(pictures[:, first : first + last])
    return "doubtful" if seamed or soft else "picture"


def _detail(pictures: Floats) -> float:
    return float(np.abs(np.diff(pictures, 2)).mean())


def _hold_picture(sides: list[_Surround]) -> bool:
    """Padding is plain, perhaps with a heading; or it is soft, and ends at a straight seam."""
    unplain = [s for s in sides if not (s.plain > 0.998 or (s.plain > 0.7 and s.seam > 0.8))]
    if any(side.sharp >= 0.001 for side in unplain):
        return True
    # Against a wall or the sky a blurred surround leaves no seam, so one side speaks for all.
    return bool(unplain) and max(side.seam for side in unplain) <= 0.3


def _measure(picture: Floats, depth: float) -> _Surround:
    reach = max(round(len(picture) * 0.02), 3)  # the match places the seam no better
    margin = picture[: max(round(depth) - reach, 2)]
    plain = float((np.abs(margin - np.median(margin)) <= EVEN).mean())
    sharp = float((np.abs(np.diff(margin)) > SHARP).mean())
    steps = np.abs(np.diff(picture[: round(depth) + reach + 1], axis=0))
    usual = steps[: len(margin)].mean(axis=0)
    seam = float((steps[len(margin) - 1 :] > SEAM * usual + 2 * EVEN).mean(axis=1).max())
    return _Surround(plain, sharp, seam)
