"""A few frames of two files at full size, each beside the other file's frame of that instant."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from colorstrip.media.frames import PlaneReader, Planes, decode_between, quantiser_step
from colorstrip.model.arrays import Floats
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Facts
from colorstrip.quality.alignment import Alignment
from colorstrip.quality.framing import (
    SMALLEST_SIDE,
    Framing,
    View,
    fit_framing,
    likely_framings,
    standardised,
)
from colorstrip.quality.looks import RUN_SECONDS

TWINS_PER_RUN = 4
SLACK_SECONDS = (0.3, 1.5)  # by which a match may be out: of dense tracks, and of key frames
SAME_RATE_RATIO = 1.1
MAX_FRAMES = 400  # of a run, whatever the timestamps claim
SKETCH_SIZE = (64, 48)
LATENESS_COST = 0.02  # of a distance for each second, so that among equals the match's time wins
REPEATED = 0.25  # of the change around it, which a repeated frame stays under
STIRRING = 0.008  # change between sketches; less may be a codec's noise


class Sample(NamedTuple):
    time: float
    planes: Planes
    quantiser: Callable[[], float]  # see `quantiser_step`
    sketch: Floats


class Samples(NamedTuple):
    twins: list[tuple[Sample, Sample]]  # of a and of b
    framing: Framing
    changing: tuple[int, int]  # how many frames of each differ from the one before


def take_samples(
    paths: tuple[str, str],
    facts: tuple[Facts, Facts],
    alignment: Alignment,
    moments: Sequence[float],
) -> Samples:
    """A short run from each moment of a."""
    likely = likely_framings(alignment, *(each.width / each.height for each in facts))
    rough, slack = likely[0], SLACK_SECONDS[any(each.plan == "key" for each in facts)]
    twins: list[tuple[Sample, Sample]] = []
    changing, time_map = np.zeros(2, int), alignment.time_map
    # With different frame rates, most frames may lack a twin, so the median is no guide.
    slower, faster = sorted(each.frame_rate for each in facts)
    twin_quantile = 0.5 if faster <= SAME_RATE_RATIO * slower else 0.0
    for start in moments:
        wanted: list[Sample] = []
        run_a, due = [], start
        for sample in _read(paths[0], rough.views[0], start, start + RUN_SECONDS):
            run_a.append(sample.sketch)
            if sample.time >= due:
                wanted.append(sample)
                due = sample.time + RUN_SECONDS / TWINS_PER_RUN
        first, last = time_map.span((start, start + RUN_SECONDS))
        best: dict[int, tuple[float, Sample]] = {}
        run_b = []
        for sample in _read(paths[1], rough.views[1], first - slack, last + slack):
            run_b += [sample.sketch] * (first <= sample.time <= last)
            for place, mine in enumerate(wanted):
                late = abs(time_map.at(mine.time) - sample.time)
                apart = (
                    float(np.linalg.norm(mine.sketch - sample.sketch)) * (1 + LATENESS_COST * late)
                    + 1e-4 * late
                )
                if place not in best or apart < best[place][0]:
                    best[place] = apart, sample
        # Where b has fewer frames, some of a's have no twin, and are the least like their best.
        usual = np.quantile([apart for apart, _ in best.values()] or 0, twin_quantile)
        twins += [(wanted[at], twin) for at, (apart, twin) in best.items() if apart <= 1.5 * usual]
        changing += count_changing(run_a, run_b)
    if not twins:
        raise UnreadableError("no frames could be decoded where the two were to be compared")
    ends = [(a.planes, b.planes) for a, b in (twins[0], twins[-1])]
    framing = fit_framing(ends, likely)
    return Samples(twins, framing, (int(changing[0]), int(changing[1])))


def count_changing(*runs: Sequence[Floats]) -> list[int]:
    """How many sketches of each run differ from the one before; none where little moves."""
    if min(map(len, runs)) < 2:
        return [0] * len(runs)
    changes = [np.linalg.norm(np.diff(run, axis=0), axis=1) for run in runs]
    if max(map(np.median, changes)) < STIRRING:
        return [0] * len(runs)
    return [_count_new(run) for run in changes]


def _count_new(changes: Floats) -> int:
    # One cut or jolt must not make the frames around it pass for repeats.
    usual = np.minimum(changes, max(np.sort(changes)[-2:][0], STIRRING))
    around = [usual[max(at - 2, 0) : at + 3].max() for at in range(len(usual))]
    return int((changes > REPEATED * np.array(around)).sum())


def _read(path: str, view: View, start: float, end: float) -> Iterator[Sample]:
    planes_of = PlaneReader()
    for time, frame in islice(decode_between(path, start, end), MAX_FRAMES):
        planes = planes_of(frame)
        if min(view.size(planes)) < SMALLEST_SIDE:
            raise UnreadableError("its picture is too small to compare")
        sketch = standardised(view.cut(planes.y, planes.upright, SKETCH_SIZE))
        yield Sample(time, planes, partial(quantiser_step, frame), sketch)
