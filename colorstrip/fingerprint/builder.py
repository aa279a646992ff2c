"""Turns a stream of small pictures into a film's fingerprint, in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import batched

import cv2
import numpy as np

from colorstrip.fingerprint import METHOD
from colorstrip.fingerprint.bars import find_bars
from colorstrip.fingerprint.fields import make_vectors
from colorstrip.fingerprint.moments import make_moments
from colorstrip.fingerprint.packing import pack_track, unpack_track
from colorstrip.fingerprint.panes import cut_panes
from colorstrip.fingerprint.strip import make_strip
from colorstrip.fingerprint.track import (
    DETAIL_SIDE,
    REEL_SAMPLES,
    SIDE,
    WIDEST_SPACING,
    Track,
    split_colour,
    track_spacing,
)
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.records import Facts, Film

BATCH = 256  # pictures whose bars are judged together
SHORT_REEL = 1200  # samples, in a film that needs several; packing one takes 50 kB for each
TONE_SAMPLES = 16


@dataclass(frozen=True)
class _Kept:
    time: float
    luma: Floats
    chroma: Floats
    bars: Pixels
    pixels: Pixels  # some of the real picture's, as (n, 3)
    detail: Pixels  # its luma at the size that was given


class FilmBuilder:
    """Give it (seconds, upright square sRGB picture) in time order, then `finish`.

    Every picture counts toward the strip. The track keeps as many as it has room for.
    """

    def __init__(self, expected_duration: float = 0.0) -> None:
        self._spacing = track_spacing(expected_duration)
        self._times: list[Floats] = []
        self._colours: list[Floats] = []
        self._kept: list[_Kept] = []
        self._reels: list[bytes] = []
        self._reel_pixels: list[Pixels] = []

    def add(self, samples: Iterable[tuple[float, Pixels]]) -> None:
        for batch in batched(samples, BATCH):
            given = np.concatenate([picture for _, picture in batch])
            grey = np.asarray(cv2.cvtColor(given, cv2.COLOR_RGB2GRAY), np.uint8)
            details = grey.reshape(len(batch), -1, given.shape[1])
            halved = cv2.resize(given, (SIDE, SIDE * len(batch)), interpolation=cv2.INTER_AREA)
            pictures = np.asarray(halved, np.uint8).reshape(-1, SIDE, SIDE, 3)
            luma, chroma = split_colour(pictures)
            bars = find_bars(luma)
            self._times.append(np.array([time for time, _ in batch]))
            self._colours.append(
                np.array([cv2.mean(each)[:3] for each in map(_inside, pictures, bars, strict=True)])
            )
            for index, (time, picture) in enumerate(batch):
                if not self._kept or time - self._kept[-1].time >= self._spacing:
                    # Copies, so that the batch can go.
                    planes = luma[index].copy(), chroma[index].copy()
                    pixels = _inside(picture, bars[index])[::2, ::2].copy().reshape(-1, 3)
                    self._kept.append(
                        _Kept(
                            time,
                            *planes,
                            bars[index],
                            pixels,
                            details[index, : DETAIL_SIDE * self._seeks_panes].copy(),
                        )
                    )
            while len(self._kept) > (REEL_SAMPLES if self._seeks_panes else SHORT_REEL) + 1:
                self._make_room()

    def finish(
        self, film_id: str, facts: Facts, thumbnail: bytes, cuts: Floats | float = 0.5
    ) -> Film:
        """Needs at least one picture, and a duration that ends after the last.

        `cuts` is for `make_strip`.
        """
        strip = make_strip(np.hstack(self._times), np.vstack(self._colours), facts.duration, cuts)
        track = _track(self._kept, facts.duration, facts.width / facts.height)
        if self._seeks_panes:
            track = replace(
                track, panes=cut_panes(np.stack([each.detail for each in self._kept]), track)
            )
        pixels = [*self._reel_pixels, *_some_pixels(self._kept)]
        vectors = make_vectors(strip, np.vstack(pixels, dtype=np.float32))
        self._kept = []  # packing needs the room
        packed = b"".join([*self._reels, pack_track(track)])
        moments = make_moments(unpack_track(packed) if self._reels else track)
        return Film(
            film_id, replace(facts, method=METHOD), strip, vectors, packed, moments, thumbnail
        )

    @property
    def _seeks_panes(self) -> bool:
        """Not in a film of many hours, which has no room for them."""
        return self._spacing < WIDEST_SPACING

    def _make_room(self) -> None:
        if self._spacing < WIDEST_SPACING:  # the film is longer than it claimed
            self._kept, self._spacing = self._kept[::2], min(2 * self._spacing, WIDEST_SPACING)
            return
        full, self._kept = self._kept[:SHORT_REEL], self._kept[SHORT_REEL:]
        self._reel_pixels += _some_pixels(full)
        reel = _track(full, self._kept[0].time, 1.0)  # only the last reel's shape is read
        del full
        self._reels.append(pack_track(reel))


def _track(kept: list[_Kept], duration: float, aspect: float) -> Track:
    return Track(
        duration,
        aspect,
        np.array([each.time for each in kept]),
        np.stack([each.luma for each in kept]),
        np.stack([each.chroma for each in kept]),
        np.stack([each.bars for each in kept]),
    )


def _some_pixels(kept: list[_Kept]) -> list[Pixels]:
    return [each.pixels for each in kept[:: -(-len(kept) // TONE_SAMPLES)]]


def _inside(picture: Pixels, bars: Pixels) -> Pixels:
    """Leaves out the bars, and the line next to them, which is part bar."""
    across, down = (depth + (depth > 0) for depth in bars.tolist())
    return picture[down : SIDE - down, across : SIDE - across]
