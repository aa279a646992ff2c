"""Lays two long films along straight lines, where only key frames of each are known.

The key frames of two encodes seldom show one instant, so a few in a row that find no counterpart
are a doubt and no difference. A line therefore holds until the evidence pays for leaving it.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from colorstrip.align.agreement import SAME_SCENE, changes_of_scene
from colorstrip.align.confidence import weigh
from colorstrip.align.footage import Footage, runs_of
from colorstrip.align.geometry import Transform, apart, transform_of
from colorstrip.align.placing import place, signals_under
from colorstrip.align.seeds import Seed
from colorstrip.align.segments import common, length, total, within
from colorstrip.align.signals import nearest_rows
from colorstrip.model.arrays import Flags, Floats, Ints
from colorstrip.model.time_map import TimeMap
from colorstrip.results import Segment

MIN_SAMPLES = 60  # with fewer, a bridged doubt would be a good part of the film
SAME_FRAMING = 0.1  # of the frame
# Log odds that a line is right, by the rank of its counterpart among a sample's likest pictures.
# It is the rank that counts, since all pictures from one fixed camera look alike.
BY_RANK = np.array([3.0, 2.5, 2.0, 1.5, 1.0, 1.0, 0.5, 0.5])
BY_RANK_IN_A_CROWD = np.array([1.2, 0.3, -0.2, -0.4, -0.6, -0.6, -0.6, -0.6])  # if all are alike
NOT_AMONG_THEM, ALREADY_PROVEN = -0.9, 1.0
TOLL = 4.5  # log odds, for joining a line and for leaving it
TELLING_LOOKS = (0.55, 0.8)  # from nothing to full weight
LINE_WIDTH = 2.0  # seconds within which key frames cannot tell two lines apart
DOUBTFUL_SAMPLES = 3
REFIT_PICTURES = 16
# Film is shown at 24, 23.976 and 25 frames a second.
FILM_RATES = [rate**way for rate in (25 / 24, 1001 / 960, 1.001) for way in (1, -1)]
RATE_ODDS = (1.4, 1.2, 1.0)  # for no change, a film rate, and any other


def straighten(x: Footage, y: Footage, segments: list[Segment]) -> list[Segment]:
    """In place of the ragged segments that were proven between two sparse films."""
    if not (segments and x.sparse and y.sparse) or min(len(x.times), len(y.times)) < MIN_SAMPLES:
        return segments
    main = max(segments, key=lambda each: length(each.a))
    signals = signals_under(main.placement, x, y, slice(None), slice(None))
    if signals is None:
        return segments
    proven = [each for each in segments if apart(each.placement, main.placement) < SAME_FRAMING]
    likest = _Likest(x, y, *nearest_rows(signals[0].look, signals[1].look, len(BY_RANK)))
    lines = likest.lines(proven, likest.rate(main))
    odds = np.stack([likest.odds(line) for line in lines])
    vouched = np.zeros(odds.shape, bool)
    for segment in proven:
        near = [_miss(line, segment) < 3 * LINE_WIDTH for line in lines]
        vouched[near, x.within(segment.a)] = True
    path = _best_path(odds + ALREADY_PROVEN * vouched)
    transform = _refitted(x, y, main, *likest.coinciding(lines, path))
    straight = []
    for number, line in enumerate(lines):
        for run in runs_of(path == number):
            doubtful = (path == number) & (odds[number] < 0) & ~vouched[number]
            segment = _segment(x, y, line, run, runs_of(doubtful), proven)
            # The piece that was proven may be a few key frames, where the line has hundreds.
            shared = signals[0].look[run][likest.plainly_on(line)[run]]
            scenes = int(changes_of_scene(shared).sum())
            evidence = replace(segment.evidence, scenes=max(segment.evidence.scenes, scenes))
            straight.append(replace(segment, transform=transform, evidence=weigh(evidence)))
    claimed = [each.a for each in straight]
    others = [each for each in segments if each not in proven]
    straight += [each for each in others if total(within(claimed, each.a)) < length(each.a) / 2]
    return sorted(straight, key=lambda each: each.a) or segments


class _Likest:
    """For each sample of x, the samples of y that look most like it."""

    def __init__(self, x: Footage, y: Footage, columns: Ints, looks: Floats) -> None:
        self._x, self._y, self._columns, self._looks = x, y, columns, looks
        self._weights = np.interp(looks, TELLING_LOOKS, (0, 1)) * ~x.flat[:, None]
        self._times = y.times[columns]

    def rate(self, main: Segment) -> float:
        """The one at which the most samples agree on an offset."""

        def agreement(rate: float) -> float:
            offsets = (self._times[:, 0] - rate * self._x.times) / (LINE_WIDTH / 2)
            votes = np.bincount((offsets - offsets.min()).astype(int), self._weights[:, 0])
            return float((np.convolve(votes, (1, 2, 3, 2, 1)) ** 2).sum())

        others = (main.time_map.rate * np.linspace(0.99, 1.01, 101)).tolist()
        kinds = zip(([1.0], FILM_RATES, others), RATE_ODDS, strict=True)
        return max((agreement(rate) * odds, rate) for rates, odds in kinds for rate in rates)[1]

    def lines(self, proven: list[Segment], rate: float) -> list[TimeMap]:
        """Those of the proven segments, and any on which three of six samples agree."""
        offsets = self._times[:, 0] - rate * self._x.times
        telling: Flags = self._weights[:, 0] > 0
        rows: Floats = sliding_window_view(np.append(offsets[telling], [np.nan] * 6), 6)
        apart: Floats = np.abs(rows - rows[:, :1])
        agreeing: Ints = (apart < 2 * LINE_WIDTH).sum(axis=1)
        guesses = rows[:, 0].compress(agreeing >= 3).tolist()
        guesses += [(sum(each.b) - rate * sum(each.a)) / 2 for each in proven]
        bins = sorted({round(guess / LINE_WIDTH) for guess in guesses})
        found: list[float] = []
        for _, offset in sorted((self._peak(rate, at * LINE_WIDTH) for at in bins), reverse=True):
            if all(abs(offset - other) > 2 * LINE_WIDTH for other in found):
                found.append(offset)
        as_long = abs(rate * self._x.duration - self._y.duration) < 0.2
        return [TimeMap(rate, 0.0 if as_long and abs(at) < LINE_WIDTH else at) for at in found]

    def odds(self, line: TimeMap) -> Floats:
        """(n,) log odds for the line at each sample of x."""
        times, y, near = line.at(self._x.times), self._y, self._beside(line)
        by_rank = np.where(self._weights[:, -1:] == 1, BY_RANK_IN_A_CROWD, BY_RANK)
        odds = (near * self._weights * (by_rank - NOT_AMONG_THEM)).max(axis=1) + NOT_AMONG_THEM
        odds[self._x.flat] = 0
        odds[(times < -LINE_WIDTH) | (times > y.duration + LINE_WIDTH)] = -2 * TOLL
        return np.asarray(odds)

    def plainly_on(self, line: TimeMap) -> Flags:
        """(n,) whether a sample's likest picture is of the same shot, and where the line says."""
        same_shot: Flags = (self._looks[:, 0] > SAME_SCENE) & ~self._x.flat
        return self._beside(line)[:, 0] & same_shot

    def coinciding(self, lines: list[TimeMap], path: Ints) -> tuple[Ints, Ints]:
        """The alike samples of x and of y that their lines put closest in time."""
        offsets = np.append([line.offset for line in lines], np.inf)[path]
        rate = lines[0].rate if lines else 1.0
        late = np.abs(self._times[:, 0] - rate * self._x.times - offsets)
        rows = np.flatnonzero((late < LINE_WIDTH) & (self._weights[:, 0] > 0))
        rows = rows[np.argsort(late[rows], kind="stable")[:REFIT_PICTURES]]
        return rows, self._columns[rows, 0]

    def _beside(self, line: TimeMap) -> Flags:
        """Which of each sample's likest pictures are the samples of y next to the line."""
        times = line.at(self._x.times)
        first = np.searchsorted(self._y.times, times - LINE_WIDTH / 2) - 1
        last = np.searchsorted(self._y.times, times + LINE_WIDTH / 2)
        return np.asarray((self._columns >= first[:, None]) & (self._columns <= last[:, None]))

    def _peak(self, rate: float, guess: float) -> tuple[float, float]:
        """The support for the best offset near a guess, and that offset.

        The more alike two key frames are, the closer in time they must be.
        """
        offsets = self._times[:, :2] - rate * self._x.times[:, None]
        near = np.abs(offsets - guess) < 4 * LINE_WIDTH
        widths = (0.3 + 20 * (1 - self._looks[:, :2][near])).clip(max=LINE_WIDTH)
        tried = guess + np.linspace(-LINE_WIDTH, LINE_WIDTH, 41)
        closeness = np.exp(-np.abs(offsets[near] - tried[:, None]) / widths)
        support = closeness @ (self._weights[:, :2][near] / widths)
        return float(support.max()), float(tried[support.argmax()])


def _refitted(x: Footage, y: Footage, main: Segment, rows: Ints, columns: Ints) -> Transform:
    """The first fit was on a few key frames, between which a camera may have zoomed or panned."""
    placed = place(x, y, Seed(1.0, rows, columns, main.placement)) if len(rows) else None
    return transform_of(placed.placement) if placed else main.transform


def _best_path(odds: Floats) -> Ints:
    """For (lines, n) log odds, the line of each sample. The number of lines stands for none."""
    steps = np.vstack([odds, np.zeros(odds.shape[1])]).T
    totals, leaders = np.zeros(steps.shape[1]), np.empty(len(steps), int)
    changed, tolls = np.empty(steps.shape, bool), np.append(np.full(len(odds), TOLL), 0)
    for index, step in enumerate(steps):
        leaders[index] = leader = (totals - tolls).argmax()
        arriving = totals[leader] - tolls[leader] - tolls
        changed[index] = totals < arriving
        totals = np.maximum(totals, arriving) + step
    path, state = np.empty(len(steps), int), totals.argmax()
    for index in reversed(range(len(steps))):
        path[index] = state
        state = leaders[index] if changed[index, state] else state
    return path


def _miss(line: TimeMap, segment: Segment) -> float:
    return abs(line.at(sum(segment.a) / 2) - sum(segment.b) / 2)


def _segment(
    x: Footage, y: Footage, line: TimeMap, run: slice, doubts: list[slice], proven: list[Segment]
) -> Segment:
    span = x.span_along(run, line, y.duration)
    like = max(proven, key=lambda each: (common(each.a, span), length(each.a)))
    unchecked = [
        (round(float(x.edges[each.start]), 3), round(float(x.edges[each.stop]), 3))
        for each in doubts
        if each.stop - each.start >= DOUBTFUL_SAMPLES
        or each.start == 0
        or each.stop == len(x.times)
    ]
    b = line.span(span)
    return replace(
        like, a=span, b=(max(b[0], 0), b[1]), changed=(), unchecked=tuple(within(unchecked, span))
    )
