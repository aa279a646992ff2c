"""Finds a screenshot in one track: first where it lies in the frame, then when."""

from functools import lru_cache
from itertools import product

import numpy as np

from colorstrip.align.fitting import Grid, fit
from colorstrip.align.geometry import RIM, grown, moved, onto, shared_region
from colorstrip.fingerprint.bars import BRIGHTEST_BAR, NARROWEST_PICTURE
from colorstrip.fingerprint.descriptor import (
    WHOLE,
    Box,
    box_inside,
    describe,
    describe_track,
    describe_views,
    part_of,
)
from colorstrip.fingerprint.moments import to_stored
from colorstrip.fingerprint.resample import resample_box
from colorstrip.fingerprint.tones import fit_tones
from colorstrip.fingerprint.track import SIDE, Track, split_colour
from colorstrip.media.images import Picture
from colorstrip.model.arrays import Floats, Ints
from colorstrip.search.shortlist import spread

FINE = 4 * SIDE  # lines among which bars are looked for
JPEG_NOISE = 4  # levels by which a bar's pixels differ
ZOOMS = (1.0, 0.9, 0.81, 0.73, 0.66, 0.59, 0.53, 0.48)  # shares of the frame's side in a crop
WIDE_SCREEN = 16 / 9
TRIED_SAMPLES = 6  # in which every crop is tried
THOROUGH_SAMPLES = 32
SCORED_SAMPLES = 200
FIT_GRIDS = (Grid(12, 1.6, 2, 0.012), Grid(16, 1.3, 2, 0.007), Grid(20, 1.0, 3, 0.003))
REFITS = (9, 1)  # samples in each round of a thorough look
ABOVE_SUBTITLES = 0.75  # of the height
SUBTITLED = 1.5  # times the errors in that part alone
MAX_LIFT = 30.0  # levels by which a player may brighten or darken a picture
CROPPED = 1.15  # times the errors of a fitted box, which can mimic a pan
CELLS = 26  # across a frame; a track's finer detail is mostly the noise of its packing
ROUNDING = 2.0  # levels by which two decoders' pictures differ
COLOUR_WEIGHT = 0.25
NOISE = 5.0  # levels; larger errors count ever less, so a subtitle cannot outvote the picture
LEVELS_CHANGED = (
    1.2  # times the errors left after fitting the levels, which alone tell a fade's time
)


class Screenshot:
    def __init__(self, picture: Picture) -> None:
        across, down = _bars(np.asarray(picture.on_white(FINE, FINE).max(axis=2), np.float32))
        # Dark margins may be picture after all. If so, this is where the rest lies in the frame.
        self._uncut: Box = (across, down, 1 - across, 1 - down)
        picture = picture.cropped(self._uncut)
        self._aspect = picture.image.width / picture.image.height
        self._luma, self._chroma = split_colour(picture.on_white(SIDE, SIDE)[None])
        self._layout = describe(self._luma, WHOLE)[0]
        crops = {*_crops(1.0, 2), *_crops(round(self._aspect / WIDE_SCREEN, 1), 2)} - {WHOLE}
        boxes = [WHOLE, self._uncut, *sorted(crops)]
        frames = [moved(np.linalg.inv(onto(box)), WHOLE) for box in boxes]
        self._frames = describe_views(self._luma, frames)[:, 0]
        self.is_flat = not self._layout.any()

    def moments(self) -> tuple[Ints, Ints]:
        """What the frame looks like if this is all of it, and for each crop that this may be."""
        whole, cropped = np.split(to_stored(self._frames), [2])
        return whole[whole.any(axis=1)], cropped[cropped.any(axis=1)]

    def scores(self, track: Track, thorough: bool = False) -> Floats:
        """How well each sample shows this picture, from 0 to 1.

        A crop fitted to one sample favours that sample, so a `thorough` look fits it to many.
        """
        likeness = (describe_track(track) @ self._frames.T).max(axis=1)
        likely = np.argsort(-likeness, kind="stable")[:SCORED_SAMPLES]
        tried = _first_and_some(likely, TRIED_SAMPLES)
        if thorough:  # a narrow crop says little about the frame, so the ranks may be wrong
            tried += spread(track, THOROUGH_SAMPLES)
        sample, whole, box = self._guess(track, tried)
        likely = np.union1d(likely, [sample])
        uncropped = self._agreement(track, likely, sample, whole)
        box = self._fit(track, sample, box)
        cropped = self._agreement(track, likely, sample, box, CROPPED)
        for count in REFITS if thorough and cropped.max() > uncropped.max() else ():
            for sample in _first_and_some(likely[np.argsort(-cropped, kind="stable")], count):
                refitted = self._fit(track, sample, box)
                scores = self._agreement(track, likely, sample, refitted, CROPPED)
                box = refitted if scores.max() > cropped.max() else box
                cropped = np.maximum(cropped, scores)
        scores = np.zeros(len(track.times))
        scores[likely] = np.maximum(uncropped, cropped)
        return scores

    def _guess(self, track: Track, tried: list[int]) -> tuple[int, Box, Box]:
        """The most alike of these samples, the box shown if nothing is cut, and the best box."""
        left, top, right, bottom = inside = box_inside(track.bars[tried[0]])
        wider = round(self._aspect / (track.aspect * (right - left) / (bottom - top)), 2)
        crops = [WHOLE, self._uncut, *_crops(wider, 1)]
        boxes = [self._uncut, *(part_of(inside, crop) for crop in crops)]
        likeness = describe_views(track.luma[tried], boxes) @ self._layout
        box, column = np.unravel_index(likeness.argmax(), likeness.shape)
        return tried[column], boxes[int(likeness[:3, column].argmax())], boxes[box]

    def _fit(self, track: Track, sample: int, box: Box) -> Box:
        pictures, placement = (self._luma, track.luma[[sample]]), onto(box)
        for grid in FIT_GRIDS:
            placement = fit(pictures, placement, (WHOLE, WHOLE), grid, tilted=False)
        return moved(placement, WHOLE)

    def _agreement(
        self, track: Track, samples: Ints, best: int, box: Box, penalty: float = 1.0
    ) -> Floats:
        """How small each sample's errors are beside the screenshot's contrast, laid in `box`."""
        if (there := shared_region(np.eye(3), grown(box, -RIM), WHOLE)) is None:
            return np.zeros(len(samples))
        here = moved(np.linalg.inv(onto(box)), there)
        cells = [round(CELLS * (there[axis + 2] - there[axis])) for axis in (1, 0)]
        coarse = [max(count // 2, 1) for count in cells]
        luma, chroma = _cut(self._luma, here, cells), _cut(self._chroma, here, coarse)
        seen = _cut(track.luma[samples], there, cells)
        tint = (
            _loss(_cut(track.chroma[samples], there, coarse) - chroma).mean(axis=1) * COLOUR_WEIGHT
        )
        gain, offset = _levels(_cut(track.luma[[best]], there, cells), luma)
        errors = seen - luma
        errors -= np.median(errors, axis=1, keepdims=True).clip(-ROUNDING, ROUNDING)
        losses = _loss(errors), _loss(seen * gain + offset - luma) * LEVELS_CHANGED
        swings, colour = _loss(luma - np.median(luma)), _loss(chroma).mean() * COLOUR_WEIGHT + 1e-3

        def misfit(rows: int) -> Floats:
            as_is, levelled = (loss[:, : rows * cells[1]].mean(axis=1) for loss in losses)
            contrast = swings[:, : rows * cells[1]].mean() + colour
            return np.asarray((np.minimum(as_is, levelled) + tint) / contrast)

        least = np.minimum(misfit(cells[0]), misfit(round(cells[0] * ABOVE_SUBTITLES)) * SUBTITLED)
        return np.asarray(1 / (1 + np.square(2 * penalty * least)))


def _first_and_some(ranked: Ints, count: int) -> list[int]:
    """Neighbours in rank are nearly the same picture, so the steps between those taken grow."""
    return [int(ranked[n - 1]) for n in np.unique(np.geomspace(1, len(ranked), count).astype(int))]


def _bars(brightness: Floats) -> tuple[float, float]:
    """The share of the picture that is dark and flat at each side, then above and below."""
    depths = []
    for lines in (brightness.T, brightness):
        level = np.median(lines[[0, -1]])
        flat = (np.abs(lines - level) <= JPEG_NOISE).mean(axis=1) * (level <= BRIGHTEST_BAR)
        # Subtitles may stand in one of the two bars.
        bar = (np.maximum(flat, flat[::-1]) > 0.9) & (np.minimum(flat, flat[::-1]) > 0.3)
        depth = int(np.cumprod(bar[: int(FINE * (1 - NARROWEST_PICTURE) / 2)]).sum())
        depths.append((depth + 1) / FINE if depth else 0.0)  # the next line is part bar
    return depths[0], depths[1]


@lru_cache(maxsize=64)
def _crops(wider: float, stride: int) -> list[Box]:
    """Boxes all over a frame, for a picture that is `wider` times as wide for its height."""
    boxes = []
    for zoom in ZOOMS[::stride]:
        width, height = zoom * min(max(wider, 0.1), 1), zoom / max(wider, 1)
        lefts, tops = (_starts(side, 0.09 * stride) for side in (width, height))
        boxes += [(x, y, x + width, y + height) for x, y in product(lefts, tops)]
    return boxes


def _starts(length: float, step: float) -> list[float]:
    """Where a stretch may start on a line from 0 to 1: the middle, and about every `step` of it."""
    each_way = min(round((1 - length) / 2 / (step * length)), 6)
    return [(1 - length) / 2 * (1 + n / max(each_way, 1)) for n in range(-each_way, each_way + 1)]


def _cut(planes: Floats, box: Box, cells: list[int]) -> Floats:
    """One box of (n, ..., side, side) planes at so many rows and columns, flattened to (n, -1)."""
    return resample_box(planes, box, cells[0], cells[1]).reshape(len(planes), -1)


def _loss(errors: Floats) -> Floats:
    return np.asarray(np.log1p(np.square(errors / NOISE)))


def _levels(seen: Floats, wanted: Floats) -> tuple[float, float]:
    """Gain and offset from one to the other, as between two players, with overlays left out."""
    x = seen.ravel()
    middle, slope = fit_tones(seen, wanted, 1, NOISE).weights.tolist()
    gain = float(np.clip(1 + slope / 128, 0.7, 1.4))
    offset = middle - slope + (1 + slope / 128 - gain) * float(x.mean())
    lift = float(x.mean()) * (gain - 1) + offset
    return gain, offset - lift + float(np.clip(lift, -MAX_LIFT, MAX_LIFT))
