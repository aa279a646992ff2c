"""Search by shape: chamfer distance between edges, then shape context for the best few."""

import cv2
import numpy as np
from lap import lapjv

from colorstrip.fingerprint.descriptor import WHOLE, Box, box_inside, describe_track
from colorstrip.fingerprint.moments import to_stored
from colorstrip.fingerprint.resample import resample_box
from colorstrip.fingerprint.track import SIDE, Track
from colorstrip.media.images import Picture
from colorstrip.model.arrays import Floats, Ints
from colorstrip.model.errors import ColorstripError
from colorstrip.search import shortlist
from colorstrip.search.results import Score
from colorstrip.store import Store

SHORTLIST = 40
FINALISTS = 12
SAMPLES = 3  # of a film: this many spread over it, and this many laid out most like the picture
CELLS = 64  # along the longer side of the grid on which edges are found
FAINTEST_EDGE = 1.5  # levels a cell; less is noise
EDGE_SHARE = 0.3  # of the strongest edge; weaker ones are texture
MAX_INK = 0.7  # of the area that strokes enclose; with more, they are no line drawing
MIN_POINTS = 12
REACH = 2.2  # of the chamfer grid from an outline's centre, in units of its radius
CONTEXT_POINTS = 90
RINGS = np.geomspace(0.25, 2, 4)  # borders between five rings, in units of the radius
SECTORS = 12


def search_shape(store: Store, picture: Picture, limit: int) -> list[Score]:
    query = _readings(picture)
    outlines = [outline for n in range(len(query.times)) for outline in _outlines(query, n)]
    wanted = [(outline, _distance_map(outline)) for outline in outlines]
    if not wanted:
        raise ColorstripError("the picture has no edges to compare; try --by colors or --by mean")
    layouts = np.vstack([describe_track(query), -describe_track(query)])  # and as a negative
    ranked = shortlist.by_moments(store, to_stored(layouts), max(SHORTLIST, limit))
    nearest = []
    for film, track in shortlist.tracks(store, ranked, limit):
        alike = np.argsort(-(describe_track(track) @ layouts.T).max(axis=1))[:SAMPLES].tolist()
        pairs = [
            (_chamfer(ours, our_map, theirs), film, float(track.times[sample]), ours, theirs)
            for sample in sorted({*alike, *shortlist.spread(track, SAMPLES)})
            for theirs in _outlines(track, sample)
            for ours, our_map in wanted
        ]
        nearest += sorted(pairs, key=lambda pair: pair[:3])[:1]
    finalists = sorted(nearest, key=lambda pair: pair[:3])[: max(FINALISTS, limit)]
    return [
        Score(film, (1 - _context_cost(ours, theirs)) / (1 + chamfer), time)
        for chamfer, film, time, ours, theirs in finalists
    ]


def _readings(picture: Picture) -> Track:
    """The picture, and if it is a line drawing, the same filled in: a line has two edges."""
    pixels = picture.on_white(SIDE, SIDE)
    strokes = np.abs(pixels - np.median(pixels, axis=(0, 1))).max(axis=2)
    ink = strokes > EDGE_SHARE * strokes.max()
    _, regions = cv2.connectedComponents(
        np.pad(~ink, 1, constant_values=True).astype(np.uint8), connectivity=4
    )
    inside = regions[1:-1, 1:-1] != regions[0, 0]
    readings = [pixels]
    if ink.sum() < MAX_INK * inside.sum():
        core = cv2.erode(
            inside.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        )
        filled = np.where(core, 255, strokes * (255 / strokes.max()))
        readings.append(np.dstack([filled.astype(np.uint8)] * 3))
    width, height = picture.size
    return shortlist.as_track(range(len(readings)), np.stack(readings), width / height)


def _outlines(track: Track, sample: int) -> list[Floats]:
    """What look like bars may be the background of a large shape, so both readings are given."""
    boxes: list[Box] = [WHOLE]
    if track.bars[sample].any():
        boxes.append(box_inside(track.bars[sample]))
    outlines = [_edge_points(track, sample, box) for box in boxes]
    centred = [points - points.mean(axis=0) for points in outlines if len(points) >= MIN_POINTS]
    return [points / np.sqrt(np.square(points).sum(axis=1).mean()) for points in centred]


def _edge_points(track: Track, sample: int, box: Box) -> Floats:
    """(n, 2) cells of a square grid at which the colour changes faster than on either side."""
    left, top, right, bottom = box
    sides = np.array([(right - left) * track.aspect, bottom - top])
    columns, rows = np.maximum(np.rint(sides / sides.max() * CELLS), 4).astype(int).tolist()
    planes = np.concatenate(
        [
            resample_box(part, box, rows, columns, 2)
            for part in (track.luma[sample], track.chroma[sample] / 2)
        ]
    )
    down, across = (np.square(slope).sum(axis=0) for slope in np.gradient(planes, axis=(1, 2)))
    strength = np.sqrt(down + across)
    inner = strength[1:-1, 1:-1]
    ridge = np.where(
        (across > down)[1:-1, 1:-1],
        (inner > strength[1:-1, :-2]) & (inner >= strength[1:-1, 2:]),
        (inner > strength[:-2, 1:-1]) & (inner >= strength[2:, 1:-1]),
    )
    return np.argwhere(ridge & (inner > max(FAINTEST_EDGE, EDGE_SHARE * inner.max()))).astype(float)


def _cells(outline: Floats) -> tuple[Ints, Ints]:
    rows, columns = ((outline / REACH + 1) * (CELLS / 2)).clip(0, CELLS - 1).astype(int).T
    return rows, columns


def _distance_map(outline: Floats) -> Floats:
    empty = np.ones((CELLS, CELLS), np.uint8)
    empty[_cells(outline)] = 0
    return np.asarray(
        cv2.distanceTransform(empty, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * (2 * REACH / CELLS)
    )


def _chamfer(ours: Floats, our_map: Floats, theirs: Floats) -> float:
    """Both ways, since a busy picture has an edge near every point."""
    return float(our_map[_cells(theirs)].mean() + _distance_map(theirs)[_cells(ours)].mean())


def _context_cost(ours: Floats, theirs: Floats) -> float:
    """The mean chi-square cost, from 0 to 1, of the best one-to-one pairing of their points."""
    count = min(len(ours), len(theirs), CONTEXT_POINTS)
    here, there = _contexts(ours, count)[:, None], _contexts(theirs, count)
    costs = (np.square(here - there) / (here + there + 1e-9)).sum(axis=2) / 2
    return float(lapjv(costs)[0]) / count


def _contexts(outline: Floats, count: int) -> Floats:
    """For `count` of the points, the share of the outline in each ring and sector around it."""
    offsets = outline - outline[np.linspace(0, len(outline) - 1, count).astype(int), None]
    rings = np.searchsorted(RINGS, np.hypot(offsets[..., 0], offsets[..., 1]))
    # Rounding puts the middle of a sector, not its border, on level and upright edges.
    turns = np.rint(np.arctan2(offsets[..., 0], offsets[..., 1]) * SECTORS / (2 * np.pi)).astype(
        int
    )
    size = (len(RINGS) + 1) * SECTORS
    within: Ints = rings * SECTORS + turns % SECTORS
    bins = np.arange(count)[:, None] * size + within
    return np.bincount(bins.ravel(), minlength=count * size).reshape(count, size) / len(outline)
