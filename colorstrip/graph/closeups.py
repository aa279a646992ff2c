"""A film as its track shows it, and more closely where its file is at hand."""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from colorstrip.align.ends import JUMP_IN_SAMPLES, PLAIN_JUMP, Cut, cut_near
from colorstrip.align.footage import Footage
from colorstrip.fingerprint.bars import make_track
from colorstrip.fingerprint.descriptor import WHOLE, describe
from colorstrip.fingerprint.track import DENSE_SPACING
from colorstrip.model.arrays import Pixels
from colorstrip.model.errors import UnreadableError
from colorstrip.model.time_map import Span

if TYPE_CHECKING:
    from colorstrip.media.stretch import Stretches

CHECKED_SAMPLES, SAME_PICTURE = 3, 0.5  # and a cosine that one of them must reach
AROUND_A_CUT = 0.2  # seconds of frames that show what change is usual

_Samples = list[tuple[float, Pixels]]


class Closeups:
    def __init__(self, footage: Footage, path: str | None) -> None:
        self.footage, self._path = footage, path
        self._opened = ExitStack()
        self.duration, self.at_hand = footage.duration, path is not None

    @property
    def is_known(self) -> bool:
        """Whether any stretch of it can be seen densely."""
        return self.at_hand or not self.footage.sparse

    def close(self) -> None:
        self._opened.close()

    def frames(self, span: Span) -> Footage | None:
        """Every frame, with the film's own times."""
        samples = self._checked(self._stretches.between(*span), *span)
        return Footage(make_track(samples, span[1], self.footage.track.aspect)) if samples else None

    def excerpt(self, span: Span) -> Footage | None:
        """That stretch as a densely sampled film of its own."""
        start, end = max(span[0], 0), min(span[1], self.duration)
        if not self.footage.sparse:
            track = self.footage.track.between(start, end)
            return Footage(track) if track else None
        stored = self.footage.times[self.footage.within((start, end))].tolist()
        samples = list(self._stretches.sampled(start, end, DENSE_SPACING, stored))
        samples = self._checked(samples, start, end)
        samples = [(time - start, picture) for time, picture in samples]
        aspect = self.footage.track.aspect
        return Footage(make_track(samples, end - start, aspect)) if len(samples) > 2 else None

    def cut_near(self, time: float, reach: float, jump: float) -> Cut | None:
        """To the frame, if there is one and the file can show it."""
        if not self.at_hand:
            return None
        if cut := self.marked_cut(time, reach):
            return cut
        frames = self.frames((time - reach - AROUND_A_CUT, time + reach + AROUND_A_CUT))
        return cut_near(frames, time, reach, jump) if frames else None

    def marked_cut(self, time: float, reach: float) -> Cut | None:
        """One that the track shows, and on which the encoder put a key frame: no need to decode."""
        dense = self.at_hand and not self.footage.sparse
        cut = cut_near(self.footage, time, reach, PLAIN_JUMP) if dense else None
        key = cut and self._stretches.key_at_a_cut(cut.before, cut.after)
        return cut._replace(after=key) if cut and key else None

    def _checked(self, samples: _Samples, start: float, end: float) -> _Samples:
        """A seek that went astray must not refute what the track shows."""
        film = self.footage
        rows = np.arange(len(film.times))[film.within((start + DENSE_SPACING, end - DENSE_SPACING))]
        if len(rows := rows[~film.flat[rows]][:CHECKED_SAMPLES]):
            places = np.searchsorted([time for time, _ in samples], film.times[rows] - 0.1)
            met = [each for place in places.tolist() for each in samples[place : place + 4]]
            seen = describe(make_track(met, end, 1).luma, WHOLE) if met else np.zeros((1, 64))
            if (seen @ describe(film.track.luma[rows], WHOLE).T).max() < SAME_PICTURE:
                raise UnreadableError("a seek in it finds other frames than the scan did")
        return samples

    @cached_property
    def _stretches(self) -> Stretches:
        from colorstrip.media.seeking import Seeker  # only workers load the decoders
        from colorstrip.media.stretch import Stretches

        assert self._path is not None
        return Stretches(
            self._opened.enter_context(Seeker(self._path, rough=True, duration=self.duration))
        )


def may_cut(film: Footage, time: float, reach: float) -> bool:
    return film.sparse or cut_near(film, time, reach, JUMP_IN_SAMPLES) is not None
