"""Search by colour: histograms, shares of representative colours, and the mean."""

import colorsys
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from colorstrip.fingerprint.fields import BINS, MEAN, TONES, make_tones
from colorstrip.fingerprint.track import SIDE, Track
from colorstrip.media.encoding import named_colour, to_cielab
from colorstrip.media.images import Picture
from colorstrip.model.arrays import Floats
from colorstrip.model.errors import UsageError
from colorstrip.search import shortlist
from colorstrip.search.results import Metric, Score
from colorstrip.store import Store

SHORTLIST = 80
MEAN_SHORTLIST = 150  # longer, as no track is unpacked
REGIONS = 4  # across and down, for a search by layout
GREYEST_HUE = 14  # levels between a mean colour's channels; with fewer it is ordered as a grey
LEVELS = 32  # of each channel, in the table of representative colours
SOFTNESS = 25  # levels; a pixel between representative colours is shared among them

# Saturation and value. Real footage is mostly dull, so most of these are too.
_SHADES = ((0.2, 0.85), (0.35, 0.55), (0.6, 0.25), (0.55, 0.9), (0.9, 0.6), (1.0, 1.0))
REPRESENTATIVES = 255 * np.array(
    [(grey, grey, grey) for grey in np.linspace(0, 1, 10)]
    + [colorsys.hsv_to_rgb(hue / 15, *shade) for hue in range(15) for shade in _SHADES],
    np.float32,
)


class Paint(NamedTuple):
    """The pixels of a picture or a film, bars left out."""

    colours: Floats  # (n, 3) sRGB in 0..255
    weights: Floats  # (n,)
    regions: Floats  # (n,) the cell of the layout grid in which each lies

    @classmethod
    def of_picture(cls, picture: Picture) -> Paint:
        track = shortlist.as_track([0], picture.on_white(SIDE, SIDE)[None], 1)
        colours, weights = picture.cropped(tuple(track.boxes()[0])).weighed(SIDE, SIDE)
        if not weights.any():  # a dark border around nothing
            colours, weights = picture.on_white(SIDE, SIDE).astype(np.float32), weights + 1
        return cls(colours.reshape(-1, 3), weights.ravel(), _regions(SIDE, SIDE))

    @classmethod
    def of_track(cls, track: Track) -> Paint:
        pictures = [track.rgb(sample) for sample in shortlist.spread(track)]
        colours = np.vstack([picture.reshape(-1, 3) for picture in pictures])
        regions = np.hstack([_regions(*picture.shape[:2]) for picture in pictures])
        return cls(colours, np.ones(len(colours)), regions)

    def tones(self) -> Floats:
        return make_tones(self.colours[self.weights >= self.weights.max() / 2])

    def mean(self) -> Floats:
        return np.asarray(np.average(self.colours, axis=0, weights=self.weights))


def parse_colour(text: str) -> Floats:
    """`#1e90ff`, or the same without the `#` that a shell would swallow, or a CSS name."""
    for spelling in (text.strip(), f"#{text.strip()}"):
        try:
            return np.array(named_colour(spelling)[:3], float).clip(0, 255)
        except ValueError:
            continue
    raise UsageError(f"{text!r} is not a colour; write it like '#1e90ff'")


def search_histogram(store: Store, paint: Paint, bins: int, limit: int) -> list[Score]:
    wanted = _histogram(paint, bins)
    return _search(store, paint, limit, lambda other: float(wanted @ _histogram(other, bins)))


def search_colours(store: Store, paint: Paint, layout: bool, limit: int) -> list[Score]:
    wanted = _shares(paint)
    sizes = wanted.sum(axis=1, keepdims=True)

    def likeness(other: Paint) -> float:
        found = _shares(other)
        distance = np.abs(wanted.sum(axis=0) - found.sum(axis=0)).sum()
        if layout:
            found *= sizes / np.maximum(found.sum(axis=1, keepdims=True), 1e-9)
            distance = np.abs(wanted - found).sum()
        return float(1 - distance / 2)

    return _search(store, paint, limit, likeness)


def search_mean(store: Store, colour: Floats, metric: Metric | None, limit: int) -> list[Score]:
    targets = [colour]
    if metric == "cosine":  # blind to brightness, so every shade of the colour is near
        targets = [(colour + 1) / (colour.max() + 1) * top for top in range(15, 256, 30)]
    queries = [np.resize(target / 255, BINS).astype(np.float32) for target in targets]
    count = max(MEAN_SHORTLIST // len(targets), 2 * limit)
    vectors = store.vectors(shortlist.by_vector(store, MEAN, queries, count))
    if not vectors:
        return []
    means = np.array([_stored_mean(its) for its in vectors.values()])
    distances = _distances(means, colour, metric or "perceptual").tolist()
    return [Score(film, 1 - distance) for film, distance in zip(vectors, distances, strict=True)]


def order_by_colour(store: Store, film_ids: Collection[str]) -> list[str]:
    vectors = store.vectors(film_ids)
    ordered = sorted(vectors, key=lambda film: (colour_order(vectors[film]), film))
    return ordered + [film for film in film_ids if film not in vectors]


def colour_order(vectors: Mapping[str, Floats]) -> tuple[int, float]:
    """A film's sort key: twelve hues from red round to pink, then greys, each light to dark."""
    mean = _stored_mean(vectors)
    hue, lightness, _ = colorsys.rgb_to_hls(*mean / 255)
    return 12 if np.ptp(mean) < GREYEST_HUE else round(hue * 12) % 12, -lightness


def _search(store: Store, paint: Paint, limit: int, score: Callable[[Paint], float]) -> list[Score]:
    ranked = shortlist.by_vector(store, TONES, [paint.tones()], max(SHORTLIST, 2 * limit))
    tracks = shortlist.tracks(store, ranked, limit)
    return [Score(film, score(Paint.of_track(track))) for film, track in tracks]


def _histogram(paint: Paint, bins: int) -> Floats:
    """A unit vector. Levels are shared between bins, so that codec noise moves little."""
    counts = np.stack(
        [np.bincount(c, paint.weights, 256) for c in np.rint(paint.colours.T).astype(int)]
    )
    places = ((np.arange(256) + 0.5) * bins / 256 - 0.5).clip(0, bins - 1)
    joined = (counts @ np.maximum(1 - np.abs(places[:, None] - np.arange(bins)), 0)).ravel()
    return np.asarray(joined / np.linalg.norm(joined))


def _shares(paint: Paint) -> Floats:
    """(regions, 100), adding up to 1."""
    levels = np.rint(paint.colours * ((LEVELS - 1) / 255)) @ (LEVELS**2, LEVELS, 1)
    cells = (paint.regions * LEVELS**3 + levels).astype(int)
    counts = np.bincount(cells, paint.weights, REGIONS**2 * LEVELS**3).reshape(REGIONS**2, -1)
    used = np.flatnonzero(counts.any(axis=0))
    return np.asarray(counts[:, used] @ _memberships()[used] / paint.weights.sum())


@cache
def _memberships() -> Floats:
    """(LEVELS³, 100): how each colour is shared among the representative ones."""
    colours = np.indices((LEVELS,) * 3).reshape(3, -1).T * (255 / (LEVELS - 1))
    nearness = (colours @ REPRESENTATIVES.T - (REPRESENTATIVES**2).sum(axis=1) / 2) / SOFTNESS**2
    weights = np.exp(nearness - nearness.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _regions(rows: int, columns: int) -> Floats:
    down, across = (np.arange(length) * REGIONS // length for length in (rows, columns))
    return np.asarray(np.add.outer(down * REGIONS, across).ravel(), np.float32)


def _stored_mean(vectors: Mapping[str, Floats]) -> Floats:
    return np.asarray(vectors[MEAN][:3].astype(float) * 255)


def _distances(means: Floats, colour: Floats, metric: Metric) -> Floats:
    """From 0 for the same colour to 1 for the farthest."""
    if metric == "perceptual":
        lab = to_cielab(np.vstack([colour, means]))
        apart = np.linalg.norm(lab[1:] - lab[0], axis=1)
        return np.asarray(apart / (apart + 50))
    if metric == "cosine":
        means, colour = means + 1e-3, colour + 1e-3  # black has no direction; take it for a grey
        return np.asarray(
            1 - means @ colour / np.linalg.norm(means, axis=1) / np.linalg.norm(colour)
        )
    order = {"manhattan": 1, "euclidean": 2, "chebyshev": np.inf}[metric]
    return np.asarray(
        np.linalg.norm(means - colour, order, axis=1) / np.linalg.norm([255] * 3, order)
    )
