"""Finds the pictures inside a frame: a player in a page, an inset, one side of a split screen.

A pane is a quadrilateral whose sides are straight edges that stay put, or the frame's own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from colorstrip.fingerprint.bars import find_bars
from colorstrip.fingerprint.seams import Edges, Seams, shake
from colorstrip.fingerprint.track import SIDE, Pane, Track
from colorstrip.fingerprint.weights import WEIGHTS
from colorstrip.model.arrays import Flags, Floats, Ints, Pixels

PICTURES = 12
MIN_PICTURES = 8  # in under two seconds, any edge stays put
BLANK_LEVELS = 6.0
MAX_PANES = 2  # and one more inside the first
AREAS = (0.06, 0.9)  # of the frame, as far as it is visible
SHAPES = (0.36, 3.1)  # width over height
USUAL_SHAPES = np.log([16 / 9, 4 / 3, 1, 3 / 4, 9 / 16])
MAX_SLANT = 0.3  # radians between opposite sides
WEAKEST_SIDE = 0.5  # share of it along which an edge runs
WEIGHED, HOPELESS = 10, 10.8  # outlines; and the log odds by its edges under which one is not
SAME_PANE = 0.6  # the area that two have in common, over what they cover
ODDS = WEIGHTS["pane"]
PLAIN_LEVELS = 2.0  # of fine detail
# By the pane's area, the share of its surround that is plain if that is a card, and not a page.
PLAIN_SHARES = (0.45, 0.65), (0.93, 0.6)
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


class Outline(NamedTuple):
    placement: Floats  # 3 x 3 homography from the pane to the frame; each runs from 0 to 1
    aspect: float
    alone: bool  # what surrounds it is a card or a blur, and no other picture


def cut_panes(details: Pixels, track: Track) -> tuple[Pane, ...]:
    """Given the luma of each of a track's samples, at a larger size."""
    if not len(rows := telling_samples(track)):
        return ()
    bars = np.median(track.bars[rows], axis=0) / SIDE
    panes = []
    for placement, aspect, alone in find_panes(
        details[rows].astype(np.float32), track.aspect, bars
    ):
        corners = cv2.perspectiveTransform(
            _CORNERS[None], _to_pixels(details.shape[1]) @ placement
        )[0]
        by_hand = (
            np.abs(placement[[0, 1], [1, 0]]).max() > 0.005
            and 0 < corners.min() < corners.max() < details.shape[1]
        )
        luma = rectify(
            details,
            placement,
            SIDE,
            shake(details, np.asarray(corners, float)) if by_hand else None,
        )
        inside = Track(track.duration, aspect, track.times, luma, 0 * track.chroma, find_bars(luma))
        panes.append(Pane(placement, alone, inside))
    return tuple(panes)


def telling_samples(track: Track) -> Ints:
    """Some from all over the film, if it has enough that are not blank."""
    shown = np.flatnonzero(np.ptp(track.luma[:, ::4, ::4], axis=(1, 2)) > BLANK_LEVELS)
    if len(shown) < MIN_PICTURES:
        return shown[:0]
    return shown.take(np.unique(np.linspace(0, len(shown) - 1, PICTURES).astype(int)))


def find_panes(pictures: Floats, aspect: float, bars: Floats) -> list[Outline]:
    """Best first. `bars` are the shares of black bar at the sides and above, which make no pane."""
    found = _outlines(pictures, aspect, bars)
    if found:
        outer = found[0]
        inside = rectify(pictures, outer.placement, pictures.shape[1])
        for inner in _outlines(inside, outer.aspect, np.zeros(2))[:1]:
            if inner.alone:
                found.append(Outline(outer.placement @ inner.placement, inner.aspect, outer.alone))
    return found


def rectify(
    pictures: Floats | Pixels, placement: Floats, side: int, shifts: Floats | None = None
) -> Floats:
    """(n, side, side): the pane, upright. What lies outside the frame is filled in smoothly."""
    size = pictures.shape[1]
    mapping = _to_pixels(size) @ placement @ np.linalg.inv(_to_pixels(size))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    shown = cv2.warpPerspective(
        np.ones((size, size), np.float32), mapping, (size, size), flags=flags
    )
    shown = (shown > 0.4).astype(np.float32)
    cut_off = shown.mean() < 0.98
    spread = cv2.blur(shown, (size // 3, size // 3))
    panes = np.empty((len(pictures), side, side), np.float32)
    for index, (pane, picture) in enumerate(zip(panes, pictures, strict=True)):
        moved = mapping if shifts is None else mapping + np.outer([*shifts[index], 0], mapping[2])
        upright = cv2.warpPerspective(
            picture.astype(np.float32),
            moved,
            (size, size),
            flags=flags,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if cut_off:
            near = cv2.blur(upright * shown, (size // 3, size // 3)) + 0.01 * upright.mean()
            upright = np.where(shown, upright, near / (spread + 0.01))
        pane[:] = cv2.resize(upright, (side, side), interpolation=cv2.INTER_AREA)
    return panes


def _outlines(pictures: Floats, aspect: float, bars: Floats) -> list[Outline]:
    found: list[Outline] = []
    taken = np.zeros(pictures.shape[1:], bool)
    weighed = [
        (sum(weight * signs[name] for name, weight in ODDS.items()), outline, mask)
        for outline, mask, signs in candidates(pictures, aspect, bars)
    ]
    for odds, outline, mask in sorted(weighed, key=lambda each: -each[0]):
        if odds > 0 and (mask & taken).sum() < SAME_PANE * (mask | taken).sum():
            found.append(outline)
            taken |= mask
    return found[:MAX_PANES]


def candidates(
    pictures: Floats, aspect: float, bars: Floats
) -> Iterator[tuple[Outline, Flags, dict[str, float]]]:
    """The outlines with the best edges: each with its pixels, and the signs that it is a pane."""
    side, edges = pictures.shape[1], Edges(pictures)
    if not len(lines := edges.lines()):
        return
    frame = np.array([[0, 1, -1], [1, 0, 1], [0, 1, 1], [1, 0, -1]]) * (1, 1, side / 2)
    turned = [_turned(frame, line, aspect) for line in lines[:2] if np.abs(line[:2]).min() > 0.03]
    seams = edges.along(np.vstack([frame, lines, *turned]))
    sides = _quadrilaterals(seams.lines[: 4 + len(lines)], aspect)
    sides = np.vstack([sides, np.arange(4 + len(lines), len(seams.lines)).reshape(-1, 4)])
    corners = _corners(seams.lines, sides)
    lengths = np.linalg.norm((np.roll(corners, -1, axis=1) - corners) * (aspect, 1), axis=2)
    shapes = (lengths[:, 0] + lengths[:, 2]) / (lengths[:, 1] + lengths[:, 3] + 1e-6)
    likely = (np.abs(corners).max(axis=(1, 2)) < 1.3 * side) & (lengths.min(axis=1) > side / 6)
    likely &= (shapes > SHAPES[0]) & (shapes < SHAPES[1])
    sides, corners, shapes = sides[likely], corners[likely], shapes[likely]
    signs = _edge_signs(seams, sides, corners)
    signs["usual_shape"] = (
        np.abs(np.log(shapes)[:, None] - np.append(USUAL_SHAPES, np.log(aspect))).min(axis=1) < 0.04
    )
    leans = np.abs(seams.lines[sides][..., :2]).min(axis=2)
    signs["upright"], signs["partly_upright"] = (
        leans.max(axis=1) == 0,
        (leans.min(axis=1) == 0) & (leans.max(axis=1) > 0),
    )
    promise = np.where(
        signs["weakest"] < WEAKEST_SIDE, -99, sum(ODDS[name] * signs[name] for name in signs)
    )
    best = [at for at in np.argsort(-promise)[:WEIGHED].tolist() if promise[at] > HOPELESS]
    if not best:
        return
    picture = _mask((_CORNERS - 0.5) * (1 - 2 * bars) * side, side)
    energy = np.maximum(edges.activity - 1, 0) ** 1.5 + 1e-3
    detail = np.abs(pictures[::3] - [cv2.blur(each, (3, 3)) for each in pictures[::3]]).mean(axis=0)
    for at in best:
        mask = _mask(corners[at], side)
        around = ~_mask(corners[at], side, 3) & picture
        if AREAS[0] < mask.mean() < AREAS[1] * picture.mean() and around.any():
            plain, held = (detail[around] < PLAIN_LEVELS).mean(), energy[mask].sum() / energy.sum()
            quad = (corners[at] / side + 0.5).astype(np.float32)
            placement = np.asarray(cv2.getPerspectiveTransform(_CORNERS, quad), float)
            yield (
                Outline(
                    placement,
                    float(shapes[at]),
                    bool(plain > np.interp(mask.mean(), *PLAIN_SHARES)),
                ),
                mask,
                {
                    **{name: float(values[at]) for name, values in signs.items()},
                    "bias": 1.0,
                    "area": float(np.log(mask.mean())),
                    "holds_the_motion": float(held**8),
                    "motionless": float(held < 0.02),
                    "flat_around": float(
                        (np.abs(pictures[0][around] - np.median(pictures[0][around])) < 3).mean()
                        ** 4
                    ),
                    "flat_inside": float((detail[mask] < PLAIN_LEVELS / 4).mean() ** 4),
                },
            )


def _quadrilaterals(lines: Floats, aspect: float) -> Ints:
    """(n, 4) lines for the top, right, bottom and left."""
    normals = lines[:, :2] / (aspect, 1)
    level = np.abs(normals[:, 1]) > np.abs(normals[:, 0])
    leans = np.arctan(
        np.where(level, -normals[:, 0], normals[:, 1]) / normals[np.arange(len(lines)), level * 1]
    )
    places = lines[:, 2] / lines[np.arange(len(lines)), level * 1]
    pairs = []
    for kind in (level, ~level):
        ordered = np.outer(kind, kind) & (places - places[:, None] > 8)
        pairs.append(np.argwhere(ordered & (np.abs(leans - leans[:, None]) < MAX_SLANT)))
    square = (
        np.abs(leans[pairs[0]].mean(axis=1)[:, None] - leans[pairs[1]].mean(axis=1)) < MAX_SLANT
    )
    rows, columns = np.nonzero(square)
    (top, bottom), (left, right) = pairs[0][rows].T, pairs[1][columns].T
    return np.stack([top, right, bottom, left], axis=1)


def _turned(frame: Floats, line: Floats, aspect: float) -> Floats:
    """The frame's sides, turned about its centre to lie along a line. Some may be out of sight."""
    angle = (np.arctan2(line[1], line[0] / aspect) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    cosine, sine = np.cos(angle), np.sin(angle)
    normals = (frame[:, :2] / (aspect, 1)) @ [[cosine, sine], [-sine, cosine]] * (aspect, 1)
    return np.asarray(np.hstack([normals, frame[:, 2:]]) / np.linalg.norm(normals, axis=1)[:, None])


def _corners(lines: Floats, sides: Ints) -> Floats:
    """(n, 4, 2) clockwise from the top left."""
    (a, b, c), (d, e, f) = (
        np.moveaxis(lines[each], 2, 0) for each in (np.roll(sides, 1, axis=1), sides)
    )
    return np.asarray(np.stack([c * e - b * f, a * f - c * d], axis=2) / (a * e - b * d)[..., None])


def _edge_signs(seams: Seams, sides: Ints, corners: Floats) -> dict[str, Floats]:
    """How well edges run along all that is visible of each outline."""
    directions = seams.lines[sides][..., 1::-1] * (-1, 1)
    ends = np.stack(
        [np.vecdot(each, directions) for each in (corners, np.roll(corners, -1, axis=1))]
    )
    first, last = (
        (np.sort(ends, axis=0) - seams.steps[0] + 0.5).clip(0, len(seams.steps)).astype(int)
    )
    totals = np.pad(
        np.cumsum([seams.visible, seams.edge, seams.strength, seams.parting], axis=2),
        ((0, 0), (0, 0), (1, 0)),
    )
    visible, edge, strength, parting = totals[:, sides, last] - totals[:, sides, first]
    seen, length = visible > 4, visible.sum(axis=1) + 1e-6
    return {
        "weakest": np.where(seen, edge / (visible + 1e-6), 1).min(axis=1) * seen.any(axis=1),
        "weakest_strength": np.where(seen, strength / (visible + 1e-6), 1).min(axis=1),
        "strength": strength.sum(axis=1) / length,
        "parting": parting.sum(axis=1) / length,
        "weakest_parting": np.where(seen, parting / (visible + 1e-6), 1).min(axis=1),
        "four_sides": seen.all(axis=1),
    }


def _mask(corners: Floats, side: int, margin: int = 0) -> Flags:
    mask = np.zeros((side, side), np.uint8)
    cv2.fillConvexPoly(mask, np.rint((corners + (side - 1) / 2) * 16).astype(np.int32), 1, shift=4)
    return np.asarray(cv2.dilate(mask, np.ones((2 * margin + 1,) * 2)) > 0)


def _to_pixels(side: int) -> Floats:
    return np.array([[side, 0, -0.5], [0, side, -0.5], [0, 0, 1]])
