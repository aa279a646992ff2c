"""The members of an uncompressed tar. Each has the path that it would have in a folder."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, Self

from colorstrip.files.paths import separator_of
from colorstrip.files.status import MEMBER, Stamp, Status, is_member, version_of
from colorstrip.files.urls import is_url, origin_of
from colorstrip.model.records import File

SUFFIX = ".tar"
COMPRESSED = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")
MAX_NAME_LENGTH = 4096  # of a member's path, as for a path on Linux
_MAGIC, _MAGIC_OFFSET = b"ustar", 257
_DAMAGED = "the tar is damaged or cut short, so some members were not read"
_ENDS = re.compile(rf"\.tar(?=[/{re.escape(os.sep)}].)", re.IGNORECASE | re.DOTALL)


class Member(NamedTuple):
    name: str  # with slashes, and leading nowhere outside the archive
    offset: int  # of its bytes in the archive
    size: int
    modified_ns: int

    def path_in(self, archive: str) -> str:
        return separator_of(archive).join([archive, *self.name.split("/")])

    def stamp_in(self, archive: str, status: Status) -> Stamp:
        """It says where the bytes are, so that reading them takes no look at the other members."""
        inode = f"{MEMBER}{version_of(archive, status)}:{self.offset}+{len(self.name)}"
        return Stamp(self.size, self.modified_ns, status.st_ctime_ns, inode)


class Extent(NamedTuple):
    archive: str
    version: str  # of the archive
    offset: int

    @classmethod
    def of(cls, path: str, stamp: Stamp) -> Self:
        version, offset, name_length = re.split("[:+]", stamp.inode.removeprefix(MEMBER))
        return cls(path[: -int(name_length) - 1], version, int(offset))


def whole_path(file: File) -> str:
    """Of the tar that holds it, or else its own."""
    return Extent.of(file.path, Stamp.of(file)).archive if is_member(file) else file.path


class NotATarError(ValueError):
    pass


def possible_archives(path: str) -> list[str]:
    """The paths above this one that are named like a tar. Each may be a folder all the same."""
    after = len(origin_of(path)) if is_url(path) else 0
    return [path[: found.end()] for found in _ENDS.finditer(path, after)]


def read_members(file: BinaryIO, size: int) -> Iterator[Member]:
    """Its regular files. Links are never followed. Damage raises `ValueError` where it begins."""
    import tarfile

    faults = (tarfile.TarError, ValueError, OverflowError, RecursionError)
    try:
        archive = tarfile.TarFile(fileobj=file, encoding="utf-8")
    except faults:
        file.seek(_MAGIC_OFFSET)
        if file.read(len(_MAGIC)) == _MAGIC:
            raise ValueError(_DAMAGED) from None
        raise NotATarError("it is not an uncompressed tar") from None
    longest_name = 0
    try:
        for info in archive:
            name = posixpath.normpath(f"/{info.name}").lstrip("/")
            if info.offset_data + info.size > size or info.size < 0:
                raise ValueError
            longest_name = max(longest_name, len(name))
            if (
                len(name) <= MAX_NAME_LENGTH
                and info.isreg()
                and not info.issparse()
                and name
                and "\0" not in name
            ):
                yield Member(name, info.offset_data, info.size, int(info.mtime) * 10**9)
        file.seek(archive.offset)
        if any(file.read(tarfile.BLOCKSIZE)):  # `tarfile` takes a ruined header for the end
            raise ValueError
    except faults:
        raise ValueError(_DAMAGED) from None
    if longest_name > MAX_NAME_LENGTH:
        raise ValueError(
            f"a member was not read, since its path of {longest_name:,} characters is over the "
            f"limit of {MAX_NAME_LENGTH:,}"
        )
