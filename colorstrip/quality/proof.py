"""Whether a keep holds all of a copy. The burden is on the keep: what is not found is missing."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from colorstrip.model.records import Facts, File
from colorstrip.quality.alignment import Alignment
from colorstrip.results import Difference, Edit

# How far to look: at all but the picture; at the picture too if a glance suggests an edit; at all
# until something is missing; or at all.
type Depth = Literal["tracks", "glance", "until refuted", "everything"]


class ProofJob(NamedTuple):
    keep: File
    copy: File
    facts: tuple[Facts, Facts]  # in that order
    alignment: Alignment  # with the keep as `a`
    moments: list[float]  # of the keep, at which frames are worth weighing
    depth: Depth = "everything"
    threads: int = 1
    previous: Proof | None = None  # of these films, when the files had other dates


@dataclass(frozen=True)
class Proof:
    """What reading both files showed. Where a pair is named, the keep comes first."""

    stamps: tuple[str, str]
    complete: bool = False  # nothing was left out
    glanced: bool = False  # some frames from all over the picture were compared
    digests: tuple[str, str] = ("", "")  # of every byte, once it is complete
    differences: list[Difference] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    same_clock: bool = False  # each second of the copy is that second of the keep
    damaged: tuple[bool, bool] = (False, False)
    obstacle: str = ""  # why they could not be compared
    better: str = ""  # what the copy has more of
    doubtful: bool = False  # the signs disagree about which is the source

    def is_of(self, keep: File, copy: File) -> bool:
        """A large file keeps its film id through an edit that misses the sampled bytes."""
        return all(
            stamp_of(file) == stamp or file.digest == digest != ""
            for file, stamp, digest in zip((keep, copy), self.stamps, self.digests, strict=True)
        )

    def restamped(self, keep: File, copy: File) -> Proof:
        return replace(self, stamps=(stamp_of(keep), stamp_of(copy)))

    def objection(self, keep_chosen: bool) -> str:
        """Why the copy must stay, whatever kinds of edit and difference are let go.

        A user who chooses the keep waives "at least as well", and never "all of it".
        """
        if self.damaged[0]:
            return "its keeper is damaged"
        if self.damaged[1]:
            return "it is damaged, so not all of it can be read"
        if self.obstacle:
            return f"it could not be compared with the keeper: {self.obstacle}"
        if keep_chosen:
            return ""
        if self.better:
            return f"it has {self.better} than the keeper"
        return "the signs disagree about which of the two is the source" if self.doubtful else ""


def stamp_of(file: File) -> str:
    return f"{file.size} {file.modified_ns} {file.changed_ns}"
