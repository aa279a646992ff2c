"""Sidecar files: subtitles, audio and metadata that are stored beside a video under its name.

They are never moved. Before their video is, the primary gets a copy of each under its own name.
"""

import filecmp
import os
import re
import shutil
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from colorstrip.cleanup.disk import RefusedError, rename_to_new, sync_path
from colorstrip.files.access import (
    Restrictions,
    admits_more_readers,
    read_own_restrictions,
    read_restrictions,
)
from colorstrip.files.kinds import VIDEO_SUFFIXES, suffix_of
from colorstrip.files.ownership import find_bundle
from colorstrip.files.spelling import fold
from colorstrip.model.notes import SidecarCopy

# These follow the film's timeline, so they are useless beside another cut of it.
_TIMED = re.compile(
    r"\.(srt|ass|ssa|sub|idx|sup|vtt|smi|sbv|scc|stl|ttml|dfxp|lrc|edl|gcsv"
    r"|mka|e?ac3|dts|aac|m4a|flac|mp3|wav)\Z",
    re.IGNORECASE,
)
_DESCRIPTIVE = re.compile(r"\.(nfo|xmp|xml|json|aae|thm|gpx|nmea)\Z", re.IGNORECASE)
_ARTWORK_SUFFIX = re.compile(r"-(poster|fanart|thumb|banner|landscape|clearlogo)\.\w+\Z")
# Google Takeout truncates the name of a JSON file to this many bytes before ".json". It numbers
# a video before its extension, and the JSON file just before ".json".
_TAKEOUT_NAME_LENGTH = 46
_TAKEOUT_INFIX = ".supplemental-metadata"
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?(\.[^.]*)", re.DOTALL)


class Sidecar(NamedTuple):
    name: str
    ending: str  # what follows the video's stem, or its whole name
    follows_name: bool
    is_copied: bool = True  # or else it is of an unknown kind, and is only reported


class SidecarPlan(NamedTuple):
    copies: list[SidecarCopy]
    orphans: list[str]  # sidecars that stay without their video, and that the primary does not get


class SidecarPlanner:
    """It lists each directory once."""

    def __init__(self) -> None:
        self._list_sidecars = cache(_list_sidecars)

    def plan_copies(self, copy: Path, primary: Path, is_same_timeline: bool) -> SidecarPlan:
        """Raises `RefusedError` if a sidecar of `copy` cannot safely go to `primary`."""
        plan = SidecarPlan([], [])
        for sidecar in self._list_sidecars(copy.parent).get(fold(copy.name), ()):
            source = copy.with_name(sidecar.name)
            prefix = primary.name if sidecar.follows_name else primary.stem
            target = primary.with_name(prefix + sidecar.ending)
            if os.path.lexists(target):
                if not _has_same_bytes(source, target):
                    _require_untimed(source, target)
                    plan.orphans.append(str(source))
            elif not sidecar.is_copied:
                plan.orphans.append(str(source))
            elif _TIMED.search(source.name) and not is_same_timeline:
                raise RefusedError(f"its {source.name} would be out of step with the keeper")
            elif bundle := find_bundle(str(target)):
                raise RefusedError(f"its {source.name} would have to be written {bundle}")
            else:
                restrictions = read_own_restrictions(source) | read_restrictions(target.parent)
                _require_no_new_readers(source, restrictions)
                plan.copies.append(SidecarCopy(str(source), str(target)))
        return plan


def is_conflict(first: SidecarCopy, second: SidecarCopy) -> bool:
    """Return whether two copies to one target differ. Raises `RefusedError` for timed ones."""
    if _has_same_bytes(Path(first.source), Path(second.source)):
        return False
    _require_untimed(Path(second.source), Path(first.target))
    return True


def copy_sidecar(sidecar: SidecarCopy) -> None:
    source, target = Path(sidecar.source), Path(sidecar.target)
    if os.path.lexists(target):  # written for another copy, since the plan was made
        if not _has_same_bytes(source, target):
            raise RefusedError(f"its {source.name} differs from the keeper's {target.name}")
        return
    draft = target.with_name(f".colorstrip-{os.urandom(6).hex()}.tmp")
    try:
        # The permissions are checked while it is empty, since not every disk can store them.
        draft.touch(0o600, exist_ok=False)
        with suppress(OSError, AttributeError):
            os.chown(draft, -1, source.stat().st_gid)
            os.chown(draft, source.stat().st_uid, -1)
        with draft.open("wb") as writer, source.open("rb") as reader:
            shutil.copystat(source, draft)
            _require_no_new_readers(source, read_restrictions(draft))
            shutil.copyfileobj(reader, writer)
            writer.flush()
            os.fsync(writer.fileno())
        shutil.copystat(source, draft)
        rename_to_new(draft, target)
        sync_path(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def remove_sidecar_copy(sidecar: SidecarCopy) -> None:
    """Remove the primary's copy of a sidecar, if the source still exists with the same bytes."""
    source, target = Path(sidecar.source), Path(sidecar.target)
    with suppress(OSError):
        if _has_same_bytes(source, target) and not source.samefile(target):
            target.unlink()


def _require_no_new_readers(source: Path, restrictions: Restrictions) -> None:
    if admits_more_readers(restrictions, read_restrictions(source)):
        raise RefusedError(f"a copy of its {source.name} would be readable by more users")


def _require_untimed(source: Path, target: Path) -> None:
    if _TIMED.search(source.name):
        raise RefusedError(f"its {source.name} differs from the keeper's {target.name}")


def _has_same_bytes(first: Path, second: Path) -> bool:
    return filecmp.cmp(first, second, shallow=False)


def _list_sidecars(directory: Path) -> dict[str, list[Sidecar]]:
    """Return the sidecars in `directory`, by the folded name of their video."""
    with os.scandir(directory) as listing:
        names = sorted(entry.name for entry in listing if entry.is_file())
    copied_names = {name for name in names if _TIMED.search(name) or _DESCRIPTIVE.search(name)}
    owners: dict[str, list[str]] = defaultdict(list)  # by their name, and by their stem
    for name in map(fold, set(names) - copied_names):
        owners[name].append(name)
        owners[Path(name).stem].append(name)
    takeout_names = sorted(map(_convert_to_takeout_key, set(names) - copied_names))
    sidecars = defaultdict(list)
    for name in names:
        if takeout_owners := list(_find_takeout_owners(name, takeout_names)):
            ending = _TAKEOUT_INFIX * (".supp" in name.lower()) + ".json"
            for owner in takeout_owners:
                sidecars[owner].append(Sidecar(name, ending, True))
        elif suffix_of(name) not in VIDEO_SUFFIXES:
            for owner, sidecar in _find_owners(name, owners, name in copied_names):
                sidecars[owner].append(sidecar)
    return sidecars


def _find_owners(
    name: str, owners: dict[str, list[str]], is_copied: bool
) -> Iterator[tuple[str, Sidecar]]:
    """`ad.v2.en.srt` belongs to `ad.v2.mp4` if that exists, and otherwise to `ad.mp4`."""
    prefix = _ARTWORK_SUFFIX.sub(".", name)
    while prefix := prefix.rpartition(".")[0]:
        if matches := [owner for owner in owners.get(fold(prefix), ()) if owner != fold(name)]:
            for owner in matches:
                yield owner, Sidecar(name, name[len(prefix) :], owner == fold(prefix), is_copied)
            return


def _convert_to_takeout_key(name: str) -> tuple[str, str, str]:
    """Return the number and the untruncated JSON stem that Takeout gives a file, and its name."""
    match = _NUMBERED.fullmatch(folded := fold(name))
    stem, number, suffix = match.groups("") if match else (folded, "", "")
    return number, stem.removesuffix("-edited") + suffix + _TAKEOUT_INFIX, folded


def _find_takeout_owners(name: str, takeout_keys: list[tuple[str, str, str]]) -> Iterator[str]:
    """Yield the files that a Takeout JSON file describes. `takeout_keys` is sorted."""
    match = _NUMBERED.fullmatch(fold(name))
    if not match or match[3] != ".json":
        return
    stem, number, _ = match.groups("")
    is_truncated = len(os.fsencode(stem)) >= _TAKEOUT_NAME_LENGTH
    start = bisect_left(takeout_keys, (number, stem))
    candidates = (takeout_keys[index] for index in range(start, len(takeout_keys)))
    for _, full_stem, owner in takewhile(
        lambda key: key[0] == number and key[1].startswith(stem), candidates
    ):
        if len(stem) >= len(full_stem) - len(_TAKEOUT_INFIX) or (
            is_truncated and Path(owner).stem != stem
        ):
            yield owner
