"""The new and changed files of a scan, before they are taken in."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from colorstrip.files.identity import host_of
from colorstrip.files.sources import own_status
from colorstrip.files.status import Stamp, Status, inode_of, is_on_disk, is_unchanged
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File


class Pending(NamedTuple):
    path: str
    status: Status
    before: File | None  # the record that its path has
    catalogue_id: str
    is_video: bool = False  # the walk has found so, whatever its name says

    @property
    def listed(self) -> tuple[str, Stamp | None]:
        return self.path, self.status if isinstance(self.status, Stamp) else None


def in_batches(pending: Sequence[Pending], size: int) -> Iterator[list[Pending]]:
    """Largest first. Files of one size stay together, as only they can be identical."""
    batch: list[Pending] = []
    ordered = sorted(pending, key=lambda each: (-each.status.st_size, each.path))
    for _, same_size in groupby(ordered, key=lambda each: each.status.st_size):
        batch += same_size
        if len(batch) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def as_seen_here(file: File, catalogue_id: str) -> File | UnreadableError:
    """A worker may be on another machine, whose mount has other numbers or even another file."""
    file = file._replace(host=host_of(file.path), catalogue_id=catalogue_id)
    if not is_on_disk(file):
        return file
    try:
        status = own_status(file.path)
    except OSError as error:
        return UnreadableError.from_system(error)
    if not is_unchanged(file, status):
        return UnreadableError("it changed while it was being read", passing=True)
    return file._replace(inode=inode_of(status), changed_ns=status.st_ctime_ns)
