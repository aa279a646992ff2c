"""One spelling for a path on a disk that ignores letter case or Unicode form."""

import os
import unicodedata
from functools import lru_cache
from pathlib import Path

KEPT_LISTINGS = 256


def fold(name: str) -> str:
    """The same for all the spellings that some disk takes for one name."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def as_on_disk(path: str) -> str:
    """An absolute path with each name as its folder lists it. What is not there stays as given."""
    folder, name = os.path.split(path)
    if not name:
        return path
    folder = as_on_disk(folder)
    return os.path.join(folder, listed_name(folder, name))  # noqa: PTH118 (a Path is slower)


def listed_name(folder: str, name: str) -> str:
    """A folder is listed only if another spelling leads somewhere too, which is rare on Linux."""
    start = folder.rstrip(os.sep) + os.sep
    if not any(os.path.lexists(start + other) for other in _other_spellings(name)):
        return name
    try:
        status, state = os.lstat(start + name), Path(folder).stat()
        names = _listing(folder, state.st_mtime_ns, state.st_ctime_ns).get(fold(name), [])
        if len(names) > 1:  # the disk tells some of these apart
            names = [n for n in names if os.path.samestat(os.lstat(start + n), status)]
    except OSError:
        return name
    return name if name in names or not names else names[0]


def _other_spellings(name: str) -> set[str]:
    if name.isascii():
        return {name.swapcase()} - {name}
    ascii_swapped = "".join(letter.swapcase() if letter.isascii() else letter for letter in name)
    forms = unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
    return {name.swapcase(), name.lower(), name.upper(), ascii_swapped, *forms} - {name}


@lru_cache(KEPT_LISTINGS)
def _listing(folder: str, *times: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):  # noqa: PTH208
        names.setdefault(fold(name), []).append(name)
    return names
