"""Whether one copy shows footage where the other is blanked out or has been cut."""

import numpy as np

from colorstrip.align.footage import SPARSE_GAP
from colorstrip.fingerprint.track import Track
from colorstrip.model.arrays import Floats
from colorstrip.quality.alignment import Alignment

# Levels that the bulk of a picture spans. Between the two it may be either, and counts for neither.
BLANK_SPREAD, PICTURE_SPREAD = 3.0, 12.0
BULK = (0.1, 0.9)  # quantiles; a small mark on black is still blank
SHORTEST_GAP = 0.7  # seconds; less is a fade, or a rounding at a cut
KEY_FRAME_SHARE = 0.02
IN_STEP = 0.3  # seconds by which the ends of two films may differ and still be the same end


def fuller(tracks: tuple[Track, Track], cells: tuple[Floats, Floats], alignment: Alignment) -> int:
    """1 if a fills a gap of b's, -1 if b fills one of a's, and otherwise 0.

    `cells` are each sample's picture, cut to what both frames show. Where the match has merely
    lost its way, both have as much footage of their own.
    """
    inner = [each[:, 3:-3, 1:-1] for each in cells]  # clear of padding, logos and subtitles
    spreads = [np.ptp(np.quantile(each, BULK, axis=(1, 2)), axis=0) for each in inner]
    sure_a, possible_a = _own_seconds(tracks, spreads, alignment)
    sure_b, possible_b = _own_seconds(tracks[::-1], spreads[::-1], alignment.reversed())
    spacing = max(track.duration / len(track.times) for track in tracks)
    rate, lengths = alignment.time_map.rate, np.diff(alignment.stretches)[..., 0]
    misplaced = float(np.abs(lengths @ (1, -1 / rate)).sum())
    slack = max(SHORTEST_GAP, spacing * (len(lengths) + 1)) + misplaced
    if spacing > SPARSE_GAP:  # a blank key frame says little of the seconds around it
        slack += KEY_FRAME_SHARE * tracks[0].duration
    return (sure_a - possible_b / rate > slack) - (sure_b / rate - possible_a > slack)


def _own_seconds(
    tracks: tuple[Track, Track], spreads: list[Floats], alignment: Alignment
) -> tuple[float, float]:
    """The least and the most footage that a has and b lacks, longer ends aside."""
    (track, other), (spread, other_spread) = tracks, spreads
    mine, theirs = np.array(alignment.stretches).swapaxes(0, 1)
    before = mine.min() - theirs.min() / alignment.time_map.rate
    after = track.duration - mine.max() - (other.duration - theirs.max()) / alignment.time_map.rate
    start = 0 if abs(before) <= IN_STEP else mine.min()
    end = track.duration if abs(after) <= IN_STEP else mine.max()
    own = (track.times >= start) & (track.times < end)
    for span, other_span in zip(mine, theirs, strict=True):
        rows = slice(*np.searchsorted(track.times, span))
        there = np.interp(np.interp(track.times[rows], span, other_span), other.times, other_spread)
        own[rows] &= (there <= BLANK_SPREAD) & (spread[rows] > PICTURE_SPREAD)
    seconds = np.diff(track.times, append=track.duration) * own
    return float(seconds @ (spread > PICTURE_SPREAD)), float(seconds @ (spread > BLANK_SPREAD))
