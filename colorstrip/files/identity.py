"""Who a file is: its machine, its one true path, and an id that comes from its content."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from colorstrip.files.machine import this_host
from colorstrip.files.paths import (
    PathLike,
    Paths,
    from_home,
    is_under,
    levels,
    spelled_paths,
    stored_path,
    stored_paths,
)
from colorstrip.files.sources import assuming, open_bytes, open_source, status_now
from colorstrip.files.status import Stamp, inode_of, is_on_disk, is_unchanged
from colorstrip.files.urls import is_url
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File
from colorstrip.runtime.worker import beat

__all__ = [
    "PathLike",
    "Paths",
    "from_home",
    "inode_of",
    "is_unchanged",
    "is_under",
    "levels",
    "spelled_paths",
    "stored_path",
    "stored_paths",
    "this_host",
]

NO_HOST = ""  # of a URL, which names the same bytes on every machine
ID_LENGTH = 32  # hex digits of SHA-256
SAMPLED_CHUNKS = 8
CHUNK_BYTES = 64 << 10
READ_WHOLE_BYTES = 4 << 20  # up to here one read costs less than the seeks of sampling


def host_of(path: str) -> str:
    """The machine under whose name a stored path is kept."""
    return NO_HOST if is_url(path) else this_host()


def is_ours(file: File) -> bool:
    """Whether its path means that file here too, as another machine's path does not."""
    return file.host == host_of(file.path)


def is_at_hand(file: File) -> bool:
    """Whether this machine can open the file, and will find in it what the scan did.

    A server is not asked. The job that reads a remote file finds out, in `reading`.
    """
    try:
        here = is_ours(file) and not file.offline
        return here and (is_url(file.path) or is_unchanged(file, status_now(file)))
    except OSError:
        return False


@contextmanager
def reading(*files: File) -> Iterator[None]:
    """For a job that opens these files. It fails if they are not as their records say."""
    with assuming({file.path: Stamp.of(file) for file in files if not is_on_disk(file)}):
        try:
            yield
        except UnreadableError as error:
            if not error.passing:  # a file that is still being written is not a bad file
                require_unchanged(*files)
            raise
    require_unchanged(*files)


def identify(path: str) -> File:
    """The record of a stored path, with the size and a sample of the bytes as its `film`.

    Files that differ only between the samples get the same value; `scan.contents` parts them.
    """
    try:
        with io.BufferedReader(source := open_source(path)) as file:
            status, size = source.status, source.size
            if size <= READ_WHOLE_BYTES:
                film = _digest(file, size)
                digest = film if size else ""  # empty files are not copies of anything
            else:
                source.expect((start, CHUNK_BYTES) for start in _sample_starts(size))
                film, digest = _sample(file, size), ""
    except OSError as error:
        raise UnreadableError.from_system(error) from error
    return File(
        host_of(path),
        path,
        film,
        size,
        status.st_mtime_ns,
        inode_of(status),
        digest,
        changed_ns=status.st_ctime_ns,
    )


def digest_file(file: File) -> str:
    """The digest of every byte of a file, which must still be as its record says."""
    try:
        with reading(file), open_bytes(file.path) as source:
            return _digest(source, file.size)
    except OSError as error:
        raise UnreadableError.from_system(error) from error


def require_unchanged(*files: File) -> None:
    try:
        unchanged = all(is_unchanged(file, status_now(file)) for file in files)
    except OSError as error:
        raise UnreadableError.from_system(error) from error
    if not unchanged:
        raise UnreadableError("it changed while it was being read", passing=True)


def _sample_starts(size: int) -> list[int]:
    return [(size - CHUNK_BYTES) * index // (SAMPLED_CHUNKS - 1) for index in range(SAMPLED_CHUNKS)]


def _sample(source: BinaryIO, size: int) -> str:
    sampled = hashlib.sha256(b"%d bytes" % size)
    for start in _sample_starts(size):
        source.seek(start)
        sampled.update(source.read(CHUNK_BYTES))
        beat()
    return sampled.hexdigest()[:ID_LENGTH]


def _digest(source: BinaryIO, size: int) -> str:
    whole, done = hashlib.sha256(), 0
    while done < size and (chunk := source.read(min(1 << 20, size - done))):
        whole.update(chunk)
        done += len(chunk)
        beat(done / size)
    return whole.hexdigest()[:ID_LENGTH]
