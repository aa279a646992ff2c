"""A track with what every comparison needs from it, worked out once."""

from functools import cached_property

import numpy as np

from colorstrip.fingerprint.descriptor import WHOLE, Box, box_inside, describe_track
from colorstrip.fingerprint.track import Track
from colorstrip.model.arrays import Flags, Floats
from colorstrip.model.time_map import TimeMap
from colorstrip.results import Span

SPARSE_GAP = 0.45  # seconds between samples, past which motion cannot be followed
FROZEN_PICTURES, FROZEN_LEVELS = 60, 8.0
SETTLING = 10  # samples that packing takes to reach full detail
HELD_CHANGE, HELD_SECONDS = 0.12, 1.0  # times the change in its livelier parts, and for how long


class Footage:
    def __init__(self, track: Track) -> None:
        self.track = track
        self.times = self.track.times
        self.duration = self.track.duration
        self.described = describe_track(self.track)
        self.flat: Flags = np.asarray(~self.described.any(axis=1))
        self.blur = np.zeros(len(self.times)) if track.blur is None else track.blur
        self.gap = self.duration / len(self.times)
        self.sparse = self.gap > SPARSE_GAP

    @cached_property
    def edges(self) -> Floats:
        """(n + 1,) the times at which one sample's stretch gives way to the next one's."""
        return np.concatenate([[0], (self.times[1:] + self.times[:-1]) / 2, [self.duration]])

    @cached_property
    def shown(self) -> list[Span]:
        """Where the film is not black or a flat card."""
        return self.spans(~self.flat)

    @cached_property
    def frozen(self) -> bool:
        """Whether it is one picture throughout. Its codec may stir that, and alike in two films."""
        return self.stir < FROZEN_LEVELS

    @cached_property
    def stir(self) -> float:
        """The most levels by which any pixel changes."""
        some = self.track.luma[:: len(self.times) // FROZEN_PICTURES + 1]
        settled = some[max(len(some) // 8, min(SETTLING, len(some) // 2)) :]
        return float(np.ptp(settled, axis=0).max())

    @cached_property
    def held(self) -> list[Span]:
        """Where it shows one picture for a while, as in a card or a pause. Not by key frames."""
        if self.sparse or len(self.times) < 2:
            return []
        changes = np.abs(np.diff(self.track.luma[:, ::3, ::3], axis=0)).mean(axis=(1, 2))
        unchanged = (
            np.append(False, changes < HELD_CHANGE * np.quantile(changes, 0.75)) & ~self.flat
        )
        return [(start, end) for start, end in self.spans(unchanged) if end - start >= HELD_SECONDS]

    @cached_property
    def panes(self) -> list[Footage]:
        return [Footage(pane.track) for pane in self.track.panes]

    def aspect(self, box: Box) -> float:
        return self.track.aspect * (box[2] - box[0]) / (box[3] - box[1])

    def box(self, sample: int) -> Box:
        """Where one sample's real picture is."""
        return box_inside(self.track.bars[sample])

    def usual_box(self, samples: slice) -> Box:
        bars = self.track.bars[samples]
        return box_inside(np.sort(bars, axis=0)[len(bars) // 2]) if len(bars) else WHOLE

    def spans(self, chosen: Flags) -> list[Span]:
        """The stretches that the chosen samples stand for."""
        edges = self.edges.round(3).tolist()
        return [(edges[run.start], edges[run.stop]) for run in runs_of(chosen)]

    def span_along(self, samples: slice, line: TimeMap, other_duration: float) -> Span:
        """What these samples stand for, as far as the line keeps inside another film."""
        first, last = line.inverse().at(0.0), line.inverse().at(other_duration)
        start, end = float(self.edges[samples.start]), float(self.edges[samples.stop])
        # Where the other begins or ends before the next sample, nothing speaks against going on.
        if samples.start and first > self.times[samples.start - 1]:
            start = first
        if samples.stop < len(self.times) and last < self.times[samples.stop]:
            end = last
        start, end = (
            np.clip((start, end), max(first, 0), min(last, self.duration)).round(3).tolist()
        )
        return start, end

    def within(self, span: Span) -> slice:
        return slice(*np.searchsorted(self.times, (span[0] - 1e-3, span[1] + 1e-3)).tolist())


def runs_of(flags: Flags) -> list[slice]:
    """Each unbroken stretch of true values."""
    bounds = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(start, stop) for start, stop in bounds.reshape(-1, 2).tolist()]
