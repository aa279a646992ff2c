"""Chooses the frame by which people recognise a film."""

import av
import cv2

from colorstrip.media.encoding import thumbnail_size, to_jpeg
from colorstrip.media.picture import Shrinker
from colorstrip.model.arrays import Pixels

PLACES = (0.0, 0.25, 0.4, 0.6)  # shares of the running time at which a frame is considered
GOOD_CONTRAST = 25.0  # levels; a frame with less may be a fade or a title card


class Thumbnail:
    """Offer it frames in time order. It keeps the first past the opening that shows something."""

    def __init__(self, expected_duration: float) -> None:
        self._due = [share * (expected_duration or 10.0) for share in PLACES]
        self._best: Pixels | None = None
        self._contrast = -1.0
        self._shrink: Shrinker | None = None

    def offer(
        self, time: float, frame: av.VideoFrame, small: Pixels, size: tuple[int, int]
    ) -> None:
        """`small` is the frame already shrunk, and `size` the film's as displayed."""
        if not self._due or time < self._due[0]:
            return
        self._due = [due for due in self._due if due > time]
        contrast = float(cv2.meanStdDev(small)[1].mean())
        if self._best is None:
            contrast = min(contrast / 2, GOOD_CONTRAST / 2)  # the opening is a last resort
        if contrast > self._contrast:
            self._shrink = self._shrink or Shrinker(*thumbnail_size(*size))
            self._best, self._contrast = self._shrink(frame).copy(), contrast
        if contrast >= GOOD_CONTRAST:
            self._due = []

    def jpeg(self) -> bytes:
        assert self._best is not None
        return to_jpeg(self._best)
