"""Verifies that a primary contains every channel of each audio track of a copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from colorstrip.align.footage import runs_of
from colorstrip.align.segments import merge
from colorstrip.containment import spectrogram
from colorstrip.containment.intervals import MappedInterval
from colorstrip.containment.inventory import AudioTrack, Inventory
from colorstrip.containment.parameters import COMPARED_SAMPLE_RATE, describe_audio_advantage
from colorstrip.containment.spectrogram import COLUMNS_PER_SECOND, HOP_SIZE, WINDOW_SIZE
from colorstrip.media.sound import SoundReader
from colorstrip.model.arrays import Floats
from colorstrip.model.errors import UnreadableError
from colorstrip.model.time_map import Span, TimeMap

BLOCK_SECONDS = 6.0  # each block is aligned separately, so that drift does not accumulate
# The search radius for the audio's offset, if frames or only fingerprints aligned the video.
EXACT_RADIUS_SECONDS, COARSE_RADIUS_SECONDS = 0.2, 2.5
EDGE_SECONDS = 0.25  # encoders pad, and editors fade, this much of each end
MAX_GAIN_DRIFT_DB = 3  # of one block, from the gain of the whole track
GAIN_SAMPLE_COUNT = 50
MERGE_GAP_SECONDS = 1.0  # differences that are closer together are reported as one


@dataclass
class AudioDiff:
    intervals: list[Span] = field(default_factory=list)  # of the copy, with other audio
    advantage: str = ""  # of a track of the copy over the primary's track with that content
    is_primary_damaged: bool = False
    is_copy_damaged: bool = False


class _Block(NamedTuple):
    start: float  # seconds in the copy
    samples: Floats
    interval: Span  # that the block is part of
    to_primary: TimeMap


class AudioComparer:
    def __init__(
        self,
        primary: Inventory,
        copy: Inventory,
        intervals: Sequence[MappedInterval],
        is_exact: bool,
    ) -> None:
        """`is_exact` says that decoded frames, and not fingerprints, gave `intervals`."""
        self._primary, self._copy, self._intervals = primary, copy, intervals
        self._search_radius = EXACT_RADIUS_SECONDS if is_exact else COARSE_RADIUS_SECONDS
        self._diff = AudioDiff()
        self._decoded_indices: set[int] = set()  # of the primary's tracks, read to their end

    def compare_tracks(self, decode_primary: bool) -> AudioDiff:
        """With `decode_primary`, unused tracks of the primary are checked for damage too."""
        for index, track in enumerate(self._copy.audio):
            if not any(self._is_same_track(track, other) for other in self._primary.audio):
                self._find_track(index, track)
        copy_digests = {track.digest for track in self._copy.audio}
        for index, track in enumerate(self._primary.audio if decode_primary else ()):
            if index not in self._decoded_indices and track.digest not in copy_digests:
                reader = _open_track(self._primary, index, COMPARED_SAMPLE_RATE // 6, "mono")
                self._finish_primary_track(reader, index)
        padded = merge((start, end + MERGE_GAP_SECONDS) for start, end in self._diff.intervals)
        self._diff.intervals = [
            (round(max(start, 0), 3), round(max(end - MERGE_GAP_SECONDS, 0), 3))
            for start, end in padded
        ]
        return self._diff

    def has_same_first_track(self) -> bool:
        """Return whether the first track of each file has the same content, and is not silent."""
        if not (self._primary.audio and self._copy.audio):
            return False
        reader = _open_track(self._copy, 0, COMPARED_SAMPLE_RATE)
        differences, is_audible = self._compare_pair(reader, self._copy.audio[0], 0, True)
        return is_audible and not differences

    def _is_same_track(self, track: AudioTrack, candidate: AudioTrack) -> bool:
        if track.digest != candidate.digest or not self._intervals:
            return False
        expected_start = self._intervals[0].to_primary.at(track.start)
        return abs(expected_start - candidate.start) <= self._search_radius

    def _find_track(self, index: int, track: AudioTrack) -> None:
        """Try each track of the primary. The likeliest one gives the intervals that differ."""
        candidates = self._primary.audio
        order = sorted(
            range(len(candidates)),
            key=lambda other: (candidates[other].language != track.language, other != index),
        )
        first_differences: list[Span] = []
        for primary_index in [*order] if order else (None,):
            reader = _open_track(self._copy, index, COMPARED_SAMPLE_RATE)
            differences, is_audible = self._compare_pair(
                reader, track, primary_index, stop_early=bool(first_differences)
            )
            if reader.widest > reader.channels:
                raise UnreadableError("its sound gains channels midway")
            self._diff.is_copy_damaged |= reader.errors > 0
            if not (is_audible and differences):
                if is_audible and primary_index is not None and not self._diff.advantage:
                    self._diff.advantage = describe_audio_advantage(
                        candidates[primary_index].parameters, track.parameters
                    )
                return
            first_differences = first_differences or differences
        self._diff.intervals += first_differences

    def _compare_pair(
        self, reader: SoundReader, track: AudioTrack, primary_index: int | None, stop_early: bool
    ) -> tuple[list[Span], bool]:
        """Return where a track of the copy differs from one of the primary, and if it is audible.

        With no `primary_index`, it is compared with silence.
        """
        speed = self._intervals[0].to_primary.rate if self._intervals else 1.0
        # Resampled to the copy's speed, the primary has the copy's pitch too.
        primary_rate = round(COMPARED_SAMPLE_RATE / (1 if abs(speed - 1) < 0.003 else speed))
        if primary_index is not None:
            primary_reader = _open_track(self._primary, primary_index, primary_rate, reader.layout)
        differences: list[Span] = []
        gains: list[float] = []
        is_audible = False
        for block in self._read_blocks(reader, track):
            copy = _compute_levels(block.samples)
            is_audible |= spectrogram.is_audible(copy)
            primary = np.full_like(copy, spectrogram.DIGITAL_SILENCE_DB)
            if primary_index is not None:
                time = block.to_primary.at(block.start) - self._primary.audio[primary_index].start
                primary = self._read_aligned(
                    primary_reader, round(time * primary_rate), block.samples.shape[1], copy
                )
            if (gain := spectrogram.estimate_gain(primary, copy)) is not None:
                gains = [*gains[:GAIN_SAMPLE_COUNT], gain]
                primary += np.clip(gain - np.median(gains), -MAX_GAIN_DRIFT_DB, MAX_GAIN_DRIFT_DB)
            primary += np.median(gains or 0)
            differences += _find_differences(primary, copy, block)
            if stop_early and is_audible and differences:
                return differences, True
        if primary_index is not None:
            self._finish_primary_track(primary_reader, primary_index)
        reader.finish()
        return differences, is_audible

    def _read_blocks(self, reader: SoundReader, track: AudioTrack) -> Iterator[_Block]:
        """A last block of under a second is joined to the one before it."""
        rate = COMPARED_SAMPLE_RATE
        step = round(BLOCK_SECONDS * rate)
        for (start, end), to_primary in self._intervals:
            start = max(start, track.start)
            first = round((start - track.start) * rate) - WINDOW_SIZE * (start == track.start)
            is_last = False
            while not is_last:
                samples = reader.read(first, step + rate)
                last = (end - track.start) * rate
                if reader.length is not None:
                    last = min(last, reader.length + WINDOW_SIZE // 2)
                is_last = last - first <= step + rate
                sample_count = int(last - first) if is_last else step + WINDOW_SIZE
                if sample_count >= WINDOW_SIZE + HOP_SIZE:
                    interval = start, track.start + last / rate
                    block_start = track.start + first / rate
                    yield _Block(block_start, samples[:, :sample_count], interval, to_primary)
                first += step

    def _read_aligned(self, reader: SoundReader, first: int, count: int, copy: Floats) -> Floats:
        """Return the primary's spectrogram near sample `first`, at the lag that matches `copy`."""
        radius = round(self._search_radius * COLUMNS_PER_SECOND) * HOP_SIZE
        levels = _compute_levels(reader.read(first - radius, count + 2 * radius))
        lag = spectrogram.find_lag(copy, levels)
        return levels[:, lag : lag + copy.shape[1]]

    def _finish_primary_track(self, reader: SoundReader, index: int) -> None:
        reader.finish()
        self._decoded_indices.add(index)
        self._diff.is_primary_damaged |= reader.errors > 0


def _open_track(inventory: Inventory, index: int, rate: int, layout: str = "") -> SoundReader:
    start = inventory.first_frame_time + inventory.audio[index].start
    return SoundReader(inventory.path, index, start, rate, layout)


def _compute_levels(samples: Floats) -> Floats:
    """Stereo gains a side channel, which shows the phase between the two.

    It is attenuated and has no treble, since codecs do not preserve the phase of noise or treble.
    """
    if len(samples) != 2:
        return spectrogram.compute_spectrogram(samples)
    levels = spectrogram.compute_spectrogram(np.vstack([samples, (samples[0] - samples[1]) / 10]))
    levels[2, :, spectrogram.SPEECH_BANDS.stop :] = spectrogram.DIGITAL_SILENCE_DB
    return levels


def _find_differences(primary: Floats, copy: Floats, block: _Block) -> list[Span]:
    columns = np.arange(copy.shape[1]) + WINDOW_SIZE / HOP_SIZE / 2
    times = block.start + columns / COLUMNS_PER_SECOND
    start, end = block.interval
    is_edge = (times < start + EDGE_SECONDS) | (times > end - EDGE_SECONDS)
    masker_levels = spectrogram.compute_masker_levels(primary, copy)
    is_different = np.zeros(len(times), bool)
    for channel in range(len(copy)):
        is_side = channel == len(block.samples)
        # The side channel only checks the phase of loud audio. Codecs put quiet noise in it.
        maskers = np.full_like(masker_levels, masker_levels.max()) if is_side else masker_levels
        is_different |= spectrogram.find_different_columns(
            primary[channel], copy[channel], maskers, is_edge | is_side
        )
    return [
        (float(times[run][0]), float(times[run][-1]) + 1 / COLUMNS_PER_SECOND)
        for run in runs_of(is_different)
    ]
