"""Straight lines that stay put in a film, and how much each looks like the edge of a picture."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from colorstrip.model.arrays import Floats, Ints, Pixels

EDGE_LEVELS = 3.0  # of a gradient that counts half
STILL_LEVELS = 1.0  # by which compression alone moves a pixel
FAINTEST_EDGE, FULL_EDGE = 0.12, 0.4  # of an edge that is sharp and one way in every picture
ANGLES = 180
SHORTEST_LINE = 4.0  # pixels' worth of full edge
MAX_LINES, MAX_PEAKS = 18, 120
# A wide frame that is squeezed into a square is full of steep edges, and an outline needs both.
MAX_LINES_ONE_WAY = 10
SQUARE_BONUS = 1.5  # of votes for a level or upright line, which a slanted one would rob of pixels
ACTIVITY_WORTH = 0.6  # of a vote; whatever moves, such as flames, has edges in its activity
SHAKE_REACH = 5  # pixels
ACROSS = 2.0  # pixels from a line at which its two sides are compared

# For a pixel at each angle, the angles at which it votes.
_NEAR_BINS = ((np.arange(ANGLES)[:, None] + np.arange(-5, 6)) % ANGLES).astype(np.int32)
_COSINES, _SINES = (
    each(_NEAR_BINS * np.pi / ANGLES, dtype=np.float32) for each in (np.cos, np.sin)
)


class Seams(NamedTuple):
    """Some lines, each sampled at the same steps along it. Units are pixels from the centre."""

    lines: Floats  # (n, 3) a, b, c of a x + b y = c, where (a, b) is a unit vector
    steps: Floats  # (m,) along (-b, a), from the point nearest the centre
    visible: Floats  # (n, m) 1 inside the frame
    edge: Floats  # (n, m) 0 to 1: an edge lies along it here
    strength: Floats  # (n, m) the same, with no ceiling for an edge that is merely good
    parting: Floats  # (n, m) 0 to 1: its two sides change, and each in its own way


class Edges:
    """Of (n, side, side) pictures from all over one film."""

    def __init__(self, pictures: Floats) -> None:
        self._side = pictures.shape[1]
        self._changes = pictures - pictures.mean(axis=0)
        self.activity: Floats = np.sqrt((self._changes**2).mean(axis=0))
        # Where a dark film meets a dark surround, only the activity has an edge.
        lively = _directions(12 * np.log(self.activity[None] + 2 * STILL_LEVELS))
        steady = _directions(pictures)
        in_pictures, in_activity = np.abs(steady), np.abs(lively)
        self._field = np.where(in_pictures > in_activity, steady, lively)
        self._voters = np.where(in_pictures > ACTIVITY_WORTH * in_activity, steady, lively)
        self._votes = np.maximum(_support(in_pictures), ACTIVITY_WORTH * _support(in_activity))

    def lines(self) -> Floats:
        """The strongest, by a Hough transform in which a pixel votes only near its own angle."""
        rows, columns = np.nonzero(self._votes)
        reach = round(self._side * 0.75)
        x, y = np.array([columns, rows], np.float32) - (self._side - 1) / 2
        weights, normals = self._votes[rows, columns], np.angle(self._voters[rows, columns]) / 2
        bins = np.rint(normals * ANGLES / np.pi).astype(int) % ANGLES
        places = _COSINES[bins] * x[:, None] + _SINES[bins] * y[:, None] + (reach + 0.5)
        cells = _NEAR_BINS[bins] * (2 * reach + 1) + places.astype(np.int32)
        counted = np.bincount(
            cells.ravel(), weights.repeat(cells.shape[1]), ANGLES * (2 * reach + 1)
        )
        grid = counted.reshape(ANGLES, -1).astype(np.float32)
        votes = np.asarray(cv2.blur(grid, (2, 1)), np.float32)
        votes[[0, ANGLES // 2]] *= SQUARE_BONUS
        peaks = np.argwhere((votes >= cv2.dilate(votes, np.ones((7, 5)))) & (votes > SHORTEST_LINE))
        found: list[Floats] = []
        room = [MAX_LINES_ONE_WAY] * 2
        for angle, place in peaks[np.argsort(-votes[*peaks.T])[:MAX_PEAKS]].tolist():
            a, b = math.cos(turn := angle * math.pi / ANGLES), math.sin(turn)
            if not room[steep := abs(a) > abs(b)]:
                continue
            near = np.flatnonzero(np.abs(x * a + y * b - (place - reach - 0.5)) < 1.8)
            near = near[np.cos(2 * (normals[near] - turn)) > 0.9]
            if weights[near].sum() > 1.5 * SHORTEST_LINE:
                found.append(_fitted(x[near], y[near], weights[near], a, b))
                weights[near] = 0
                room[steep] -= 1
                if len(found) == MAX_LINES:
                    break
        return np.reshape(found, (-1, 3))

    def along(self, lines: Floats) -> Seams:
        steps = np.arange(-0.72 * self._side, 0.72 * self._side)
        a, b, c = lines.T[..., None]
        x, y = a * c - b * steps, b * c + a * steps
        middle = (self._side - 1) / 2

        def pixels(away: float) -> Ints:
            column, row = (
                np.rint(at + middle).clip(0, 2 * middle) for at in (x + away * a, y + away * b)
            )
            return np.asarray((row * self._side + column).astype(int))

        facing = (a - 1j * b) ** 2
        edge = np.max(
            [(self._field.ravel()[pixels(away)] * facing).real for away in (-0.6, 0.6)], 0
        )
        one, other = (
            self._changes.reshape(len(self._changes), -1)[:, pixels(away)]
            for away in (-ACROSS, ACROSS)
        )
        apart = ((one - other) ** 2).mean(axis=0)
        parting = apart / ((one**2 + other**2).mean(axis=0) + (2 * STILL_LEVELS) ** 2)
        visible = (np.maximum(np.abs(x), np.abs(y)) < middle - 0.5).astype(float)
        return Seams(
            lines,
            steps,
            visible,
            _support(edge) * visible,
            edge.clip(0) * visible,
            parting.clip(max=1) * visible,
        )


def _directions(pictures: Floats) -> Floats:
    """The mean gradient at twice its angle, so that an edge counts whichever side is lighter."""
    stacked = np.ascontiguousarray(pictures.reshape(-1, pictures.shape[2]), np.float32)
    x, y = (
        cv2.Sobel(stacked, -1, *order, scale=1 / 8).reshape(pictures.shape)
        for order in ((1, 0), (0, 1))
    )
    xx, yy = x * x, y * y
    scale = 1 / (xx + yy + EDGE_LEVELS**2)
    field = ((xx - yy) * scale).mean(axis=0) + 2j * (x * y * scale).mean(axis=0)
    field[[0, -1]] = 0  # those rows took their gradient from the next picture
    return np.asarray(field)


def _support(strength: Floats) -> Floats:
    return np.asarray(((strength - FAINTEST_EDGE) / (FULL_EDGE - FAINTEST_EDGE)).clip(0, 1))


def _fitted(x: Floats, y: Floats, weights: Floats, a: float, b: float) -> Floats:
    """The line through weighted points that lie near one with the normal (a, b)."""
    along, across, shares = a * y - b * x, a * x + b * y, weights / weights.sum()
    centre, offset = shares @ along, shares @ across
    slope = (shares * (along - centre)) @ across / (shares @ (along - centre) ** 2 + 4)
    line = np.array([a + slope * b, b - slope * a, offset - slope * centre]) / np.hypot(1, slope)
    for axis in (0, 1):
        if abs(line[1 - axis]) < 0.012:  # most edges are exactly level or upright
            return np.array([1 - axis, axis, shares @ (x, y)[axis]], float)
    return np.asarray(line)


def shake(pictures: Pixels, corners: Floats) -> Floats:
    """(n, 2) pixels by which an outline has moved in each picture; 0 unless a hand held the camera.

    Each side's edges are found again, by sliding their usual profile across it.
    """
    side, runs = pictures.shape[1], np.roll(corners, -1, axis=0) - corners
    normals = runs[:, ::-1] * (1, -1) / np.linalg.norm(runs, axis=1, keepdims=True)
    along = corners[:, None] + runs[:, None] * np.linspace(0.1, 0.9, 16)[:, None]
    across = np.arange(-2 * SHAKE_REACH, 2 * SHAKE_REACH + 1)
    points = np.rint(along[:, :, None] + normals[:, None, None] * across[:, None]).astype(int)
    column, row = np.moveaxis(points.clip(0, side - 1), -1, 0)
    slopes = np.diff(pictures[:, row, column].astype(np.float32), axis=3)
    profiles = np.median(slopes / (np.abs(slopes) + 3 * EDGE_LEVELS), axis=2)  # (n, 4, across)
    windows = sliding_window_view(profiles, 2 * SHAKE_REACH, axis=2)
    tried = np.mgrid[-SHAKE_REACH:SHAKE_REACH:41j, -SHAKE_REACH:SHAKE_REACH:41j].reshape(2, -1).T
    places = (tried @ normals.T + SHAKE_REACH).clip(0, 2 * SHAKE_REACH - 1e-6)
    first, part = places.astype(int), places % 1
    usual = windows[len(windows) // 2, :, SHAKE_REACH]
    for _ in range(2):
        fits = -((windows - usual[:, None]) ** 2).sum(axis=3)
        met = fits[:, np.arange(4), first] * (1 - part) + fits[:, np.arange(4), first + 1] * part
        best = met.sum(axis=2).argmax(axis=1)
        usual = windows[
            np.arange(len(best))[:, None], np.arange(4), np.rint(places[best]).astype(int)
        ].mean(axis=0)
    shifts = tried[best] - tried[best].mean(axis=0)
    smooth = (shifts[1:] * shifts[:-1]).sum() > 0.6 * (shifts**2).sum()
    return np.asarray(shifts * (smooth and shifts.std() > 0.3))
