"""How far a proven line holds, and so the segments that it gives.

Motion proves a line. It then holds wherever nothing speaks against it, still stretches included,
and is broken wherever the films show different things.
"""

from dataclasses import replace

import numpy as np

from colorstrip.align.footage import runs_of
from colorstrip.align.geometry import transform_of
from colorstrip.align.lines import ALIKE, UNLIKE
from colorstrip.align.residual import Residual
from colorstrip.align.window import AlignedRun
from colorstrip.model.arrays import Flags
from colorstrip.results import Segment

AGREEING_GAIN = 0.3  # motion that proves a sample, whatever is laid over it
CONTRARY_GAIN = -0.55  # motion that disproves it
FURTHER_GAIN = 1.5  # samples' worth of agreeing motion
RETOUCHED_LOOK = 0.85  # the same shot with a new price or date on it
MAX_RETOUCHED = 0.3  # share of a line; slide decks on one template differ in more
SHORTEST_BREAK = 0.5  # seconds; anything briefer is a dropped frame or a cut between two samples
SHORTEST_PIECE = 1.0  # seconds, for a piece that lies apart from the proven run
MOSTLY_SHARED = 0.5  # of a line
SHORTEST_CHANGE = 0.7  # seconds


def trace(aligned: AlignedRun, residual: Residual, free: Flags) -> list[tuple[slice, Segment]]:
    """The samples of x and the segment for each piece of the line. `free` spans all of x."""
    window, agreement = aligned.window, aligned.agreement
    x, first = window.x, window.rows.start + agreement.rows.start
    rows = slice(first, first + len(agreement.gain))
    in_run = np.zeros(len(agreement.gain), bool)
    in_run[aligned.run.start - first : aligned.run.stop - first] = True

    # Two stretches of a clock face, or two films under one ticker, move alike in one place only.
    altered = residual.stamped or residual.in_body[in_run].mean() > 0.5
    if altered and residual.confined:
        return []

    shared = ~_differing(aligned, residual)
    # Key frames of two films seldom show one instant, so several in a row may differ by chance.
    briefest = max(SHORTEST_BREAK / x.gap, 3.5 if window.y.sparse else 1.5)
    for gap in runs_of(~shared):
        if gap.start > 0 and gap.stop < len(shared) and gap.stop - gap.start < briefest:
            shared[gap] = True
    shared &= free[rows] | in_run
    # Past a cut that only one of them has, the line has to prove itself again.
    shots = np.concatenate([[0], np.cumsum(agreement.cuts)])
    held = (np.bincount(shots, in_run) > 0) | (np.bincount(shots, agreement.gain) > FURTHER_GAIN)
    shared &= held[shots]

    # Where the films mostly differ along the line, a piece that agrees may be luck, as it is in two
    # takes behind one opening. If it is not, it will be proven as a run of its own.
    mostly = window.y.sparse or shared.mean() >= MOSTLY_SHARED
    aligned, pieces = replace(aligned, evidence=replace(aligned.evidence, ghost=residual.ghost)), []
    for piece in runs_of(shared):
        telling = ~agreement.blank[piece]
        if (in_run[piece] & telling).any() or (mostly and telling.sum() * x.gap >= SHORTEST_PIECE):
            samples = slice(first + piece.start, first + piece.stop)
            changed = np.zeros(len(x.times), bool)
            changed[samples] = residual.anywhere[piece] | residual.stamped
            pieces.append((samples, segment_of(aligned, samples, changed)))
    return pieces


def _differing(aligned: AlignedRun, residual: Residual) -> Flags:
    gain, looks = aligned.agreement.gain, aligned.agreement.looks
    proven = (gain > AGREEING_GAIN) & (looks > ALIKE)
    differing = ~proven & (residual.in_body | (gain < CONTRARY_GAIN))
    # Where too much moved to lay the pictures together, their looks have to do.
    poor = (
        looks < UNLIKE
        if aligned.window.y.sparse
        else (looks < UNLIKE) | (looks < ALIKE) & (gain < 0)
    )
    differing |= aligned.agreement.blurred & poor
    if differing.mean() <= MAX_RETOUCHED:
        differing &= ~(residual.in_body & (looks > RETOUCHED_LOOK) & (gain > CONTRARY_GAIN))
    return np.asarray(differing)


def segment_of(aligned: AlignedRun, samples: slice, changed: Flags | None = None) -> Segment:
    x, y, line = aligned.window.x, aligned.window.y, aligned.agreement.line
    in_x = x.span_along(samples, line, y.duration)
    spans = [] if changed is None else x.spans(changed)
    return Segment(
        in_x,
        tuple(np.abs(line.at(np.array(in_x))).round(3).tolist()),
        transform_of(aligned.window.placed.placement),
        aligned.evidence,
        tuple(span for span in spans if span[1] - span[0] >= SHORTEST_CHANGE),
    )
