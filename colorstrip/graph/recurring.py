"""Finds the openings, endings and idents that many unrelated films share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from colorstrip.align.segments import common, length, merge, total
from colorstrip.align.shared import SharedFootage
from colorstrip.results import Segment, Span

OWN_SECONDS = 1.4  # each film must have this much besides; an advert is all of its own file
EDGE_SECONDS = 2.0  # from the start or the end, within which a stretch opens or closes a film
MAX_STRETCHES = 3  # films that share more are cut from the same footage
OTHERS_AT_EDGE = 2  # unrelated films that must open or close the same way
OTHERS_ANYWHERE = 6  # as many must show a stretch that follows a cold open
SAME_STRETCH = 0.6  # of the longer of two


class _Showing(NamedTuple):
    """A stretch of one film that another shows too."""

    span: Span
    other: str
    other_span: Span
    at_edge: bool


def find_recurring(
    verdicts: Iterable[tuple[str, str, SharedFootage]], title_of: Callable[[str], str]
) -> dict[str, list[Span]]:
    """The recurring stretches by film. Copies of one film, which share a title, count once."""
    showings: dict[str, list[_Showing]] = defaultdict(list)
    holders: dict[str, set[str]] = defaultdict(set)  # title -> the titles of which it is a part
    places: dict[str, dict[str, list[Segment]]] = defaultdict(dict)  # film -> holder -> where
    for a, b, verdict in verdicts:
        if title_of(a) == title_of(b):
            continue
        own = total(verdict.a.own()), total(verdict.b.own())
        if min(own) < OWN_SECONDS:
            part, whole = (a, b) if own[0] < own[1] else (b, a)
            holders[title_of(part)].add(title_of(whole))
            places[part][whole] = (verdict if part == a else verdict.reversed()).segments
            continue
        # What is shown in a part of the frame was reposted, however often. An ident fills it.
        if len(verdict.segments) > MAX_STRETCHES or min(verdict.fills) < 1:
            continue
        at_edge = all(
            _edges(segment.a, verdict.shown[0]) & _edges(segment.b, verdict.shown[1])
            for segment in verdict.segments
        )
        for segment in verdict.segments:
            showings[a].append(_Showing(segment.a, b, segment.b, at_edge))
            showings[b].append(_Showing(segment.b, a, segment.a, at_edge))

    recurring: dict[str, list[Span]] = defaultdict(list)
    for film, found in showings.items():
        # Two excerpts that overlap are one source, and may well end together.
        unrelated = [each for each in found if not _meet(each, places[film], places[each.other])]
        for same in _same_stretches(unrelated):
            titles = {title_of(showing.other) for showing in same}
            # A film and a clip of it are one source, and not two that share an ident.
            anywhere = {title for title in titles if holders[title].isdisjoint(titles)}
            at_edge_of = anywhere & {title_of(each.other) for each in same if each.at_edge}
            if len(at_edge_of) >= OTHERS_AT_EDGE or len(anywhere) >= OTHERS_ANYWHERE:
                # It recurs in the others too, even if they were compared with few films.
                for showing in same:
                    recurring[film].append(showing.span)
                    recurring[showing.other].append(showing.other_span)
    return {film: merge(spans) for film, spans in recurring.items()}


def _meet(
    showing: _Showing, here: Mapping[str, list[Segment]], there: Mapping[str, list[Segment]]
) -> bool:
    """Whether one film holds both, with this stretch of each in the same place."""
    return any(
        common(mine.time_map.span(showing.span), theirs.time_map.span(showing.other_span))
        for holder in here.keys() & there.keys()
        for mine in here[holder]
        for theirs in there[holder]
        if common(mine.a, showing.span) and common(theirs.a, showing.other_span)
    )


def _edges(span: Span, shown: list[Span]) -> set[str]:
    distances = {"start": span[0] - shown[0][0], "end": shown[-1][1] - span[1]}
    return {edge for edge, distance in distances.items() if distance <= EDGE_SECONDS}


def _same_stretches(showings: list[_Showing]) -> list[list[_Showing]]:
    stretches: list[list[_Showing]] = []
    for showing in sorted(showings):
        for same in reversed(stretches):
            spans = same[0].span, showing.span
            if common(*spans) >= SAME_STRETCH * max(map(length, spans)):
                same.append(showing)
                break
        else:
            stretches.append([showing])
    return stretches
