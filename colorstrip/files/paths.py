"""The one true path of a file, a remote object or a tar's member, and how such paths nest."""

import os
from collections.abc import Iterable
from pathlib import Path

from colorstrip.files.spelling import as_on_disk
from colorstrip.files.urls import is_url, origin_of, stored_url
from colorstrip.model.errors import UsageError

type PathLike = str | os.PathLike[str]
type Paths = PathLike | Iterable[PathLike]


def from_home(path: PathLike) -> str:
    """With a leading `~` spelled out, unless a file here really has that name."""
    path = os.fspath(path)
    literal = not path.startswith("~") or os.path.lexists(path.partition(os.sep)[0])
    return path if literal else os.path.expanduser(path)  # noqa: PTH111


def spelled_path(path: PathLike) -> str:
    """As the caller wrote it, but fit to be shown: a URL has lost its credentials."""
    return from_home(stored_url(path) if is_url(path := os.fspath(path)) else path)


def stored_path(path: PathLike) -> str:
    """Absolute, free of symlinks and spelled as on the disk, so that a file has only one."""
    if is_url(path := spelled_path(path)):
        return path
    real = os.path.realpath(path)
    return real if os.name == "nt" else as_on_disk(real)  # there `realpath` has asked the disk


def spelled_paths(paths: Paths) -> list[str]:
    """One path or several."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    spelled = list(map(spelled_path, several))
    if not all(spelled):  # as an unset variable in a script gives; it would mean the current folder
        raise UsageError("a path is empty")
    return spelled


def stored_paths(paths: Paths) -> list[str]:
    return list(map(stored_path, spelled_paths(paths)))


def separator_of(path: str) -> str:
    """Of a stored path, which may be a URL or come from another system."""
    return "/" if "/" in path else "\\"


def name_of(path: str) -> str:
    return path.rpartition(separator_of(path))[2]


def is_under(path: str, folder: str) -> bool:
    """Whether one stored path is the other, or lies below it."""
    separator = separator_of(folder)
    return path == folder or path.startswith(folder.rstrip(separator) + separator)


def levels(path: str) -> list[str]:
    """A stored path and every folder above it, innermost first."""
    if not is_url(path):
        return [path, *map(str, Path(path).parents)]
    top = len(origin_of(path))
    return [path, *(path[:at] for at in reversed(range(top, len(path))) if path[at] == "/")]
