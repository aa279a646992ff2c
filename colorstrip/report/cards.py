"""Findings laid out for the eye: one film at the head of a card, and its relatives beneath it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from colorstrip.align.segments import length
from colorstrip.model.kinds import EDIT_WORDS
from colorstrip.model.records import File
from colorstrip.report.answers import describe_version
from colorstrip.report.text import copy_remark, coverage_sentence, difference_words
from colorstrip.results import (
    Copy,
    Coverage,
    Difference,
    Edit,
    Entry,
    Group,
    Match,
    Report,
    Segment,
    Span,
    Timeline,
    Versions,
)

type Kind = Literal["duplicates", "shared", "families", "film", "versions", "timeline"]
TITLES: dict[Kind, str] = {  # the sections of a report
    "duplicates": "Duplicates",
    "shared": "Clips and overlaps",
    "families": "Families",
}
THINNEST_BAR = 0.4  # per cent of the timeline; a short clip of a long film must still show
SEEN_THROUGHOUT = ("framing", "mirror", "grade")  # edits that show in any frame
SEEN = (*SEEN_THROUGHOUT, "footage", "overlay")


class Range(NamedTuple):
    """Footage that a row's film shares with the head."""

    head: Span
    own: Span
    transform: tuple[float, ...] = (1, 0, 0, 0, 1, 0)  # as in `Segment`, from the head's frame

    def reversed(self) -> Range:
        inverse = np.linalg.inv(np.reshape([*self.transform, 0, 0, 1], (3, 3)))
        return Range(self.own, self.head, tuple(inverse[:2].ravel().tolist()))


class Sight(NamedTuple):
    """An edit or a difference, and where in the row's film to look for it."""

    kind: str
    caption: str
    at: Span | None


@dataclass(frozen=True)
class Row:
    entry: Entry
    role: str  # "keep" or "film" at the head, and otherwise the relation to the head
    confidence: float | None = None
    remark: str = ""
    ranges: list[Range] = field(default_factory=list)
    own: list[Span] = field(default_factory=list)  # footage that the others lack
    sights: list[Sight] = field(default_factory=list)
    copy: Copy | None = None  # in a group
    same: list[Entry] = field(default_factory=list)  # the plain copies of a version

    @property
    def stays(self) -> bool:
        """Whether it is a copy that frees no space."""
        return self.copy is not None and not self.copy.reclaimable

    @property
    def duration(self) -> float:
        return self.entry.facts.duration if self.entry.facts else 0.0

    @property
    def start(self) -> float:
        """Where on the head's timeline this film starts, going by its longest shared range."""
        if not self.ranges:
            return 0.0
        longest = max(self.ranges, key=lambda each: length(each.own))
        return longest.head[0] - longest.own[0]


class Bar(NamedTuple):
    """A stretch of a card's timeline, in per cent of its width."""

    left: float
    width: float


class Lane(NamedTuple):
    strip: Bar
    shared: list[Bar]
    own: list[Bar]


@dataclass(frozen=True)
class Card:
    kind: Kind
    rows: list[Row]  # the head comes first
    reclaimable_bytes: int = 0

    def lanes(self) -> list[Lane]:
        """The rows on one timeline, with shared footage lined up."""
        first = min(row.start for row in self.rows)
        whole = max(row.start + row.duration for row in self.rows) - first
        if self.kind == "families" or whole <= 0:  # a colour story is the same at any length
            return [Lane(Bar(0, 100), [], []) for _ in self.rows]

        def bars(row: Row, spans: Iterable[Span]) -> list[Bar]:
            return [
                Bar(
                    round((row.start + start - first) / whole * 100, 2),
                    round(max((end - start) / whole * 100, THINNEST_BAR), 2),
                )
                for start, end in sorted(set(spans))
            ]

        shared = [[each.own for each in row.ranges] for row in self.rows]
        shared[0] = [each.head for row in self.rows for each in row.ranges]
        return [
            Lane(bars(row, [(0, row.duration)])[0], bars(row, spans), bars(row, row.own))
            for row, spans in zip(self.rows, shared, strict=True)
        ]


def make_cards(report: Report) -> list[Card]:
    return [*map(group_card, report.groups), *relative_cards(report)]


def count_findings(report: Report) -> dict[str, int]:
    """By section. Clips, overlaps and families count by the pair, as in every other format."""
    families = sum(match.relation == "family" for match in report.matches)
    return {
        "duplicates": len(report.groups),
        "shared": len(report.matches) - families,
        "families": families,
        "errors": len(report.errors),
    }


def relative_cards(report: Report) -> list[Card]:
    """One for each film that has clips, overlaps or a family."""
    coverage = {item.entry.file: item for item in report.coverage}
    relatives: dict[tuple[Kind, File], Card] = {}
    for match in report.matches:
        kind: Kind = "families" if match.relation == "family" else "shared"
        head, row = _head_and_row(match, coverage)
        if (kind, head.file) not in relatives:
            covered = coverage.get(head.file) if kind == "shared" else None
            relatives[kind, head.file] = Card(kind, [_head_row(head, covered)])
        relatives[kind, head.file].rows.append(row)
    for card in relatives.values():
        card.rows[1:] = sorted(card.rows[1:], key=lambda row: (row.start, -(row.confidence or 0)))
    return list(relatives.values())


def group_card(group: Group) -> Card:
    rows = [Row(group.keep, "keep", remark=group.reason)]
    for copy in group.copies:
        ranges = _ranges(copy.segments)
        if copy.relation == "identical" and copy.entry.facts:
            whole = (0.0, copy.entry.facts.duration)
            ranges = [Range(whole, whole)]
        own, sights = _differing(copy.edits, copy.differences, ranges)
        remark = copy_remark(copy)
        rows.append(
            Row(copy.entry, copy.relation, copy.confidence, remark, ranges, own, sights, copy)
        )
    return Card("duplicates", rows, group.reclaimable_bytes)


def versions_card(found: Versions) -> Card:
    rows: list[Row] = []
    for version in found.versions:
        ranges, remark = _ranges(version.segments), describe_version(found, version)
        own, sights = _differing(version.edits, version.differences, ranges)
        role = "version" if rows else "film"
        rows.append(
            Row(version.entry, role, None, remark, ranges, own, sights, same=version.copies)
        )
    return Card("versions", rows)


def timeline_card(timeline: Timeline) -> Card:
    remark = "" if timeline.dense else "it is not at hand, so short films may be missing here"
    rows = [
        Row(each.entry, "showing", each.confidence, ranges=[Range(each.at, each.source)])
        for each in timeline.entries
    ]
    head = Row(timeline.recording, "film", remark=remark, own=timeline.unmatched)
    return Card("timeline", [head, *rows])


def _ranges(segments: Iterable[Segment]) -> list[Range]:
    return [Range(segment.a, segment.b, segment.transform) for segment in segments]


def _differing(
    edits: Sequence[Edit], differences: Sequence[Difference], ranges: Sequence[Range]
) -> tuple[list[Span], list[Sight]]:
    longest = max((each.own for each in ranges), key=length, default=None)
    sights = [Sight(each.kind, difference_words(each), each.at) for each in differences]
    sights += (
        Sight(edit, EDIT_WORDS[edit], longest if edit in SEEN_THROUGHOUT else None)
        for edit in edits
    )
    return [each.at for each in differences if each.at], sights


def _head_row(entry: Entry, coverage: Coverage | None) -> Row:
    if coverage is None:
        return Row(entry, "film")
    return Row(entry, "film", remark=coverage_sentence(coverage), own=coverage.found_nowhere_else)


def _head_and_row(match: Match, coverage: Mapping[File, Coverage]) -> tuple[Entry, Row]:
    """Of two films that overlap, the more of a compilation leads, or else the longer."""

    def rank(entry: Entry) -> tuple[float, float]:
        share = coverage[entry.file].share if entry.file in coverage else 0
        return share, entry.facts.duration if entry.facts else 0

    head, other = match.a, match.b
    ranges = _ranges(match.segments)
    if match.relation == "overlap" and rank(other) > rank(head):
        head, other, ranges = other, head, [each.reversed() for each in ranges]
    remark = "" if match.verified else "unverified: a strip has no footage to compare"
    return head, Row(other, match.relation, match.confidence, remark, sorted(ranges))
