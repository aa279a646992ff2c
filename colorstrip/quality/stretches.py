"""Where each second of a copy lies in its keep."""

from colorstrip.align.segments import common, length
from colorstrip.containment.intervals import MappedInterval
from colorstrip.model.time_map import TimeMap
from colorstrip.quality.alignment import Alignment, time_map_of

SAME_LINE_SECONDS = (0.5, 3.0)  # by which two matches of one stretch differ: dense, and key frames


def matched_stretches(alignment: Alignment, sparse: bool) -> list[MappedInterval]:
    """By the fingerprints, with the keep as `a`. Matches that lie on one line are joined."""
    main, slack = alignment.time_map.inverse(), SAME_LINE_SECONDS[sparse]
    stretches: list[MappedInterval] = []
    for in_keep, in_copy in sorted(alignment.stretches, key=lambda pair: pair[1]):
        if any(
            other != in_copy
            and common(other, in_copy) > length(in_copy) / 2 > 0
            and length(other) > length(in_copy)
            for _, other in alignment.stretches
        ):
            continue  # a look-alike, inside a longer stretch
        middle = sum(in_copy) / 2
        to_primary = TimeMap(main.rate, sum(in_keep) / 2 - main.rate * middle)
        if abs(length(in_keep) - main.rate * length(in_copy)) > 2 * slack:
            to_primary = time_map_of(in_copy, in_keep)
        if stretches and abs(stretches[-1].to_primary.at(middle) - to_primary.at(middle)) <= slack:
            before = stretches.pop()
            longer = to_primary if length(in_copy) > length(before.span) else before.to_primary
            stretches.append(
                MappedInterval((before.span[0], max(in_copy[1], before.span[1])), longer)
            )
        else:
            stretches.append(MappedInterval(in_copy, to_primary))
    if len(stretches) == 1 and alignment.a == alignment.b:
        return [stretches[0]._replace(to_primary=main)]
    return stretches
