"""The track: a very small picture for each sampled time. It is what proves shared footage."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from colorstrip.model.arrays import Floats, Ints, Pixels

SIDE = 48  # of a picture, which is the whole upright frame squeezed into a square
CHROMA_SIDE = 16
DETAIL_SIDE = 2 * SIDE  # at which a scan looks for panes, and cuts them out
DENSE_SPACING = 0.19  # seconds; just under 0.2 so that 25 and 30 fps both give five a second
WIDEST_SPACING = 3.0  # seconds; however long a film is, an advert in it is sampled
REEL_SAMPLES = 3600  # the most that are packed together; up to then, the spacing widens

_TO_YCC = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)
_GROW = SIDE // CHROMA_SIDE
_TO_CHROMA = np.tile(_TO_YCC[1:].T / _GROW**2, (_GROW, 1))  # from sums of rows, a few side by side


class Pane(NamedTuple):
    """A picture inside the frame, such as a player in a page or one side of a split screen."""

    placement: Floats  # 3 x 3 homography from the pane to the frame; each runs from 0 to 1
    alone: bool  # what surrounds it is a card or a blur, and no other picture
    track: Track  # upright, and without colour


@dataclass(frozen=True, eq=False)
class Track:
    duration: float
    aspect: float  # width over height of the displayed frame
    times: Floats  # (n,) seconds, rising
    luma: Floats  # (n, 48, 48) in 0..255
    chroma: Floats  # (n, 2, 16, 16) Cb and Cr around 0
    bars: Pixels  # (n, 2) pixels of black bar at each side, then above and below
    blur: Floats | None = None  # (n,) about how many levels packing cost each picture
    panes: tuple[Pane, ...] = ()

    def between(self, start: float, end: float) -> Track | None:
        """That stretch as a film of its own, if it has a few samples."""
        rows = slice(*np.searchsorted(self.times, (start, end)).tolist())
        if len(times := self.times[rows] - start) < 3:
            return None
        return self.with_samples(rows, times, end - start)

    def backward(self) -> Track:
        return self.with_samples(
            slice(None, None, -1), self.duration - self.times[::-1], self.duration
        )

    def thinned(self) -> Track:
        """No more samples than one reel has, for work that needs no detail in time."""
        rows = slice(None, None, -(-len(self.times) // (REEL_SAMPLES + 1)))
        return self.with_samples(rows, self.times[rows], self.duration)

    def with_samples(self, rows: slice | Ints, times: Floats, duration: float) -> Track:
        """Only those, at other times."""
        luma, chroma = (np.asarray(each[rows], np.float32) for each in (self.luma, self.chroma))
        blur = None if self.blur is None else self.blur[rows]
        panes = tuple(
            pane._replace(track=pane.track.with_samples(rows, times, duration))
            for pane in self.panes
        )
        return Track(duration, self.aspect, times, luma, chroma, self.bars[rows], blur, panes)

    def boxes(self) -> Floats:
        """(n, 4) left, top, right and bottom of the real picture, in a frame from 0 to 1."""
        margins = self.bars / SIDE
        return np.hstack([margins, 1 - margins])

    def rgb(self, index: int) -> Floats:
        """The real picture of one sample, (rows, columns, 3) in 0..255."""
        chroma = self.chroma[index].repeat(_GROW, axis=1).repeat(_GROW, axis=2)
        picture = np.dstack([self.luma[index], *chroma]) @ np.linalg.inv(_TO_YCC).T
        across, down = self.bars[index]
        return np.asarray(picture[down : SIDE - down, across : SIDE - across].clip(0, 255))


def track_spacing(duration: float) -> float:
    """The least time between two samples that a film's track has room for."""
    return min(max(DENSE_SPACING, duration / REEL_SAMPLES), WIDEST_SPACING)


def split_colour(pictures: Pixels) -> tuple[Floats, Floats]:
    """A track's luma and chroma from (n, 48, 48, 3) sRGB."""
    levels = pictures.astype(np.float32)
    luma = (levels.reshape(-1, 3) @ _TO_YCC[0]).reshape(-1, SIDE, SIDE)
    rows = levels.reshape(-1, _GROW, SIDE * 3).sum(axis=1)
    chroma = rows.reshape(-1, _GROW * 3) @ _TO_CHROMA
    return luma, np.moveaxis(chroma.reshape(-1, CHROMA_SIDE, CHROMA_SIDE, 2), 3, 1)
