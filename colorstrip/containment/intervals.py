"""The mapping from a copy's timeline to its primary's."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from colorstrip.align.segments import without
from colorstrip.model.time_map import Span, TimeMap


class MappedInterval(NamedTuple):
    span: Span  # in the copy
    to_primary: TimeMap


def extend_over_timeline(
    intervals: Sequence[MappedInterval], excluded: Sequence[Span], margin: float
) -> list[MappedInterval]:
    """Extend `intervals` to cover all times but `excluded`, and `margin` seconds around each cut.

    Audio over black frames, or after the last frame, has to be compared too.
    """
    cuts = [(before.span[1] + after.span[0]) / 2 for before, after in pairwise(intervals)]
    starts = [-math.inf, *(cut + margin for cut in cuts)]
    ends = [*(cut - margin for cut in cuts), math.inf]
    gaps = [(start - margin, end + margin) for start, end in excluded]
    return [
        interval._replace(span=span)
        for interval, start, end in zip(intervals, starts, ends, strict=False)
        for span in without([(start, end)], gaps)
    ]


def map_to_primary(intervals: Sequence[MappedInterval], time: float) -> float:
    """Map a time of the copy through the nearest interval."""
    nearest = min(
        intervals, key=lambda interval: max(interval.span[0] - time, time - interval.span[1])
    )
    return nearest.to_primary.at(time)
