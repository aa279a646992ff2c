"""Finds what is laid over one of two pictures of the same moment, and over which."""

from typing import NamedTuple

import numpy as np

from colorstrip.fingerprint.tones import fit_tones
from colorstrip.model.arrays import Flags, Floats

FAINTEST = 9.0  # levels by which a logo stands out
ABOVE_NOISE = 8.0  # times the usual difference between the two pictures
CRUSHED = 4.0  # levels
SAME_GRADE = 1.0  # levels by which two pictures of one grade differ
MIN_BLOCKS = 3  # of 2 x 2 pixels in a patch; what a codec does to small print comes in specks
MIN_VOTES = 6  # pixels of outline
SAME_WAY, DIMMEST = 0.9, 0.15  # cosine and share of its strength, from which an edge is in both
CLEAR_SHARE = 0.4  # of the votes by which one picture must lead; a mismatch names both alike


class Change(NamedTuple):
    """From one picture to another of the same moment."""

    patch: Flags  # where they differ by more than a grade explains
    contrast: float  # log of the factor by which the grade multiplies the energy of any texture


def change_between(a: Floats, b: Floats) -> Change:
    """Of (n, rows, columns) pictures. A patch differs in all n."""
    curve = fit_tones(a, b, 2, SAME_GRADE)
    regraded = curve(a)
    error = np.abs(b - regraded).ravel()
    least = max(FAINTEST, ABOVE_NOISE * float(np.median(error[::3])))
    if (regrading := float(np.abs(regraded - a).max())) > FAINTEST:
        # A grade is fitted only roughly, and wipes out what it pushes to black.
        least = max(least, regrading)
        error *= np.minimum(a, b).ravel() > CRUSHED
    usual = np.quantile(a, (0.1, 0.9))
    slope = (np.ptp(curve(usual)) + CRUSHED) / (np.ptp(usual) + CRUSHED)
    return Change(
        error.reshape(a.shape).min(axis=0) > least,
        2 * float(np.log(max(float(slope), 0.1))),
    )


def overlaid(a: Floats, b: Floats, patch: Flags) -> int:
    """1 if `a` has something laid over the patch, -1 if `b` has, and otherwise 0.

    The outline of a logo is an edge in the picture that has it, and nothing in the other. An edge
    that is only fainter in the other is the film's own, dimmed by a logo or by blur.
    """
    if (patch[1:, 1:] & patch[1:, :-1] & patch[:-1, 1:] & patch[:-1, :-1]).sum() < MIN_BLOCKS:
        return 0
    outline = _slopes(patch.astype(np.float32)).any(axis=0)
    slopes = np.array([_slopes(each.mean(axis=0))[:, outline] for each in (a, b)])
    edges = np.linalg.norm(slopes, axis=1)
    same_way = slopes.prod(axis=0).sum(axis=0) > SAME_WAY * edges.prod(axis=0)
    mine, theirs = edges[:, ~same_way | (edges.min(axis=0) < DIMMEST * edges.max(axis=0))]
    for_a, for_b = int((mine > 1.5 * theirs + 2).sum()), int((theirs > 1.5 * mine + 2).sum())
    clear = abs(for_a - for_b) >= max(MIN_VOTES, CLEAR_SHARE * (for_a + for_b))
    return int(np.sign(for_a - for_b)) * clear


def _slopes(picture: Floats) -> Floats:
    return np.array(np.gradient(picture))
