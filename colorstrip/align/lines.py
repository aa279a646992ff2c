"""Finds the lines `y = rate * x + offset` along which two films' times may correspond."""

import numpy as np

from colorstrip.align.seeds import spread
from colorstrip.align.signals import Signal, dots, unit
from colorstrip.model.arrays import Flags, Floats, Ints
from colorstrip.model.time_map import TimeMap

RATES, SPARSE_RATES = (0.2, 8.5), (0.45, 2.2)  # the slowest and the fastest
RUNS_BACKWARD = -0.4  # the correlation of the motion where the pictures are likest
ANCHORS = 24
OTHER_RATE_HANDICAP = 1.5  # samples' worth of score; most copies keep their speed
MIN_FOR_RATE = 6  # agreeing samples; fewer can be stretched to fit anything
OFFSET_NUDGES = (-0.08, 0.0, 0.08)  # seconds; an anchor is only as exact as the samples are dense
SLIDES = np.array([0, -0.04, 0.04, -0.08, 0.08, -0.12, 0.12])  # seconds; the first wins a tie
SLID_SAMPLES = 24
USUAL_LUCK = 0.25
PRIOR_PAIRS = 100  # of samples, that the usual luck counts for
CHANCE_MOTION = (0.25, 0.42)  # the least and the most correlation that is put down to chance
SAME_SETTING = 0.75  # look
UNLIKE = 0.4  # look under which two pictures are of different things
ALIKE = 0.6


def look_ceiling(looks: Floats) -> Floats:
    """The most that two pictures may score: 1 when they are alike, and -1 when unlike."""
    return (looks - ALIKE) * (2 / (ALIKE - UNLIKE)) + 1


def chance_motion(luck: float) -> float:
    """The correlation that unrelated motion reaches, given its spread."""
    return min(max(2 * luck, CHANCE_MOTION[0]), CHANCE_MOTION[1])


def _luck(agreement: Floats, weights: Floats) -> float:
    """The spread of the motion's correlation between any two moments of one setting.

    A head can only nod in a few ways, so it is large. Flames and water never move alike twice.
    """
    total = (agreement * agreement * weights).sum() + PRIOR_PAIRS * USUAL_LUCK**2
    return float(np.sqrt(total / (weights.sum() + PRIOR_PAIRS)))


class LineFinder:
    def __init__(self, x: Signal, y: Signal, dense: bool, whole: TimeMap) -> None:
        """`whole` lays one film over the other from end to end."""
        self._x, self._y, self.dense, self._whole = x, y, dense, whole
        looks = x.look @ y.look.T
        # A fixed camera makes all pictures alike, but each is still most like its own copy.
        unlikeness = 1.004 - looks
        score = 1 - np.log(unlikeness / unlikeness.min(axis=1, keepdims=True))
        self.luck, self.seems_backward = USUAL_LUCK, False
        if dense:
            self._motion = motion = x.motion(x.times)
            moving = np.sqrt(dots(motion, motion))[:, None]
            agreement = unit(motion) @ unit(y.motion(y.times)).T
            lively = moving / (moving + 0.15)
            self.luck = _luck(agreement, lively * (looks > ALIKE))
            at_likest = np.take_along_axis(agreement * lively, looks.argmax(axis=1)[:, None], 1)
            self.seems_backward = bool(at_likest.sum() < RUNS_BACKWARD * lively.sum())
            chance = chance_motion(self.luck)
            score = 0.3 * score.clip(-1) + 2 * (agreement - chance) * lively
        # The more of the two films looks alike, the more places chance has to try.
        self.alike_share = float((looks > SAME_SETTING).mean())
        self._peaks = score + looks
        self._score = np.minimum(score, look_ceiling(looks)).clip(-1)
        self._score[x.flat] = 0
        self._peaks[x.flat] = -9
        self._borders = (y.times[1:] + y.times[:-1]) / 2
        self._margin = max(np.diff(y.times).max(initial=0), 0.2)

    def best(self, free: Flags, count: int) -> list[TimeMap]:
        """The lines with the best run of the `free` rows, best first."""
        rates, offsets = self._guesses(free)
        times = rates[:, None] * self._x.times + offsets[:, None]
        score = self._score[np.arange(len(free)), np.searchsorted(self._borders, times)]
        first, last = self._y.times[0] - self._margin, self._y.times[-1] + self._margin
        outside = (times < first) | (times > last) | ~free
        score[outside] = -2
        totals = np.cumsum(score, axis=1)
        runs = (totals - np.minimum.accumulate(totals.clip(max=0), axis=1)).max(axis=1)
        runs = np.where(rates == 1, runs, runs * 0.95 - OTHER_RATE_HANDICAP)
        runs[(rates != 1) & ((score > 0).sum(axis=1) < MIN_FOR_RATE)] = 0
        lines: list[TimeMap] = []
        while len(lines) < count and runs[best := runs.argmax()] > 0:
            line = TimeMap(float(rates[best]), float(offsets[best]))
            lines.append(self._in_step(line, np.flatnonzero(score[best] > 0)))
            runs[np.abs(times[:, [0, -1]] - times[best, [0, -1]]).max(axis=1) < 0.3] = 0
        return lines

    def _in_step(self, line: TimeMap, rows: Ints) -> TimeMap:
        """Lines are ranked by the nearest sample, so the best may be out by a frame or two."""
        if not self.dense or not len(rows):
            return line
        rows = spread(rows, SLID_SAMPLES)
        times = np.add.outer(SLIDES, line.at(self._x.times[rows]))
        there = unit(self._y.motion(times.ravel())).reshape(len(SLIDES), -1)
        agreement = there @ unit(self._motion[rows]).ravel()
        return TimeMap(line.rate, line.offset + float(SLIDES[agreement.argmax()]))

    def _guesses(self, free: Flags) -> tuple[Floats, Floats]:
        rows = self._anchor_rows(free)
        xs, ys = self._x.times[rows], self._y.times[self._peaks[rows].argmax(axis=1)]
        plain = np.unique(np.round(np.add.outer(ys - xs, OFFSET_NUDGES) / 0.04)) * 0.04
        early, late = np.nonzero(xs - xs[:, None] > 1.5)
        rates = (ys[late] - ys[early]) / (xs[late] - xs[early])
        slowest, fastest = RATES if self.dense else SPARSE_RATES
        sound = (rates > slowest) & (rates < fastest)
        rates, early = rates[sound], early[sound]
        whole = [self._whole] if slowest < self._whole.rate < fastest else []
        return (
            np.concatenate([np.ones(len(plain) + 1), [line.rate for line in whole], rates]),
            np.concatenate(
                [[0], plain, [line.offset for line in whole], ys[early] - rates * xs[early]]
            ),
        )

    def _anchor_rows(self, free: Flags) -> Ints:
        """The row with the clearest peak from each part of the film that has a counterpart."""
        rows = np.flatnonzero(free & (self._score.max(axis=1) > 0))
        if len(rows) <= ANCHORS:
            return rows
        parts = rows[: len(rows) // ANCHORS * ANCHORS].reshape(ANCHORS, -1)
        if len(rows) < 3 * ANCHORS:
            parts = rows[np.linspace(0, len(rows) - 1, 2 * ANCHORS).astype(int)].reshape(
                ANCHORS, -1
            )
        return np.asarray(parts[np.arange(ANCHORS), self._peaks.max(axis=1)[parts].argmax(axis=1)])
