"""What two stored tracks show about each other: padding, crops, grades and lost colour."""

from typing import NamedTuple

import numpy as np

from colorstrip.align.footage import SPARSE_GAP
from colorstrip.fingerprint.bars import BRIGHTEST_BAR
from colorstrip.fingerprint.descriptor import Box
from colorstrip.fingerprint.resample import resample_box
from colorstrip.fingerprint.track import CHROMA_SIDE, SIDE, Track
from colorstrip.model.arrays import Floats
from colorstrip.quality.alignment import Alignment
from colorstrip.quality.gaps import fuller
from colorstrip.quality.logos import change_between
from colorstrip.quality.margins import Margin, judge_by_track
from colorstrip.results import Span

RUN_SECONDS = 0.8  # of frames that are compared at full size, from each moment
MAX_SAMPLES = 16  # that judge a margin
LOGO_CELLS = 12  # across a picture; any finer, and a stored track is mostly noise
BLANK = 12.0  # levels; a picture that spans fewer is black or a flat card
CUT = 0.5  # correlation that neighbouring pictures keep within a shot
GREY, COLOURFUL = 0.25, 2.0  # a share of the other's chroma, and the least chroma that counts
PLAINLY_REGRADED = 0.1  # a change of contrast, beside which what a codec takes cannot be told
CLEAR_OF_ENDS = 0.15  # seconds of a shared stretch, whose ends are not exact
SHORT_FILM_SECONDS = 90.0  # a longer one is compared in three places


class CopyLooks(NamedTuple):
    """One copy, next to another."""

    blank_seconds: float  # of black or flat card at its ends
    cut_to_extra: bool  # what it has before or after the other's footage is another shot
    inner: Box  # where the other's picture lies in its frame
    margin: Margin  # what it shows outside that
    carded: bool  # what lies around the other's picture is no black bar
    greyed: bool  # it has lost the other's colour
    moments: list[float]  # at which frames are worth comparing


class Looks(NamedTuple):
    a: CopyLooks
    b: CopyLooks
    regraded: bool
    fuller: int  # 1 if a has footage where b is blank or cut, and -1 for b

    def reversed(self) -> Looks:
        return self._replace(a=self.b, b=self.a, fuller=-self.fuller)


def compare_looks(a: Track, b: Track, alignment: Alignment) -> Looks:
    a, b, backward = a.thinned(), b.thinned(), alignment.reversed()
    (mean_a, chroma_a), (mean_b, chroma_b) = _summary(a, alignment), _summary(b, backward)
    _, contrast = change_between(mean_a, alignment.turn.apply(mean_b[0])[None])
    if max(each.duration / len(each.times) for each in (a, b)) > SPARSE_GAP:
        contrast = _contrast_by_key_frames(a, b, alignment)
    cells = _cut(a.luma, alignment.in_a(), LOGO_CELLS), _cut(b.luma, backward.in_a(), LOGO_CELLS)
    return Looks(
        _side(a, b, alignment, chroma_b > COLOURFUL and chroma_a < GREY * chroma_b),
        _side(b, a, backward, chroma_a > COLOURFUL and chroma_b < GREY * chroma_a),
        abs(contrast) > PLAINLY_REGRADED,
        fuller((a, b), cells, alignment),
    )


def _side(track: Track, other: Track, alignment: Alignment, greyed: bool) -> CopyLooks:
    start, end = alignment.time_map.inverse().span((0, other.duration))
    joins = [time for time in (start, end) if 1 < time < track.duration - 1]
    across, down = other.bars.min(axis=0) / SIDE
    inner = alignment.in_a((across, down, 1 - across, 1 - down))
    pictures = track.luma[_rows(track, alignment.a)]
    return CopyLooks(
        round(_blank_ends(track), 3),
        bool(joins) and all(_is_cut(track, time) for time in joins),
        inner,
        judge_by_track(pictures[:: -(-len(pictures) // MAX_SAMPLES)], inner),
        _is_carded(pictures[len(pictures) // 2], inner),
        greyed,
        _telling_moments(track, alignment.a),
    )


def _is_carded(picture: Floats, inner: Box) -> bool:
    left, top, right, bottom = (np.array(inner) * SIDE + (-1, -1, 2, 2)).clip(0).astype(int)
    outside = np.ones(picture.shape, bool)
    outside[top:bottom, left:right] = False
    return bool(outside.any() and np.median(picture[outside]) > BRIGHTEST_BAR)


def _summary(track: Track, alignment: Alignment) -> tuple[Floats, float]:
    """Of what both show: the mean picture (1, cells, cells), and how colourful it is."""
    rows, box = _rows(track, alignment.a), alignment.in_a()
    chroma = track.chroma[rows].reshape(-1, CHROMA_SIDE, CHROMA_SIDE)
    mean = _cut(track.luma[rows].mean(axis=0, keepdims=True), box, LOGO_CELLS)
    return mean, float(np.abs(_cut(chroma, box, CHROMA_SIDE // 2)[:, 1:-1, 1:-1]).mean())


def _contrast_by_key_frames(a: Track, b: Track, alignment: Alignment) -> float:
    """Their means are of other moments, so it goes by the samples that are closest in time."""
    rows = np.arange(len(a.times))[_rows(a, alignment.a)]
    times = alignment.time_map.at(a.times[rows])
    columns = np.searchsorted((b.times[1:] + b.times[:-1]) / 2, times)
    closest = np.argsort(np.abs(b.times[columns] - times))[: len(rows) // 3 + 1]
    here, there = (
        _cut(track.luma[samples[closest]], way.in_a(), LOGO_CELLS).std(axis=(1, 2)) + 1
        for track, samples, way in ((a, rows, alignment), (b, columns, alignment.reversed()))
    )
    return 2 * float(np.median(np.log(there / here)))


def _blank_ends(track: Track) -> float:
    shown = np.flatnonzero(np.ptp(track.luma[:, ::2, ::2], axis=(1, 2)) > BLANK)
    if not len(shown):
        return 0.0
    after = np.append(track.times, track.duration)[shown[-1] + 1]
    return float(track.times[shown[0]] + track.duration - after)


def _is_cut(track: Track, time: float) -> bool:
    after = int(np.searchsorted(track.times, time))
    near = track.luma[max(after - 2, 0) : after + 2].reshape(-1, SIDE * SIDE)
    near = near - near.mean(axis=1, keepdims=True)
    near /= np.linalg.norm(near, axis=1, keepdims=True) + 1
    return bool(((near[1:] * near[:-1]).sum(axis=1) < CUT).any())


def _telling_moments(track: Track, span: Span) -> list[float]:
    """Neither dim nor still for this film, and early, since decoding starts at the start."""
    rows = _rows(track, (span[0] + CLEAR_OF_ENDS, span[1] - CLEAR_OF_ENDS - RUN_SECONDS))
    times, pictures = track.times[rows], track.luma[rows, ::3, ::3]
    contrast = pictures.std(axis=(1, 2))
    change = np.abs(np.diff(pictures, axis=0, append=pictures[-1:])).mean(axis=(1, 2))
    shown = contrast >= 0.6 * np.median(contrast)
    telling = times[shown & (change >= 0.5 * np.median(change[shown]))]
    parts = 3 if span[1] - span[0] > SHORT_FILM_SECONDS else 1
    return sorted({float(telling[len(telling) * part // parts]) for part in range(parts)})


def _rows(track: Track, span: Span) -> slice:
    """The samples in a span: at least one."""
    start = min(int(np.searchsorted(track.times, span[0] - 1e-3)), len(track.times) - 1)
    return slice(start, max(int(np.searchsorted(track.times, span[1])), start + 1))


def _cut(pictures: Floats, box: Box, cells: int) -> Floats:
    return resample_box(pictures, box, cells, cells)
