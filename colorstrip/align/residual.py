"""Looks closely at two aligned films for the places where their pictures differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colorstrip.align.geometry import cut_out
from colorstrip.align.seeds import spread
from colorstrip.align.window import AlignedRun
from colorstrip.fingerprint.resample import resampler
from colorstrip.fingerprint.tones import fit_tones
from colorstrip.model.arrays import Flags, Floats

CELLS = 24
FIT_PICTURES = 12
NOISE_LEVELS = 3.0  # that compression and packing may move a cell by
NOISE_FACTOR = 5.0  # times the usual error, where that is more
EDGE_LEVELS = 12  # local contrast from which a cell is at an edge
EDGE_SLACK = (0.12, 0.45)  # share of a cell's local contrast that scaling and misplacement may cost
BLUR_SLACK = 0.6  # times the blur that packing left in the two pictures
SMALL_MOTION = 0.04  # share of the picture
RIM_CELLS, RIM_MOTION = 6, 0.85  # rows at the top or the foot, and the share of the motion in them
MIN_CELLS = 2
LOGO_SHARE = 0.6  # of the proven run in which a cell differs, if a logo covers it

_SMOOTH = resampler(0, 1, CELLS, CELLS, blur=3.0)
_inner = np.zeros((CELLS, CELLS), bool)
_inner[1:-1, 1:-1] = True
# Logos sit in corners and subtitles at the foot; what differs elsewhere is the film itself.
_BODY = _inner.copy()
_BODY[-5:] = _BODY[:6, :6] = _BODY[:6, -6:] = False


@dataclass(frozen=True)
class Residual:
    """One flag for each of an agreement's rows."""

    in_body: Flags  # the picture differs, and not only where logos and subtitles go
    anywhere: Flags  # some part of the picture differs, a standing corner logo aside
    stamped: bool  # one patch of the body differs throughout
    confined: bool  # the motion that they share is in one small place or strip, as a ticker's is
    ghost: (
        float  # detail that only one has, all over the frame, against what edges and motion excuse
    )


def find_residual(aligned: AlignedRun) -> Residual:
    window, agreement = aligned.window, aligned.agreement
    x_luma = window.x.track.luma[window.rows][agreement.rows]
    first, last = int(agreement.there.earlier[0]), int(agreement.there.later[-1])
    y_luma = window.y.track.luma[window.columns][first : last + 1]
    here = cut_out(x_luma, window.placed.in_x, CELLS)
    there = cut_out(y_luma, window.placed.in_y, CELLS)
    before = there[agreement.there.earlier - first]
    change = there[agreement.there.later - first] - before
    there = before + change * agreement.there.blend[:, None, None].astype(np.float32)

    run = np.arange(agreement.run.start, agreement.run.stop) - agreement.rows.start
    sampled = spread(run, FIT_PICTURES)
    regrade = fit_tones(there[sampled, 2:-2:2, 2:-2:2], here[sampled, 2:-2:2, 2:-2:2])
    signed = here - regrade(there)
    error = np.abs(signed)
    noise = max(NOISE_LEVELS, NOISE_FACTOR * float(np.median(error[sampled])))
    unseen = np.abs(change)
    if not window.x.sparse:  # the line may be out by a frame or two
        step: Floats = np.abs(np.diff(here, axis=0, prepend=here[:1], append=here[-1:]))
        lesser: Floats = np.minimum(step[1:], step[:-1])
        unseen = np.maximum(unseen, lesser)
    contrast = np.minimum(_local_contrast(here), _local_contrast(there))
    y_blur = window.y.blur[window.columns]
    blur = window.x.blur[window.rows][agreement.rows] + y_blur[agreement.there.earlier]
    slack = noise + BLUR_SLACK * blur[:, None, None].astype(np.float32)
    excess = error - slack - _widest(unseen)
    # How well edges coincide in this pair sets how much is asked of each.
    at_edges = (error[sampled] / (contrast[sampled] + 1))[contrast[sampled] > EDGE_LEVELS]
    usual = np.percentile(at_edges, 85) if len(at_edges) else 0
    differs = excess > float(np.clip(3 * usual, *EDGE_SLACK)) * contrast

    standing = differs[run].mean(axis=0) > LOGO_SHARE
    passing = differs & ~_widest(standing[None])[0] & ~agreement.blurred[:, None, None]
    moves, moves_there = (each[sampled] - each[sampled].mean(axis=0) for each in (here, there))
    liveliness = (moves * moves_there).mean(axis=0).clip(0) + 1e-6
    at_the_rim = max(liveliness[:RIM_CELLS].sum(), liveliness[-RIM_CELLS:].sum()) / liveliness.sum()
    area = liveliness.sum() ** 2 / (liveliness**2).sum() / CELLS**2
    fine = signed[sampled] - _SMOOTH @ signed[sampled] @ _SMOOTH.T
    explained = contrast[sampled] + 2 * _widest(np.abs(change[sampled])) + 2 * NOISE_LEVELS
    return Residual(
        (passing & _BODY).sum(axis=(1, 2)) >= MIN_CELLS,
        (_lasting(passing, not window.x.sparse) & _inner).sum(axis=(1, 2)) >= MIN_CELLS,
        bool((standing & _BODY).sum() >= MIN_CELLS),
        bool(area < SMALL_MOTION or at_the_rim > RIM_MOTION),
        round(float(np.median((np.abs(fine) / explained)[:, _inner])), 3),
    )


def _lasting(differs: Flags, dense: bool) -> Flags:
    """The cells that differ in three samples running, as a caption does and a misfit does not."""
    if not dense:
        return differs
    core, lasting = differs[:-2] & differs[1:-1] & differs[2:], np.zeros_like(differs)
    for shift in range(3):
        lasting[shift : shift + len(core)] |= core
    return lasting


def _local_contrast(pictures: Floats) -> Floats:
    return np.asarray(_widest(pictures) + _widest(-pictures))


def _widest(pictures: NDArray[Any]) -> NDArray[Any]:
    """The largest value within one cell."""
    rows = pictures.copy()
    _raise_to(rows[:, 1:], pictures[:, :-1])
    _raise_to(rows[:, :-1], pictures[:, 1:])
    line, widest = rows.reshape(-1), rows.copy()
    flat = widest.reshape(-1)  # only the rim, which is never judged, sees the next row's end
    _raise_to(flat[1:], line[:-1])
    _raise_to(flat[:-1], line[1:])
    return widest


def _raise_to(values: NDArray[Any], floors: NDArray[Any]) -> None:
    np.maximum(values, floors, out=values)
