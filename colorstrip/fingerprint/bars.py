"""Finds the black bars around the real picture."""

from collections.abc import Sequence

import numpy as np

from colorstrip.fingerprint.track import Track, split_colour
from colorstrip.model.arrays import Floats, Pixels

BRIGHTEST_BAR = 32  # levels; a brightened copy has grey bars, anything lighter is picture
BAR_NOISE = 2.5  # levels by which a bar's pixels differ
BAR_SHARE = 0.7  # of a line that is flat when it is bar; a logo or subtitle may cover the rest
SEAM_SHARE = 0.6  # of the first line of picture that is lighter than the bar
SEAM_SAMPLES = 3  # a seam seen this often is a bar's edge and not a dark scene
PLAIN_SEAM, PLAIN_SHARE = 20, 0.95  # levels, and the share of a line, of a seam that needs no other
NARROWEST_PICTURE = 0.25  # of the frame; 9:16 inside 16:9 is 0.32


def find_bars(luma: Floats) -> Pixels:
    """(n, 2) pixels of bar at each side, then above and below, for (n, side, side) pictures."""
    return np.stack([_bar_depths(luma.swapaxes(1, 2)), _bar_depths(luma)], axis=1)


def _bar_depths(luma: Floats) -> Pixels:
    """Bars are equal on both sides and end at a straight seam.

    A dark scene hides the seam, so each picture takes the deepest seam seen in any of them that
    fits inside its own dark margin. Bars may therefore change within a compilation.
    """
    count, side, _ = luma.shape
    deepest = int(side * (1 - NARROWEST_PICTURE) / 2)
    lines = np.stack([luma[:, : deepest + 2], luma[:, : -deepest - 3 : -1]], axis=1)
    rim = np.sort(lines[:, :, 0].reshape(count, -1), axis=1)
    level = (rim[:, side - 1] + rim[:, side]) / 2
    if level.min() > BRIGHTEST_BAR:
        return np.zeros(count, np.uint8)
    lighter = (np.abs(lines - level[:, None, None, None]) > BAR_NOISE).mean(axis=3)
    dark = (lighter.max(axis=1) <= 1 - BAR_SHARE) & (level <= BRIGHTEST_BAR)[:, None]
    depth = np.cumprod(dark[:, :deepest], axis=1).sum(axis=1)
    seamed = lighter[np.arange(count), :, depth + 1].min(axis=1) >= SEAM_SHARE
    seen = np.bincount(depth[seamed], minlength=deepest + 1) >= min(SEAM_SAMPLES, count)
    deepest_seam_within = np.maximum.accumulate(np.where(seen, np.arange(deepest + 1), 0))
    # Among key frames, one picture may be all that is seen of a film with other bars.
    inside = lines[np.arange(count), :, depth + 1] - level[:, None, None]
    plain = (inside > PLAIN_SEAM).mean(axis=2).min(axis=1) >= PLAIN_SHARE
    return np.asarray(np.where(plain, depth, deepest_seam_within[depth]), np.uint8)


def make_track(samples: Sequence[tuple[float, Pixels]], duration: float, aspect: float) -> Track:
    """Of a few (seconds, (48, 48, 3) sRGB picture), with their bars and no panes."""
    luma, chroma = split_colour(np.stack([picture for _, picture in samples]))
    times = np.array([time for time, _ in samples])
    return Track(duration, aspect, times, luma, chroma, find_bars(luma))
