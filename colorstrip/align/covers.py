"""On a faint picture, a sticker or a caption outweighs all else. Look past what it covers."""

from dataclasses import replace

import numpy as np

from colorstrip.align.footage import Footage
from colorstrip.align.seeds import spread
from colorstrip.align.signals import nearest_rows

PICTURES = 9
COVER_LEVELS, STEADY_LEVELS = 14.0, 3.0  # by which a cover differs, and by which it changes
COVERED = (0.004, 0.3)  # of the frame
PLAINLY_ALIKE, MORE_ALIKE = 0.85, 0.1  # the cosine of what is left, and how much it must gain


def uncovered(a: Footage, b: Footage) -> tuple[Footage, Footage] | None:
    """Both films, with one smooth fill wherever one of them has something steady of its own."""
    if a.sparse or b.sparse or abs(a.track.aspect / b.track.aspect - 1) > 0.03:
        return None
    first, second = (
        film.track.luma[spread(np.arange(len(film.times)), PICTURES)] for film in (a, b)
    )
    steady = np.minimum(first.std(axis=0), second.std(axis=0)) < STEADY_LEVELS
    if steady.mean() <= COVERED[0]:
        return None
    usual = np.median(first, axis=0), np.median(second, axis=0)
    apart = usual[0] - usual[1]
    cover = (np.abs(apart - np.median(apart)) > COVER_LEVELS) & steady
    if not COVERED[0] < cover.mean() < COVERED[1]:
        return None
    import cv2  # few pairs get this far, and a small report need not load it

    mask = np.asarray(cv2.dilate(cover.astype(np.uint8), np.ones((3, 3))))
    fills = (
        cv2.inpaint(each.clip(0, 255).astype(np.uint8), mask, 3, cv2.INPAINT_TELEA)
        for each in usual
    )
    x, y = (
        Footage(replace(film.track, luma=np.where(mask, fill, film.track.luma), panes=()))
        for film, fill in zip((a, b), fills, strict=True)
    )
    return (x, y) if _likeness(x, y) > max(PLAINLY_ALIKE, _likeness(a, b) + MORE_ALIKE) else None


def _likeness(a: Footage, b: Footage) -> float:
    probes = a.described[spread(np.arange(len(a.times)), PICTURES)]
    return float(np.sort(nearest_rows(probes, b.described)[1][:, 0])[-3:].mean())
