"""What from the library is in a recording or a compilation, in order. Nothing is stored."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

from colorstrip.align.footage import Footage
from colorstrip.align.repeats import every_showing
from colorstrip.align.segments import length, merge, total, without
from colorstrip.align.shared import SHORTEST_OVERLAP, WHOLE_FILM
from colorstrip.dedupe.showings import SAME_LINE, runs_of_showings, seconds_of, worth
from colorstrip.files.identity import is_at_hand
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.fingerprint.track import DENSE_SPACING, track_spacing
from colorstrip.graph.shortlist import FieldSearch, shortlist
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File, Film
from colorstrip.model.time_map import TimeMap
from colorstrip.results import Entry, Segment, Showing, Span, Timeline
from colorstrip.runtime.progress import progress_bar
from colorstrip.scan.windows import OVERLAP, STEP, Window, make_windows, window_jobs
from colorstrip.store.context import Context

ROUGH_ENDS = 10.0  # seconds by which key frames may overshoot the end of a showing
AS_LONG = 0.95  # a film this long that explains the recording is a copy of it, and no part


class _Search(NamedTuple):
    start: float
    window: bytes  # a track
    film: str
    track: bytes


def make_timeline(context: Context, file: File, film: Film) -> Timeline:
    store, seconds = context.store, film.facts.duration
    coarse = film.facts.plan == "key" or track_spacing(seconds) > DENSE_SPACING
    decode = is_at_hand(file) and (coarse or seconds > STEP + OVERLAP)
    pieces: dict[str, list[Showing]] = defaultdict(list)
    entries: dict[str, Entry | None] = {film.id: None}
    with progress_bar(
        context.progress and decode, "Searching", math.ceil(seconds / STEP), ""
    ) as bar:
        for windows in _windows(context, file, film) if decode else [[Window(0.0, film)]]:
            films = [replace(window.film, id=film.id) for window in windows]
            lists = shortlist(store, films, FieldSearch().neighbours(store, films))
            entries |= _entries(
                context, {other for each in lists for other in each} - entries.keys()
            )
            searches = (
                _Search(window.start, window.film.track, other.id, other.track)
                for window, candidates in zip(windows, lists, strict=True)
                for other in store.films(list(filter(entries.get, candidates))).values()
            )
            for search, segments in context.pool.run(_search, searches, patience=math.inf):
                if isinstance(segments, UnreadableError):
                    raise segments
                if entry := entries[search.film]:
                    pieces[search.film] += [
                        _showing(entry, each, search.start) for each in segments
                    ]
            bar.advance(len(windows))
    films_shown = (each for each in map(_joined, pieces.values()) if not _is_copy(each, seconds))
    runs = [run for each in films_shown for run in runs_of_showings(each)]
    chosen = _best_explanations(runs)
    unmatched = without([(0.0, seconds)], merge(each.at for each in chosen))
    unmatched = [span for span in unmatched if length(span) >= SHORTEST_OVERLAP]
    return Timeline(Entry(file, film.facts), chosen, unmatched, decode or not coarse)


def _windows(context: Context, file: File, film: Film) -> Iterator[list[Window]]:
    """As many jobs at a time as there are workers, so that memory does not grow with length."""
    for jobs in batched(window_jobs(file, film.facts, context.pool.jobs), context.pool.jobs):
        for _, windows in list(context.pool.run(make_windows, jobs)):
            if isinstance(windows, UnreadableError):
                raise UnreadableError(f"{file.path}: {windows}", windows.passing)
            if windows:
                yield windows


def _entries(context: Context, films: set[str]) -> dict[str, Entry | None]:
    """Each video under one of its files, if it still has one."""
    entries: dict[str, Entry | None] = dict.fromkeys(films)
    facts = context.store.facts(films)
    for file in sorted(
        context.store.files_of(films), key=lambda each: (each.offline, each), reverse=True
    ):
        if file.film in facts and facts[file.film].kind == "video":
            entries[file.film] = Entry(file, facts[file.film])
    return entries


def _search(search: _Search) -> list[Segment]:
    return every_showing(unpack_track(search.window), Footage(unpack_track(search.track)))


def _showing(entry: Entry, segment: Segment, start: float) -> Showing:
    at = segment.a[0] + start, segment.a[1] + start
    return Showing(at, entry, segment.b, round(segment.evidence.confidence, 3))


def _joined(pieces: list[Showing]) -> list[Showing]:
    """Of one film: pieces on one line are one showing, as where two windows overlap."""
    joined: list[Showing] = []
    for piece in sorted(pieces, key=lambda each: each.at):
        for place, last in list(enumerate(joined))[:-4:-1]:
            gap = piece.at[0] - last.at[1]
            if gap <= OVERLAP and abs(piece.source[0] - last.source[1] - gap) <= SAME_LINE:
                end = max(last, piece, key=lambda each: each.at[1])
                at, source = (last.at[0], end.at[1]), (last.source[0], end.source[1])
                joined[place] = Showing(
                    at, last.entry, source, max(last.confidence, piece.confidence)
                )
                break
        else:
            joined.append(piece)
    return joined


def _is_copy(showings: list[Showing], recorded: float) -> bool:
    whole = total(merge(each.at for each in showings)) >= WHOLE_FILM * recorded
    return whole and seconds_of(showings[0].entry) >= AS_LONG * recorded


def _best_explanations(runs: list[list[Showing]]) -> list[Showing]:
    runs = sorted(runs, key=lambda run: (worth(run), run[0].entry.file.size), reverse=True)
    ranked = [showing for run in runs for showing in run]
    chosen: dict[int, list[Span]] = defaultdict(list)  # by place in `ranked`
    claimed: list[Span] = []
    # Key frames place a stretch only roughly, so its ends get what nothing else explains.
    for doubt in (ROUGH_ENDS, 0.0):
        for place, showing in enumerate(ranked):
            margin = doubt * bool(showing.entry.facts and showing.entry.facts.plan == "key")
            start, end = showing.at[0] + margin, showing.at[1] - margin
            free = without([(start, end)], claimed) if start < end else []
            if place in chosen or total(free) >= max((end - start) / 2, SHORTEST_OVERLAP):
                chosen[place] += free
                claimed = merge([*claimed, *free])
    parts = (_part(ranked[place], span) for place in chosen for span in merge(chosen[place]))
    return sorted(
        (each for each in parts if length(each.at) >= SHORTEST_OVERLAP), key=lambda each: each.at
    )


def _part(showing: Showing, at: Span) -> Showing:
    return replace(showing, at=at, source=TimeMap.between(showing.at, showing.source).span(at))
