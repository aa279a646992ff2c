"""What the fingerprints alone show of a copy's edits and own footage, until its files are read."""

from typing import NamedTuple

from colorstrip.align.segments import merge
from colorstrip.align.shared import SharedFootage
from colorstrip.containment.intervals import MappedInterval
from colorstrip.fingerprint.descriptor import WHOLE
from colorstrip.model.records import Facts
from colorstrip.model.time_map import Span
from colorstrip.quality.alignment import Alignment
from colorstrip.quality.merits import SAME_LENGTH_SECONDS, QualityComparison
from colorstrip.quality.stretches import SAME_LINE_SECONDS, matched_stretches
from colorstrip.results import Difference, Edit

MAX_TRIM = 0.02  # share of the keep that a plain copy may lack at its ends
MAX_TILT = 0.015  # radians
KEY_FRAME_DOUBT = 6.0  # seconds by which key frames may misplace a stretch


class Estimate(NamedTuple):
    edits: list[Edit]
    differences: list[Difference]
    sharper: bool  # some frames of the copy show more detail than the keep's
    same_edit: bool  # they could be two exports of one project, as an advert's versions are


def estimate(
    shared: SharedFootage,
    found: QualityComparison,
    facts: tuple[Facts, Facts],
    alignment: Alignment,
) -> Estimate:
    """Each argument has the keep first."""
    (keep, copy), looks = facts, found.looks
    sparse = any(each.plan == "key" for each in facts)
    stretches, rate = matched_stretches(alignment, sparse), alignment.time_map.rate
    lacking = keep.duration - copy.duration / rate
    cropped = any(found.shows_more) or looks.a.carded or looks.b.carded
    flags: dict[Edit, bool] = {
        "cut": (len(stretches) > 1 and abs(lacking) > SAME_LINE_SECONDS[sparse])
        or lacking > max(MAX_TRIM * keep.duration, SAME_LENGTH_SECONDS),
        "framing": cropped or alignment.tilt > MAX_TILT,
        "grade": looks.regraded or looks.a.greyed or looks.b.greyed or keep.hdr != copy.hdr,
        "mirror": alignment.reoriented,
        "speed": rate != 1,
    }
    own = shared.b.own()
    changed = merge(each.time_map.span(span) for each in shared.segments for span in each.changed)
    if sparse:
        # Key frames seldom show one instant, so only time that the keep has no room for counts.
        own, changed = own if shared.exact else _unplaced(stretches, facts), []
    differences = [Difference("footage", span) for span in own]
    differences += [Difference("overlay", span) for span in changed]
    edits = [edit for edit, shown in flags.items() if shown]
    sharper = found.frames is not None and found.frames.descent[:2] == (-1, True)
    same_frame = alignment.in_a() == alignment.reversed().in_a() == WHOLE
    return Estimate(
        edits,
        differences,
        sharper,
        same_frame and abs(lacking) <= SAME_LENGTH_SECONDS and not edits,
    )


def _unplaced(stretches: list[MappedInterval], facts: tuple[Facts, Facts]) -> list[Span]:
    """The copy's time before, between and after the stretches, where the keep has clearly less."""
    ends = [(0.0, 0.0)]
    for span, to_primary in stretches:
        ends += zip(span, to_primary.span(span), strict=True)
    ends.append((facts[1].duration, facts[0].duration))
    rate = stretches[0].to_primary.rate
    return [
        (start, end)
        for (start, there), (end, there_end) in zip(ends[::2], ends[1::2], strict=True)
        if rate * (end - start) - max(there_end - there, 0) > KEY_FRAME_DOUBT
    ]
