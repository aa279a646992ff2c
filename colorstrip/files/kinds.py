"""Which names and first bytes mark a video, and which mark litter."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from colorstrip.files import archives
from colorstrip.files.sources import open_bytes

QUARANTINE = ".colorstrip-quarantine"


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


# A file so named that gives no picture is listed as unreadable.
VIDEO_SUFFIXES = _suffixes(
    "3g2 3gp asf avi divx dv dvr-ms f4v flv h264 h265 hevc insv ivf lrv m1v m2t m2ts m2v m4v mkv "
    "mov mp4 mpe mpeg mpg mxf nut ogm ogv qt rm rmvb vob vro webm wmv wtv xvid y4m"
)
IMAGE_SUFFIXES = _suffixes("avif bmp jfif jpe jpeg jpg png tif tiff webp")
ANIMATION_SUFFIXES = _suffixes("apng gif png webp")  # videos if they have several frames
# These are never opened, but to see whether a picture moves.
# Any other name, `.ts` included, is judged by the file's first bytes.
OTHER_SUFFIXES = _suffixes(
    "3fr arw avif bmp cr2 cr3 dng gif heic heif ico jpeg jpg jxl nef orf png psd raf rw2 svg tbn "
    "thm tif tiff webp "
    "aac aax ac3 aif aiff ape flac m4a m4b m4p m4r mka mp3 oga ogg opus wav wma "
    "aae ass cue idx m3u m3u8 nfo smi srt ssa sub sup vtt xmp bdmv bup clpi ifo mpls "
    "c cpp css csv doc docx epub h htm html ini java js json jsonl log md pdf ppt pptx py pyc "
    "toml txt xls xlsx xml yaml yml "
    "7z db db-shm db-wal dll dmg exe gz iso rar so sqlite tar torrent xz zip "
    "!qb !ut crdownload part partial tmp"
)
# In lower case: thumbnails, bins, snapshots and the like, whose videos are not the user's own.
_LITTER_FOLDERS = re.compile(
    r"@(eadir|recycle|recently-snapshot|sharebin|sharesnap|tmp|transcode)|#(recycle|snapshot)"
    r"|\.@__(thumb|qini)|\.?\$recycle\.bin|recycler|\.recycle|system volume information"
    r"|lost\+found|__macosx|\.(trash(es|-\d+)?|appledouble|temporaryitems|fseventsd|wdmc)"
    r"|\.(spotlight|documentrevisions)-v100|\.(snapshots?|zfs|stversions|thumbnails|git)"
    rf"|node_modules|{re.escape(QUARANTINE)}"
)
_SIGNATURES = re.compile(
    rb"....(ftyp(?!M4[ABP] |heic|heix|mif1|avif|crx )|moov|mdat)"  # MP4
    rb"|\0...(wide|free|skip)"  # old QuickTime
    rb"|\x1a\x45\xdf\xa3|RIFF....AVI |FLV\x01|\x30\x26\xb2\x75|\.RMF\0|DKIF\0|YUV4MPEG2 "
    rb"|OggS.{24,300}theora|\x06\x0e\x2b\x34|\x1f\x07\x00[\x3f\xbf]|\0\0\x01[\xba\xb3]"
    rb"|RIFF....CDXA|nut/multimedia container\0"
    # Transport streams: a sync byte in every packet, from wherever the recording began.
    rb"|(?=.*\0).{0,203}(\x47.{187}){6}|(?=.*\0).{0,191}(\x47.{191}){6}",
    re.DOTALL,
)
_HEAD_BYTES = 2048


class Sieve(NamedTuple):
    """Which files a scan takes."""

    suffixes: frozenset[str]
    is_animated: Callable[[str], bool] | None = None

    def by_name(self, name: str) -> bool | None:
        """None where only its bytes can tell."""
        if is_litter_file(name):
            return False
        if (suffix := suffix_of(name)) in self.suffixes:
            return True
        return None if suffix in ANIMATION_SUFFIXES or suffix not in OTHER_SUFFIXES else False

    def takes(self, name: str, path: str) -> bool:
        if (wanted := self.by_name(name)) is not None:
            return wanted
        return (
            self.moves(path) if suffix_of(name) in ANIMATION_SUFFIXES else starts_like_video(path)
        )

    def moves(self, path: str) -> bool:
        named_so = suffix_of(path) in ANIMATION_SUFFIXES
        return named_so and self.is_animated is not None and self.is_animated(path)


def suffix_of(name: str) -> str:
    dot = name.rfind(".")
    return name[dot:].lower() if dot >= 0 else ""


def kind_of(path: str) -> str:
    return "image" if suffix_of(path) in IMAGE_SUFFIXES else "video"


def is_archive(name: str) -> bool:
    return suffix_of(name) == archives.SUFFIX and not is_litter_file(name)


def is_litter_folder(name: str) -> bool:
    return _LITTER_FOLDERS.fullmatch(name.lower()) is not None


def is_litter_file(name: str) -> bool:
    """The companions that macOS leaves beside files on other systems' disks."""
    return name.startswith("._")


def in_quarantine(path: str) -> bool:
    return f"{os.sep}{QUARANTINE}{os.sep}" in path + os.sep


def starts_like_video(path: str) -> bool:
    """For a regular file whose name does not tell."""
    with open_bytes(path) as source:
        return _SIGNATURES.match(source.read(_HEAD_BYTES)) is not None
