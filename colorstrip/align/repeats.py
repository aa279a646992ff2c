"""Every showing of one film in another, where a comparison finds only the best."""

import numpy as np

from colorstrip.align.compare import compare
from colorstrip.align.footage import Footage
from colorstrip.align.placing import signals_under
from colorstrip.align.search import SURE_REPEAT
from colorstrip.align.segments import delayed, length, merge, reverse, total, within, without
from colorstrip.align.shared import WHOLE_FILM
from colorstrip.align.signals import nearest_rows
from colorstrip.fingerprint.track import Track
from colorstrip.model.arrays import Floats
from colorstrip.results import Segment

SHORTEST_PART = 2.0  # seconds
AS_ALIKE = 0.08  # cosine by which the best picture of a further showing may fall short
PLAINLY_SHOWN = 0.92  # cosine between whole pictures
PROBES_IN_A_SHOWING = 12


def with_repeats(a: Footage, b: Footage, segments: list[Segment]) -> list[Segment]:
    """A comparison's segments, and if one film is a clip of the other, its further showings."""
    if not segments or a.sparse or b.sparse:
        return segments
    if a.duration < b.duration:
        return sorted(reverse(with_repeats(b, a, reverse(segments))), key=lambda each: each.a)
    is_clip = total(merge(each.b for each in segments)) >= WHOLE_FILM * total(b.shown)
    return _with_more(a, b, segments, WHOLE_FILM * b.duration) if is_clip else segments


def every_showing(long: Track, short: Footage) -> list[Segment]:
    """Also those of which only a part is there. `a` is the long film."""
    film = Footage(long)
    return _with_more(film, short, compare(film, short).segments, SHORTEST_PART)


def _with_more(
    long: Footage, short: Footage, first: list[Segment], shortest: float
) -> list[Segment]:
    """What lies beside each showing is searched again, if it lasts `shortest` seconds."""
    if not first:
        return []
    found, alike = list(first), _alike_times(long, short, first)
    searched = [((0.0, long.duration), first)]
    while searched:
        whole, segments = searched.pop()
        for gap in without([whole], (each.a for each in segments)):
            inside = alike[(alike > gap[0]) & (alike < gap[1])].tolist()
            reach = short.duration + SHORTEST_PART
            for start, end in within(merge((time - reach, time + reach) for time in inside), gap):
                if shortest <= end - start < length(whole) and (
                    track := long.track.between(start, end)
                ):
                    more = [
                        each
                        for each in delayed(compare(Footage(track), short).segments, start)
                        # A second claim on the same footage is more often a look-alike.
                        if each.evidence.confidence >= SURE_REPEAT
                    ]
                    found += more
                    searched += [((start, end), more)] * bool(more)
    return sorted(found, key=lambda segment: segment.a)


def _alike_times(long: Footage, short: Footage, shown: list[Segment]) -> Floats:
    """Where the long film looks as much like the short one as it does in a known showing."""
    likeness = nearest_rows(long.described, short.described)[1][:, 0]
    best = min(float(likeness[long.within(each.a)].max(initial=0)) for each in shown)
    times = long.times[likeness >= max(best, PLAINLY_SHOWN) - AS_ALIKE]
    if best >= PLAINLY_SHOWN:
        return times
    # Whole pictures do not show it, so it is also looked for in the framing that it has there.
    main = max(shown, key=lambda each: length(each.a))
    rows = slice(None, None, len(short.times) // PROBES_IN_A_SHOWING + 1)
    if not (signals := signals_under(main.placement, long, short, rows, slice(None))):
        return times
    looks = nearest_rows(signals[0].look, signals[1].look)[1][:, 0]
    return np.append(times, signals[0].times[looks >= main.evidence.picture - AS_ALIKE])
