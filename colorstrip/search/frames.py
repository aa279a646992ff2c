"""Search by frame: which film a screenshot came from, and the second."""

import math
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from colorstrip.files.identity import is_at_hand
from colorstrip.fingerprint.fields import TONES
from colorstrip.fingerprint.track import Track
from colorstrip.media.images import Picture
from colorstrip.model.arrays import Floats
from colorstrip.runtime.pool import Pool
from colorstrip.search import shortlist
from colorstrip.search.colours import Paint
from colorstrip.search.results import SAME_SHOT, Score
from colorstrip.search.screenshot import Screenshot
from colorstrip.store import Store

SHORTLIST = 14  # films for the picture as a whole frame, and as many for it as a crop
SHORTLIST_BY_COLOUR = 6  # for crops, whose layout says little
MIN_OPENED = 8
FINALISTS = 3
CERTAIN = 0.96  # score after which a search looks only for other copies,
OPENED_AFTER = 6  # and stops when this many films in a row are none
WIDEST_DENSE_GAP = 0.9  # seconds between samples; more may hide the screenshot's moment
LONGEST_DECODE = 30.0  # seconds of one gap
DECODED_GAPS = 4


class _Gap(NamedTuple):
    promise: float
    film: str
    start: float
    end: float
    aspect: float


def search_frame(store: Store, picture: Picture, limit: int, pool: Pool) -> list[Score]:
    screenshot = Screenshot(picture)
    if screenshot.is_flat:
        return []
    count = max(SHORTLIST, limit)
    lists = [shortlist.by_moments(store, views, count) for views in screenshot.moments()]
    tones = Paint.of_picture(picture).tones()
    lists.append(shortlist.by_vector(store, TONES, [tones], SHORTLIST_BY_COLOUR))
    ranked = [film for film in dict.fromkeys(chain(*zip_longest(*lists))) if film]
    glances, since_certain = [], -math.inf
    for film, track in shortlist.tracks(store, ranked, MIN_OPENED):
        glances.append((film, track, scores := screenshot.scores(track)))
        since_certain = 0 if scores.max() >= CERTAIN else since_certain + 1
        if since_certain >= OPENED_AFTER:
            break
    glances.sort(key=lambda glance: -glance[2].max())
    found: dict[str, Score] = {}
    gaps: list[_Gap] = []
    for rank, (film, track, scores) in enumerate(glances):
        if rank < (1 if since_certain >= 0 else FINALISTS):
            scores = np.maximum(scores, screenshot.scores(track, thorough=True))
        found[film] = Score(film, float(scores.max()), float(track.times[scores.argmax()]))
        gaps += _gaps(film, track, scores)
    if best := max(found.values(), key=lambda one: one.score, default=None):
        if best.score >= SAME_SHOT:  # only the second is still open
            gaps = [gap for gap in gaps if gap.promise >= 0.9 * best.score]
        for score in _decode(store, screenshot, gaps, pool):
            found[score.film] = max(found[score.film], score, key=lambda one: one.score)
    return list(found.values())


def _gaps(film: str, track: Track, scores: Floats) -> list[_Gap]:
    """The unsampled stretches whose ends look most like the screenshot."""
    starts, ends = track.times, np.append(track.times[1:], track.duration)
    after = np.append(scores[1:], 0)
    promise = (np.maximum(scores, after) + np.minimum(scores, after) / 20) * (
        ends - starts > WIDEST_DENSE_GAP
    )
    return [
        _Gap(promise[n], film, starts[n], min(ends[n], starts[n] + LONGEST_DECODE), track.aspect)
        for n in np.argsort(-promise, kind="stable")[:DECODED_GAPS]
        if promise[n] > 0
    ]


def _decode(store: Store, screenshot: Screenshot, gaps: list[_Gap], pool: Pool) -> list[Score]:
    """Look into the most promising gaps whose files are at hand."""
    if not gaps:
        return []
    films = {gap.film for gap in gaps}
    videos = {film for film, facts in store.facts(films).items() if facts.kind == "video"}
    paths = {file.film: file.path for file in store.files_of(videos) if is_at_hand(file)}
    chosen = sorted((gap for gap in gaps if gap.film in paths), reverse=True)[:DECODED_GAPS]
    tasks = [(screenshot, paths[gap.film], gap) for gap in chosen]
    outcomes = pool.run(_look_into, tasks)
    return sorted(score for _, score in outcomes if isinstance(score, Score))


def _look_into(task: tuple[Screenshot, str, _Gap]) -> Score | None:
    from colorstrip.media.stretch import sample_stretch

    screenshot, path, gap = task
    if not (samples := list(sample_stretch(path, gap.start, gap.end))):
        return None
    times, pictures = zip(*samples, strict=True)
    scores = screenshot.scores(shortlist.as_track(times, np.stack(pictures), gap.aspect), True)
    return Score(gap.film, float(scores.max()), times[scores.argmax()])
