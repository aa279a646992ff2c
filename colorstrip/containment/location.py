"""Decides whether a user would still have a film, where they look for it, without one copy."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath
from typing import NamedTuple

from colorstrip.containment.attributes import read_user_attributes
from colorstrip.files.access import Restrictions, admits_more_readers, read_own_restrictions
from colorstrip.files.identity import is_under, levels, this_host
from colorstrip.files.kinds import is_litter_folder
from colorstrip.files.ownership import Ownership, is_part_name
from colorstrip.files.paths import name_of
from colorstrip.files.status import is_member, is_on_disk
from colorstrip.model.records import File
from colorstrip.results import Entry
from colorstrip.scan.symlinks import links_by_target
from colorstrip.store.decisions import Choices, Protection
from colorstrip.store.protocol import Store

# Each pattern matches one component of a path, in lower case.
_TRASH = re.compile(
    r"\.(trashed|pending)-\d+-.*"  # Android
    r"|[.#@$_]*(\w*trash(es|ed|bin|box|can)?(-\d+)?|trash (bin|folder)|network trash folder"
    r"|(\w+\.)?recycle[dr]?([ ._-]?bin)?|(recently[ _-]?)?deleted([ _-](items|files))?"
    r"|rubbish( bin)?|papierkorb|corbeille|papelera|cestino|lixeira|prullenbak|kosz"
    r"|корзина|回收站|ゴミ箱|휴지통)"
    r"|\.sync(archive)?|files_versions"  # Resilio's and Nextcloud's expiring versions
)
_TAKEOUT_TRASH = re.compile(r".*[/\\]google photos[/\\]bin")
_TEMPORARY = re.compile(
    r"[._]*(te?mp|temporary( ?items| internet files)?|shm|transcodes|transcoding-temp)"
    r"|(.*[ ._-]|video|media)?(caches?|cacheclip|cache files)|\.tmp\..*"
)
_MACOS_TEMPORARY_ROOT = "/private/var/folders"
_CARD_DIRECTORIES = ("dcim", "private", "avchd", "xdroot", "mp_root", "contents")
_STAGING_DIRECTORY = re.compile(
    r"(.*[ ._-])?(backups?|takeout|downloads?|exports?|incoming|inbox|dcim)([ ._-].*)?"
    r"|(old|copy of|whatsapp|telegram)( .*)?"
)
_HASH_NAME = re.compile(r"(?=.*\d)[0-9a-f-]{12,}|download|untitled|video|file")
_COUNTER_NAME = re.compile(r"([a-z]{2,5}[_-]?)?\d{3,}[\d_-]*(wa\d+)?|\d+")
_COPY_SUFFIX = re.compile(r" ?\(\d{1,3}\)$|[ _-]+copy( \d+)?$|^copy of ")


class TransientLocation(NamedTuple):
    """A file or directory that a program or a device empties by itself."""

    path: str
    description: str
    is_trash: bool = False


class TieBreak(NamedTuple):
    description: str  # of the file that wins; it follows "it"
    get_rank: Callable[[Entry], object]  # the lowest wins


def is_local(file: File) -> bool:
    """Return whether the file's directory and permissions can be read on this machine."""
    return is_on_disk(file) and file.host == this_host() and not file.offline


class LocationRules:
    """It caches what it reads of each directory, so create one for each report or purge."""

    def __init__(self, store: Store, preferred_paths: Sequence[str] = ()) -> None:
        self.ownership = Ownership(links_by_target(store))
        self._choices, self._protection = Choices(store), Protection(store)
        self._preferred_paths = preferred_paths
        self._classify_path = cache(_classify_path)
        self._read_own_restrictions = cache(read_own_restrictions)
        self._tie_breaks = (
            TieBreak("is outside a tar archive", lambda entry: is_member(entry.file)),
            TieBreak("is on this machine", lambda entry: entry.file.host != this_host()),
            TieBreak("is online", lambda entry: entry.file.offline),
            TieBreak("is not discarded", lambda entry: self._choices.is_discarded(entry.file)),
            TieBreak("is protected", lambda entry: not self._protection.names(entry.file.path)),
            TieBreak("belongs to no library, disc or set", self._is_owned),
            TieBreak("is readable by the most users", self._count_restrictions),
            TieBreak("has the most extended attributes", lambda entry: -_count_attributes(entry)),
            TieBreak("is outside backup, export and download directories", _count_staging),
            TieBreak("has the most descriptive name", _rank_name),
            TieBreak("is the oldest", lambda entry: entry.file.modified_ns),
            TieBreak("has the shortest path", _measure_path),
            TieBreak("is the first in alphabetical order", lambda entry: entry.file[:2]),
        )

    def rank_identical(self, entry: Entry) -> tuple[object, ...]:
        """Return a sort key that puts the file to keep first among identical files."""
        return tuple(tie_break.get_rank(entry) for tie_break in self._tie_breaks)

    def describe_tie_break(self, winner: Entry, runner_up: Entry) -> str:
        return next(
            f"of the identical files, it {description}"
            for description, get_rank in self._tie_breaks
            if get_rank(winner) != get_rank(runner_up)
        )

    def find_transient_locations(self, path: str) -> set[TransientLocation]:
        return set(filter(None, map(self._classify_path, levels(path))))

    def exclude_transient(self, entries: Sequence[Entry]) -> list[Entry]:
        """Drop the entries that may vanish sooner than the others, unless that leaves none.

        A location that all of them share, or that the user named as preferred, does not count.
        """
        locations = [self.find_transient_locations(entry.file.path) for entry in entries]
        shared = set.intersection(*locations)
        # Only a local file can replace a copy, so remote ones do not make a directory temporary.
        if local := [
            own for entry, own in zip(entries, locations, strict=True) if is_local(entry.file)
        ]:
            shared |= {location for location in set.intersection(*local) if not location.is_trash}
        durable = [
            entry
            for entry, own in zip(entries, locations, strict=True)
            if all(
                any(is_under(path, location.path) for path in self._preferred_paths)
                for location in own - shared
            )
        ]
        return durable or list(entries)

    def describe_transience(self, primary_path: str, copy_path: str) -> str:
        """Return why the primary may vanish where the copy would not, or ""."""
        own = self.find_transient_locations(primary_path) - self.find_transient_locations(copy_path)
        return f"the kept file is in {min(own).description}, {min(own).path}" if own else ""

    def is_preferred(self, file: File) -> bool:
        """Return whether the user named this file, or its directory, as the one to keep."""
        return (
            self._choices.is_chosen(file)
            or self._protection.names(file.path)
            or any(is_under(file.path, path) for path in self._preferred_paths)
        )

    def describe_displacement(
        self, primary: Entry, copy_path: str, quarantine_path: str = ""
    ) -> str:
        """Return why the copy's users would not find or read `primary`, or "". Raises `OSError`.

        `quarantine_path` is where the copy is now, if it has been moved from `copy_path`.
        """
        if self.is_preferred(primary.file):
            return ""
        owner = self._find_owner(primary)
        is_in_set = self.ownership.other_parts(primary.file.path)
        if not owner and is_in_set and not is_part_name(copy_path):
            owner = "one of a set of parts"
        if owner:
            return f"the kept file is {owner}, and you have not chosen it with --prefer or keep"
        restrictions = self._read_restrictions(copy_path, quarantine_path)
        if admits_more_readers(restrictions, self._read_restrictions(primary.file.path)):
            return "some users who can read it cannot read the kept file"
        return ""

    def _find_owner(self, entry: Entry) -> str:
        return self.ownership.owner(entry.file.path, entry.facts.duration if entry.facts else 0)

    def _is_owned(self, entry: Entry) -> bool:
        return is_local(entry.file) and bool(
            self._find_owner(entry) or self.ownership.other_parts(entry.file.path)
        )

    def _read_restrictions(self, path: str, quarantine_path: str = "") -> Restrictions:
        return read_own_restrictions(Path(quarantine_path or path)).union(
            *map(self._read_own_restrictions, Path(path).parents)
        )

    def _count_restrictions(self, entry: Entry) -> tuple[int, int]:
        """Return the number of owner-only restrictions, and of all restrictions."""
        with suppress(OSError):
            if is_local(entry.file):
                restrictions = self._read_restrictions(entry.file.path)
                return sum(group is None for _, group in restrictions), len(restrictions)
        return 0, 0


def _classify_path(path: str) -> TransientLocation | None:
    name = name_of(path).lower()
    if _TRASH.fullmatch(name) or _TAKEOUT_TRASH.fullmatch(path.lower()) or is_litter_folder(name):
        return TransientLocation(path, "a trash or snapshot location", is_trash=True)
    if _TEMPORARY.fullmatch(name) or path == _MACOS_TEMPORARY_ROOT:
        return TransientLocation(path, "a cache or temporary directory")
    if name.startswith("."):  # other programs hide their trash, and nobody browses it
        return TransientLocation(path, "a hidden location")
    parent = Path(path).parent
    if name in _CARD_DIRECTORIES and str(parent) != os.sep and os.path.ismount(parent):
        return TransientLocation(path, "a camera card")
    return None


def _count_attributes(entry: Entry) -> int:
    with suppress(OSError):
        if is_local(entry.file):
            return len(read_user_attributes(entry.file.path))
    return 0


def _count_staging(entry: Entry) -> int:
    names = (name_of(directory).lower() for directory in levels(entry.file.path)[1:])
    return sum(_STAGING_DIRECTORY.fullmatch(name) is not None for name in names)


def _rank_name(entry: Entry) -> tuple[bool, bool, bool]:
    stem, suffix_count = _COPY_SUFFIX.subn("", PurePath(entry.file.path).stem.lower())
    is_counter = _COUNTER_NAME.fullmatch(stem) is not None
    return not is_counter and _HASH_NAME.fullmatch(stem) is not None, is_counter, suffix_count > 0


def _measure_path(entry: Entry) -> tuple[int, int]:
    path = PurePath(entry.file.path)
    return len(path.parts), len(path.name)
