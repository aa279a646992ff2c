"""Decodes the stretches of a long film in which its key frames suggest a short one."""

from colorstrip.align.compare import compare
from colorstrip.align.footage import Footage
from colorstrip.align.leads import Lead, lead_around
from colorstrip.align.repeats import with_repeats
from colorstrip.align.search import SURE_REPEAT
from colorstrip.align.segments import common, delayed, length, merge, total, without
from colorstrip.align.shared import WHOLE_FILM
from colorstrip.graph.closeups import Closeups
from colorstrip.graph.tracing import FINE_SLACK, Tracer
from colorstrip.model.time_map import Span
from colorstrip.results import Segment

MAX_MISSES = 3  # leads that came to nothing, and one more for every four that did not
CUT_OFF = 0.2  # seconds from the end of a stretch, within which a showing may go on
WORTH_TRACING = 9.0  # seconds; less is decoded as soon as its two ends are


def follow_leads(
    long: Closeups, short: Closeups, segments: list[Segment], leads: list[Lead]
) -> list[Segment]:
    """What the frames bear out, of the segments that key frames gave and of the other leads.

    The long film is `a`.
    """
    whole = short.excerpt((0, short.duration)) if short.footage.sparse else short.footage
    if whole is None:
        return segments
    shown = [each for each in segments if each.fills[0] < 1]  # an excerpt has no panes
    tried: list[Span] = [each.a for each in shown]

    def follow(lead: Lead) -> bool:
        found = _around(long, lead.span, whole)
        new = [each for each in found if not any(_claims(other, each) for other in shown)]
        shown.extend(new)
        tried.extend([each.a for each in found] or [lead.span])
        return bool(new)

    for segment in segments:
        if _lies_in(lead := lead_around(segment, short.duration), tried):
            continue
        if pinned := _is_all_of(short, segment) and Tracer(long, short, segment).pinned_to_track():
            shown.append(pinned)
            tried.append(pinned.a)
        else:
            follow(lead)
    # One key frame of a flash parts two leads that are of one showing.
    misses, rooms = 0.0, merge(lead.span for lead in leads)
    for lead in leads:
        if (
            misses < MAX_MISSES
            and not _lies_in(lead, tried)
            and _has_room(lead, rooms, shown, whole)
        ):
            misses += -0.25 if follow(lead) else 1
    return sorted(shown, key=lambda each: each.a)


def shown_in(long: Closeups, span: Span, short: Footage) -> list[Segment]:
    """Every showing of a dense film in one stretch of another, which is `a`."""
    if (excerpt := long.excerpt(span)) is None:
        return []
    return delayed(with_repeats(excerpt, short, compare(excerpt, short).segments), max(span[0], 0))


def _around(long: Closeups, span: Span, short: Footage) -> list[Segment]:
    """A key frame in a still shot, or beside a fast one, gives too small a stretch."""
    found = shown_in(long, span, short)
    cut_off = [
        lead_around(each, short.duration).span
        for each in found
        if (each.a[0] - span[0] < CUT_OFF < each.b[0])
        or (span[1] - each.a[1] < CUT_OFF < short.duration - each.b[1])
    ]
    starts, ends = zip(span, *cut_off, strict=True)
    return shown_in(long, (min(starts), max(ends)), short) if cut_off else found


def _is_all_of(short: Closeups, segment: Segment) -> bool:
    """Whether key frames leave no doubt that the film is shown whole, and at its own speed."""
    spans = length(segment.a), length(segment.b)
    return (
        segment.evidence.confidence >= SURE_REPEAT
        and segment.fills == (1, 1)
        and not short.footage.sparse
        and short.duration >= WORTH_TRACING
        and all(abs(each - short.duration) < FINE_SLACK for each in spans)
    )


def _lies_in(lead: Lead, spans: list[Span]) -> bool:
    return any(start - 0.05 <= lead.key_frame <= end for start, end in spans)


def _has_room(lead: Lead, rooms: list[Span], shown: list[Segment], short: Footage) -> bool:
    """As in any other film, a clip that was found whole is sought again only whole."""
    enough, found = WHOLE_FILM * total(short.shown), merge(each.b for each in shown)
    hull = [(found[0][0], found[-1][1])] if found else []
    if total(found) <= enough or total(without(short.shown, hull)) > CUT_OFF:
        return True
    free = without(rooms, (each.a for each in shown))
    return any(length(span) >= enough and _lies_in(lead, [span]) for span in free)


def _claims(known: Segment, new: Segment) -> bool:
    return common(known.a, new.a) > length(new.a) / 2
