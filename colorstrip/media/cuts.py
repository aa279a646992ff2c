"""Where between two key frames the picture changes, told from the container's index alone."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import av
import numpy as np

from colorstrip.model.arrays import Floats

LONG_GAPS = 90  # percentile of the gaps between key frames that is taken for the encoder's schedule
EARLY = 0.9  # of that gap; a key frame that comes sooner was put at a cut, and is not just jitter
USUAL_SIZE = 0.8  # quantile of the packets' sizes; above the B-frames, which are far smaller
STANDS_OUT = 1.5  # times that size: a frame that could not be predicted, against mere motion

_ENTRY = np.dtype([("stamp", np.float64), ("size", np.int32), ("key", np.bool_)])


def place_cuts(stream: av.VideoStream, stamps: Sequence[int]) -> Floats:
    """How far, from 0 to 1, each sampled key frame's picture lasts toward the next one's.

    It is half way where nothing shows a cut. Matroska's index lists only key frames, so only
    their times can.
    """
    shares = np.full(len(stamps) - 1, 0.5)
    entries = ((each.timestamp, each.size, each.is_keyframe) for each in stream.index_entries)
    index = np.fromiter(entries, _ENTRY)
    times, keys = index["stamp"], np.flatnonzero(index["key"])
    if len(keys) < 2:
        return shares
    gaps = np.diff(times[keys])
    early = np.zeros(len(index), bool)
    early[keys[1:]] = gaps < EARLY * np.percentile(gaps, LONG_GAPS)
    sizes = np.where(index["key"], 0, index["size"])
    # The index has decode times, which are a little before the samples' own.
    nearest = np.interp(np.array(stamps, float), times[keys], np.arange(len(keys)))
    for number, (first, last) in enumerate(pairwise(keys[np.rint(nearest).astype(int)].tolist())):
        if (length := times[last] - times[first]) <= 0:
            continue
        after = slice(first + 1, last + 1)
        way, between = (times[after] - times[first]) / length, sizes[after]
        if len(cuts := way[early[after]]):
            shares[number] = cuts[np.abs(cuts - 0.5).argmin()]
        elif between.max() > STANDS_OUT * np.sort(between)[int(USUAL_SIZE * len(between))]:
            shares[number] = way[between.argmax()]
    return shares


def is_out_of_turn(keys: Sequence[int], stamp: int, jitter: float) -> bool:
    """Whether the gap before a key frame is unlike those around it. `keys` is the index."""
    at = bisect_right(keys, stamp) - 1
    if at < 1:
        return False
    gaps = [later - key for key, later in pairwise(keys[max(at - 3, 0) : at + 3])]
    return sum(abs(gap - (keys[at] - keys[at - 1])) <= jitter for gap in gaps) == 1
