"""The one way to the bytes behind a stored path: a file, a remote object, or a tar's member.

Whatever the path, a failure is an `OSError`.
"""

import errno
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from colorstrip.files.archives import Extent, Member, possible_archives, read_members
from colorstrip.files.status import MEMBER, Stamp, Status, is_member, is_regular, version_of
from colorstrip.files.urls import is_url
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File
from colorstrip.runtime.worker import beat

KEPT_INDEXES = 16

_assumed: ContextVar[dict[str, Stamp | OSError] | None] = ContextVar("assumed", default=None)


class _Reader(Protocol):
    def read_at(self, at: int, count: int) -> bytes: ...

    def expect(self, ranges: Iterable[tuple[int, int]]) -> None: ...

    def close(self) -> None: ...


class _DiskReader:
    def __init__(self, path: str) -> None:
        self._file = io.FileIO(path)

    def read_at(self, at: int, count: int) -> bytes:
        self._file.seek(at)
        return self._file.read(count)

    def expect(self, ranges: Iterable[tuple[int, int]]) -> None:
        """A disk has no latency worth hiding."""

    def close(self) -> None:
        self._file.close()


class ByteSource(io.RawIOBase):
    """`size` bytes that start at `offset` in a reader. A read may give fewer than were asked."""

    def __init__(self, reader: _Reader, offset: int, status: Status) -> None:
        self.status, self.size = status, status.st_size
        self._reader, self._offset, self._position = reader, offset, 0

    def expect(self, ranges: Iterable[tuple[int, int]]) -> None:
        """These (position, size) will be read in this order. They are taken as they come near."""
        self._reader.expect((self._offset + at, size) for at, size in ranges)

    def read(self, size: int = -1, /) -> bytes:
        if size < 0:
            return self.readall()
        if (count := min(size, self.size - self._position)) <= 0:
            return b""
        data = self._reader.read_at(self._offset + self._position, count)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if (target := offset + (0, self._position, self.size)[whence]) < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = target
        return target

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._reader.close()
        super().close()


def open_source(path: str) -> ByteSource:
    if not is_regular(status := status_of(path)):  # opening a FIFO would wait for ever
        raise UnreadableError("it is not a regular file", passing=True)
    if not isinstance(status, Stamp):
        return ByteSource(_DiskReader(path), 0, status)
    if status.inode.startswith(MEMBER):
        whole, version, offset = Extent.of(path, status)
    else:
        whole, version, offset = path, version_of(path, status), 0
    if not is_url(whole):
        return ByteSource(_DiskReader(whole), offset, status)
    from colorstrip.files.ranges import RangeReader

    reader = RangeReader(whole, f"{version} {status.st_ctime_ns}", offset, offset + status.st_size)
    return ByteSource(reader, offset, status)


def open_bytes(path: str) -> BinaryIO:
    """As `open(path, "rb")` gives it."""
    return io.BufferedReader(open_source(path))


def status_of(path: str) -> Status:
    if isinstance(assumed := (_assumed.get() or {}).get(path), OSError):
        raise assumed
    if assumed:
        return assumed
    return _member_status(path, *found) if (found := archive_around(path)) else own_status(path)


def own_status(path: str) -> Status:
    """Of what is not inside a tar. A server's folder raises `IsADirectoryError`."""
    if not is_url(path):
        return Path(path).stat()
    from colorstrip.files.remote import object_status

    return object_status(path)


def require_support(path: str) -> None:
    """Before any work starts, so that a missing package is one line and not one for each file."""
    if is_url(path):
        from colorstrip.files.remote import require_package

        require_package(path)


def ask_servers(urls: Iterable[str]) -> dict[str, Status | OSError]:
    """The status of each, or why there is none. Many are asked for at once."""
    if not (unique := set(urls)):
        return {}
    from colorstrip.files.remote import object_statuses

    return dict(object_statuses(unique))


def status_now(file: File, ask: Callable[[str], Status] = own_status) -> Status:
    """A member of a tar that has not changed is not looked for."""
    if not is_member(file):
        return ask(file.path)
    extent = Extent.of(file.path, stamp := Stamp.of(file))
    if version_of(extent.archive, status := ask(extent.archive)) == extent.version:
        return stamp._replace(st_ctime_ns=status.st_ctime_ns)
    return _member_status(file.path, extent.archive, status)


def exists(path: str) -> bool:
    """True also of a folder, of any place in a tar, and where a server cannot say just now."""
    if not (is_url(path) or possible_archives(path)):
        return os.path.lexists(path)
    try:
        if not archive_around(path):
            own_status(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def archive_around(path: str) -> tuple[str, Status] | None:
    for archive in possible_archives(path):
        with suppress(IsADirectoryError):
            if is_regular(status := status_of(archive)):
                return archive, status
    return None


@contextmanager
def assuming(statuses: Mapping[str, Status | OSError | None]) -> Iterator[None]:
    """Opens these paths without asking a server or reading a tar's index. Check them afterwards."""
    token = _assumed.set({p: s for p, s in statuses.items() if isinstance(s, Stamp | OSError)})
    try:
        yield
    finally:
        _assumed.reset(token)


def members_of(archive: str) -> Iterator[Member]:
    with io.BufferedReader(source := open_source(archive)) as file:
        for member in read_members(file, source.size):
            beat()
            yield member


def _member_status(path: str, archive: str, status: Status) -> Stamp:
    version = version_of(archive, status), status.st_ctime_ns
    with assuming({archive: status}):
        index = _index(archive, *version) if is_regular(status) else {}
    if path not in index:
        raise FileNotFoundError(errno.ENOENT, "the tar has no such member")
    return index[path].stamp_in(archive, status)


@lru_cache(KEPT_INDEXES)
def _index(archive: str, *version: object) -> dict[str, Member]:
    """Of two members with one name, the later counts, as it does when they are unpacked."""
    index = {}
    with suppress(ValueError):  # what lies before the damage can be read
        for member in members_of(archive):
            index[member.path_in(archive)] = member
    return index
