"""Walks a copy and its keep together, and finds the keep's frame for each of the copy's."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from colorstrip.containment.intervals import MappedInterval
from colorstrip.media.frames import Planes, WholeFilm
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.time_map import TimeMap
from colorstrip.quality.framing import Size, View, scaled, shrink, standardised

MAX_PIXELS = 960 * 540  # of a reduced frame
SKETCH_PIXELS = 2400
# Seconds on either side of where a frame is expected in which it is looked for: after a match of
# dense tracks, and after one of key frames.
REACH = (1.5, 4.5)
MAX_WINDOW_PIXELS, MAX_WINDOW = 64_000_000, 300  # of the keep's frames that are held
IN_STEP = 1.5  # frames by which a change of frame rate may move one
CLEARLY_CLOSER = (
    0.5  # of the distance to the best frame in step, that one out of step must get under
)
SKETCH_NOISE = 0.03  # distance between sketches that says nothing
OTHER_PICTURE = 0.6  # distance from which two sketches are of different things
FAINT_ERROR = 8.0  # levels; so close, two nearly flat frames are alike whatever their pattern
UNPATCHED = 0.85  # share of a picture that a glaring caption leaves as it was
NEARLY_AS_CLOSE = 1.1  # times the least squared error, within which the frame that is due wins
DRIFT = 0.25  # share of each frame's lateness by which the map follows it
HINT_SLACK = 12.0  # seconds by which key frames may misplace the end of a shared stretch
MAX_REWINDS = 8
_TO_LIMITED = tuple(
    np.rint(low + np.arange(256) * (high - low) / 255).astype(np.uint8)
    for low, high in ((16, 235), (16, 240))
)


class Frame(NamedTuple):
    """The shared part of a frame, at the size on which the two files are compared."""

    time: float
    luma: Pixels  # in limited range
    chroma: Pixels  # (rows / 2, columns / 2, 2)
    sketch: Floats


class Pair(NamedTuple):
    copy: Frame
    twins: list[Frame]  # the keep's frames that are in step with it, the closest first
    alike: bool  # whether the closest shows the same thing at all
    jumped: bool  # it lies elsewhere in the keep than the frames before it led to expect
    sure: bool  # no other frame of the keep would do as well
    is_in_range: bool  # its expected time is within the primary's timeline


def reduced_size(common: Size) -> Size:
    """Half the sides of the smaller picture, which leaves print and takes away most noise."""
    size = scaled(common, 0.5)
    while size[0] * size[1] > MAX_PIXELS:
        size = scaled(size, 0.5)
    return size


def luma_of(planes: Planes, view: View, size: Size) -> Pixels:
    luma = view.cut(planes.y, planes.upright, size)
    return np.asarray(cv2.LUT(luma, _TO_LIMITED[0]), np.uint8) if planes.full_range else luma


def reduce(time: float, planes: Planes, view: View, size: Size) -> Frame:
    luma = luma_of(planes, view, size)
    colours = [view.cut(plane, planes.upright, scaled(size, 0.5)) for plane in (planes.u, planes.v)]
    chroma = cv2.merge(colours)
    if planes.full_range:
        chroma = cv2.LUT(chroma, _TO_LIMITED[1])
    small = luma
    while small.size > 2 * SKETCH_PIXELS:
        even = small[: small.shape[0] // 2 * 2, : small.shape[1] // 2 * 2]
        small = shrink(even, (even.shape[1] // 2, even.shape[0] // 2))
    return Frame(time, luma, np.asarray(chroma, np.uint8), standardised(small))


class KeepWindow:
    """The keep's frames around one time. It only goes forward, unless it starts again."""

    def __init__(
        self, film: WholeFilm, view: View, size: Size, reach: float, watch: Callable[[Planes], None]
    ) -> None:
        """`watch` is shown each frame that is taken in, whole."""
        self._film, self._view, self._size, self._watch = film, view, size, watch
        self.reach, self._room = reach, min(MAX_WINDOW, MAX_WINDOW_PIXELS // (size[0] * size[1]))
        self.rewinds, self._added = -1, 0
        self._sketches: Floats = np.zeros(0)  # a ring, so that one product compares them all
        self._squares = np.zeros(self._room, np.float32)
        self.rewind()

    def rewind(self) -> None:
        self.frames: deque[Frame] = deque(maxlen=self._room)
        self._source, self.ended = iter(self._film), False
        self.rewinds += 1

    def around(self, time: float) -> list[Frame]:
        frames, skipped = self.frames, None
        while not self.ended and self._wants_more(time):
            if (read := next(self._source, None)) is None:
                self.ended = True
            elif read[0] < time - self.reach:
                skipped = read  # it may still be showing
                continue
            for each in filter(None, (skipped, read)):
                self._watch(each[1])
                self._add(reduce(*each, self._view, self._size))
            skipped = None
        while len(frames) > 1 and frames[1].time < time - self.reach:
            frames.popleft()
        return list(frames)

    def covers_time(self, time: float, tolerance: float) -> bool:
        """Return whether the film has a frame at `time`, after a call of `around(time)`."""
        return -tolerance <= time and (not self.ended or time <= self._film.duration + tolerance)

    def distances(self, sketch: Floats) -> Floats:
        """From a sketch to that of each frame that is held."""
        rows = np.arange(self._added - len(self.frames), self._added) % self._room
        squares = self._squares - 2 * (self._sketches @ sketch) + sketch @ sketch
        return np.asarray(np.sqrt(squares[rows].clip(0)))

    def finish(self) -> None:
        """Decode the rest, which shows whether the keep is whole."""
        for _ in self._source:
            pass

    def _add(self, frame: Frame) -> None:
        if not self._added:
            self._sketches = np.zeros((self._room, len(frame.sketch)), np.float32)
        row, self._added = self._added % self._room, self._added + 1
        self._sketches[row], self._squares[row] = frame.sketch, frame.sketch @ frame.sketch
        self.frames.append(frame)

    def _wants_more(self, time: float) -> bool:
        frames = self.frames
        crowded = len(frames) > self._room // 2 and frames[-self._room // 2].time > time
        return not frames or (frames[-1].time < time + self.reach and not crowded)


class Pairing:
    """The match says where to look. From there it follows the pictures themselves."""

    def __init__(
        self, window: KeepWindow, hints: Sequence[MappedInterval], frame_seconds: float
    ) -> None:
        """`frame_seconds` is the longer of the two files' usual times between frames."""
        self._window, self._hints = window, hints
        self._slack = IN_STEP * frame_seconds
        self.to_primary = hints[0].to_primary

    def pair(self, frame: Frame) -> Pair:
        pair = self._look(frame, self.to_primary)
        if pair.alike:
            return pair
        for hint in self._hints_for(frame.time):
            due = hint.to_primary.at(frame.time)
            if abs(due - self.to_primary.at(frame.time)) > self._window.reach / 2:
                behind = due < self._window.frames[0].time - self._window.reach
                if behind and hint.span[0] <= frame.time and self._window.rewinds < MAX_REWINDS:
                    self._window.rewind()
                self.to_primary = hint.to_primary
                return self._look(frame, hint.to_primary)._replace(jumped=True)
        return pair

    def _hints_for(self, time: float) -> list[MappedInterval]:
        """The stretch that a frame which was not found belongs to: this one, or else the next."""
        later = [hint for hint in self._hints if hint.span[1] > time]
        ending = len(later) > 1 and later[0].span[1] - time < min(
            HINT_SLACK, (later[0].span[1] - later[0].span[0]) / 2
        )
        return later[ending:][:1]

    def _look(self, frame: Frame, to_primary: TimeMap) -> Pair:
        due = to_primary.at(frame.time)
        frames = self._window.around(due)
        distances = self._window.distances(frame.sketch)
        starts = np.array([each.time for each in frames])
        gaps = np.maximum(starts - due, due - np.append(starts[1:], math.inf)).clip(0)
        in_step = gaps <= max(self._slack, gaps.min())
        closest, best = distances[in_step].min(), int(distances.argmin())
        jumped = distances[best] < min(
            CLEARLY_CLOSER * closest, closest - SKETCH_NOISE, OTHER_PICTURE
        )
        if jumped:
            self.to_primary = to_primary._replace(
                offset=to_primary.offset + frames[best].time - due
            )
            due, closest = frames[best].time, distances[best]
            in_step = np.abs(starts - due) <= self._slack

        near = [frames[at] for at in np.flatnonzero(in_step).tolist()]
        errors = [cv2.norm(each.luma, frame.luma, cv2.NORM_L2SQR) + 1 for each in near]
        on_time = min(range(len(near)), key=lambda at: abs(near[at].time - due))
        errors[on_time] /= NEARLY_AS_CLOSE
        twins = [near[at] for at in np.argsort(errors)]
        alike = bool(closest < OTHER_PICTURE or min(errors) < FAINT_ERROR**2 * frame.luma.size)
        alike = alike or _is_patched(frame.luma, twins[0].luma)
        # With a fixed camera, frames past the primary's end still resemble its last frame.
        is_in_range = self._window.covers_time(due, self._slack)
        is_unique = distances[~in_step].min(initial=1) > closest / CLEARLY_CLOSER + SKETCH_NOISE
        sure = alike and is_in_range and is_unique
        if sure and twins[0] is not near[on_time]:
            late = DRIFT * (twins[0].time - due)
            self.to_primary = self.to_primary._replace(offset=self.to_primary.offset + late)
        return Pair(frame, twins, alike, bool(jumped), bool(sure), is_in_range)


def _is_patched(copy: Pixels, twin: Pixels) -> bool:
    """A bright caption on a dim picture outweighs all the rest of a sketch."""
    same = cv2.absdiff(copy, twin) < FAINT_ERROR
    return bool(same.mean() > UNPATCHED and copy[same].std() > FAINT_ERROR)
