"""The few films on which a search spends its effort."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from colorstrip.fingerprint.bars import find_bars
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.fingerprint.track import Track, split_colour
from colorstrip.model.arrays import Floats, Ints, Pixels
from colorstrip.store import Store

MAX_UNPACKED = 16_000  # samples; past this a search opens only as many films as it must list
SPREAD_SAMPLES = 16  # stand for a whole film's colours
HITS_PER_VIEW = 32
_BATCH = 12  # films read at once


def by_vector(store: Store, name: str, queries: Sequence[Floats], count: int) -> list[str]:
    """The `count` films nearest to each query, the nearest to the first query first."""
    near = store.near_vectors([{name: query} for query in queries], count, 2 * count + 100)
    vectors = store.vectors(_with_files(store, set().union(*near)))
    return sorted(vectors, key=lambda film: (np.sum((vectors[film][name] - queries[0]) ** 2), film))


def by_moments(store: Store, views: Ints, count: int) -> list[str]:
    """Up to `count` films, the one with the moment most like any of the views first."""
    best: dict[str, float] = {}
    for hits in store.near_moments(views, max(HITS_PER_VIEW, count)):
        for film, likeness in hits:
            best[film] = max(likeness, best.get(film, -1.0))
    ranked = sorted(best, key=lambda film: (-round(best[film], 4), film))[: 4 * count]
    present = _with_files(store, set(ranked))
    return [film for film in ranked if film in present][:count]


def tracks(store: Store, ranked: Sequence[str], fewest: int) -> Iterator[tuple[str, Track]]:
    """The tracks of the first films: at least `fewest`, and more while they are cheap."""
    opened = samples = 0
    for start in range(0, len(ranked), _BATCH):
        films = store.films(batch := ranked[start : start + _BATCH])
        for film in (films[film_id] for film_id in batch if film_id in films):
            if film.track:
                track = unpack_track(film.track)
                yield film.id, track
                opened, samples = opened + 1, samples + len(track.times)
                if opened >= fewest and samples >= MAX_UNPACKED:
                    return


def spread(track: Track, count: int = SPREAD_SAMPLES) -> list[int]:
    """Samples at even steps through a track."""
    count = min(count, len(track.times))
    return [int((step + 0.5) * len(track.times) / count) for step in range(count)]


def as_track(times: Iterable[float], pictures: Pixels, aspect: float) -> Track:
    """(n, 48, 48, 3) pictures in the form in which stored films are compared."""
    luma, chroma = split_colour(pictures)
    return Track(0.0, aspect, np.fromiter(times, float), luma, chroma, find_bars(luma))


def _with_files(store: Store, films: set[str]) -> set[str]:
    """A deleted file's film stays in the store for a while, and must not take a place."""
    return {file.film for file in store.files_of(films)}
