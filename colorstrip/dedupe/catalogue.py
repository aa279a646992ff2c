"""The files and facts that a report goes by, read as their films turn up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from colorstrip.model.records import Facts, File
from colorstrip.model.selection import Floor
from colorstrip.results import Entry
from colorstrip.scan.writer import files_under
from colorstrip.store import Store


class Catalogue:
    """What is under the floor counts as not being there."""

    def __init__(self, store: Store, floor: Floor) -> None:
        self._store, self._floor = store, floor
        self._files: dict[str, list[File]] = defaultdict(list)
        self._facts: dict[str, Facts] = {}
        self._listed: set[str] = set()

    def films_under(self, roots: Sequence[str]) -> set[str]:
        files = files_under(self._store, roots)
        return self.with_files({file.film for file in files if file.size >= self._floor.size})

    def with_files(self, films: set[str]) -> set[str]:
        """Those that have a file. From now on, their files are known."""
        if unlisted := films - self._listed:
            self._listed |= unlisted
            self._add(self._store.files_of(unlisted))
        return {film for film in films if film in self._files}

    def files(self, film: str) -> list[File]:
        return self._files.get(film, [])

    def entries(self, film: str) -> list[Entry]:
        """With its facts, if they were loaded."""
        return [Entry(file, self._facts.get(film)) for file in self.files(film)]

    def facts(self, film: str) -> Facts:
        return self._facts[film]

    def load_facts(self, films: Iterable[str]) -> None:
        if missing := set(films) - self._facts.keys():
            self._facts |= self._store.facts(missing)

    def videos_among(self, films: set[str]) -> dict[str, float]:
        """Those that are videos and have a file, with their lengths."""
        self.load_facts(held := self.decoded(self.with_files(films)))
        known = ((film, self._facts.get(film)) for film in held)
        return {film: facts.duration for film, facts in known if facts and facts.kind == "video"}

    def decoded(self, films: Collection[str]) -> list[str]:
        return [film for film in films if (files := self.files(film)) and not files[0].failure]

    def _add(self, files: Sequence[File]) -> None:
        floor = self._floor
        if floor.seconds:
            self.load_facts(file.film for file in files)
        for file in sorted(files, key=lambda file: (file.path, file.host)):
            facts = self._facts.get(file.film)
            if file.size >= floor.size and not (facts and facts.duration < floor.seconds):
                self._files[file.film].append(file)
