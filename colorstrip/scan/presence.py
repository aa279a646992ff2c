"""Tells a file that was deleted from one whose drive is away."""

import os
import stat
from collections.abc import Collection, Iterable
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path

from colorstrip.files.archives import whole_path
from colorstrip.files.identity import is_under, levels, stored_path
from colorstrip.files.sources import ask_servers, own_status, status_now
from colorstrip.files.spelling import listed_name
from colorstrip.files.status import Status, is_on_disk
from colorstrip.files.urls import is_url
from colorstrip.model.records import File
from colorstrip.store import Store
from colorstrip.store.tables import FOLDERS, ROOTS


class Absence(Enum):
    DELETED = auto()
    OFFLINE = auto()  # its drive is not where it was, or cannot be read
    DOUBTFUL = auto()  # a whole scanned folder is missing or empty, as an unplugged drive is


def place(host: str, path: str) -> str:
    """The key of a note about one path on one machine."""
    return f"{host}:{path}"


def device_of(file: File) -> str:
    return file.inode.partition(":")[0]


def folders_above(paths: Iterable[str]) -> set[str]:
    folders = {Path(path).parent for path in paths if not is_url(path)}
    return {str(level) for folder in folders for level in (folder, *folder.parents)}


class Presence:
    """Looks for this host's stored files. What it learns of folders lasts for one scan."""

    def __init__(self, store: Store, host: str, named: Collection[str] = ()) -> None:
        self._store, self._host, self._named = store, host, frozenset(named)
        self.silent: set[str] = set()  # URLs and tars of which nothing can be learned just now
        self.answers: dict[str, Status | OSError] = {}  # by URL: what its server has said
        self._judge = cache(self._judge_folder)
        self._is_direct = cache(lambda folder: stored_path(folder) == folder)
        self._device_now = cache(self._find_device)
        self._holds_any = cache(self._finds_stored_file)

    def prepare(self, files: Iterable[File]) -> None:
        """Asks about those that are remote, many at once, where `look` would ask one by one."""
        wholes = {whole_path(file) for file in files if is_url(file.path)} - self.answers.keys()
        self.answers |= ask_servers(url for url in wholes if self.silent.isdisjoint(levels(url)))

    def look(self, file: File) -> Status | Absence:
        if not is_on_disk(file):
            return self._look_elsewhere(file)
        folder, name = os.path.split(file.path)
        try:
            status = os.lstat(file.path)
        except FileNotFoundError, NotADirectoryError:
            return self._judge(folder, device_of(file))
        except OSError:
            return Absence.OFFLINE
        # A path that leads through a symlink, or is spelled otherwise, is a file's second name.
        is_own_name = self._is_direct(folder) and listed_name(folder, name) == name
        return status if stat.S_ISREG(status.st_mode) and is_own_name else Absence.DELETED

    def _look_elsewhere(self, file: File) -> Status | Absence:
        whole = whole_path(file)
        if whole in self.silent or (is_url(whole) and not self.silent.isdisjoint(levels(whole))):
            return Absence.OFFLINE
        try:
            status = status_now(file, self._ask)
        except FileNotFoundError, NotADirectoryError, IsADirectoryError:
            is_there = is_url(whole) or os.path.lexists(whole)
            return Absence.DELETED if is_there else self._judge(whole, "")
        except OSError:
            return Absence.OFFLINE
        return status if is_url(whole) or self._is_direct(whole) else Absence.DELETED

    def _ask(self, path: str) -> Status:
        if not is_url(path):
            return own_status(path)
        if path not in self.answers:
            self.answers |= ask_servers([path])
        if isinstance(answer := self.answers[path], OSError):
            raise answer
        return answer

    def _judge_folder(self, folder: str, device: str) -> Absence:
        """Why a file that was on `device` is missing from `folder`."""
        above = [Path(folder), *Path(folder).parents]
        try:
            nearest = next(level for level in above if level.is_dir())
            status = nearest.stat()
            with os.scandir(nearest) as listing:
                empty = next(listing, None) is None
        except OSError, StopIteration:
            return Absence.OFFLINE
        if device and device != str(status.st_dev) and self._device_now(device) != status.st_dev:
            return Absence.OFFLINE
        for root in self._roots_among(above):
            if nearest in root.parents or (root == nearest and empty):
                return Absence.DOUBTFUL
        if empty and self._inodes.get(place(self._host, str(nearest))) not in (
            None,
            str(status.st_ino),
        ):
            return Absence.DOUBTFUL  # another folder of the same name: a bare mount point
        if os.path.ismount(nearest) and not self._holds_any(str(nearest)):
            return Absence.DOUBTFUL  # perhaps another drive in the same place
        return Absence.DELETED

    def _roots_among(self, levels: list[Path]) -> list[Path]:
        """Those named now, and of those remembered the outermost, which speaks for the rest."""
        notes = {level: self._roots.get(place(self._host, str(level))) for level in levels}
        walked = [level for level in levels if notes[level]]
        remembered = walked[-1:] or [level for level in levels[:1] if notes[level] is not None]
        return remembered + [level for level in levels if str(level) in self._named]

    def _find_device(self, device: str) -> int | None:
        """Systems number drives anew as they are mounted. Any file still there tells how."""
        for file in self._files:
            if device_of(file) == device:
                try:
                    return os.lstat(file.path).st_dev
                except OSError:
                    continue
        return None

    def _finds_stored_file(self, folder: str) -> bool:
        return any(
            is_under(file.path, folder) and os.path.lexists(file.path) for file in self._files
        )

    @cached_property
    def _files(self) -> list[File]:
        return self._store.files(self._host)

    @cached_property
    def _roots(self) -> dict[str, bool]:
        return ROOTS.read(self._store)

    @cached_property
    def _inodes(self) -> dict[str, str]:
        return FOLDERS.read(self._store)
