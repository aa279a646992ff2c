"""First guesses at how two films line up, from pictures that look alike."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from colorstrip.align.footage import Footage
from colorstrip.align.geometry import box_to_box, inverse
from colorstrip.align.signals import nearest_rows
from colorstrip.fingerprint.descriptor import (
    ORIENTATIONS,
    WHOLE,
    Box,
    crops,
    describe_views,
    part_of,
    reorient,
)
from colorstrip.fingerprint.track import REEL_SAMPLES
from colorstrip.model.arrays import Flags, Floats, Ints

WEAKEST_SEED = 0.66  # cosine; unrelated pictures reach it too, so it only saves work
WEAKEST_CROP_SEED = 0.7  # higher, because among so many views chance does better
TURN_HANDICAP = 0.03  # so that a symmetrical picture is tried upright first
UNCOVERED: Box = (0.0, 0.0, 0.78, 0.8)  # the picture without its usual logo and subtitles
UNCOVERED_SEED = 0.86
ZOOMS: list[Box] = [crops(share, share)[0] for share in (1, 0.92, 0.86, 0.8)]
MAX_PROBES = 40
CROP_PROBES = 6
CROP_SEEDS = 3
SEED_PICTURES = 3
SEED_REACH = 30.0  # seconds; pictures further apart may be framed differently

CROP_SIZES = (1.0, 0.9, 0.81, 0.73, 0.65)  # that are tried everywhere
CENTRED_SIZES = (0.57, 0.5)
CROP_STEP, MAX_PLACES = 0.12, 7  # of a crop's side, between its places; and how many each way


@dataclass(frozen=True)
class Seed:
    """Samples of two films that look alike under a placement of the first in the second."""

    likeness: float
    rows: Ints
    columns: Ints
    placement: Floats
    part: Box = WHOLE  # of the first film's picture that is to be compared

    def reversed(self) -> Seed:
        return Seed(self.likeness, self.columns, self.rows, inverse(self.placement))


class Seeder:
    def __init__(self, x: Footage, y: Footage) -> None:
        self._x, self._y = x, y
        usable = np.flatnonzero(~x.flat)
        self._probes = spread(usable, max(MAX_PROBES, int(x.duration)))
        turned = reorient(x.described[self._probes]).reshape(-1, y.described.shape[1])
        nearest, likeness = nearest_rows(turned, y.described)
        self._nearest = nearest.reshape(ORIENTATIONS, -1)
        self._likeness = likeness.reshape(ORIENTATIONS, -1)
        self._likeness[1:] -= TURN_HANDICAP

    def whole_picture(self, wanted: Flags) -> Seed | None:
        """The best untried guess that a wanted sample of x shows in y uncropped."""
        likeness = self._likeness * wanted[self._probes]
        if likeness.max(initial=0) < WEAKEST_SEED:
            return None
        turn, probe = np.unravel_index(likeness.argmax(), likeness.shape)
        rows, columns = self._probes, self._nearest[turn]
        near = _near(self._y.times[columns], int(probe)) & _near(self._x.times[rows], int(probe))
        self._likeness[turn, near] = np.where(wanted[rows[near]], 0, self._likeness[turn, near])
        nearly_best = likeness[turn] * near - (likeness[turn, probe] - 0.1)
        chosen = np.argsort(-nearly_best)[: min(SEED_PICTURES, (nearly_best > 0).sum())]
        placement = box_to_box(
            self._x.box(rows[probe]), int(turn), self._y.box(int(columns[probe]))
        )
        return Seed(float(likeness[turn, probe]), rows[chosen], columns[chosen], placement)

    def cropped(self) -> list[Seed]:
        """Guesses that one film shows only a part of the other's picture, best first."""
        x, y = self._x, self._y
        y_rows = np.flatnonzero(~y.flat)
        if y.duration > 4 * x.duration:
            y_rows = np.unique(self._nearest[0])
        seeds = [
            *_crop_seeds(x, spread(self._probes, CROP_PROBES), y),
            *(seed.reversed() for seed in _crop_seeds(y, spread(y_rows, CROP_PROBES), x)),
        ]
        return sorted([*seeds, *self._uncovered()], key=lambda seed: -seed.likeness)[:CROP_SEEDS]

    def _uncovered(self) -> Iterator[Seed]:
        """On a nearly blank picture, a logo and a subtitle outweigh all else. Look past them."""
        x, y = self._x, self._y
        rows = spread(self._probes, CROP_PROBES)
        columns = spread(np.flatnonzero(~y.flat), MAX_PROBES)
        pictures = x.box(rows[0]), y.box(columns[0])
        here, there = (
            describe_views(film.track.luma[samples], _uncovered_parts(picture))
            for film, samples, picture in zip((x, y), (rows, columns), pictures, strict=True)
        )
        # Either film may be the one that is zoomed in.
        likeness = np.concatenate([here[0] @ there.swapaxes(1, 2), here[1:] @ there[0].T])
        parts = [(ZOOMS[0], zoom) for zoom in ZOOMS] + [(zoom, ZOOMS[0]) for zoom in ZOOMS[1:]]
        pooled = np.sort(likeness.max(axis=2))[:, -SEED_PICTURES:].mean(axis=1)
        if pooled[best := int(pooled.argmax())] >= UNCOVERED_SEED:
            chosen = np.argsort(-likeness[best].max(axis=1))[:SEED_PICTURES]
            nearest = columns[likeness[best, chosen].argmax(axis=1)]
            in_x, in_y = map(part_of, pictures, parts[best], strict=True)
            placement, part = box_to_box(in_x, 0, in_y), part_of(parts[best][0], UNCOVERED)
            yield Seed(float(pooled[best]), rows[chosen], nearest, placement, part)


def _uncovered_parts(picture: Box) -> list[Box]:
    return [part_of(part_of(picture, zoom), UNCOVERED) for zoom in ZOOMS]


def _crop_seeds(source: Footage, rows: Ints, target: Footage) -> Iterator[Seed]:
    by_bars = rows[np.argsort(source.track.bars[rows].sum(axis=1))]
    picture = source.box(by_bars[len(rows) // 2])
    narrower = target.aspect(target.usual_box(slice(None))) / source.aspect(picture)
    boxes = _crops_of(picture, round(math.log(narrower) * 25) / 25)
    views = describe_views(source.track.luma[rows], boxes)
    views = views.reshape(-1, target.described.shape[1])
    columns = spread(
        np.flatnonzero(~target.flat), int(np.clip(target.duration, MAX_PROBES, REEL_SAMPLES))
    )
    # Turning the target is far less work than turning every view.
    cosines = reorient(target.described[columns]).reshape(-1, views.shape[1]) @ views.T
    likeness = cosines.reshape(ORIENTATIONS, len(columns), len(boxes), len(rows))
    best = likeness.max(axis=1)
    pooled = np.sort(best, axis=2)[..., -SEED_PICTURES:].mean(axis=2)
    pooled[1:] -= TURN_HANDICAP
    for flat_index in np.argsort(-pooled, axis=None)[:CROP_SEEDS].tolist():
        turn, crop = divmod(flat_index, len(boxes))
        if pooled[turn, crop] >= WEAKEST_CROP_SEED:
            chosen = np.argsort(-best[turn, crop])[:SEED_PICTURES]
            nearest = columns[likeness[turn, :, crop].argmax(axis=0)[chosen]]
            placement = box_to_box(target.box(nearest[0]), turn, boxes[crop])
            yield Seed(float(pooled[turn, crop]), nearest, rows[chosen], placement).reversed()


@lru_cache(maxsize=64)
def _crops_of(picture: Box, log_narrower: float) -> tuple[Box, ...]:
    """The parts of a picture that a film of another shape may show whole."""
    shape = np.exp(-np.maximum([-log_narrower, log_narrower], 0))
    boxes = [box for size in CENTRED_SIZES for box in crops(*(size * shape).tolist())]
    for size in CROP_SIZES:
        width, height = sides = size * shape
        places = np.minimum(2 * np.round((1 - sides) / sides / CROP_STEP / 2) + 1, MAX_PLACES)
        lefts, tops = (
            np.linspace(0, 1 - side, int(count)) if count > 1 else [(1 - side) / 2]
            for side, count in zip(sides, places, strict=True)
        )
        boxes += [(left, top, left + width, top + height) for left in lefts for top in tops]
        boxes += crops(size, size) if log_narrower and size < 1 else []  # squeezed after all
    return tuple(part_of(picture, box) for box in boxes)


def spread(indices: Ints, most: int) -> Ints:
    """At most `most` of them, evenly spaced."""
    if len(indices) <= most:
        return indices
    return indices.take(((np.arange(most) + 0.5) * len(indices) / most).astype(int))


def _near(times: Floats, place: int) -> Flags:
    return np.asarray(np.abs(times - times.item(place)) < SEED_REACH)
