"""How much of a compilation is found elsewhere."""

from collections import defaultdict
from collections.abc import Iterable

from colorstrip.align.segments import merge, total
from colorstrip.align.shared import WHOLE_FILM, SharedSpans
from colorstrip.results import Coverage, Entry

NEW_FOOTAGE = 1.0  # seconds that a second source must add to the first


def compilations(sides: Iterable[tuple[Entry, SharedSpans]]) -> list[Coverage]:
    """Given each film's side of each of its matches, the films that draw on two or more others."""
    entries, by_file = {}, defaultdict(list)
    for entry, side in sides:
        entries[entry.file] = entry
        by_file[entry.file].append(side)
    found = []
    for file in sorted(by_file):
        shown = by_file[file][0].shown
        parts = [side.shared for side in by_file[file] if _share(side) < WHOLE_FILM]
        if parts and total(span for part in parts for span in part) > (
            max(map(total, parts)) + NEW_FOOTAGE
        ):
            whole = SharedSpans(
                shown, merge(span for side in by_file[file] for span in side.shared)
            )
            found.append(Coverage(entries[file], round(_share(whole), 4), whole.own()))
    return found


def _share(side: SharedSpans) -> float:
    shared, whole = side.seconds([])
    return shared / (whole or 1)
