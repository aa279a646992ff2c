"""The part of the picture that two files both show, cut from each to the pixel."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from colorstrip.fingerprint.descriptor import WHOLE, Box
from colorstrip.media.frames import Planes
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.orientation import Orientation
from colorstrip.quality.alignment import MISFIT, Alignment

Size = tuple[int, int]  # width and height

FIT_SIDE = 480  # pixels along the longer side, at the most, on which a framing is judged
FIRST_STEP = 0.016  # of the frame: about what a match between two tracks may be out by
MAX_STEPS = 6  # of one size
CLEARLY_BETTER = 0.9  # of a plain framing's error, that a fitted one must get under
FAINTEST = 3.0  # levels of contrast; a picture with less is flat, and its pattern is noise
SMALLEST_SIDE = 16  # pixels

cv2.setNumThreads(0)  # the pool has a worker for each core already


class View(NamedTuple):
    """A box of one file's upright frame, turned to lie as the other file's does."""

    box: Box  # after the turn
    turn: Orientation = Orientation()

    def crop(self, plane: Pixels, upright: Orientation, box: Box | None = None) -> Pixels:
        """With no copy."""
        left, top, right, bottom = box or self.box
        turned = self.turn.apply(upright.apply(plane))
        rows, columns = turned.shape
        return turned[
            round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)
        ]

    def size(self, frame: Planes) -> Size:
        rows, columns = self.crop(frame.y, frame.upright).shape
        return columns, rows

    def cut(
        self, plane: Pixels, upright: Orientation, size: Size, box: Box | None = None
    ) -> Pixels:
        """Scaled to a size. It is scaled as it is stored, where its rows are in one piece."""
        stored = upright.undo(self.turn.undo(self.crop(plane, upright, box)))
        small = shrink(stored, size[::-1] if upright.swap != self.turn.swap else size)
        return np.ascontiguousarray(self.turn.apply(upright.apply(small)))


class Framing(NamedTuple):
    frame_of_b: Box  # where b's frame lies in a's, which it may overlap
    turn: Orientation  # what makes b lie as a does

    @property
    def views(self) -> tuple[View, View]:
        left, top, right, bottom = self.frame_of_b
        shared = max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)
        width, height = right - left, bottom - top
        x0, y0, x1, y1 = shared
        in_b = (x0 - left) / width, (y0 - top) / height, (x1 - left) / width, (y1 - top) / height
        return View(shared), View(in_b, self.turn)

    def common_size(self, a: Planes, b: Planes) -> Size:
        """The most pixels that both have for what they share."""
        (width_a, height_a), (width_b, height_b) = self.views[0].size(a), self.views[1].size(b)
        return min(width_a, width_b), min(height_a, height_b)

    def cut(self, a: Planes, b: Planes, size: Size) -> tuple[Pixels, Pixels]:
        """The brightness of both."""
        in_a, in_b = self.views
        return in_a.cut(a.y, a.upright, size), in_b.cut(b.y, b.upright, size)


def shrink(picture: Pixels, size: Size) -> Pixels:
    """The mean over each new pixel's area. Halving is many times faster, where it does no harm."""
    while True:
        rows, columns = picture.shape[:2]
        half = columns // 2, rows // 2
        roomy = half == size or (half[0] >= 2 * size[0] and half[1] >= 2 * size[1])
        if rows % 2 or columns % 2 or not roomy:
            break
        picture = np.asarray(cv2.resize(picture, half, interpolation=cv2.INTER_AREA), np.uint8)
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)


def scaled(size: Size, factor: float) -> Size:
    return max(round(size[0] * factor), 2), max(round(size[1] * factor), 2)


def standardised(picture: Pixels) -> Floats:
    """Flattened, so that the distance between two says little of their brightness or contrast."""
    levels = picture.astype(np.float32).ravel()
    levels -= levels.mean()
    return np.asarray(levels / np.sqrt(levels @ levels + FAINTEST**2 * len(levels)))


def likely_framings(alignment: Alignment, aspect_a: float, aspect_b: float) -> list[Framing]:
    """The plain ones, scaled or in bars, and last the match's. The likeliest is also put first."""
    found = np.array(alignment.frame_of_b)
    wider = (1 / aspect_b if alignment.turn.swap else aspect_b) / aspect_a
    boxes = [WHOLE]
    if abs(np.log(wider)) > 0.01:
        boxes += [_centred(wider, 1), _centred(1, 1 / wider)]
    nearest = min(boxes, key=lambda box: np.abs(found - box).max())
    near = np.abs(found - nearest).max() < MISFIT * max(nearest[2:])
    boxes.append(alignment.frame_of_b)
    return [Framing(box, alignment.turn) for box in (nearest if near else boxes[-1], *boxes)]


def fit_framing(twins: Sequence[tuple[Planes, Planes]], likely: Sequence[Framing]) -> Framing:
    """Moves each edge while that brings frames of one instant closer. A plain one wins a tie."""
    rough, first = likely[0], twins[0][0]
    size = rough.common_size(*twins[0])
    pixels = np.tile(View(WHOLE).size(first), 2)
    finest = scaled(size, min(FIT_SIDE / max(size), 0.5))

    @lru_cache(maxsize=32)  # moving an edge changes the view of only one of the two
    def seen(side: int, view: View, cells: Size) -> Floats:
        frames = (twin[side] for twin in twins)
        return np.array([standardised(view.cut(each.y, each.upright, cells)) for each in frames])

    def error(box: Floats, cells: Size) -> float:
        framing = rough._replace(frame_of_b=tuple(box.tolist()))
        if min(box[2:] - box[:2]) <= 0 or min(framing.common_size(*twins[0])) < SMALLEST_SIDE:
            return np.inf
        in_a, in_b = framing.views
        return cv2.norm(seen(0, in_a, cells), seen(1, in_b, cells), cv2.NORM_L1)

    def descend(box: Floats, steps: Floats, cells: Size, rounds: int) -> Floats:
        least = error(box, cells)
        for _ in range(rounds):
            before = box
            for nudge in (*np.diag(steps), *-np.diag(steps)):
                if (tried := error(box + nudge, cells)) < least:
                    box, least = box + nudge, tried
            if box is before:
                break
        return box

    *plains, found = (np.array(each.frame_of_b, float) for each in likely[1:])
    plain = min(plains, key=lambda box: error(box, finest))
    as_it_is = error(plain, finest)
    box = min(found, descend(plain, 1 / pixels, finest, 1), key=lambda box: error(box, finest))
    if error(box, finest) < as_it_is:
        step = FIRST_STEP
        while step * pixels.max() > 1:
            cells = scaled(finest, min(1 / (step * max(finest)), 1))
            box, step = descend(box, np.full(4, step), cells, MAX_STEPS), step / 2
        box = descend(box, 0.5 / pixels, finest, MAX_STEPS)
    best = box if error(box, finest) < CLEARLY_BETTER * as_it_is else plain
    return rough._replace(frame_of_b=tuple(best.tolist()))


def _centred(width: float, height: float) -> Box:
    return (1 - width) / 2, (1 - height) / 2, (1 + width) / 2, (1 + height) / 2
