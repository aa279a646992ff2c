"""Follows a segment that key frames gave through the frames, and decodes as few as will do.

A stored sample costs nothing, and a frame costs all those since its key frame. So the film with the
fewer samples is seen by them where possible, and the other is decoded at those instants.
"""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

import numpy as np

from colorstrip.align.ends import agreement, last_agreeing, slide
from colorstrip.align.leads import is_short_beside
from colorstrip.align.placing import signals_under
from colorstrip.align.segments import length, within
from colorstrip.align.signals import Signal
from colorstrip.graph.closeups import Closeups
from colorstrip.model.time_map import Span, TimeMap
from colorstrip.results import Segment

ROUGH_SLACK, FINE_SLACK = 2.6, 0.2  # seconds by which a line is out: between key frames, and else
PIN_SECONDS, PIN_SLACKS = 0.6, (1.0, ROUGH_SLACK, 8.0, 8.0, 8.0)  # and the slack of each try
DENSE_PIN_SECONDS, DENSE_PINS = 1.2, 4  # against a track, which has fewer pictures in a second
TWO_PINS = 400.0  # seconds of a segment, from which its speed is measured too
FIRST_REACH, REACH, MAX_STEPS = 0.5, 2.5, 10  # seconds either side of a supposed end
SAME_OFFSET = 0.05  # seconds
AN_INSTANT = 0.1  # seconds either side


class Tracer:
    """Film a is sparse, and has no more samples in a second than b."""

    def __init__(self, a: Closeups, b: Closeups, segment: Segment) -> None:
        self._a, self._b, self._segment = a, b, segment
        self._line, self._keys = segment.time_map, a.footage.times
        self.exact = True

    def pieces(self, earlier: Segment | None) -> list[Segment]:
        """With exact ends. The first is likely to begin where an `earlier` one stops."""
        segment, pieces = self._segment, []
        if self._b.footage.sparse and not self._pin():
            self.exact = False
            return [segment]
        start, end = segment.a
        inner = [each for each in segment.unchecked if start < each[0] and each[1] < end]
        middles = (self._key_near(sum(each) / 2) for each in inner)
        breaks = [float(self._keys[row]) for row in middles if not self._agrees(row)]
        for span in pairwise([start, *breaks, end]):
            first = (earlier and self._start_after(earlier)) or self._end(span, -1)
            last = self._end(span, 1)
            if last[0] > first[0] and last[1] > first[1]:
                a, b = zip(first, last, strict=True)
                changed = tuple(within(segment.changed, a))
                pieces.append(earlier := replace(segment, a=a, b=b, changed=changed, unchecked=()))
        return pieces

    def pinned_to_track(self) -> Segment | None:
        """Where b is dense: the segment on its exact line, if two moments agree on one."""
        rows, offsets = self._a.footage.within(self._segment.a), list[float]()
        for time in self._keys[rows][:DENSE_PINS].tolist():
            signals = self._signals((time + 0.01, time + DENSE_PIN_SECONDS), PIN_SLACKS[0])
            if not (signals and (line := slide(*signals, self._line, PIN_SLACKS[0]))):
                continue
            if near := [each for each in offsets if abs(each - line.offset) <= SAME_OFFSET]:
                line = line._replace(offset=(near[0] + line.offset) / 2)
                return replace(self._segment, a=line.inverse().span(self._segment.b))
            offsets.append(line.offset)
        return None

    def _pin(self) -> bool:
        """Makes the line exact, from a moment of each film; or from two, far apart."""
        times = self._keys[self._a.footage.within(self._segment.a)]
        if not len(times):
            return False
        far = length(self._segment.a) > TWO_PINS
        pins = []
        for places in ((0.1, 0.3), (0.9, 0.7)) if far else ((0.5, 0.1),):
            for place, slack in zip(np.linspace(*places, len(PIN_SLACKS)), PIN_SLACKS, strict=True):
                time = float(times[int(place * len(times))]) + 0.01  # a key frame needs no run-up
                signals = self._signals((time, time + PIN_SECONDS), slack)
                if signals and (back := slide(signals[1], signals[0], self._line.inverse(), slack)):
                    pins.append((time, back.inverse().at(time)))
                    break
        if pins:
            here, there = zip(pins[0], pins[-1], strict=True)
            drift = abs(length(there) - self._line.rate * length(here))
            rate = length(there) / length(here) if drift > FINE_SLACK / 2 else self._line.rate
            self._line = TimeMap(rate, there[0] - rate * here[0])
        # Where nothing moves no offset is best, and then any is as good.
        return bool(pins) or self._agrees(self._key_near(sum(self._segment.a) / 2))

    def _key_near(self, time: float) -> int:
        return int(np.abs(self._keys - time).argmin())

    def _agrees(self, row: int) -> bool:
        """Whether b shows a's stored sample at that instant. Blank ones agree."""
        time, film = self._line.at(float(self._keys[row])), self._b.footage
        if not 0 <= time <= film.duration:
            return False
        reach = AN_INSTANT if film.sparse else 2 * film.gap
        frames = self._b.frames((time - reach, time + reach)) if film.sparse else film
        columns = frames.within((time - reach, time + reach)) if frames else slice(0, 0)
        if not frames or columns.start == columns.stop:
            return False
        rows = slice(row, row + 1)
        signals = signals_under(self._segment.placement, self._a.footage, frames, rows, columns)
        return bool(signals and agreement(*signals[::-1], self._line.inverse())[1].sum() >= 0)

    def _start_after(self, earlier: Segment) -> tuple[float, float] | None:
        """After a break or a cut, one of the films carries straight on."""
        time = max(earlier.a[1], self._line.inverse().at(earlier.b[1]))
        if abs(time - self._segment.a[0]) > MAX_STEPS * REACH or not self._b.footage.sparse:
            return None
        return self._parting(time, -1, FIRST_REACH - AN_INSTANT, steps=1)  # from frames in hand

    def _end(self, span: Span, outward: int) -> tuple[float, float]:
        """In each film: where they part, near one end of a span of a."""
        limit, time, sparse = (
            self._limit(self._line, outward),
            span[outward > 0],
            self._b.footage.sparse,
        )
        if outward * (limit - time) < (ROUGH_SLACK if sparse else FINE_SLACK):
            found = self._parting(limit, outward)
        elif sparse:
            found = self._parting(self._last_key_reached(span, outward), outward)
        else:
            found = self._parting(time, outward, reach=REACH)
        self.exact &= found is not None
        return found or (time, float(np.clip(self._line.at(time), 0, self._b.duration)))

    def _last_key_reached(self, span: Span, outward: int) -> float:
        """Of the two samples between which the films part, the later: it is often on the cut."""
        limit = self._limit(self._line, outward)
        inside = self._keys[::outward] * outward
        times = outward * np.array([*span[::outward], limit])
        first, row, last = np.searchsorted(inside, times).tolist()
        rows = np.arange(len(inside))[::outward]

        def differs(place: int) -> bool:
            return bool(place >= last or not self._agrees(int(rows[place])))

        # In ever longer strides to the other side of the end, and then by halves.
        low, high, stride = row - 1, row, 1
        while not differs(high):
            low, high, stride = high, min(high + stride, last), 2 * stride
        while high == low + 1 == row and low > first and differs(low):
            low, high, row = low - 1, low, low
        place = bisect_left(range(high), True, low + 1, key=differs)
        if place >= last:
            return limit
        return float(self._keys[rows[place if outward > 0 else max(place - 1, 0)]])

    def _parting(
        self, time: float, outward: int, reach: float = FIRST_REACH, steps: int = MAX_STEPS
    ) -> tuple[float, float] | None:
        """Looks around a time of a, and steps on while the films all agree or all differ."""
        first, last = self._line.inverse().span((0, self._b.duration))
        limit, came = self._limit(self._line, outward), 0
        pinned = self._b.footage.sparse or is_short_beside(self._b.footage, self._a.footage)
        for _ in range(steps):
            start, end = (
                max(time - reach, first - FIRST_REACH, 0),
                min(time + reach, last + FIRST_REACH),
            )
            if (signals := self._signals((start, end), FINE_SLACK)) is None:
                break
            line = self._line if pinned else slide(*signals, self._line, FINE_SLACK) or self._line
            times, votes = (each[::outward] for each in agreement(*signals, line))
            agreeing = last_agreeing(votes)
            step = -1 if agreeing == 0 else int(agreeing == len(votes))
            if step in (0, -came):
                near = times[max(agreeing - 1, 0) : agreeing + 1]
                time = float(near.mean()) if len(near) else time
                if self._b.footage.sparse or outward * (limit - time) > FINE_SLACK:
                    return time, line.at(time)
            if step in (0, -came) or (step > 0 and outward * (limit - time) <= reach):
                time = self._limit(line, outward)
                return time, max(line.at(time), 0)
            came, time, reach = step, time + step * outward * (reach + REACH - FINE_SLACK), REACH
        return None

    def _limit(self, line: TimeMap, outward: int) -> float:
        """The time in a at which the line leaves one of the films."""
        first, last = line.inverse().span((0, self._b.duration))
        return min(last, self._a.duration) if outward > 0 else max(first, 0)

    def _signals(self, span: Span, slack: float) -> tuple[Signal, Signal] | None:
        return signals_along(self._a, self._b, self._segment, self._line, span, slack)


def signals_along(
    a: Closeups, b: Closeups, segment: Segment, line: TimeMap, span: Span, slack: float
) -> tuple[Signal, Signal] | None:
    """Every frame of a span of a, and the samples of b that a line may lay on them."""
    start, end = line.span(span)
    there = start - slack, end + slack
    x, y = a.frames(span), b.footage
    if x is None or (other := b.frames(there) if y.sparse else y) is None:
        return None
    columns = other.within(there)
    if columns.start == columns.stop:
        return None
    return signals_under(segment.placement, x, other, slice(None), columns)
