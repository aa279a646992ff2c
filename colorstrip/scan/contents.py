"""Which film a new or changed file holds. Decisions only: nothing here reads or writes.

Files whose size and sampled bytes agree are a `SampleGroup`. Nearly always it is one content, whose
film has the sample's id. A content that proves to differ gets that id lengthened by its digest.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from colorstrip.files.identity import ID_LENGTH, is_ours
from colorstrip.model.records import File

VARIANT_DIGITS = 16


@dataclass
class Content:
    """New or changed files that hold the same bytes."""

    files: list[File]  # with their final `film`
    fresh: bool  # whatever is stored under that id is of other bytes, or of unknown ones
    supersedes: bool  # and other files had that id before
    failure: str = ""  # as remembered from an earlier scan


def sample_id(film_id: str) -> str:
    return film_id[:ID_LENGTH]


def body(file: File) -> tuple[str, str]:
    """The same for hard links to one file."""
    return file.host, file.inode or file.path


@dataclass
class SampleGroup:
    sample: str
    new: list[File] = field(default_factory=list)
    here: list[File] = field(default_factory=list)  # stored, unchanged and readable
    away: list[File] = field(default_factory=list)  # stored, but offline or on another machine
    former: list[File] = field(
        default_factory=list
    )  # records of what was moved, deleted or changed

    @property
    def stored(self) -> list[File]:
        return self.here + self.away + self.former

    def learn(self, digests: dict[tuple[str, str], str]) -> None:
        """Take in digests by `body`."""
        for files in (self.new, self.here):
            files[:] = [
                file._replace(digest=file.digest or digests.get(body(file), "")) for file in files
            ]

    def learn_from_links(self) -> None:
        """A link to a file, or the file under a new name, has the digest that it had."""
        paths = {file.path for file in self.new}
        now = {(body(file), file.modified_ns) for file in self.new}
        self.learn(
            {
                body(file): file.digest
                for file in self.stored
                if file.digest and file.path not in paths and (body(file), file.modified_ns) in now
            }
        )

    def to_digest(self) -> list[File]:
        """The files to read whole, because another may be identical."""
        dates = {file.modified_ns for file in self.new}
        # A namesake in size, samples and date on another machine is most likely this very file.
        rivals = [f for f in self.away if is_ours(f) or f.modified_ns not in dates]
        contested = (
            len({body(file) for file in self.new + self.here + rivals}) > 1
            or any(file.digest for file in self.stored)
            or (bool(self.stored) and not dates <= {file.modified_ns for file in self.stored})
        )
        lacking = {body(f): f for f in self.new + self.here if f.size and not f.digest}
        return list(lacking.values()) if contested else []

    def contents(self) -> list[Content]:
        """Call it once the digests asked for are learned."""
        by_digest = defaultdict(list)
        for file in self.new:
            by_digest[file.digest].append(file)
        groups = list(by_digest.values())
        inherited = [self._inherited_id(files) for files in groups]
        contents = []
        for files, film in zip(groups, inherited, strict=True):
            fresh = False
            if film is None or inherited.count(film) > 1:
                film = self._new_id(files, alone=len(groups) == 1)
                fresh = film == self.sample != files[0].digest
            failure = (
                "" if fresh else max((f.failure for f in self.stored if f.film == film), default="")
            )
            settled = [self._settle(file, film) for file in files]
            contents.append(Content(settled, fresh, fresh and bool(self.stored), failure))
        return contents

    def _inherited_id(self, files: list[File]) -> str | None:
        digest, dates = files[0].digest, {file.modified_ns for file in files}
        if digest == self.sample or not files[0].size:  # the sample was the whole file
            return self.sample
        if proven := [file.film for file in self.stored if digest and file.digest == digest]:
            return min(proven)
        refuted = {file.film for file in self.stored if digest and file.digest}
        dated = {file.film for file in self.stored if file.modified_ns in dates}
        return min(dated - refuted, default=None)

    def _new_id(self, files: list[File], alone: bool) -> str:
        """A file that was touched keeps its id if it can, and with it people's decisions."""
        if alone and not self.here and not self.away:
            return self.sample
        return self.sample + files[0].digest[:VARIANT_DIGITS]

    def _settle(self, file: File, film: str) -> File:
        """A moved file keeps its catalogue id."""
        before = (f.catalogue_id for f in self.former if f.modified_ns == file.modified_ns)
        return file._replace(film=film, catalogue_id=file.catalogue_id or next(before, ""))
