"""Tells an edit from compression, block by block.

Compression errs a little everywhere, most where the picture is busy or has lately changed, and no
more there than it does in other such places. An edit is local, or steady, or both. So each block's
error is judged against what the same pair of files shows elsewhere.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from colorstrip.model.arrays import Flags, Floats, Pixels

BLOCK = 4  # pixels of a reduced frame
BUSY = 3.0  # levels of expected error from which a block shows how this encoder errs
MIN_BUSY_BLOCKS = 200
NOISE_RANGE = (1.5, 14.0)  # levels; more than that is no compression, whatever else is as bad
FORGETTING = 0.99  # for each frame; an encoder may leave a ghost of what has moved on
MAX_JUDGES = 20_000  # blocks from which the noise is estimated
LASTING = 8  # frames
PATCH = (3, 2)  # blocks
WIDE_BLOCK = 16  # pixels; compression keeps the mean of so many


class Limits(NamedTuple):
    """Times a block's expected error, or for `wide` levels, from which it has been edited."""

    one_frame: float
    two_frames: float
    patch: float  # of several blocks side by side, in two frames
    lasting: float  # in `LASTING` frames
    steady: float  # in the mean of a run
    wide: float


LUMA_LIMITS = Limits(2.9, 1.7, 1.2, 1.15, 1.8, 4.0)
CHROMA_LIMITS = Limits(1.9, 1.35, 1.1, 1.15, 1.8, 3.5)

_BLOCK = np.ones((BLOCK, BLOCK), np.uint8)
_AROUND_BLOCK = np.ones((BLOCK + 2, BLOCK + 2), np.uint8)


class BlockJudge:
    """Judges one plane of two files, a run of frames at a time."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._last_keep: Pixels | None = None
        self._change: Floats | float = 0.0
        self._recent: deque[Floats] = deque(maxlen=LASTING)  # errors over what was expected

    def edited(self, copies: Sequence[Pixels], twins: Sequence[Sequence[Pixels]]) -> Flags:
        """For each frame of the copy, whether none of its possible twins explains it."""
        limits, keeps = self._limits, [each[0] for each in twins]
        errors = np.array(list(map(_errors, copies, keeps, strict=True)), np.float32)
        contrast = np.minimum(list(map(_contrast, copies)), list(map(_contrast, keeps)))
        busy = 0.3 * contrast.astype(np.float32) + 0.4 * self._changes(keeps)
        noise = _noise(errors[busy > 2 * BUSY], MIN_BUSY_BLOCKS, 3.0, NOISE_RANGE)
        expected = 3 + 0.7 * noise + np.minimum(busy, 2 * noise)
        edited = np.zeros(len(copies), bool)
        for frame, excess in enumerate(errors / expected):
            if excess.max() > limits.lasting:
                others = (
                    _errors(copies[frame], twin) / expected[frame] for twin in twins[frame][1:]
                )
                excess = min([excess, *others], key=np.max)
            self._recent.append(excess)
            if frames := self._frames_edited():
                edited[max(frame + 1 - frames, 0) : frame + 1] = True
        if not edited.any() and len(copies) > BLOCK:
            edited[:] = self._is_steadily_edited(copies, keeps, contrast.mean(axis=0))
        return np.asarray(edited)

    def _frames_edited(self) -> int:
        """How many of the latest frames share an error that is too large to last so long."""
        limits, recent = self._limits, list(self._recent)
        if recent[-1].max() <= min(limits.lasting, limits.patch):
            return 0
        if len(recent) == LASTING and np.min(recent, axis=0).max() > limits.lasting:
            return LASTING
        both = np.min(recent[-2:], axis=0) * (len(recent) > 1)
        if both.max() > limits.two_frames or cv2.blur(both, PATCH).max() > limits.patch:
            return 2
        return int(recent[-1].max() > limits.one_frame)

    def _changes(self, keeps: Sequence[Pixels]) -> Floats:
        """How much each block of the keep changes around each frame, or has changed of late."""
        changes = []
        for keep in keeps:
            now = _errors(keep, keep if self._last_keep is None else self._last_keep)
            self._change = np.maximum(now, FORGETTING * self._change, dtype=np.float32)
            self._last_keep = keep
            changes.append(self._change)
        return np.asarray(np.maximum(changes, [*changes[1:], changes[-1]]))

    def _is_steadily_edited(
        self, copies: Sequence[Pixels], keeps: Sequence[Pixels], contrast: Floats
    ) -> bool:
        """Noise cancels over a run of frames, and a faint watermark does not."""
        total = np.zeros(copies[0].shape, np.int16)
        for copy, keep in zip(copies, keeps, strict=True):
            total += copy
            total -= keep
        gap = total.astype(np.float32) / len(copies)
        gap -= np.median(gap[::4, ::4], axis=(0, 1))
        errors = _pooled(cv2.blur(np.abs(gap), (3, 3)))
        noise = _noise(errors[contrast > 20], 30, 2.0, (1.0, NOISE_RANGE[1]))
        expected = 1.5 + 0.7 * noise + np.minimum(0.15 * contrast, 2 * noise)
        wide = float(np.abs(cv2.blur(gap, (WIDE_BLOCK, WIDE_BLOCK))).max()) - 0.5 * noise
        return bool((errors / expected).max() > self._limits.steady or wide > self._limits.wide)


def _noise(errors: Floats, fewest: int, usual: float, bounds: tuple[float, float]) -> float:
    """What this pair's busy blocks are out by, all but the worst tenth."""
    if len(errors) < fewest:
        return usual
    return float(np.clip(np.quantile(errors[:: len(errors) // MAX_JUDGES + 1], 0.9), *bounds))


def _errors(copy: Pixels, keep: Pixels) -> NDArray[Any]:
    return _pooled(cv2.blur(cv2.absdiff(copy, keep), (3, 3)))


def _contrast(plane: Pixels) -> NDArray[Any]:
    return _blocks(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, _AROUND_BLOCK))


def _pooled(levels: NDArray[Any]) -> NDArray[Any]:
    """The most in each block."""
    return _blocks(cv2.dilate(levels, _BLOCK))


def _blocks(levels: NDArray[Any]) -> NDArray[Any]:
    """One value from each block, the last part block included; of two colours, the larger."""
    rows, columns = levels.shape[:2]
    padded = cv2.copyMakeBorder(levels, 0, -rows % BLOCK, 0, -columns % BLOCK, cv2.BORDER_REPLICATE)
    centres = padded[BLOCK // 2 :: BLOCK, BLOCK // 2 :: BLOCK]
    return centres if centres.ndim == 2 else np.maximum(centres[..., 0], centres[..., 1])
