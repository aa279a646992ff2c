"""Decodes stretches of a film as small pictures, where the scan took too few."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from colorstrip.fingerprint.track import SIDE
from colorstrip.media.picture import Shrinker
from colorstrip.media.seeking import ROUNDING, Frames, Seeker
from colorstrip.model.arrays import Pixels

SPACING = 0.09  # seconds
FINEST_SPACING = 0.008  # seconds
READ_ON = 1.5  # seconds that cost less to decode than a seek does
KEPT_FRAMES = 4000  # about 30 MB


def sample_stretch(
    path: str, start: float, end: float, spacing: float = SPACING, duration: float = 0.0
) -> Iterator[tuple[float, Pixels]]:
    """(seconds from the film's first frame, small picture). `duration` is for `Seeker`."""
    with Seeker(path, rough=True, duration=duration) as seeker:
        # Too early a seek would take the key frame before.
        yield from Stretches(seeker).sampled(start + ROUNDING, end, spacing)


@dataclass
class _Run:
    start: float
    end: float
    samples: list[tuple[float, Pixels]] = field(default_factory=list)


class Stretches:
    """Any stretches of one open film."""

    def __init__(self, seeker: Seeker) -> None:
        self._seeker = seeker
        self._shrink = Shrinker(SIDE, SIDE)
        self._runs: deque[_Run] = deque()
        self._ahead: Frames | None = None  # what follows the last run

    def sampled(
        self, start: float, end: float, spacing: float, instants: Sequence[float] = ()
    ) -> Iterator[tuple[float, Pixels]]:
        """Frames about `spacing` apart, which costs far less than all of them.

        The key frames at some `instants` are among them.
        """
        self._ahead, due, marks = None, start, [*instants, math.inf]
        for time, frame in self._seeker.frames_from(start, spacing):
            if time > end:
                return
            ahead = marks[bisect_left(marks, time - ROUNDING)] - time
            if ahead <= ROUNDING or (time >= due and ahead > spacing / 2):
                due = time + spacing
                yield time, self._shrink(frame)

    def key_at_a_cut(self, start: float, end: float) -> float | None:
        self._ahead = None
        return self._seeker.key_at_a_cut(start, end)

    def between(self, start: float, end: float) -> list[tuple[float, Pixels]]:
        """Every frame. Recent ones are not decoded again."""
        start = max(start, 0)
        run = next((each for each in self._runs if each.start <= start and end <= each.end), None)
        run = run or self._decode(start, end)
        return [sample for sample in run.samples if start <= sample[0] <= end]

    def _decode(self, start: float, end: float) -> _Run:
        runs = self._runs
        while sum(len(each.samples) for each in runs) > KEPT_FRAMES:
            runs.popleft()
        if not (self._ahead and runs and runs[-1].start <= start <= runs[-1].end + READ_ON):
            self._ahead = self._seeker.frames_from(start)
            runs.append(_Run(start, start))
        run = runs[-1]
        for time, frame in self._ahead:
            if not run.samples or time >= run.samples[-1][0] + FINEST_SPACING:
                run.samples.append((time, self._shrink(frame)))
            if time > end:
                run.end = time
                return run
        run.end = math.inf
        return run
