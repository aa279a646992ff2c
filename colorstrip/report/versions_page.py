"""The versions of a film as one page, with two stills for each difference."""

from typing import NamedTuple

from colorstrip.align.segments import length
from colorstrip.files.identity import is_at_hand
from colorstrip.media.stills import StillJob, take_still
from colorstrip.report.answers import describe_difference, describe_version, versions_summary
from colorstrip.report.cards import SEEN, SEEN_THROUGHOUT
from colorstrip.report.page import data_url, load_pictures, templates
from colorstrip.results import Entry, Version, Versions
from colorstrip.store.context import Context

STILL_HEIGHT = 240
MOST_PAIRS = 6  # for one version


class StillPair(NamedTuple):
    caption: str
    asked: StillJob | None  # none where the file is not at hand
    own: StillJob | None


def versions_html(context: Context, found: Versions) -> str:
    pairs = [_pairs(found, version) for version in found.versions]
    jobs = {job for each in pairs for pair in each for job in pair[1:] if isinstance(job, StillJob)}
    taken = context.pool.run(take_still, sorted(jobs))
    return (
        templates()
        .get_template("versions.html")
        .render(
            summary=versions_summary(found),
            versions=[
                (version, describe_version(found, version), its)
                for version, its in zip(found.versions, pairs, strict=True)
            ],
            pictures=load_pictures(
                context.store, (each.entry.file.film for each in found.versions)
            ),
            stills={job: data_url("jpeg", data) for job, data in taken if isinstance(data, bytes)},
        )
    )


def _pairs(found: Versions, version: Version) -> list[StillPair]:
    if not version.segments:
        return []
    moments = [
        (describe_difference(found, version, each), sum(each.at) / 2)
        for each in version.differences
        if each.at and each.kind in SEEN
    ]
    if seen := [edit for edit in version.edits if edit in SEEN_THROUGHOUT]:
        longest = max(version.segments, key=lambda segment: length(segment.b))
        moments.insert(0, (" and ".join(seen), sum(longest.b) / 2))
    pairs = []
    for caption, time in moments[:MOST_PAIRS]:
        nearest = min(version.segments, key=lambda each: max(each.b[0] - time, time - each.b[1]))
        there = nearest.time_map.inverse().at(time)
        pairs.append(
            StillPair(caption, _still(found.versions[0].entry, there), _still(version.entry, time))
        )
    return pairs


def _still(entry: Entry, time: float) -> StillJob | None:
    if not ((facts := entry.facts) and is_at_hand(entry.file)):
        return None
    last = facts.duration - 2 / (facts.frame_rate or 25)
    size = (
        max(min(round(STILL_HEIGHT * facts.width / facts.height), 4 * STILL_HEIGHT), 2),
        STILL_HEIGHT,
    )
    return StillJob(entry.file.path, max(min(time, last), 0), size)
