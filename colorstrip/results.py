"""What matching finds. Times are seconds from a film's first frame."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, Literal, NamedTuple

import numpy as np

from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.kinds import DifferenceKind as DifferenceKind
from colorstrip.model.kinds import Edit as Edit
from colorstrip.model.records import Facts, File
from colorstrip.model.time_map import Span as Span
from colorstrip.model.time_map import TimeMap

type Relation = Literal["identical", "duplicate", "clip", "overlap", "family"]

type Verdict = Literal["held", "better", "version", "part", "new", "damaged", "unverified"]
type ProofStatus = Literal["proved", "refuted", "unchecked"]


class Shown:
    """A result that a notebook shows as a table. `report.notebook` gives it the table."""

    _table: str | None = None
    _rows: Callable[[Any], Iterable[dict[str, Any]]]

    def rows(self) -> list[dict[str, Any]]:
        """Flat records, as `pandas.DataFrame` takes them."""
        return list(self._rows(self))

    def _repr_html_(self) -> str | None:
        return self._table


class Problem(NamedTuple):
    """A file that could not be read or moved."""

    path: str
    reason: str


@dataclass(frozen=True)
class Evidence:
    """The named parts of a segment's confidence."""

    picture: float  # correlation of the aligned pictures
    motion: float  # correlation of how they change; 0 where nothing moves
    timing: float  # correlation of the changes in that motion, which two takes do not share
    moving_seconds: float  # how much motion there was to judge by
    confidence: float = 0.0
    loose_ends: float = 0.0  # 0 to 2: ends at which agreement stops with no cut to explain it
    reframed: bool = False  # a crop had to be fitted, which gives chance more to work with
    share: float = 1.0  # of the shorter film; a brief stretch had more places to match by chance
    sparse: bool = False  # one of the films has key frames only
    scenes: int = 0  # times that key frames go on to a quite different picture in both films
    luck: float = 0.0  # how well the motion of any two moments in this setting correlates
    room: float = 0.0  # seconds of one film times seconds of the other that look alike
    retimed: float = 0.0  # the log of the factor by which the speed was changed
    backward: bool = False  # one film runs from the end of its span to the start
    vouched: float = (
        0.0  # share of the shorter film that other promising shots fill, if this is one
    )
    twin: bool = False  # brief films of one length that agree in every part, from end to end
    still: bool = False  # the same, but next to nothing moves in them
    ghost: float = 0.0  # how much of some other picture shows all over one of the two


@dataclass(frozen=True)
class Segment:
    """One stretch of footage that two films share."""

    a: Span
    b: Span
    # Rows of the 2 x 3 affine map from a point in a's frame to the same point in b's.
    # Each frame runs from (0, 0) at its top left to (1, 1).
    transform: tuple[float, float, float, float, float, float]
    evidence: Evidence
    changed: tuple[Span, ...] = ()  # times in `a` when a part of the picture differs
    unchecked: tuple[Span, ...] = ()  # times in `a` that key frames neither confirm nor refute
    # The share of each frame that the footage fills, if it is shown amid other things, and else 1.
    fills: tuple[float, float] = (1.0, 1.0)

    @property
    def time_map(self) -> TimeMap:
        """From a's times to b's."""
        return TimeMap.between(self.a, (self.b[1], self.b[0]) if self.evidence.backward else self.b)

    @property
    def placement(self) -> Floats:
        """`transform` as a 3 x 3 matrix."""
        return np.reshape([*self.transform, 0, 0, 1], (3, 3))


@dataclass(frozen=True)
class Difference:
    """Something that a copy has and its group's `keep` lacks."""

    kind: DifferenceKind
    at: Span | None = None  # in the copy
    what: str = ""  # a few words, such as "location tag", where the kind does not say enough


@dataclass(frozen=True)
class Entry:
    """A file with what is known of its film. An undecodable file has no facts."""

    file: File
    facts: Facts | None

    def __repr__(self) -> str:
        return f"<{self.file.path!r}>"


@dataclass(frozen=True)
class Checked:
    """What a move rests on: all of both files was read, and nothing stands in the way."""

    digests: tuple[str, str]  # of the file that holds the copy, and of the copy
    same_clock: bool  # each second of the copy is that second of the other
    keep_chosen: bool = False  # by the user, so that it need not be the better one
    better: str = ""  # what the copy has more of, if the user's choice overrules that


@dataclass(frozen=True)
class Holder:
    """Another copy in the group that stays, and is proved to hold all of this one."""

    entry: Entry
    identical: bool
    checked: Checked


@dataclass(frozen=True)
class Copy:
    entry: Entry
    relation: Relation
    confidence: float
    segments: list[Segment] = field(repr=False)  # `a` is the keep; none for identical files
    differences: list[Difference]
    reclaimable: bool  # an estimate: nothing that is known so far makes it stay
    stays: str = ""  # why it stays, apart from its edits and differences
    edits: list[Edit] = field(default_factory=list)
    proof: ProofStatus = "unchecked"  # whether the keep is known to hold all of it
    checked: Checked | None = None
    holder: Holder | None = None
    pinned: bool = False  # it stays even if it is discarded

    @property
    def kinds(self) -> list[str]:
        """Of its edits and differences."""
        return sorted({*self.edits, *(difference.kind for difference in self.differences)})

    @property
    def proved_redundant(self) -> bool:
        return self.reclaimable and (self.proof == "proved" or self.holder is not None)


@dataclass(frozen=True)
class Group:
    keep: Entry
    reason: str  # why `keep` won
    copies: list[Copy]

    def __repr__(self) -> str:
        return f"<Group: keep {self.keep!r}, copies: {len(self.copies)}>"

    @property
    def entries(self) -> list[Entry]:
        return [self.keep, *(copy.entry for copy in self.copies)]

    @property
    def reclaimable_bytes(self) -> int:
        return sum(copy.entry.file.size for copy in self.copies if copy.reclaimable)

    @property
    def proved_bytes(self) -> int:
        return sum(copy.entry.file.size for copy in self.copies if copy.proved_redundant)


@dataclass(frozen=True)
class Match:
    """A relation between two different films. In a report's `clip`, `a` is the longer one."""

    a: Entry
    b: Entry
    relation: Relation
    confidence: float
    segments: list[Segment]
    similarity: dict[str, float] = field(default_factory=dict)  # by measure, where it was asked for
    verified: bool = True  # false when one side is an imported strip, which has no track
    # Of the other film in `find`, and of the incoming file in `check`.
    edits: list[Edit] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Match: {self.relation} {self.confidence:.2f}, {self.a!r} and {self.b!r}>"


@dataclass(frozen=True)
class Coverage:
    """How much of a compilation is found elsewhere in the library."""

    entry: Entry
    share: float
    found_nowhere_else: list[Span]


@dataclass(frozen=True)
class Explanation:
    """Why two films match, or why they do not."""

    a: Entry
    b: Entry
    relation: Relation | None
    confidence: float
    reason: str
    segments: list[Segment]
    rejected: list[Segment]  # stretches that look alike without proof
    similarity: dict[str, float]  # by measure
    strips: tuple[Pixels, Pixels] = field(repr=False)
    edits: list[Edit] = field(default_factory=list)  # of `b`, if they are duplicates
    differences: list[Difference] = field(default_factory=list)


@dataclass(frozen=True)
class Report(Shown):
    groups: list[Group]  # most space to reclaim first
    matches: list[Match]
    coverage: list[Coverage]
    errors: list[Problem]
    settled: bool = True  # or else a doubt waits for a file that could not be read just now

    def __repr__(self) -> str:
        counts = (f"{len(getattr(self, name))} {name}" for name in ("groups", "matches", "errors"))
        return f"<Report: {', '.join(counts)}>"


@dataclass(frozen=True)
class Arrival:
    """An incoming file beside the library."""

    entry: Entry
    verdict: Verdict
    reason: str
    of: list[Match]  # `b` is a stored file; the one that decided the verdict comes first


@dataclass(frozen=True)
class Check(Shown):
    files: list[Arrival]
    errors: list[Problem]


@dataclass(frozen=True)
class Version:
    """How it differs is said of it beside the film that was asked about."""

    entry: Entry
    copies: list[Entry]
    edits: list[Edit]
    differences: list[Difference]
    segments: list[Segment] = field(repr=False)  # none if only a longer cut joins the two


@dataclass(frozen=True)
class Versions(Shown):
    versions: list[Version]  # the film that was asked about comes first


@dataclass(frozen=True)
class Showing:
    at: Span  # in the recording
    entry: Entry
    source: Span  # in the library's film
    confidence: float


@dataclass(frozen=True)
class Timeline(Shown):
    recording: Entry
    entries: list[Showing]
    unmatched: list[Span]
    dense: bool  # false if only a coarse fingerprint of the recording could be searched
    start: datetime | time | None = None


class FileRow(NamedTuple):
    path: str
    id: str | None  # from a manifest
    group: int | None
    keep: str | None  # of its group; for a redundant file, the one that holds it
    redundant: bool  # a default `resolve` would move it
    relation: str | None
    confidence: float | None
    kinds: str | None  # of its edits and differences, with commas between
    note: str | None
    size: int
    duration: float | None
    width: int | None
    height: int | None
    frame_rate: float | None
    codec: str | None
    hdr: bool | None
    sound_tracks: int | None
    subtitle_tracks: int | None
    captured: str | None
    place: str | None
    camera: str | None
    damaged: bool | None
    host: str
    offline: bool
    film: str


@dataclass(frozen=True)
class ScanResult:
    fingerprinted: int  # files decoded
    unchanged: int  # files that needed no decoding: also moved ones and identical copies
    errors: list[Problem]
    removed: int = 0  # stored files that are deleted, moved or excluded
    offline: int = 0
    roots: list[str] = field(default_factory=list)  # what was walked, symlinks' targets included
    quarantines: list[str] = field(default_factory=list)  # the quarantine folders that it met
    left_out: int = 0  # new files that are too small or too short
