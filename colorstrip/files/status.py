"""What is known of a file without opening it."""

import hashlib
import os
import re
import stat
from typing import NamedTuple, Self

from colorstrip.files.urls import is_url
from colorstrip.model.records import File

OBJECT, MEMBER = "url-", "tar-"  # how the `inode` of each begins
_MEMBER_INODE = re.compile(rf"{MEMBER}[0-9a-f]+:[0-9]{{1,19}}\+[0-9]{{1,9}}")


class Stamp(NamedTuple):
    """Stands in for `os.stat_result` where there is none: of an object, or of a tar's member."""

    st_size: int
    st_mtime_ns: int
    st_ctime_ns: int
    inode: str  # "device:number", as on a disk, but a new version of the bytes has a new one

    @classmethod
    def of(cls, file: File) -> Self:
        return cls(file.size, file.modified_ns, file.changed_ns, file.inode)


type Status = os.stat_result | Stamp


def inode_of(status: Status) -> str:
    if isinstance(status, Stamp):
        return status.inode
    return f"{status.st_dev}:{status.st_ino}" if status.st_ino else ""


def is_unchanged(file: File, status: Status) -> bool:
    same = file.size == status.st_size and file.modified_ns == status.st_mtime_ns
    return same and (file.inode == status.inode if isinstance(status, Stamp) else is_on_disk(file))


def is_regular(status: Status) -> bool:
    return isinstance(status, Stamp) or stat.S_ISREG(status.st_mode)


def is_member(file: File) -> bool:
    return _MEMBER_INODE.fullmatch(file.inode) is not None


def is_on_disk(file: File) -> bool:
    """Whether it has a name of its own in a file system. Only such a file is ever moved."""
    return not (is_url(file.path) or is_member(file))


def version_of(path: str, status: Status) -> str:
    """Names the bytes that are at a path now, alike on every machine that sees them there."""
    tag = status.inode if isinstance(status, Stamp) else ""
    return short_digest(path, status.st_size, status.st_mtime_ns, tag)


def short_digest(*parts: str | int) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
