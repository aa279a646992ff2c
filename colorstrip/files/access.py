"""Compares who may read two paths, by their POSIX modes and ACLs. Windows has neither."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ROOT_UID = 0


class Permissions(NamedTuple):
    uid: int
    gid: int
    mode: int
    acl: bytes


class Restriction(NamedTuple):
    """A file or directory that admits only its owner, and perhaps one group."""

    uid: int
    group: tuple[int, bytes] | None  # the gid and the ACL

    def is_at_least_as_strict(self, other: Restriction) -> bool:
        if self.group is None:
            return self.uid in (other.uid, _ROOT_UID)
        return self.group == other.group


type Restrictions = frozenset[Restriction]


def read_permissions(path: Path) -> Permissions:
    status, acl = path.stat(), b""
    with suppress(OSError, AttributeError):  # only Linux has `getxattr`
        acl = os.getxattr(path, "system.posix_acl_access")
    return Permissions(status.st_uid, status.st_gid, status.st_mode, acl)


def read_own_restrictions(path: Path) -> Restrictions:
    """Return the restriction on reading a file or entering a directory, if it has one."""
    uid, gid, mode, acl = read_permissions(path)
    is_directory = stat.S_ISDIR(mode)
    if os.name == "nt" or mode & (stat.S_IXOTH if is_directory else stat.S_IROTH):
        return frozenset()
    admits_group = mode & (stat.S_IXGRP if is_directory else stat.S_IRGRP)
    return frozenset({Restriction(uid, (gid, acl) if admits_group else None)})


def read_restrictions(path: Path) -> Restrictions:
    """Return the restrictions of `path` and of every directory above it."""
    return read_own_restrictions(path).union(*map(read_own_restrictions, path.parents))


def admits_more_readers(restrictions: Restrictions, reference: Restrictions) -> bool:
    """Return whether `restrictions` may admit a user whom `reference` does not."""
    return not all(
        any(restriction.is_at_least_as_strict(required) for restriction in restrictions)
        for required in reference
    )
