"""Finds the cuts that one of two aligned films has and the other lacks."""

import numpy as np

from colorstrip.align.signals import CELLS, dots
from colorstrip.model.arrays import Flags, Floats

JUMP = 2.0  # times the change between the samples around it, and in the other film
FAINTEST_JUMP = 0.4  # levels
_ABOVE_SUBTITLES = slice(0, CELLS * (CELLS * 4 // 5))


def unshared_cuts(first: Floats, second: Floats) -> Flags:
    """For (n, cells²) details in step, (n - 1,) flags: one film alone jumps after this sample."""
    changes = [np.diff(detail[:, _ABOVE_SUBTITLES], axis=0) for detail in (first, second)]
    sizes = np.sqrt([dots(change, change) for change in changes])
    padded = np.zeros((2, sizes.shape[1] + 4))
    padded[:, 2:-2] = sizes
    # The sample after a cut is still settling, so the one before says what is usual.
    before, after, later = padded[:, 1:-3], padded[:, 3:-1], padded[:, 4:]
    usual: Floats = np.maximum(before, np.minimum(after, later))
    beside: Floats = np.maximum(before, after)
    other: Floats = np.maximum(beside, sizes)[::-1]
    return np.asarray((sizes > JUMP * np.maximum(usual * 0.8, other) + FAINTEST_JUMP).any(axis=0))
