"""From a stream's timestamps to seconds from its first frame."""

import math

from colorstrip.media.limits import MAX_SECONDS, too_long

BACKWARD_JUMP = 0.5  # seconds; a smaller step back is a frame out of order
STEPS_IN_A_JUMP = 5  # a gap must also be this many times the one before, or it is a slow film


class Clock:
    """Closes up the jumps that joined files, broadcasts and damage leave in the timestamps."""

    def __init__(
        self, frame_seconds: float, longest_pause: float, end: float, origin: float | None = None
    ) -> None:
        """A gap over `longest_pause` is a jump, as is a long one past the `end` that is claimed."""
        self.stamp = math.nan  # of the latest frame
        self.time = 0.0
        self._origin, self._end = origin, end
        self._longest_pause = longest_pause
        self._step = self._frame_seconds = frame_seconds

    def tell(self, stamp: float | None) -> float:
        """The time of the next frame, which never falls."""
        if math.isnan(self.stamp):
            self.stamp = stamp or 0.0
            self.time = 0.0 if self._origin is None else max(self.stamp - self._origin, 0.0)
            return self.time
        if stamp is None:
            stamp = self.stamp + self._frame_seconds
        step = stamp - self.stamp
        if -BACKWARD_JUMP <= step <= 0:
            return self.time
        if step > 0 and not self._is_jump(stamp):
            self._step = step
        self.stamp = stamp
        self.time += self._step
        if self.time > MAX_SECONDS:
            raise too_long()
        return self.time

    def duration(self, end_stamp: float) -> float:
        """`end_stamp` is where the last packets say that the film ends."""
        rest = end_stamp - self.stamp
        sound = 0 < rest <= MAX_SECONDS and not self._is_jump(end_stamp)
        return self.time + max(rest if sound else self._frame_seconds, 1e-3)

    def _is_jump(self, stamp: float) -> bool:
        step = stamp - self.stamp
        stray = self.stamp <= self._end < stamp - 60
        return step > STEPS_IN_A_JUMP * self._step and (step > self._longest_pause or stray)
