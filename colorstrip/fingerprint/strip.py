"""The strip: a film's mean colour through time, in 256 columns."""

import numpy as np

from colorstrip.model.arrays import Floats, Pixels

COLUMNS = 256
DRAWN_COLUMN = (75, 3)  # height and width in pixels


def make_strip(
    times: Floats, colours: Floats, duration: float, cuts: Floats | float = 0.5
) -> Pixels:
    """Average (n,) seconds and (n, 3) sRGB into (256, 3).

    `cuts` is the share of each of the n - 1 gaps that goes to the sample before it.
    """
    changes = np.concatenate([[0.0], times[:-1] + cuts * np.diff(times), [duration]])
    totals = np.vstack([np.zeros(3), np.cumsum(colours * np.diff(changes)[:, None], axis=0)])
    edges = np.linspace(0, duration, COLUMNS + 1)
    at_edges = np.stack([np.interp(edges, changes, channel) for channel in totals.T], axis=1)
    means = np.diff(at_edges, axis=0) * (COLUMNS / duration)
    return np.asarray(np.rint(means).clip(0, 255), np.uint8)


def draw_strip(strip: Pixels) -> Pixels:
    """The strip as a (75, 768, 3) picture."""
    height, width = DRAWN_COLUMN
    return np.tile(np.repeat(strip, width, axis=0), (height, 1, 1))
