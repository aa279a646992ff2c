"""How two copies of a film lie on each other, in time and in the frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from colorstrip.align.geometry import moved
from colorstrip.align.segments import length
from colorstrip.fingerprint.descriptor import WHOLE, Box
from colorstrip.model.arrays import Floats
from colorstrip.model.orientation import Orientation
from colorstrip.model.records import Facts
from colorstrip.model.time_map import TimeMap
from colorstrip.results import Segment, Span

SAME_SPEED_SECONDS, SAME_SPEED_SHARE = 0.25, 0.002  # by which a segment's two sides may differ
SAME_EDGE = 0.03  # of the frame; a fit is no better, and a margin this thin shows nothing
MISFIT = 0.065  # of the frame, by which a fit may miss the edge of a plain or blurred surround
SAME_SHAPE, DISTORTED = 0.01, 0.04  # logs of the ratio between two aspect ratios


class Alignment(NamedTuple):
    """The longest stretch that they share."""

    a: Span
    b: Span
    placement: Floats  # 3 x 3, from a's frame to b's; each runs from (0, 0) to (1, 1)
    stretches: tuple[tuple[Span, Span], ...]  # all that they share, in a and in b

    @property
    def time_map(self) -> TimeMap:
        return time_map_of(self.a, self.b)

    @property
    def turn(self) -> Orientation:
        """What makes b's pictures lie as a's do."""
        (across, lean), (tilt, down) = self.placement[:2, :2].tolist()
        if swap := abs(lean * tilt) > abs(across * down):
            across, down = tilt, lean
        return Orientation(swap, 1 if down > 0 else -1, 1 if across > 0 else -1)

    @property
    def reoriented(self) -> bool:
        return self.turn != Orientation()

    @property
    def tilt(self) -> float:
        """In radians, beside any quarter turn."""
        (across, lean), (tilt, down) = np.abs(self.placement[:2, :2]).tolist()
        straight, slanted = sorted((across * down, lean * tilt), reverse=True)
        return math.atan(math.sqrt(slanted / straight))

    @property
    def frame_of_b(self) -> Box:
        """Where b's frame lies in a's, which it may overlap."""
        return moved(np.linalg.inv(self.placement), WHOLE)

    def reversed(self) -> Alignment:
        stretches = tuple((b, a) for a, b in self.stretches)
        return Alignment(self.b, self.a, np.linalg.inv(self.placement), stretches)

    def undistorted(self, aspect_a: float, aspect_b: float) -> Alignment:
        """Mends a fit that squeezes the picture and is close to one frame centred in the other."""
        wider, whole = aspect_a / aspect_b, (0, 0, 1, 1)
        if self.reoriented or self.in_a() == self.reversed().in_a() == whole:
            return self
        squeeze = self.placement[0, 0] / self.placement[1, 1] / wider
        if abs(np.log(wider)) < SAME_SHAPE or abs(np.log(squeeze)) < DISTORTED:
            return self
        for across, down in ((wider, 1), (1, 1 / wider)):
            centred = np.array(
                [[across, 0, (1 - across) / 2], [0, down, (1 - down) / 2], [0, 0, 1]]
            )
            miss = (self.placement - centred)[:2] @ [(0, 1), (0, 1), (1, 1)]
            if np.abs(miss).max() < MISFIT * max(across, down):
                return self._replace(placement=centred)
        return self

    def in_a(self, box: Box = (0, 0, 1, 1)) -> Box:
        """Where a part of b's frame lies in a's. An edge that nearly meets a's does meet it."""
        corners = np.linalg.inv(self.placement) @ [box[::2], box[1::2], (1, 1)]
        edges = np.hstack([corners[:2].min(axis=1), corners[:2].max(axis=1)])
        rim = np.array([0, 0, 1, 1])
        left, top, right, bottom = np.where(abs(edges - rim) < SAME_EDGE, rim, edges).clip(0, 1)
        return float(left), float(top), float(right), float(bottom)


def time_map_of(a: Span, b: Span) -> TimeMap:
    """Two spans of about one length are at one speed: their ends are not exact."""
    rate = 1.0 if _same_speed(a, b) or min(length(a), length(b)) <= 0 else length(b) / length(a)
    return TimeMap(rate, (sum(b) - rate * sum(a)) / 2)


def _same_speed(a: Span, b: Span) -> bool:
    in_a, in_b = a[1] - a[0], b[1] - b[0]
    return abs(in_a - in_b) <= SAME_SPEED_SECONDS + SAME_SPEED_SHARE * in_a


def align_films(segments: Sequence[Segment], a: Facts, b: Facts) -> Alignment:
    """With what the films' lengths and shapes say against a poor fit."""
    found = align(segments).undistorted(a.width / a.height, b.width / b.height)
    if found.time_map.rate != 1 and abs(a.duration - b.duration) <= SAME_SPEED_SECONDS:
        return found._replace(b=found.a)  # two films of one length are at one speed
    return found


def align(segments: Sequence[Segment]) -> Alignment:
    """By the longest of the segments that agree with the whole about the speed."""
    first, last = min(segments, key=lambda each: each.a), max(segments, key=lambda each: each.a)
    in_step = _same_speed((first.a[0], last.a[1]), (first.b[0], last.b[1]))
    segment = max(
        segments,
        key=lambda each: (in_step and _same_speed(each.a, each.b), each.a[1] - each.a[0], each.a),
    )
    stretches = tuple((each.a, each.b) for each in segments)
    return Alignment(segment.a, segment.b, segment.placement, stretches)
