"""Frame by frame: how two films lie on each other, where they part, and where a cut is."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from colorstrip.align.footage import Footage
from colorstrip.align.placing import signals_under
from colorstrip.align.segments import common
from colorstrip.align.signals import Signal, dots, unit
from colorstrip.model.arrays import Flags, Floats, Ints
from colorstrip.model.time_map import TimeMap
from colorstrip.results import Segment, Span

SAME_FRAME, SAME_MOTION = 0.65, 0.6  # a look, and a correlation
SLIDE_STEP = 0.02  # seconds
OTHER_PLACE = 0.2  # seconds from the best offset, past which another is its rival
MOTION_WORTH = 1.5  # of a correlation, beside the log of how much less unlike the frames are
CLEAR_LEAD = 0.12  # of the best offset over any rival, in the same measure
SURELY_SHARED, PARTING_STEP = 3, 0.3  # samples, and the log of a rise in the error
SHORTFALL = 1.4  # seconds by which motion may stop proving a segment before its end
LOOKS_AS_WELL = 0.12
JUMP_IN_SAMPLES, PLAIN_JUMP = 1.05, 1.6  # times the largest change around it
FAINTEST_JUMP = 0.3  # levels
AROUND = 4  # steps on either side that show what change is usual


def slide(frames: Signal, samples: Signal, line: TimeMap, slack: float) -> TimeMap | None:
    """The line, exact to a frame, if one offset clearly fits best. It leads from the `frames`."""
    shifts = np.arange(-slack, slack + SLIDE_STEP / 2, SLIDE_STEP)
    times = line.inverse().at(samples.times - shifts[:, None])
    met = frames.look[_nearest(frames, times)]
    looks = dots(met, samples.look) * _inside(frames, times)
    closeness = np.log((1.002 - SAME_FRAME) / (1.002 - looks.clip(SAME_FRAME)))
    # A logo or a poor placement limits how close frames get, but not how well they move alike.
    weights = (closeness > 0)[..., None].astype(np.float32)
    agreeing = weights.sum(axis=1, keepdims=True)
    here, there = (
        (
            (each - (each * weights).sum(axis=1, keepdims=True) / (agreeing + 1e-6)) * weights
        ).reshape(len(shifts), -1)
        for each in (met, samples.look)
    )
    motion = dots(unit(here), unit(there))
    scores = closeness.sum(axis=1) + MOTION_WORTH * motion * agreeing.ravel()
    best = float(np.median(shifts[scores >= scores.max() - 1e-4]))
    rival = scores[np.abs(shifts - best) > min(OTHER_PLACE, slack / 2)].max()
    clear = scores.max() - rival > CLEAR_LEAD * max(agreeing.ravel()[scores.argmax()], 3)
    sure = clear and abs(best) < slack - SLIDE_STEP and motion[scores.argmax()] >= SAME_MOTION
    return TimeMap(line.rate, line.offset + best) if sure else None


def agreement(frames: Signal, samples: Signal, line: TimeMap) -> tuple[Floats, Floats]:
    """The times at which a sample meets a frame; and 1 if they agree, -1 if not, 0 if blank."""
    times = line.inverse().at(samples.times)
    inside = _inside(frames, times)
    rows = _nearest(frames, times[inside])
    nearby = (rows + np.array([[-1], [0], [1]])).clip(0, len(frames.times) - 1)
    same = dots(frames.look[nearby], samples.look[inside]).max(axis=0, initial=-1) > SAME_FRAME
    # What lies under a logo in one film is blank in the other.
    blank = samples.flat[inside] | (frames.flat[rows] & ~same)
    return times[inside], np.where(blank, 0.0, np.where(same, 1.0, -1.0))


def last_agreeing(votes: Floats) -> int:
    """How many of the first samples are shared. Blank ones go with those before them."""
    return int(np.cumsum([0, *(votes + 0.01)]).argmax())


def parting(
    frames: Signal, samples: Signal, line: TimeMap, supposed: float, outward: int
) -> Span | None:
    """The times of the last sample that the frames follow and of the next, if they clearly part.

    Where they look alike beyond the `supposed` end, as two stretches of one still scene do, it is
    the step in their error that tells.
    """
    times, votes = (each[::outward] for each in agreement(frames, samples, line))
    at = last_agreeing(votes)
    if 0 < at < len(votes) and outward * (times[at - 1] - supposed) < OTHER_PLACE:
        return min(times[at - 1 : at + 1]), max(times[at - 1 : at + 1])
    met = _inside(frames, line.inverse().at(samples.times))
    errors = (frames.look[_nearest(frames, times)] - samples.look[met][::outward])[:at]
    if len(errors) < 2 * SURELY_SHARED:
        return None
    errors -= np.median(errors[:SURELY_SHARED], axis=0)  # what a logo or a poor fit leaves
    lengths: Floats = np.sqrt(dots(errors, errors))
    sizes = np.log(lengths + 0.02)
    sizes[:SURELY_SHARED] = sizes[:SURELY_SHARED].max()
    steps = [
        sizes[at : at + 3].min() - sizes[at - 3 : at].max()
        for at in range(SURELY_SHARED, len(sizes))
    ]
    at = SURELY_SHARED + int(np.argmax(steps))
    first, second = sorted(times[at - 1 : at + 1].tolist())
    return (first, second) if max(steps) > PARTING_STEP else None


class Cut(NamedTuple):
    jump: float  # times the largest change around it
    before: float  # the times of the samples on either side
    after: float


def cut_near(film: Footage, time: float, reach: float, jump: float) -> Cut | None:
    """The film's plainest cut within reach, if it has one."""
    first, last = np.searchsorted(film.times, (time - reach, time + reach)).tolist()
    rows = slice(max(first - 1 - AROUND, 0), last + 1 + AROUND)
    times, pictures = film.times[rows], film.track.luma[rows, ::2, ::2].astype(np.float32)
    near = (times[1:] >= time - reach) & (times[:-1] <= time + reach)
    if len(times) < 4 or not near.any():
        return None
    changes = np.abs(np.diff(pictures, axis=0)).mean(axis=(1, 2))
    at = int((changes * near).argmax())
    usual = np.delete(changes, at)[max(at - AROUND, 0) : at + AROUND].max()
    cut = Cut(float((changes[at] - FAINTEST_JUMP) / (usual + 1e-3)), *times[at : at + 2].tolist())
    return cut if cut.jump > jump else None


def carried_on(x: Footage, y: Footage, segments: list[Segment]) -> list[Segment]:
    """A segment that stops just short of a cut, or of a film's end, goes on if the looks agree."""
    if x.sparse or y.sparse:
        return segments
    segments = list(segments)
    for place, side in product(range(len(segments)), (0, 1)):
        segment, line = segments[place], segments[place].time_map
        time, outward = segment.a[side], 2 * side - 1
        limits = x.duration * side, line.inverse().at(y.duration * side)
        stops = [limit for limit in limits if outward * (limit - time) < SHORTFALL]
        if all(outward * (stop - time) > 0.01 for stop in stops):
            for film, to_film in ((x, TimeMap()), (y, line)):
                middle = to_film.at(time + outward * (SHORTFALL / 2 - x.gap))
                if cut := cut_near(film, middle, SHORTFALL / 2, PLAIN_JUMP):
                    stops.append(to_film.inverse().at((cut.before + cut.after) / 2))
        stop = min(stops, key=lambda each: outward * each, default=time)
        added = min(time, stop), max(time, stop)
        free = all(
            max(common(added, other.a), common(line.span(added), other.b)) < x.gap
            for other in segments
        )
        if outward * (stop - time) > 0.01 and free and _look_alike(x, y, segment, added):
            span = (segment.a[0], round(stop, 3)) if side else (round(stop, 3), segment.a[1])
            start, end = line.span(span)
            segments[place] = replace(segment, a=span, b=(max(start, 0), end))
    return segments


def _look_alike(x: Footage, y: Footage, segment: Segment, span: Span) -> bool:
    rows, line = x.within((span[0] + x.gap / 2, span[1] - x.gap / 2)), segment.time_map
    columns = y.within(line.span((span[0] - 2 * y.gap, span[1] + 2 * y.gap)))
    if rows.start >= rows.stop:
        return True
    signals = columns.start < columns.stop and signals_under(segment.placement, x, y, rows, columns)
    if not signals:
        return False
    looks = (signals[0].look @ signals[1].look.T).max(axis=1)
    return bool(looks.min() > segment.evidence.picture - LOOKS_AS_WELL)


def _inside(frames: Signal, times: Floats) -> Flags:
    return np.asarray(
        (times > frames.times[0] - SLIDE_STEP) & (times < frames.times[-1] + SLIDE_STEP)
    )


def _nearest(frames: Signal, times: Floats) -> Ints:
    return np.asarray(np.searchsorted((frames.times[1:] + frames.times[:-1]) / 2, times))
