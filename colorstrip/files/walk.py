"""Finds the files under some paths, each once and under its stored path."""

import os
import stat
from collections.abc import Container, Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from colorstrip.files import archives, kinds
from colorstrip.files.exclusions import Exclusions
from colorstrip.files.kinds import QUARANTINE, Sieve
from colorstrip.files.paths import is_under, levels, name_of, stored_path
from colorstrip.files.sources import archive_around, status_of
from colorstrip.files.status import Stamp, Status, is_regular
from colorstrip.files.urls import readable
from colorstrip.model.errors import UnreadableError
from colorstrip.results import Problem

__all__ = ["QUARANTINE", "Exclusions", "Found", "Unopened", "Walk"]

type Found = Iterator[tuple[str, Status]]

_WINDOWS = os.name == "nt"


class Unopened(NamedTuple):
    """A tar, or an object whose name does not tell what it is. Looking inside is slow work."""

    path: str
    status: Status
    root: str  # under which it was found; or, below it, the part of a tar that was named


class Walk:
    """Symlinks are followed: the target of each joins `roots`, to be walked in its turn."""

    def __init__(self, roots: Iterable[str], exclude: Iterable[str], sieve: Sieve) -> None:
        self.roots, self.sieve = sorted(set(roots)), sieve
        self.problems: list[Problem] = []
        self.found: set[str] = set()
        self.unopened: list[Unopened] = []  # for `scan.inside`
        self.links: list[tuple[str, str]] = []  # each symbolic link to a file, and its target
        self.passed_over: list[str] = []  # files that were named, and are no videos
        self.quarantines: list[str] = []
        self.silent: set[str] = set()  # roots that could not be listed, or list nothing
        self._exclusions = Exclusions(exclude)
        self._excluded: set[str] = set()
        self._visited: set[str] = set()
        self._linked = set(self.roots)

    def files(self, root: str, known: Container[str]) -> Found:
        """What is at or below one of `roots`. A `known` path is not opened to see what it is."""
        try:
            path, status = archive_around(root) or (root, status_of(root))
        except IsADirectoryError:  # only a server says so
            yield from self._list_objects(root, known)
            return
        except OSError as error:
            self._note(root, error)
            self.silent.add(root)
            return
        if kinds.in_quarantine(root):
            self.problems.append(Problem(root, "it is in quarantine; `undo` puts it back"))
        elif not isinstance(status, Stamp) and stat.S_ISDIR(status.st_mode):
            folders = [root]
            while folders:
                if (folder := folders.pop()) not in self._visited:
                    self._visited.add(folder)
                    yield from self._list(folder, folders, root, known)
        elif kinds.suffix_of(path) == archives.SUFFIX and is_regular(status):
            self.unopened += [Unopened(path, status, root)] * (not self._is_excluded(root))
        elif root not in self.found and self._takes(root, status, known):
            self.found.add(root)
            yield root, status

    def admits(self, path: str, top: str) -> bool:
        """For what a listing gives with no walk from folder to folder: objects and members."""
        below = list(takewhile(lambda level: level != top, levels(path)))
        if path in self.found or kinds.is_litter_file(name_of(path)):
            return False
        if any(kinds.is_litter_folder(name_of(readable(folder))) for folder in below[1:]):
            return False
        return not (self._exclusions.any and any(map(self._is_excluded, below)))

    def excludes(self, path: str) -> bool:
        """Whether a pattern kept the walk from this file."""
        return bool(self._excluded) and not self._excluded.isdisjoint(levels(path))

    def _takes(self, root: str, status: Status, known: Container[str]) -> bool:
        """Named files are sifted too, as a shell or `find` names a folder's every file."""
        *_, outer, inner, name = ("", "", *Path(root).parts)
        litter = kinds.is_litter_file(name) or any(map(kinds.is_litter_folder, (outer, inner)))
        if litter or self._is_excluded(root):
            return False
        try:
            if root in known or self.sieve.by_name(name):
                return True
            if is_regular(status) and (self.sieve.moves(root) or kinds.starts_like_video(root)):
                return True
        except OSError as error:
            self._note(root, error)
            return False
        if name.lower().endswith(archives.COMPRESSED) and len(self.roots) == 1:
            self.problems.append(Problem(root, "only an uncompressed tar can be read"))
        elif len(self.roots) == 1 or kinds.suffix_of(name) not in kinds.OTHER_SUFFIXES:
            self.problems.append(Problem(root, "it is not a video"))
        else:
            self.passed_over.append(root)
        return False

    def _list(self, folder: str, folders: list[str], root: str, known: Container[str]) -> Found:
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            self._note(folder, error)
            return
        excluding, found = self._exclusions.any, self.found
        for entry in entries:
            path = entry.path
            try:
                if path in found or (excluding and self._is_excluded(path)):
                    continue
                if entry.is_file(follow_symlinks=False):
                    if path in known or self._wants(entry):
                        status = entry.stat()
                        found.add(path)
                        yield path, status
                    elif kinds.is_archive(entry.name):
                        self.unopened.append(Unopened(path, Path(path).stat(), root))
                elif kinds.is_litter_folder(entry.name):
                    self.quarantines += [path] * (entry.name == QUARANTINE)
                elif entry.is_symlink() or (_WINDOWS and stored_path(path) != path):  # a junction
                    self._follow(entry)
                elif entry.is_dir():
                    folders.append(path)
                elif self.sieve.by_name(entry.name):
                    self.problems.append(Problem(path, "it is not a regular file"))
            except OSError as error:
                self._note(path, error)

    def _list_objects(self, root: str, known: Container[str]) -> Found:
        from colorstrip.files.remote import list_objects

        try:
            listing = list_objects(root)
        except OSError as error:
            self._note(root, error)
            listing = {}
        if not listing:
            self.silent.add(root)
        for path, status in listing.items():
            wanted = path in known or self.sieve.by_name(name := name_of(path))
            if (wanted is False and not kinds.is_archive(name)) or not self.admits(path, root):
                continue
            if isinstance(status, OSError):
                if wanted is not None:
                    self._note(path, status)
            elif wanted:
                self.found.add(path)
                yield path, status
            else:
                self.unopened.append(Unopened(path, status, root))

    def _wants(self, entry: os.DirEntry[str]) -> bool:
        try:
            return self.sieve.takes(entry.name, entry.path)
        except PermissionError:  # nothing says that it is a video
            return False

    def _follow(self, link: os.DirEntry[str]) -> None:
        target = stored_path(link.path)
        if not Path(target).is_dir():
            self.links.append((link.path, target))
        if target in self._linked or kinds.in_quarantine(target) or self._is_excluded(target):
            return
        if not Path(target).exists():
            if self.sieve.by_name(link.name):
                self.problems.append(Problem(link.path, "it is a link that leads nowhere"))
            return
        # A link to a folder above itself is a loop, and would widen the scan besides.
        is_new_folder = link.is_dir() and not is_under(link.path, target)
        if is_new_folder or (link.is_file() and (kinds.is_archive(target) or self._wants(link))):
            self._linked.add(target)
            self.roots.append(target)

    def _is_excluded(self, path: str) -> bool:
        if excluded := self._exclusions.match(path):
            self._excluded.add(path)
        return excluded

    def _note(self, path: str, error: OSError) -> None:
        # What is not there is for `scan.presence` to judge.
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.problems.append(Problem(path, str(UnreadableError.from_system(error))))
