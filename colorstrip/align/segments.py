"""Arithmetic on segments and spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from operator import itemgetter

from colorstrip.model.time_map import TimeMap
from colorstrip.results import Segment, Span

TOUCHING = 0.3  # seconds


def reverse(segments: Iterable[Segment]) -> list[Segment]:
    """The same segments with `a` and `b` exchanged, in the order of the new `a`."""
    return sorted(map(_reversed, segments), key=lambda segment: segment.a)


def delayed(segments: Iterable[Segment], seconds: float) -> list[Segment]:
    """From segments of a stretch of `a` that begins then, to segments of all of `a`."""
    return [_carried(segment, TimeMap(1.0, seconds)) for segment in segments]


def joined(segments: Iterable[Segment]) -> list[Segment]:
    """In the order of `a`, with those that touch and lie on one line made one."""
    result: list[Segment] = []
    for segment in sorted(segments, key=lambda each: each.a):
        if result:
            last = result[-1]
            gap_a, gap_b = segment.a[0] - last.a[1], segment.b[0] - last.b[1]
            if gap_a <= TOUCHING and abs(gap_b - last.time_map.rate * gap_a) <= TOUCHING:
                end = max(last, segment, key=lambda each: each.a[1])
                result[-1] = replace(
                    max(last, segment, key=lambda each: length(each.a)),
                    a=(last.a[0], end.a[1]),
                    b=(last.b[0], end.b[1]),
                    changed=last.changed + segment.changed,
                    unchecked=last.unchecked + segment.unchecked,
                )
                continue
        result.append(segment)
    return result


def length(span: Span) -> float:
    return span[1] - span[0]


def total(spans: Iterable[Span]) -> float:
    """The seconds covered, counting overlaps once."""
    return sum(map(length, merge(spans)))


def merge(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def without(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    left, cuts = [], merge(holes)
    for start, end in merge(spans):
        first = bisect_right(cuts, start, key=itemgetter(1))
        for hole_start, hole_end in cuts[first : bisect_left(cuts, end, key=itemgetter(0))]:
            if hole_start > start:
                left.append((start, hole_start))
            start = hole_end
        if start < end:
            left.append((start, end))
    return left


def within(spans: Iterable[Span], whole: Span) -> list[Span]:
    return [(max(a, whole[0]), min(b, whole[1])) for a, b in spans if common((a, b), whole)]


def common(first: Span, second: Span) -> float:
    """The seconds that two spans have in common."""
    return max(min(first[1], second[1]) - max(first[0], second[0]), 0)


def _reversed(segment: Segment) -> Segment:
    a, b, c, d, e, f = segment.transform
    scale = a * e - b * d
    a, b, c, d, e, f = (round(v / scale, 4) for v in (e, -b, b * f - c * e, -d, a, c * d - a * f))
    turned = _carried(segment, segment.time_map)
    return replace(
        turned, a=segment.b, b=segment.a, transform=(a, b, c, d, e, f), fills=segment.fills[::-1]
    )


def _carried(segment: Segment, time_map: TimeMap) -> Segment:
    return replace(
        segment,
        a=time_map.span(segment.a),
        changed=tuple(map(time_map.span, segment.changed)),
        unchecked=tuple(map(time_map.span, segment.unchecked)),
    )
