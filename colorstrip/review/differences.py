"""Finds the pair of frames in which a difference shows best, and outlines it there."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import cv2
import numpy as np

from colorstrip.align.segments import length
from colorstrip.media.picture import Shrinker
from colorstrip.media.preview import frames_from
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.time_map import Span
from colorstrip.quality.alignment import time_map_of
from colorstrip.report.cards import Range
from colorstrip.results import Entry
from colorstrip.review.outline import Box, changes, fit_placement, outline, warp
from colorstrip.runtime.worker import beat

SIDE = 480  # pixels along the longer side of the frames that are compared
LOCAL_KINDS = ("footage", "overlay")  # those that have a region
SKETCHES = ((24, 14), (64, 36), (128, 72))  # finer as the placement gets better
CLEARLY_SEEN = 600.0  # levels times pixels; compression alone seldom comes to so much
WINDOW_SECONDS = 2.0  # of the copy, that are looked through at a time
WINDOW_PLACES = (0.5, 0.0, 1.0, 0.25, 0.75)  # in a longer span, until the difference is seen
FRAMES_PER_WINDOW = 16
REACH = (0.5, 3.0)  # seconds by which a match may be out: of dense tracks, and of key frames
LATENESS_COST = 0.02  # for each second, so that in a still scene the frame that is due wins


class Look(NamedTuple):
    head: Entry
    copy: Entry
    near: Range | None  # the shared range that places the span in the head
    span: Span  # in the copy; with no length, one frame
    kind: str  # of the edit or difference, or nothing for a plain pair of frames


class Found(NamedTuple):
    times: tuple[float, float]  # in the head and in the copy, of the middle of each frame
    transform: tuple[float, ...]  # from the head's frame to the copy's
    boxes: list[Box]  # in the copy's frame


class _Frame(NamedTuple):
    time: float
    pixels: Pixels


def find_difference(look: Look) -> Found:
    """It decodes, so it belongs in a worker."""
    near = look.near or Range(look.span, look.span)
    to_head = time_map_of(near.own, near.head)
    placement: Floats = np.reshape(near.transform, (2, 3)).astype(np.float32)
    sparse = any(each.facts and each.facts.plan == "key" for each in (look.head, look.copy))
    # Footage of its own has no twin. It is set beside whatever the head shows instead.
    reach = REACH[sparse] if look.near and look.kind != "footage" else 0.0
    best: tuple[float, Found] | None = None
    for start, end in _windows(look.span):
        copies = _read(look.copy, start, end)
        heads = _read(look.head, to_head.at(start) - reach, to_head.at(end) + reach)
        copies = copies[:: -(-len(copies) // FRAMES_PER_WINDOW)]
        due, middle = [to_head.at(each.time) for each in copies], len(copies) // 2
        twins = _twins(copies, heads, due, placement, reach, SKETCHES[0])
        for size in SKETCHES[1:] if reach else ():  # each of time and place is found by the other
            placement = fit_placement(twins[middle].pixels, copies[middle].pixels, placement)
            twins = _twins(copies, heads, due, placement, reach, size)
        for copy, twin in zip(copies, twins, strict=True):
            beat()
            weight, boxes = _judge(look.kind, copy.pixels, twin.pixels, placement)
            if best is None or weight > best[0]:
                times = twin.time + _half_frame(look.head), copy.time + _half_frame(look.copy)
                best = weight, Found(times, tuple(placement.ravel().tolist()), boxes)
        if best and (best[0] > CLEARLY_SEEN or look.kind not in LOCAL_KINDS):
            break
    assert best
    return best[1]


def _windows(span: Span) -> Iterator[Span]:
    room = length(span) - WINDOW_SECONDS
    if room <= 0:
        yield span
    for place in WINDOW_PLACES if room > 0 else ():
        yield span[0] + place * room, span[0] + place * room + WINDOW_SECONDS


def _read(entry: Entry, start: float, end: float) -> list[_Frame]:
    """The frames that are on screen between two times, or else the nearest."""
    facts = entry.facts
    assert facts
    scale = min(SIDE / max(facts.width, facts.height), 1)
    shrink = Shrinker(*(max(round(side * scale), 2) for side in (facts.width, facts.height)))
    # A time that was rounded down must not name the frame before.
    start = min(max(start + 0.002, 0), facts.duration - 0.002)
    frames = frames_from(entry.file.path, start)
    first = next(frames)
    rest = takewhile(lambda timed: timed[0] < end - 0.002, frames)
    return [_Frame(time, shrink(frame).copy()) for each in ([first], rest) for time, frame in each]


def _twins(
    copies: list[_Frame],
    heads: list[_Frame],
    due: list[float],
    placement: Floats,
    reach: float,
    size: tuple[int, int],
) -> list[_Frame]:
    """For each frame of the copy, the head's likeliest within reach of when it is due."""
    times = np.array([head.time for head in heads])
    sketches = np.array(
        [_sketch(warp(head.pixels, placement, SKETCHES[-1], True), size) for head in heads]
    )
    twins = []
    for copy, time in zip(copies, due, strict=True):
        late = np.abs(times - time)
        costs = (
            np.abs(sketches - _sketch(copy.pixels, size)).mean(axis=(1, 2)) + LATENESS_COST * late
        )
        twins.append(heads[int(np.where(late <= max(reach, late.min()), costs, np.inf).argmin())])
    return twins


def _judge(kind: str, copy: Pixels, twin: Pixels, placement: Floats) -> tuple[float, list[Box]]:
    """How well this pair of frames shows it, and where."""
    if kind not in LOCAL_KINDS:  # any rich frame shows what is everywhere
        return float(copy.std()), []
    excess = changes(copy, twin, placement, same_footage=kind != "footage")
    boxes = outline(excess)
    weight = float(excess.sum()) * bool(boxes)
    return weight * (float(copy.std()) + 1 if kind == "footage" else 1), boxes


def _sketch(pixels: Pixels, size: tuple[int, int]) -> Floats:
    """Of its fine pattern, which a grade does not change and the least movement does."""
    small = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    pattern = small - cv2.blur(small.astype(np.float32), (7, 7))
    return np.asarray(np.tanh(pattern / 4), np.float32)


def _half_frame(entry: Entry) -> float:
    return min(0.5 / ((entry.facts and entry.facts.frame_rate) or 25), 0.02)
