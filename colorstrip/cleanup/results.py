"""What clean-up plans and does."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

from colorstrip.cleanup.journal import Quarantined
from colorstrip.model.kinds import describe_kinds
from colorstrip.model.notes import Grounds, SidecarCopy
from colorstrip.model.records import File
from colorstrip.results import Entry, Problem


@dataclass(frozen=True)
class Move:
    """A copy that can go, because `keep` stays."""

    file: File
    keep: Entry
    reason: str  # why `keep` won
    identical: bool
    sidecars: list[SidecarCopy]
    grounds: Grounds
    kinds: list[str]  # of the edits and differences that go with it
    better: str = ""  # what it has more of than `keep`, which the user chose all the same
    orphaned_sidecars: tuple[str, ...] = ()  # which stay, and which `keep` gets no copy of

    @property
    def remarks(self) -> list[str]:
        """What the user gives up with it."""
        remarks = (
            self.grounds.discarded and "you discarded it",
            self.kinds and describe_kinds(self.kinds),
            self.better and f"it has {self.better} than the keeper that you chose",
            self.grounds.linked and "a hard link to the keeper takes its place",
            *(f"its sidecar {path} stays without a video" for path in self.orphaned_sidecars),
        )
        return [remark for remark in remarks if isinstance(remark, str) and remark]


class Stay(NamedTuple):
    """A copy that is left where it is on purpose."""

    file: File
    keep: File
    reason: str
    also: tuple[str, ...] = ()  # the further kinds that would let it go, if nothing else holds it


class Further(NamedTuple):
    """What naming more kinds would add to a plan."""

    also: tuple[str, ...]
    files: int
    size: int


@dataclass
class Resolution:
    """A plan. Once it is applied, `moves` holds only what did move."""

    moves: list[Move] = field(default_factory=list)
    stays: list[Stay] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    run: str = ""  # set when it was applied; `undo` takes it

    @property
    def size(self) -> int:
        return sum(move.file.size for move in self.moves)

    @property
    def digest(self) -> str:
        """Equal for two plans that move the same files on the same grounds, and leave the same."""
        moves = [
            (_identity(move.file), _identity(move.keep.file), move.sidecars, move.grounds)
            for move in self.moves
        ]
        stays = [(stay.file[:2], stay.keep[:2]) for stay in self.stays]
        return hashlib.sha256("".join(sorted(map(ascii, moves + stays))).encode()).hexdigest()

    @property
    def further(self) -> list[Further]:
        """Fewest kinds first. Each counts the copies that need those kinds, or some of them."""
        wanted = {stay.also for stay in self.stays if stay.also}
        sizes = {
            also: [
                stay.file.size for stay in self.stays if stay.also and set(stay.also) <= set(also)
            ]
            for also in wanted
        }
        further = (Further(also, len(each), sum(each)) for also, each in sizes.items())
        return sorted(further, key=lambda each: (len(each.also), -each.size, each.also))


@dataclass
class Outcome:
    """What `undo` put back or `purge` deleted, and what either could not."""

    done: list[Quarantined] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(entry.file.size for entry in self.done)


def _identity(file: File) -> tuple[object, ...]:
    return file.host, file.path, file.film, file.size, file.modified_ns
