"""Checks a search's options, and hands it to its method."""

import os

from colorstrip.media.images import Mask, Picture, Source, read_picture
from colorstrip.model.errors import UnreadableError, UsageError
from colorstrip.results import Entry
from colorstrip.search import colours
from colorstrip.search.results import METHODS, METRICS, Hit, Method, Metric, Score
from colorstrip.store import Store
from colorstrip.store.context import Context

DEFAULT_BINS = 16
MAX_HITS = 1000


def search(
    context: Context,
    image: Source | None,
    by: Method | None,
    color: str | None,
    mask: Mask | None,
    bins: int | None,
    layout: bool,
    metric: Metric | None,
    limit: int,
) -> list[Hit]:
    store = context.store
    if (image is None) == (color is None):
        raise UsageError("give a picture or a colour to search for, but not both")
    by = by or ("frame" if color is None else "mean")
    _check_options(by, bins, layout, metric, limit)
    if image is None:
        if by != "mean" or mask is not None:
            raise UsageError("a colour is searched for by mean only, and takes no mask")
        wanted = colours.parse_colour(color or "")
        return _hits(store, colours.search_mean(store, wanted, metric, limit), limit)
    picture = read_query(image, mask)
    if by == "frame":
        from colorstrip.search.frames import search_frame

        return _hits(store, search_frame(store, picture, limit, context.pool), limit)
    if by == "shape":
        from colorstrip.search.shapes import search_shape

        return _hits(store, search_shape(store, picture, limit), limit)
    paint = colours.Paint.of_picture(picture)
    if by == "histogram":
        scores = colours.search_histogram(store, paint, bins or DEFAULT_BINS, limit)
    elif by == "colors":
        scores = colours.search_colours(store, paint, layout, limit)
    else:
        scores = colours.search_mean(store, paint.mean(), metric, limit)
    return _hits(store, scores, limit)


def _hits(store: Store, scores: list[Score], limit: int) -> list[Hit]:
    best = {score.film: score for score in scores if score.score > 0}
    files = store.files_of(best)
    files.sort(key=lambda file: (-best[file.film].score, file.offline, file.path, file.host))
    facts = store.facts({file.film for file in files[:limit]})
    return [
        Hit(
            Entry(file, facts[file.film]),
            min(best[file.film].score, 1.0),
            best[file.film].time if facts[file.film].kind == "video" else None,
        )
        for file in files[:limit]
        if file.film in facts
    ]


def _check_options(by: str, bins: int | None, layout: bool, metric: str | None, limit: int) -> None:
    if by not in METHODS:
        raise UsageError(f"cannot search by {by!r}; choose from {', '.join(METHODS)}")
    if metric not in (None, *METRICS):
        raise UsageError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
    if bins is not None and not 2 <= bins <= 256:
        raise UsageError("a histogram has from 2 to 256 bins")
    if not 1 <= limit <= MAX_HITS:
        raise UsageError(f"a search lists from 1 to {MAX_HITS} files")
    belongs = {
        "histogram": ("bins", bins),
        "colors": ("layout", layout),
        "mean": ("metric", metric),
    }
    for method, (option, given) in belongs.items():
        if given and by != method:
            raise UsageError(f"--{option} goes with --by {method}")


def read_query(image: Source, mask: Mask | None = None) -> Picture:
    try:
        return read_picture(image, mask)
    except UnreadableError as error:
        name = os.fspath(image) if isinstance(image, str | os.PathLike) else "the picture"
        raise UnreadableError(f"cannot use {name}: {error}", error.passing) from error
