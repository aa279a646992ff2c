"""Files that belong to something, which would break without them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from colorstrip.files.paths import stored_path
from colorstrip.files.spelling import fold

# Applications name their packages by a suffix, and most of those suffixes say what they are.
_PACKAGE = re.compile(
    r".+\.(\w*(library|bundle|proj|project|package)|app|band|cmrec|dra|key|logicx"
    r"|lrdata|pvt|rdc|screenflow|theater)|iphoto library|imovie (events|projects)(\.localized)?"
    # The transcodes that Plex and Immich manage, and the media directories of applications.
    r"|plex versions|plex media server|encoded-video|itunes media|avid mediafiles"
)
_PROJECT_FILE = re.compile(
    r".+\.(aepx?|avb|avp|drp|fcp|fcpxml|kdenlive|lrcat|mlt|osp|prel|prproj|tscproj|veg|wfp|wlmp)"
)
PROJECT_LEVELS = 2  # a project's file lies beside its footage, or beside its folder of footage
_DISC_OR_CARD = re.compile(
    r"/(bdmv|bdav|video_ts|hvdvd_ts|dvd_rtav|mpegav|avchd|m4root|xdroot|bpav|pxroot|mp_root"
    r"|sd_video|pana_grp|contents/(video|proxy|clips\d+)|dcim/\d{3}\w{5})/"
)
_DISC_INDEX = re.compile(r"(video_ts|vts_\d\d_0)\.ifo")
_LIVE_PHOTOS = (".heic", ".heif", ".hif")
_PHOTOS = (".jpg", ".jpeg", ".dng")  # beside a longer video, such a picture is its poster
LONGEST_LIVE_PHOTO = 15.0  # seconds
# What is left of a name when the number of its part is taken out is the name of its set.
_PART_NUMBER = re.compile(
    r"^g(?:opr|[phxl]\d\d)(?=\d{4}\.)"
    r"|(?<=^vts_\d\d_)\d"
    r"|(?<![a-z])(?:cd|dvd|dis[ck]|part|pt|reel|chapter)[ ._-]?\d{1,3}(?!\d)"
    r"|(?<!\d)\d{1,2} ?of ?\d{1,2}(?!\d)"
    r"|(?<=\d{4})_0\d{1,2}(?=\.\w+$)"
)


class Ownership:
    """Lists each folder once, so make one for each plan."""

    def __init__(self, links: Mapping[str, Sequence[str]]) -> None:
        """`links` gives the symbolic links that scans have seen, by their target."""
        self._links = links
        self._names = cache(_list_names)
        self._sets = cache(self._find_sets)
        self._has_project = cache(lambda folder: self._holds(folder, _PROJECT_FILE))

    def owner(self, path: str, seconds: float) -> str:
        """What a video of this length belongs to, as the end of "it is ...", or else nothing."""
        file = Path(path)
        if bundle := find_bundle(path):
            return bundle
        if any(map(self._has_project, file.parents[:PROJECT_LEVELS])):
            return "in the folder of an editing project"
        if file.suffix.lower() == ".vob" and self._holds(file.parent, _DISC_INDEX):
            return "inside a disc structure"
        photos = _LIVE_PHOTOS + (_PHOTOS if seconds <= LONGEST_LIVE_PHOTO else ())
        if any(fold(file.stem) + suffix in self._names(file.parent) for suffix in photos):
            return "the video half of a live photo"
        for link in self._links.get(path, ()):
            if stored_path(link) == path:
                return f"the target of the link {link}"
        return ""

    def other_parts(self, path: str) -> list[str]:
        """The rest of its set, such as a camera's other chapter files."""
        file = Path(path)
        parts = self._sets(file.parent).get(_set_name(file.name), [])
        return [str(file.with_name(name)) for name in parts if name != file.name]

    def _holds(self, folder: Path, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, self._names(folder)))

    def _find_sets(self, folder: Path) -> dict[str, list[str]]:
        sets = defaultdict(list)
        for name in self._names(folder).values():
            if set_name := _set_name(name):
                sets[set_name].append(name)
        return sets


def find_bundle(path: str) -> str:
    """Return "inside ..." if a program or a device manages a directory above `path`, or ""."""
    for directory in Path(path).parents:
        if _PACKAGE.fullmatch(directory.name.lower()):
            return f"inside the library or project {directory.name}"
    is_disc_or_card = _DISC_OR_CARD.search(Path(path).as_posix().lower())
    return "inside a disc or camera card structure" if is_disc_or_card else ""


def is_part_name(path: str) -> bool:
    return bool(_set_name(Path(path).name))


def _set_name(name: str) -> str:
    unnumbered, numbers = _PART_NUMBER.subn("#", fold(name))
    return unnumbered if numbers else ""


def _list_names(folder: Path) -> dict[str, str]:
    """Each name in a folder, by its folded spelling. A folder that cannot be listed shows none."""
    try:
        return {fold(entry.name): entry.name for entry in folder.iterdir()}
    except OSError:
        return {}
