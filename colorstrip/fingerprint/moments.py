"""Moments: the few vectors by which a film is indexed, and by which it looks for others.

A film's rows are, in order: its distinct pictures, those of its panes, some crops of the
pictures that last longest, and the rhythms of it and its panes.
A film asks with the rows that it is indexed by, so
either of two films finds the other.
"""

import numpy as np

from colorstrip.fingerprint.descriptor import (
    TERMS,
    Box,
    box_inside,
    crops,
    describe_track,
    describe_views,
    part_of,
    reorient,
)
from colorstrip.fingerprint.resample import resampler
from colorstrip.fingerprint.track import Pane, Track
from colorstrip.model.arrays import Flags, Floats, Ints

# A short film has few chances to be hit, so it is indexed more finely than a long one.
SHORT_AND_LONG = (12.0, 30.0)  # seconds
SAME_MOMENT = (0.94, 0.85)  # cosine over which a picture adds nothing to the index
SHORTEST_MOMENT = (0.18, 0.5)  # seconds; fast motion would otherwise index every sample
UNIT = 127  # length of a stored vector
PANE_MOMENTS = 12
CORNER_CROP = 0.76
PANE_CROP = 0.85  # its outline may be that of a screen's bezel
CROPPED_MOMENTS = 2
TURNED_MOMENTS = 2  # every moment is looked for mirrored; this many also flipped and turned

# What a reframed, cropped or inset copy would show whole, or the other way about.
INDEXED_CROPS = [
    *crops(0.75, 0.75),
    *crops(CORNER_CROP, CORNER_CROP, places=2),
    *(box for share in (0.54, 0.32) for box in crops(share, 1) + crops(1, share)),
]

RHYTHM_MARK = 0.3  # the first value, which is 0 in a picture's vector
RHYTHM_STEP = 0.55  # seconds over which change is measured
MIN_RHYTHM_SAMPLES = 12


def make_moments(track: Track) -> Ints:
    """(n, 64) int8 vectors to index; none for a film that is black or one colour throughout."""
    described = describe_track(track)
    chosen = _distinct_samples(described, track)
    if not chosen:
        return to_stored(described[:0])
    rows = [described[chosen], *map(_pane_rows, track.panes)]
    for sample in _lasting(chosen, track):
        boxes = [part_of(box_inside(track.bars[sample]), crop) for crop in INDEXED_CROPS]
        rows.append(describe_views(track.luma[[sample]], boxes)[:, 0])
    if len(track.times) >= MIN_RHYTHM_SAMPLES:
        rows += [_rhythm(each)[None] for each in (track, *(pane.track for pane in track.panes))]
    stored = to_stored(np.vstack(rows))
    return stored[stored.any(axis=1)]


def _pane_rows(pane: Pane) -> Floats:
    described = describe_track(pane.track)
    chosen = _distinct_samples(described, pane.track)
    rows = [described[chosen[:: len(chosen) // PANE_MOMENTS + 1]]]
    if chosen:
        boxes = [*_whole_pictures(pane), *crops(PANE_CROP, PANE_CROP)]
        views = describe_views(pane.track.luma[_lasting(chosen, pane.track)], boxes)
        rows.append(views.reshape(-1, TERMS**2))
    return np.vstack(rows)


def _whole_pictures(pane: Pane) -> list[Box]:
    """A picture that was pushed off centre runs on beyond the frame. All of it, and its corner."""
    (width, lean, left), (_, height, top), _ = pane.placement.tolist()
    touching = np.array([[left, top], [1 - left - width, 1 - top - height]]) < 0.01
    if not pane.alone or abs(lean) > 0.01 or not (touching[0] ^ touching[1]).any():
        return []
    sizes = (np.array([share / width, share / height]) for share in (1.0, CORNER_CROP))
    return [
        tuple(np.hstack([(1 - size) * touching[0], (1 - size) * touching[0] + size]).tolist())
        for size in sizes
    ]


def _lasting(chosen: list[int], track: Track) -> Ints:
    seconds = np.diff(track.times[chosen], append=track.duration)
    return np.take(chosen, np.argsort(-seconds, kind="stable")[:CROPPED_MOMENTS])


def to_stored(described: Floats) -> Ints:
    return np.rint(described * UNIT).astype(np.int8)


def is_rhythm(moments: Ints) -> Flags:
    return np.asarray(moments[:, 0] != 0)


def picture_queries(moments: Ints) -> tuple[Ints, Ints]:
    """The rows to give `Store.near_moments` to find these pictures, also mirrored or turned.

    And for each a number, which is the same for rows that are views of one picture.
    """
    pictures = moments[~is_rhythm(moments)]
    turned = reorient(pictures.astype(np.float32)).astype(np.int8)
    whole = min(max(len(pictures) - CROPPED_MOMENTS * len(INDEXED_CROPS), 1), len(pictures))
    plain = np.arange(whole)
    cropped = whole + np.arange(len(pictures) - whole) // len(INDEXED_CROPS)
    some = np.unique((np.arange(TURNED_MOMENTS) + 0.5) * whole // TURNED_MOMENTS).astype(int)
    some = some[some < whole]
    rows = np.vstack([pictures, turned[1, :whole], turned[2:, some].reshape(-1, TERMS**2)])
    return rows, np.concatenate([plain, cropped, plain, *[some] * len(turned[2:])])


def _distinct_samples(described: Floats, track: Track) -> list[int]:
    """The pictures that differ from the one chosen before them, flat ones aside."""
    same = np.interp(track.duration, SHORT_AND_LONG, SAME_MOMENT)
    shortest = np.interp(track.duration, SHORT_AND_LONG, SHORTEST_MOMENT)
    times = track.times
    chosen: list[int] = []
    for index in np.flatnonzero(described.any(axis=1)).tolist():
        if not chosen or (
            times[index] - times[chosen[-1]] >= shortest
            and described[index] @ described[chosen[-1]] < same
        ):
            chosen.append(index)
    return chosen


def _rhythm(track: Track) -> Floats:
    """When the picture changes more and when less, from end to end. No crop or turn alters it."""
    bins = TERMS**2 - 1
    pixels = track.luma[:, 2::3, 2::3].reshape(len(track.times), -1).astype(np.float32)
    centres = (np.arange(bins) + 0.5) * track.duration / bins
    reach = max(RHYTHM_STEP, track.duration / bins) / 2
    places = np.interp([centres - reach, centres + reach], track.times, np.arange(len(pixels)))
    earlier, part = places.astype(int), (places % 1)[..., None]
    before, after = pixels[earlier] * (1 - part) + pixels[np.ceil(places).astype(int)] * part
    change = np.log((after - before).std(axis=1) + 0.2)
    swing = change - resampler(0, 1, bins, bins, blur=8.0) @ change
    swing /= np.sqrt(np.abs(swing) + 1e-6)
    size = np.linalg.norm(swing)
    if size < 1e-2:
        return np.zeros(bins + 1)
    return np.concatenate([[RHYTHM_MARK], swing * (np.sqrt(1 - RHYTHM_MARK**2) / size)])
