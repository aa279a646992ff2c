"""The records that a store keeps beside films and files.

Those of people's decisions and of the journal have the same JSON form as in format 1, so a new
field needs a default.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from colorstrip.model.records import File

type Place = tuple[str, str]  # host and path


@dataclass(frozen=True)
class FileRecord:
    """A `File` inside a note, where its fields go by name."""

    host: str
    path: str
    film: str
    size: int
    modified_ns: int
    inode: str = ""
    digest: str = ""
    failure: str = ""
    catalogue_id: str = ""
    offline: bool = False
    changed_ns: int = 0

    @classmethod
    def of(cls, file: File) -> Self:
        return cls(*file)

    def as_file(self) -> File:
        return File(**vars(self))


@dataclass(frozen=True)
class Choice:
    """The file that somebody named, to keep or to discard."""

    place: Place
    inode: str
    when: float  # seconds since 1970
    stamp: str = ""  # its size and date then


@dataclass(frozen=True)
class Distinction:
    places: tuple[Place, Place]


@dataclass(frozen=True)
class Departure:
    """The last file that let go of a film."""

    time: float
    file: FileRecord


class SidecarCopy(NamedTuple):
    """A sidecar of a copy, and the name that it needs beside the keep."""

    source: str
    target: str


# Raise it when a fix makes a move stricter, so that `purge` verifies earlier moves again.
VERIFIER_VERSION = 1


@dataclass(frozen=True)
class Grounds:
    """On what a copy was allowed to go. The default is a plain copy that nobody has checked."""

    checked: bool = False  # against this keep, by a proof or by equal bytes
    also: tuple[str, ...] = ()  # the kinds of edit and difference that the user let go
    keep_chosen: bool = False  # by the user, so that it need not be the better copy
    discarded: bool = False  # by the user, whatever it has of its own
    linked: bool = False  # a hard link to the keep took its place
    verifier_version: int = 0  # of the rules that `checked` refers to; 0 before release 0.3
    primary_preferred: bool = False  # by the user, so that it may be inside a bundle


@dataclass(frozen=True)
class JournalRecord:
    run: str
    when: float
    file: FileRecord
    keeper: FileRecord
    gifts: list[SidecarCopy]
    grounds: Grounds = field(default_factory=Grounds)
    deleting: bool = False  # `purge` was about to delete it


@dataclass(frozen=True)
class Shortlist:
    """What the search for one film found. A picture or a strip finds nothing."""

    fields: tuple[str, ...]  # of the nine, those that were searched
    hits: int = 0  # that each moment asked for
    candidates: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class News:
    """What the last `report --new` of one request found untold."""

    state: str  # a digest of all that it rested on
    findings: list[list[str]]  # the keys of each, which have one note once it is told
