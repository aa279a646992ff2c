"""Finds every frame of a copy in its keep, in colour, from end to end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np

from colorstrip.align.segments import length, merge, total, within, without
from colorstrip.containment.intervals import MappedInterval
from colorstrip.fingerprint.descriptor import Box
from colorstrip.media.frames import Planes, WholeFilm
from colorstrip.model.arrays import Flags
from colorstrip.model.orientation import Orientation
from colorstrip.model.records import Facts
from colorstrip.model.time_map import Span, TimeMap
from colorstrip.quality.blocks import CHROMA_LIMITS, LUMA_LIMITS, BlockJudge
from colorstrip.quality.estimate import MAX_TRIM
from colorstrip.quality.framing import Framing, Size, View, scaled
from colorstrip.quality.grade import fit_grade
from colorstrip.quality.pairing import (
    IN_STEP,
    REACH,
    KeepWindow,
    Pair,
    Pairing,
    reduce,
    reduced_size,
)
from colorstrip.results import Edit
from colorstrip.runtime.worker import beat

RUN_FRAMES = 24  # that are judged together
OTHER_SPEED = 0.005  # share; 23.976 frames a second against 24 is the same speed
OTHER_SHAPE = 0.03  # log of the ratio between two shapes of one picture
SHORTEST_STRETCH = 0.3  # seconds; a briefer jump is one frame mistaken for another like it
GRADED_SCENE = 2.0  # strength of a grade that no codec gives even one run of frames
FLICKER = 3.0  # levels by which a whole frame is lighter or darker than its twin
SHARPER = 1.3  # times the keep's fine detail, from which a run of the copy is the better
JOIN_SECONDS = 0.5  # differences closer together are one
# A margin is a black bar if it is this dark and even, but for the ripple beside the picture.
THINNEST_MARGIN, BAR_LEVEL, BAR_SPREAD, BAR_RIPPLE = 3, 6.0, 3.0, 32.0
SHARP_EDGE = 40  # levels, which a blurred or plain surround never has


@dataclass
class PictureFindings:
    footage: list[Span] = field(default_factory=list)  # of the copy, that the keep does not show
    overlays: list[Span] = field(default_factory=list)  # in which a part of the picture differs
    edits: set[Edit] = field(default_factory=set)
    stretches: list[MappedInterval] = field(default_factory=list)
    smoother: bool = False  # the copy has frames between the keep's
    sharper: bool = False  # in some stretch, the copy has clearly more detail


class _Margin(NamedTuple):
    shown: bool  # it is no black bar
    detailed: bool


@dataclass
class _Stretch:
    """Frames of the copy that follow one another in the keep too."""

    span: Span
    anchors: list[tuple[float, float]]  # the first and the last sure pair of times
    guess: TimeMap


class PictureComparison:
    def __init__(
        self, keep: WholeFilm, copy: WholeFilm, facts: tuple[Facts, Facts], framing: Framing
    ) -> None:
        """`facts` and `framing` have the keep first."""
        self._keep, self._copy, self._facts, self._framing = keep, copy, facts, framing
        self._gaps = [1 / (each.frame_rate or 25) for each in facts]  # seconds between frames
        self._slack = IN_STEP * max(self._gaps)
        # A frame that falls between two of the keep's is no edit, but a merit.
        self._between_frames = 1.05 * self._gaps[0] * (self._gaps[0] > 1.1 * self._gaps[1])
        self._judges = BlockJudge(LUMA_LIMITS), BlockJudge(CHROMA_LIMITS)
        self._stretches: list[_Stretch] = []
        self._found = PictureFindings()
        self._converted = False
        self._graded = 0.0  # seconds times the strength of their grade
        # Beside a margin, each file's codec blurs the seam in its own way.
        left, top, right, bottom = framing.frame_of_b
        self._rims = int((top, bottom) != (0, 1)), int((left, right) != (0, 1))

    def run(
        self, sample: tuple[Planes, Planes], hints: Sequence[MappedInterval], until_refuted: bool
    ) -> PictureFindings:
        """`sample` is a frame of the keep and one of the copy."""
        found, size = self._found, reduced_size(self._framing.common_size(*sample))
        self._converted = len({(each.matrix, each.y.shape) for each in sample}) > 1
        reach = REACH[any(each.plan == "key" for each in self._facts)]
        window = KeepWindow(self._keep, self._framing.views[0], size, reach, self._note_cropping)
        for run in self._runs(Pairing(window, hints, max(self._gaps)), size):
            self._judge(run)
            beat(run[-1].copy.time / self._facts[1].duration)
            if until_refuted and self._is_refuted():
                return found
        window.finish()
        self._conclude()
        return found

    def _is_refuted(self) -> bool:
        spans = merge([*self._found.footage, *self._found.overlays])
        return any(length(span) > self._between_frames for span in spans)

    def _runs(self, pairing: Pairing, size: Size) -> Iterator[list[Pair]]:
        view, run = self._framing.views[1], list[Pair]()
        for time, planes in self._copy:
            margin = _margin(planes, view)
            if margin.shown:
                self._found.edits.add("framing")
            if margin.detailed:
                self._add(self._found.overlays, time)
            pair = pairing.pair(reduce(time, planes, view, size))
            self._follow(pair, pairing.to_primary)
            if len(run) == RUN_FRAMES:
                yield run
                run = []
            run.append(pair)
        if run:
            yield run

    def _note_cropping(self, planes: Planes) -> None:
        if "framing" not in self._found.edits and _margin(planes, self._framing.views[0]).shown:
            self._found.edits.add("framing")

    def _follow(self, pair: Pair, to_primary: TimeMap) -> None:
        time, stretches = pair.copy.time, self._stretches
        if not pair.alike:
            return
        if pair.jumped or not stretches:
            stretches.append(_Stretch((time, time), [], to_primary))
        last = stretches[-1]
        last.span = last.span[0], time + self._gaps[1]
        if pair.sure:
            last.anchors = [*last.anchors[:1], (time, pair.twins[0].time)]

    def _judge(self, run: list[Pair]) -> None:
        edited: dict[int, bool] = {}
        for _, group in groupby((pair for pair in run if pair.alike), attrgetter("is_in_range")):
            pairs = list(group)
            edited |= zip(map(id, pairs), self._edited(pairs), strict=True)
        for pair in run:
            if not pair.alike:
                self._add(self._found.footage, pair.copy.time)
            elif edited[id(pair)]:
                self._add(self._found.overlays, pair.copy.time)

    def _edited(self, pairs: list[Pair]) -> Flags:
        copies = [(pair.copy.luma, pair.copy.chroma) for pair in pairs]
        twins = [[(twin.luma, twin.chroma) for twin in pair.twins] for pair in pairs]
        frame_pairs = [(pair.copy, pair.twins[0]) for pair in pairs]
        is_in_range = pairs[0].is_in_range  # frames of other times say nothing about a grade
        if grade := fit_grade(frame_pairs, self._converted) if is_in_range else None:
            distinct = {id(twin): twin for pair in pairs for twin in pair.twins}
            graded = {key: grade.apply(twin) for key, twin in distinct.items()}
            twins = [[graded[id(twin)] for twin in pair.twins] for pair in pairs]
        lifts = [
            cv2.mean(mine[0])[0] - cv2.mean(its[0][0])[0]
            for mine, its in zip(copies, twins, strict=True)
        ]
        flickers = (np.abs(lifts) > FLICKER) & is_in_range
        self._graded += (grade.strength if grade else 0) * len(pairs) * self._gaps[1]
        if (grade and grade.strength > GRADED_SCENE) or (flickers[1:] & flickers[:-1]).any():
            self._found.edits.add("grade")
        mine, theirs = (
            float(cv2.norm(cv2.Laplacian(each[0], cv2.CV_16S), cv2.NORM_L1)) / each[0].size
            for each in (copies[-1], twins[-1][0])
        )
        self._found.sharper |= mine > SHARPER * theirs + 2
        edited = np.zeros(len(pairs), bool)
        for plane, judge in enumerate(self._judges):
            inner = tuple(slice(rim, -rim or None) for rim in self._rims)
            edited |= judge.edited(
                [each[plane][inner] for each in copies],
                [[twin[plane][inner] for twin in each] for each in twins],
            )
        return edited

    def _add(self, spans: list[Span], time: float) -> None:
        end = time + self._gaps[1]
        if spans and abs(time - spans[-1][1]) < self._gaps[1] / 2:
            spans[-1] = spans[-1][0], end
        else:
            spans.append((time, end))

    def _conclude(self) -> None:
        found, (keep, copy) = self._found, self._facts
        stretches = self._merged_stretches()
        found.stretches = [MappedInterval(item.span, self._time_map(item)) for item in stretches]
        in_keep = [to_primary.span(span) for span, to_primary in found.stretches]
        for stretch, (span, to_primary), there in zip(
            stretches, found.stretches, in_keep, strict=True
        ):
            if abs(length(there) - length(span)) > self._slack + OTHER_SPEED * length(span):
                found.edits.add("speed")
            first, last = to_primary.inverse().span((0, self._keep.duration))
            beyond = ((span[0], first), (last, span[1]))
            # Where no frame matches uniquely, only the fingerprints have given the offset.
            tolerance = self._slack if stretch.anchors else max(self._slack, SHORTEST_STRETCH)
            found.footage += [each for each in beyond if length(each) > tolerance]
        found.footage += self._find_look_alikes(stretches)
        remainders = without(found.overlays, found.footage)
        found.overlays = [span for span in remainders if length(span) > self._gaps[1] / 2]
        lacking = self._keep.duration - total(in_keep) - total(found.footage)
        if len(in_keep) > 1 or lacking > max(MAX_TRIM * self._keep.duration, self._slack):
            found.edits.add("cut")
        if self._framing.turn != Orientation():
            found.edits.add("mirror")
        if keep.hdr != copy.hdr or self._graded > copy.duration:
            found.edits.add("grade")
        left, top, right, bottom = self._framing.frame_of_b
        shape = (copy.width / copy.height) ** (-1 if self._framing.turn.swap else 1)
        if (
            abs(np.log(shape * (bottom - top) * keep.height / ((right - left) * keep.width)))
            > OTHER_SHAPE
        ):
            found.edits.add("framing")

        unmatched = merge([*found.footage, *found.overlays])
        brief = [span for span in unmatched if length(span) <= self._between_frames]
        found.smoother = bool(brief)
        found.footage, found.overlays = (
            _joined(
                [
                    span
                    for span in spans
                    if not any(a <= span[0] and span[1] <= b for a, b in brief)
                ],
                copy.duration,
            )
            for spans in (found.footage, found.overlays)
        )

    def _find_look_alikes(self, stretches: list[_Stretch]) -> list[Span]:
        """Return the intervals of the copy that were paired with other footage of the same scene.

        An interval of the primary accounts for two intervals of the copy only if it is a true
        repeat, whose frames match uniquely and without an edit.
        """
        found, look_alikes = self._found, list[Span]()
        targets = [to_primary.span(span) for span, to_primary in found.stretches]
        for index, stretch in enumerate(stretches):
            shared = within(targets[:index] + targets[index + 1 :], targets[index])
            reused = map(found.stretches[index].to_primary.inverse().span, shared)
            anchored = [(stretch.anchors[0][0], stretch.anchors[-1][0])] if stretch.anchors else []
            look_alikes += without(reused, without(anchored, found.overlays))
        return [span for span in look_alikes if length(span) > SHORTEST_STRETCH]

    def _merged_stretches(self) -> list[_Stretch]:
        """A stretch in which nothing moves, or a very brief one, goes with its neighbour."""
        merged: list[_Stretch] = []
        for each in self._stretches:
            anchors = each.anchors if length(each.span) >= SHORTEST_STRETCH else []
            if merged and (
                not anchors or not merged[-1].anchors or self._continues(merged[-1], anchors[0])
            ):
                last = merged[-1]
                every = [*last.anchors, *anchors]
                last.span, last.anchors = (last.span[0], each.span[1]), every[:1] + every[1:][-1:]
            else:
                merged.append(_Stretch(each.span, anchors, each.guess))
        return merged

    def _continues(self, stretch: _Stretch, anchor: tuple[float, float]) -> bool:
        return abs(self._time_map(stretch).at(anchor[0]) - anchor[1]) <= self._slack

    def _time_map(self, stretch: _Stretch) -> TimeMap:
        if not stretch.anchors:
            return stretch.guess
        (first, first_there), (last, last_there) = stretch.anchors[0], stretch.anchors[-1]
        if abs((last_there - first_there) - (last - first)) <= self._slack:
            rate = 1.0
        elif last - first < length(stretch.span) / 3:  # too close together to tell a speed
            rate = stretch.guess.rate
        else:
            rate = (last_there - first_there) / (last - first)
        return TimeMap(rate, (first_there + last_there - rate * (first + last)) / 2)


def _joined(spans: Sequence[Span], duration: float) -> list[Span]:
    widened = merge((start, end + JOIN_SECONDS) for start, end in spans)
    return [
        (round(start, 3), round(min(end - JOIN_SECONDS, duration), 3)) for start, end in widened
    ]


def _margin(planes: Planes, view: View) -> _Margin:
    """What a frame has outside the picture that both files show."""
    left, top, right, bottom = view.box
    sides: tuple[Box, ...] = ((0, 0, 1, top), (0, bottom, 1, 1), (0, 0, left, 1), (right, 0, 1, 1))
    black, shown, detailed = 0 if planes.full_range else 16, False, False
    for side in sides if view.box != (0, 0, 1, 1) else ():
        rows, columns = view.crop(planes.y, planes.upright, side).shape
        if min(rows, columns) < THINNEST_MARGIN:
            continue
        levels = view.cut(planes.y, planes.upright, scaled((columns, rows), 0.5), side)
        if min(levels.shape) > 2:
            levels = levels[1:-1, 1:-1]  # the line beside the picture is partly picture
        mean, spread = (float(each[0, 0]) for each in cv2.meanStdDev(levels))
        if mean > black + BAR_LEVEL or spread > BAR_SPREAD or levels.max() > black + BAR_RIPPLE:
            shown = True
            detailed |= cv2.norm(cv2.Laplacian(levels, cv2.CV_16S), cv2.NORM_INF) > SHARP_EDGE
    return _Margin(shown, detailed)
