"""Footage that is shown in a part of a frame: which panes to compare, and what a match fills."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from colorstrip.align import geometry
from colorstrip.align.footage import Footage
from colorstrip.align.placing import UPRIGHT_LOOK, WHOLE_SHARE
from colorstrip.align.seeds import spread
from colorstrip.align.segments import reverse
from colorstrip.align.signals import Signal, dots
from colorstrip.fingerprint.descriptor import WHOLE, Box, reorient
from colorstrip.fingerprint.track import SIDE, Pane
from colorstrip.model.arrays import Floats
from colorstrip.results import Segment

PROBES = 12
MAX_VIEWS = 3
WEAKEST_PANES = 0.8  # cosine for a pane against a pane; against a whole frame, crops are tried too
MORE_THAN_A_PANE = 1.15  # times its area
MAIN_PICTURE = 0.62  # of the frame; what is left is room for a caption or a ticker, and no film
UPRIGHT = 0.015  # of the frame, by which a pane's corners may miss those of a box
SAME_BOX = 0.7  # the area that two boxes have in common, over what they cover
MOST_FILLED = 0.75  # so that a film which shows another amid other things is never its duplicate
CENTRE: Box = (0.46, 0.46, 0.54, 0.54)
SMALLEST_PART = 0.04  # of the frame
OTHER_FOOTAGE = 0.45  # look
MOSTLY_OTHER, SMALLEST_SURROUND = 0.7, 0.12  # of a pane's surround, and of the frame
CENTRED = 0.05  # of the frame, by which a picture on a blur of itself may miss the middle
# A card may have a caption. Past this share of it changing by so many levels, it is footage.
CARD_CHANGES, CARD_LEVELS = 0.1, 24
CARD_RIM = 3 / SIDE  # next to a pane, where packing smears the picture


class View(NamedTuple):
    """A film's whole frame, or one of its panes."""

    footage: Footage
    pane: Pane | None = None


def likely_views(a: Footage, b: Footage) -> list[tuple[View, View]]:
    """The pairs of views with a pane in them, the most alike first."""
    first, second = (
        [View(film), *map(View, film.panes, film.track.panes, strict=True)] for film in (a, b)
    )
    pairs = [(_likeness(*pair), pair) for pair in list(product(first, second))[1:]]
    pairs = [each for each in pairs if each[0] >= WEAKEST_PANES or not all(v.pane for v in each[1])]
    return [pair for _, pair in sorted(pairs, key=lambda each: -each[0])[:MAX_VIEWS]]


def in_frames(
    segment: Segment, views: tuple[View, View], films: tuple[Footage, Footage]
) -> Segment:
    """From a segment between two views, to one between the films."""
    if views[0].pane or views[1].pane:
        outer = [np.eye(3) if view.pane is None else view.pane.placement for view in views]
        whole = outer[1] @ segment.placement @ np.linalg.inv(outer[0])
        inside = geometry.shared_region(segment.placement, WHOLE, WHOLE) or WHOLE
        affine = _affine(whole, outer[0] @ geometry.onto(inside))
        segment = replace(segment, transform=geometry.transform_of(affine))
    sides = (segment, films), (reverse([segment])[0], films[::-1])
    first, second = (_filled(*side, view.pane) for side, view in zip(sides, views, strict=True))
    return replace(segment, fills=(first, second))


def _likeness(first: View, second: View) -> float:
    few, many = sorted((first.footage, second.footage), key=lambda each: len(each.times))
    probes = few.described[spread(np.arange(len(few.times)), PROBES)]
    return float(np.sort((reorient(probes) @ many.described.T).max(axis=(0, 2)))[-3:].mean())


def _filled(segment: Segment, films: tuple[Footage, Footage], matched: Pane | None) -> float:
    """The share of a's frame that the footage fills, unless that frame shows nothing else."""
    if matched:
        return 1.0 if _is_on_a_card(matched, films[0]) else _share(_box(matched))
    boxes = [
        film.usual_box(film.within(span))
        for film, span in zip(films, (segment.a, segment.b), strict=True)
    ]
    region = geometry.shared_region(segment.placement, *boxes) or WHOLE
    all_of_it = (
        geometry.area(region) > WHOLE_SHARE * geometry.area(boxes[0])
        and segment.evidence.picture > UPRIGHT_LOOK
    )
    panes = films[0].track.panes
    for pane in panes:
        if not pane.alone and _is_laid_over(_common(_box(pane), region), segment, films):
            return min(round(1 - _share(_box(pane)), 2), MOST_FILLED)
    for pane in () if all_of_it else panes:
        if _overlap(_box(pane), region) > SAME_BOX and not _has_one_like(pane, segment, films[1]):
            return 1.0 if _is_on_a_card(pane, films[0]) else _share(region)
    for pane in panes:
        if _differs_around(_box(pane), region, segment, films) and _has_company(pane, films[0]):
            return _share(_box(pane))
    # Two parts of one frame that miss its centre may be two films side by side.
    return 1.0 if _is_within(CENTRE, region) else _share(region)


def _is_on_a_card(pane: Pane, film: Footage) -> bool:
    box = _box(pane)
    upright = geometry.apart(_affine3(pane.placement), geometry.onto(box)) < UPRIGHT
    if not upright or float(np.abs(pane.placement[2, :2]).max()) >= 2 * UPRIGHT:
        return False
    if geometry.area(box) > MAIN_PICTURE:
        return True
    # Sky and asphalt are as plain as a card. A blur moves as they do, but has its picture centred.
    centred = max(abs(box[0] + box[2] - 1), abs(box[1] + box[3] - 1)) < 2 * CENTRED
    return pane.alone and (centred or _is_still_around(box, film))


def _has_company(pane: Pane, film: Footage) -> bool:
    """Whether a picture surrounds it. Dim footage passes for plain, but it moves."""
    return not (pane.alone and (_is_on_a_card(pane, film) or _is_still_around(_box(pane), film)))


def _is_still_around(box: Box, film: Footage) -> bool:
    left, top, right, bottom = (max(round(at * SIDE), 0) for at in geometry.grown(box, CARD_RIM))
    around = np.ones((SIDE, SIDE), bool)
    around[top:bottom, left:right] = False
    changes: Floats = np.ptp(film.track.luma[~film.flat], axis=0)
    return bool((changes[around] > CARD_LEVELS).sum() <= CARD_CHANGES * around.sum())


def _has_one_like(pane: Pane, segment: Segment, other: Footage) -> bool:
    """Whether the other film shows this pane with its surround too, so that it is no repost's."""
    picture = other.usual_box(other.within(segment.b))
    shown = _common(geometry.moved(geometry.inverse(segment.placement), picture), WHOLE)
    bare = geometry.area(shown) < MORE_THAN_A_PANE * geometry.area(_box(pane))
    there = geometry.moved(segment.placement, _box(pane))
    return not bare or any(
        _overlap(there, _box(each)) > SAME_BOX
        for each in other.track.panes
        if each.alone == pane.alone and not _is_on_a_card(each, other)
    )


def _differs_around(
    box: Box, region: Box, segment: Segment, films: tuple[Footage, Footage]
) -> bool:
    """Whether the films meet only in a box. A bright inset can make whole frames seem to agree."""
    left, top, right, bottom = geometry.grown(box, CARD_RIM)
    sides = (0, 0, 1, top), (0, bottom, 1, 1), (0, top, left, bottom), (right, top, 1, bottom)
    strips = [_common(side, region) for side in sides]
    other = sum(geometry.area(each) for each in strips if _is_laid_over(each, segment, films))
    return other > max(MOSTLY_OTHER * sum(map(geometry.area, strips)), SMALLEST_SURROUND)


def _is_laid_over(part: Box, segment: Segment, films: tuple[Footage, Footage]) -> bool:
    """Whether a part of a's frame shows something else than b does in that place."""
    rows = spread(np.arange(len(films[0].times))[films[0].within(segment.a)], PROBES)
    if not len(rows) or geometry.area(part) < SMALLEST_PART:
        return False
    columns = np.searchsorted(films[1].edges[1:-1], segment.time_map.at(films[0].times[rows]))
    box = geometry.onto(part)
    here, there = (
        Signal.of(films[0], rows, box),
        Signal.of(films[1], columns, segment.placement @ box),
    )
    return float(np.median(dots(here.look, there.look))) < OTHER_FOOTAGE


def _affine(homography: Floats, region: Floats) -> Floats:
    """(2, 3) the affine map that is closest to a homography, over the image of a unit square."""
    points = region @ np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])
    points, targets = (each / each[2] for each in (points, homography @ points))
    return np.asarray(targets[:2] @ np.linalg.pinv(points))


def _affine3(homography: Floats) -> Floats:
    return np.vstack([_affine(homography, np.eye(3)), (0, 0, 1)])


def _box(pane: Pane) -> Box:
    return geometry.moved(_affine3(pane.placement), WHOLE)


def _share(box: Box) -> float:
    return min(round(geometry.area(box), 2), MOST_FILLED)


def _overlap(one: Box, other: Box) -> float:
    shared = geometry.area(_common(one, other))
    return shared / (geometry.area(one) + geometry.area(other) - shared)


def _is_within(inner: Box, outer: Box) -> bool:
    return geometry.area(_common(inner, outer)) > WHOLE_SHARE * geometry.area(inner)


def _common(one: Box, other: Box) -> Box:
    left, top = max(one[0], other[0]), max(one[1], other[1])
    return left, top, max(min(one[2], other[2]), left), max(min(one[3], other[3]), top)
