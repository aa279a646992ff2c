"""What `review` was started on, and the library's answers for just that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from colorstrip.files.identity import is_ours, is_under, stored_path, this_host
from colorstrip.library import Library
from colorstrip.model.records import File
from colorstrip.results import Report
from colorstrip.scan.presence import place
from colorstrip.store.tables import ROOTS


@dataclass(frozen=True)
class Scope:
    store: str | None  # as the user named it, so that a worker can open it too
    paths: Sequence[str] = ()  # none means the whole store
    exclude: Sequence[str] = ()
    rules: dict[str, Any] = field(default_factory=dict)  # keywords of `match` and `resolve`
    plan_rules: dict[str, Any] = field(default_factory=dict)  # those of `resolve` alone

    def report(self, library: Library) -> Report:
        return library.report(self.paths, exclude=self.exclude, **self.rules)

    def rescan(self, library: Library) -> Report:
        """With no paths, new files are looked for in the folders that earlier scans walked."""
        if not self.paths and (folders := _scanned_folders(library)):
            floors = {name: value for name, value in self.rules.items() if name.startswith("min_")}
            library.scan(folders, exclude=self.exclude, **floors)
        return self.report(library)

    def holds(self, file: File) -> bool:
        under = not self.paths or any(is_under(file.path, stored_path(p)) for p in self.paths)
        return is_ours(file) and under


def match_apart(job: tuple[Scope, Sequence[str], int | None]) -> Report:
    """`Library.match` for a worker, where it cannot hold up the threads that answer the page."""
    scope, paths, jobs = job
    found = _open(scope.store, jobs).match(paths, **scope.rules)
    return Report(found.groups, found.matches, found.coverage, [])


@cache
def _open(store: str | None, jobs: int | None) -> Library:
    return Library(store, jobs=jobs)


def _scanned_folders(library: Library) -> list[str]:
    prefix = place(this_host(), "")
    walked = (key for key, whole in ROOTS.read(library.store).items() if whole)
    folders = (key.removeprefix(prefix) for key in walked if key.startswith(prefix))
    return [folder for folder in folders if Path(folder).is_dir()]
