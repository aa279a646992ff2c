"""What a store holds: films, which belong to content, and the files that point at them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from colorstrip.model.arrays import Floats, Ints, Pixels


@dataclass(frozen=True)
class SoundFormat:
    codec: str
    channels: int
    sample_rate: int
    bit_rate: int  # 0 where the file does not say
    lossless: bool
    seconds: float  # 0 where the file does not say


@dataclass(frozen=True)
class Facts:
    """What is known of a film besides its arrays. Every value survives a trip through JSON."""

    duration: float
    width: int  # as displayed: after rotation, in square pixels
    height: int
    kind: Literal["video", "image", "strip"] = "video"
    frame_rate: float = 0.0
    codec: str = ""
    hdr: bool = False
    sound: list[str] = field(default_factory=list)  # one language tag a track, "" if untagged
    subtitles: list[str] = field(default_factory=list)
    plan: str = ""  # which frames were decoded
    damaged: bool = False
    method: int = 1  # the version of the method that made the fingerprint
    captured: str = ""  # the date in its tags, as they give it
    place: str = ""  # ISO 6709, such as +48.8577+002.2950/
    camera: str = ""
    sound_formats: list[SoundFormat] = field(default_factory=list)  # one for each track
    extras: list[str] = field(default_factory=list)  # its other parts, such as "chapters"


@dataclass(frozen=True, eq=False)
class Film:
    """The fingerprint of one content."""

    id: str  # lower-case hex, derived from the content
    facts: Facts
    strip: Pixels  # (256, 3) sRGB
    vectors: dict[str, Floats]  # 64 values in 0..1 under each name in `fields.VECTORS`
    track: bytes  # see `fingerprint.packing`; empty for an imported strip
    moments: Ints  # (n, 64) int8, each about 127 long; see `fingerprint.moments`
    thumbnail: bytes  # JPEG; empty for an imported strip
    decoder: str = ""  # the kind of GPU that decoded it, if one did; never stored


class File(NamedTuple):
    """One path on one machine. A tuple, because a scan holds one for every file in a library."""

    host: str  # empty for a URL
    path: str  # absolute, as `os.fsdecode` gives it, or a URL
    film: str  # id of the content; no film is stored under it when `failure` is set
    size: int
    modified_ns: int
    inode: str = ""  # the same for links to one file on one host; see also `files.status`
    digest: str = ""  # of every byte; taken only when another file may be identical
    failure: str = ""  # why the content gives no fingerprint
    catalogue_id: str = ""  # the user's own id, from a manifest
    offline: bool = False  # its drive was away when a scan last looked
    changed_ns: int = 0  # when its inode last changed; shows an edit that kept size and date
