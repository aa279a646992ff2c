"""Decodes what the tracks of two films leave in doubt: the ends of segments, and the gaps."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse, pairwise

import numpy as np

from colorstrip.align.ends import PLAIN_JUMP, agreement, parting, slide
from colorstrip.align.footage import Footage
from colorstrip.align.search import CLEAN_TIMING, SURE_REPEAT
from colorstrip.align.segments import delayed, joined, length, reverse
from colorstrip.graph.closeups import Closeups, may_cut
from colorstrip.graph.following import shown_in
from colorstrip.graph.tracing import FINE_SLACK, Tracer, signals_along
from colorstrip.model.time_map import Span, TimeMap
from colorstrip.results import Segment

AT_THE_END = 0.05  # seconds
NEAR_AN_END, NEAR_A_GUESS = 0.2, 0.4  # seconds to a cut, if one film ends there and if neither does
INSIDE_SECONDS, BEYOND_SECONDS = 1.5, 1.0  # of frames that are read around a supposed end
AT_A_SAMPLE = 0.12  # seconds from a supposed end, within which a cut must be that end
TRACED_REACH = 0.06  # seconds; a frame and a half
FAINT_JUMP = 1.1  # enough for a cut, where the frames are known to part
LONGEST_BRIDGE, BRIDGED = 3.0, 0.75  # seconds, and the mean vote of the samples in them
SEARCHED_GAPS = (1.0, 60.0)  # seconds; a longer gap has enough key frames to speak for it


def would_learn(a: Footage, b: Footage, segments: list[Segment]) -> tuple[bool, bool]:
    """For each film, whether its frames could make these segments more exact."""

    asked = [False, False]
    for segment in filter(_can_follow, segments):
        for times in zip(segment.a, segment.b, strict=True):
            ending = list(map(_at_an_end, (a, b), times, strict=True))
            for side, (film, time) in enumerate(zip((a, b), times, strict=True)):
                beside_a_cut = (
                    _is_loose(segment) and not ending[side] and may_cut(film, time, NEAR_AN_END)
                )
                asked[side] |= beside_a_cut or not any(ending)
    doubt = any(asked) or any(each.unchecked for each in segments)
    return asked[0] or (doubt and a.sparse), asked[1] or (doubt and b.sparse)


def refine(a: Closeups, b: Closeups, segments: list[Segment]) -> tuple[list[Segment], bool]:
    """The segments, and whether the frames have shown where every one of them ends."""
    if b.footage.sparse and b.footage.gap > a.footage.gap:
        turned, exact = refine(b, a, reverse(segments))
        return reverse(turned), exact
    exact = a.is_known and b.is_known
    if exact and a.footage.sparse:
        traced: list[Segment] = []
        for segment in filter(_is_rough, segments):
            tracer = Tracer(a, b, segment)
            traced += tracer.pieces(traced[-1] if traced else None)
            exact &= tracer.exact
        segments = joined([*traced, *filterfalse(_is_rough, segments)])
        segments = joined([*segments, *_bridges(a, b, segments)])
        segments = joined([*segments, *_in_gaps(a, b, segments)])
    return [_snapped(a, b, each) if _can_follow(each) else each for each in segments], exact


def _bridges(a: Closeups, b: Closeups, segments: list[Segment]) -> Iterator[Segment]:
    """Brief gaps in one line. In fast action no two samples agree, but every frame is at hand."""
    for before, after in pairwise(segments):
        here, there = (before.a[1], after.a[0]), (before.b[1], after.b[0])
        in_step = abs(length(here) * before.time_map.rate - length(there)) < FINE_SLACK
        if in_step and 0 < length(here) <= LONGEST_BRIDGE and _can_follow(before):
            line = TimeMap.between(here, there)
            signals = signals_along(a, b, before, line, here, FINE_SLACK)
            votes = agreement(*signals, line)[1] if signals else ()
            if len(votes) and np.mean(votes) >= BRIDGED:
                yield replace(before, a=here, b=there, changed=(), unchecked=())


def _in_gaps(a: Closeups, b: Closeups, segments: list[Segment]) -> Iterator[Segment]:
    """What lies between two segments in both films, and was too brief for key frames to show."""
    ends = [(0.0, 0.0), *(end for each in segments for end in zip(each.a, each.b, strict=True))]
    ends.append((a.duration, b.duration))
    for first, last in zip(ends[::2], ends[1::2], strict=True):
        here, there = zip(first, last, strict=True)
        brief = all(SEARCHED_GAPS[0] <= length(gap) <= SEARCHED_GAPS[1] for gap in (here, there))
        if brief and (other := b.excerpt(there)):
            found = reverse(delayed(reverse(shown_in(a, here, other)), there[0]))
            yield from (each for each in found if each.evidence.confidence >= SURE_REPEAT)


def _snapped(a: Closeups, b: Closeups, segment: Segment) -> Segment:
    """With its ends where the frames part."""
    if not a.at_hand or (b.at_hand and not a.footage.sparse and b.duration < a.duration):
        return reverse([_snapped(b, a, reverse([segment])[0])])[0] if b.at_hand else segment
    ends = [
        np.clip(_exact_end(a, b, segment, side), 0, (a.duration, b.duration)) for side in (0, 1)
    ]
    first, second = zip(*np.round(ends, 3).tolist(), strict=True)
    return (
        replace(segment, a=first, b=second) if min(length(first), length(second)) > 0 else segment
    )


def _exact_end(a: Closeups, b: Closeups, segment: Segment, side: int) -> tuple[float, float]:
    """In each film. The frames of a are read first, and those of b only for a cut of its own."""
    here, there, line = segment.a[side], segment.b[side], segment.time_map
    a_ends, b_ends = _at_an_end(a.footage, here), _at_an_end(b.footage, there)
    if a_ends or b_ends:
        film, time = (b, there) if a_ends else (a, here)
        if (
            not (a_ends and b_ends)
            and _is_loose(segment)
            and may_cut(film.footage, time, NEAR_AN_END)
        ):
            reach = TRACED_REACH if segment.evidence.sparse else NEAR_AN_END
            time = cut.after if (cut := film.cut_near(time, reach, PLAIN_JUMP)) else time
        return (here, time) if a_ends else (time, there)
    reach, jump, outward, whole = NEAR_A_GUESS, PLAIN_JUMP, 2 * side - 1, None
    if segment.evidence.sparse:  # it was traced through the frames already
        reach = TRACED_REACH if b.footage.sparse else NEAR_AN_END
    elif cut := a.marked_cut(here, AT_A_SAMPLE):
        return cut.after, line.at(cut.after)
    elif cut := b.marked_cut(there, AT_A_SAMPLE):
        return line.inverse().at(cut.after), cut.after
    elif b.is_known:
        inner = here - outward * min(length(segment.a) - 0.2, INSIDE_SECONDS)
        whole = signals_along(
            a, b, segment, line, _between(inner, here + outward * BEYOND_SECONDS), FINE_SLACK
        )
        # A few frames place a brief shot better than its samples did, but not a long one.
        if length(segment.a) < 2 * INSIDE_SECONDS:
            shared = signals_along(
                a, b, segment, line, _between(inner, here - outward * NEAR_A_GUESS / 2), FINE_SLACK
            )
            line = (shared and slide(*shared, line, FINE_SLACK)) or line
    if whole and (gap := parting(*whole, line, here, outward)):
        here, reach, jump = sum(gap) / 2, length(gap) / 2 + 0.02, FAINT_JUMP
    in_a = a.cut_near(here, reach, jump)
    plain = in_a and in_a.jump > 2 * PLAIN_JUMP
    in_b = (
        None
        if plain or not may_cut(b.footage, line.at(here), reach)
        else b.cut_near(line.at(here), reach, jump)
    )
    if in_b and (not in_a or in_b > in_a):
        return line.inverse().at(in_b.after), in_b.after
    here = in_a.after if in_a else here
    return here, line.at(here)


def _between(one: float, other: float) -> Span:
    return min(one, other), max(one, other)


def _is_rough(segment: Segment) -> bool:
    return segment.evidence.sparse and _can_follow(segment)


def _can_follow(segment: Segment) -> bool:
    """Whole frames do not show a pane well enough."""
    return segment.fills == (1, 1) and not segment.evidence.backward


def _is_loose(segment: Segment) -> bool:
    """Where one film ends, an exact line says where the other is, and a cut there may be chance."""
    return segment.evidence.sparse or segment.evidence.timing < CLEAN_TIMING


def _at_an_end(film: Footage, time: float) -> bool:
    return time <= AT_THE_END or time >= film.duration - AT_THE_END
