"""Two records that may be one file: links, and one disk seen from two places."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from colorstrip.files.identity import NO_HOST, this_host
from colorstrip.files.spelling import fold
from colorstrip.files.status import is_member
from colorstrip.model.records import File

# File systems and network protocols round times to these many nanoseconds.
CLOCK_STEPS = (2 * 10**9, 10**9, 10**7, 10**6, 10**3, 100, 1)


class Twins:
    """The files of one film, the best first."""

    def __init__(self, files: Sequence[File]) -> None:
        self.files = files
        hosts = {file.host for file in files} - {NO_HOST} or {NO_HOST}
        self._home = this_host() if this_host() in hosts else min(hosts)  # whose files count
        self._names = Counter((file.host, file.inode) for file in files if file.inode)
        self._by_device: dict[tuple[str, str], list[File]] = {}
        for file in files:
            self._by_device.setdefault(_device(file), []).append(file)

    def why_frees_nothing(self, file: File, keep: File) -> str:
        """Why removing one of them may free no space, or nothing if it will."""
        if is_member(file):
            return "it is inside a tar archive"
        home = keep.host if keep.film == file.film else self._home
        if file.host not in (NO_HOST, home or self._home):
            return "it may be the same file, seen from another machine"
        if self._names[file.host, file.inode] > 1 or _has_other_names(file):
            return "it is a link, so moving it frees nothing"
        for device, others in self._by_device.items():
            if device != _device(file) and any(_are_two_mounts(file, other) for other in others):
                return "it may be the same file, seen through another mount"
        return ""


def may_be_one_file(a: File, b: File) -> bool:
    return a.film == b.film and (
        _on_two_machines(a, b) or _are_links(a, b) or _are_two_mounts(a, b)
    )


def may_be_two_views(a: File, b: File) -> bool:
    """Whether deleting one may delete the other. A share shows a file under its name and date."""
    if not _on_two_machines(a, b):
        return _are_two_mounts(a, b)
    as_old = abs(a.modified_ns - b.modified_ns) < CLOCK_STEPS[0]
    return as_old and PurePath(a.path).parts[-2:] == PurePath(b.path).parts[-2:]


def _on_two_machines(a: File, b: File) -> bool:
    return len({a.host, b.host} - {NO_HOST}) > 1


def _device(file: File) -> tuple[str, str]:
    return file.host, file.inode.partition(":")[0] or file.path


def _has_other_names(file: File) -> bool:
    try:
        return file.host == this_host() and not file.offline and Path(file.path).stat().st_nlink > 1
    except OSError:
        return False


def _are_links(a: File, b: File) -> bool:
    return a.host == b.host and a.inode == b.inode != ""


def _are_two_mounts(a: File, b: File) -> bool:
    """A backup shares its name and modification time too, but has its own inode and change time."""
    number_a, number_b = (file.inode.partition(":")[2] for file in (a, b))
    if _on_two_machines(a, b) or _device(a) == _device(b) or is_member(a) or is_member(b):
        return False
    if fold(PurePath(a.path).name) != fold(PurePath(b.path).name):
        return False
    no_change_time = any(f.changed_ns in (0, f.modified_ns) for f in (a, b))
    return _same_instant(a.modified_ns, b.modified_ns) and (
        number_a == number_b != "" or no_change_time or _same_instant(a.changed_ns, b.changed_ns)
    )


def _same_instant(a: int, b: int) -> bool:
    return abs(a - b) < next(step for step in CLOCK_STEPS if a % step == 0 or b % step == 0)
