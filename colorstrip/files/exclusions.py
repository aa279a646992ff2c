"""The patterns of `--exclude`."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from colorstrip.files.paths import spelled_path, stored_path
from colorstrip.files.urls import is_url, readable
from colorstrip.model.errors import UsageError


class Exclusions:
    """Shell patterns. One without a slash matches a name; one with it, the end of a path."""

    def __init__(self, patterns: Iterable[str]) -> None:
        names, paths = [], []
        patterns = [patterns] if isinstance(patterns, str) else patterns
        for pattern in map(spelled_path, patterns):
            if is_url(pattern):
                paths.append(pattern)
                continue
            _require_matchable(pattern)
            if os.sep in (pattern := os.path.normpath(pattern)):
                paths += [f"*{os.sep}{pattern}", stored_path(pattern)]
            else:
                names.append(pattern)
        self._names, self._paths = _any_of(names), _any_of(paths)
        self.any = bool(names or paths)

    def match(self, path: str) -> bool:
        path = _comparable(path)
        return bool(self._names.match(path.rpartition("/")[2]) or self._paths.match(path))


def _require_matchable(pattern: str) -> None:
    """A pattern that can never match would leave the files that it names unprotected."""
    path = Path(os.path.normpath(pattern))
    if not pattern or (path.name in ("", os.pardir) and not (path.anchor or path.parent.name)):
        raise UsageError(f"the exclude pattern {pattern!r} can never match; name a file or path")
    if not path.root or path.drive or not path.name:
        return
    # Only the first component must exist, since the rest may be on a drive that is offline.
    first = _any_of([path.parts[1]])
    if not any(first.match(_comparable(entry.name)) for entry in Path(path.root).iterdir()):
        raise UsageError(
            f"the exclude pattern {pattern!r} can never match, since there is no "
            f"{path.root}{path.parts[1]}; to match at any depth, use {pattern.strip('/')!r}"
        )


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFC", readable(text)).replace(os.sep, "/")


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    """A folder named `Film [2019]` is excluded by its name too, and not only by a pattern."""
    choices = [f"{fnmatch.translate(p)}|{re.escape(p)}\\Z" for p in map(_comparable, patterns)]
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)
