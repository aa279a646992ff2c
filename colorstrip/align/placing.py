"""From a seed's rough placement to one under which the pictures coincide."""

from dataclasses import dataclass

import numpy as np

from colorstrip.align import geometry
from colorstrip.align.fitting import FINE, ROUGH, fit
from colorstrip.align.footage import Footage
from colorstrip.align.seeds import Seed
from colorstrip.align.signals import Signal, dots
from colorstrip.fingerprint.descriptor import Box, part_of
from colorstrip.model.arrays import Floats

EXACT_LOOK = 0.975  # needs no fitting
UPRIGHT_LOOK = 0.95  # needs no tilt
# What a true pair reaches as guessed, after a rough fit and at the end. Most pairs are false,
# and these drop them early.
WEAKEST_LOOKS = (0.5, 0.64, 0.72)
WHOLE_SHARE = 0.85  # of a picture's area; a region with less is a crop of it
# A copy is a crop of its source or holds it, so one of the two shows whole. Two moments of a slow
# pan coincide too, but only in a part of each.
MIN_SHARE = 0.72


@dataclass(frozen=True)
class Placed:
    placement: Floats  # of x's frame in y's
    region: Box  # the part of x's frame that both show
    look: float
    shares: tuple[float, float]  # of x's picture and of y's that the region is

    @property
    def reframed(self) -> bool:
        return min(self.shares) < WHOLE_SHARE

    @property
    def in_x(self) -> Floats:
        return geometry.onto(self.region)

    @property
    def in_y(self) -> Floats:
        return np.asarray(self.placement @ self.in_x)


def place(x: Footage, y: Footage, seed: Seed) -> Placed | None:
    boxes = part_of(x.box(seed.rows[0]), seed.part), y.box(seed.columns[0])
    as_guessed, roughly, at_last = WEAKEST_LOOKS
    guessed = _judge(x, y, seed, seed.placement, boxes)
    if guessed is None or guessed.look < as_guessed:
        return None
    pictures = x.track.luma[seed.rows], y.track.luma[seed.columns]
    best = guessed
    # Each freedom has to earn its place by closing this share of the gap that is left.
    for tilted, needless, must_close in ((False, EXACT_LOOK, 0.1), (True, UPRIGHT_LOOK, 0.25)):
        if best.look >= needless or (tilted and best.look < roughly):
            break
        enough = 1 - (1 - best.look) * (1 - must_close)
        placement = best.placement
        for grid in (ROUGH, FINE):
            placement = fit(pictures, placement, boxes, grid, tilted)
            fitted = _judge(x, y, seed, placement, boxes)
            if fitted is None or fitted.look < max(roughly, best.look - 0.02):
                break
            if fitted.look > max(enough, best.look):
                best = fitted
    return best if best.look >= at_last else None


def _judge(
    x: Footage, y: Footage, seed: Seed, placement: Floats, boxes: tuple[Box, Box]
) -> Placed | None:
    if (region := geometry.shared_region(placement, *boxes)) is None:
        return None
    in_x = geometry.onto(region)
    looks = Signal.of(x, seed.rows, in_x).look, Signal.of(y, seed.columns, placement @ in_x).look
    with_rim = geometry.area(geometry.grown(region, geometry.RIM))
    scale = abs(float(np.linalg.det(placement)))
    shares = with_rim / geometry.area(boxes[0]), with_rim * scale / geometry.area(boxes[1])
    if max(shares) < MIN_SHARE:
        return None
    return Placed(placement, region, float(dots(*looks).mean()), shares)


def signals_under(
    placement: Floats, x: Footage, y: Footage, rows: slice, columns: slice
) -> tuple[Signal, Signal] | None:
    """Those samples of each film, cut to what both frames show."""
    boxes = (film.usual_box(samples) for film, samples in ((x, rows), (y, columns)))
    if (region := geometry.shared_region(placement, *boxes)) is None:
        return None
    in_x = geometry.onto(region)
    return Signal.of(x, rows, in_x), Signal.of(y, columns, placement @ in_x)
