"""Where a long film's key frames suggest that a short film is shown, without proving it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from colorstrip.align.footage import Footage
from colorstrip.align.segments import common, length
from colorstrip.align.signals import dots, nearest_rows
from colorstrip.fingerprint.descriptor import reorient
from colorstrip.results import Segment, Span

LONGEST_SHORT = 90.0  # seconds; a longer film meets enough key frames to be proven by them
SHORTEST_LONG = 120.0
HIT = 0.8  # cosine
CONTRARY = 0.62  # cosine under which a key frame is of something else
PART_ONLY = 0.09  # off the cosine of a hit that its neighbours contradict
AS_GOOD = 0.1  # cosine by which a further showing may fall short of a proven one
SAME_INSTANT = 0.01  # cosine within which a key frame fits several times of the short film
MARGIN = 0.5  # seconds


class Lead(NamedTuple):
    span: Span  # of the long film
    key_frame: float  # the time of the one that hit
    likeness: float


def is_short_beside(short: Footage, long: Footage) -> bool:
    return long.sparse and long.duration > SHORTEST_LONG and short.duration <= LONGEST_SHORT


def find_leads(
    long: Footage, short: Footage, proven: list[Segment], rejected: list[Segment]
) -> list[Lead]:
    """Best first, beside those that are `proven`. The segments have the long film as `a`."""
    plain_and_mirrored = reorient(short.described)[:2].reshape(-1, short.described.shape[1])
    nearest, likeness = (each[:, 0] for each in nearest_rows(long.described, plain_and_mirrored))
    shown = [likeness[long.within(each.a)].max(initial=0) for each in proven]
    least = max(HIT - PART_ONLY, max(shown, default=0) - AS_GOOD)
    contrary = np.concatenate([[-1], long.times[(likeness < CONTRARY) & ~long.flat], [np.inf]])
    leads = []
    # In fast motion, a key frame that falls between two samples is not much like either.
    steps = np.append(dots(short.described[1:], short.described[:-1]), np.float32(1))
    between = ((1 + np.minimum(steps, np.roll(steps, 1))) / 2)[nearest % len(steps)]
    floors = np.minimum(least, between.clip(HIT))
    for row in np.flatnonzero(likeness >= floors.clip(HIT)).tolist():
        time = float(long.times[row])
        fits = (plain_and_mirrored @ long.described[row]).reshape(2, -1).max(axis=0)
        instants = short.times[fits >= fits.max() - SAME_INSTANT]
        start, end = time - instants[-1] - MARGIN, time - instants[0] + short.duration + MARGIN
        before, after = contrary[np.searchsorted(contrary, time) - 1 :][:2]
        span = float(max(start, before, 0)), float(min(end, after, long.duration))
        fitting = likeness[row] - PART_ONLY * (length(span) < short.duration)
        leads += [Lead(span, time, round(float(fitting), 3))] * bool(fitting >= floors[row])
    # Under another framing, the comparison has seen more than whole pictures show.
    leads += [
        lead_around(each, short.duration)
        for each in rejected
        if each.evidence.reframed
        and each.evidence.picture >= least
        and not any(common(each.a, other.a) for other in proven)
    ]
    return sorted(leads, key=lambda lead: -lead.likeness)


def lead_around(segment: Segment, short_duration: float) -> Lead:
    """The stretch of `a` that all of `b` would fill."""
    start = sum(segment.a) / 2 - sum(segment.b) / 2
    span = max(start - MARGIN, 0), start + short_duration + MARGIN
    return Lead(span, sum(segment.a) / 2, segment.evidence.picture)


def leads_through(shown: list[Segment], same: list[Segment], short_duration: float) -> list[Lead]:
    """From where a copy shows a short film, to the keep. The copy is `a` of both."""
    return [
        lead_around(replace(each, a=whole.time_map.span(each.a)), short_duration)
        for each in shown
        for whole in same
        if common(each.a, whole.a)
    ]
