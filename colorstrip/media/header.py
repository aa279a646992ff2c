"""What a file says of itself before its packets are read: tags, tracks and side data."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import av
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer
from av.stream import Disposition, Stream

from colorstrip.model.records import SoundFormat

type Tag = tuple[str, str]  # a name in lower case, and its value

# What muxers and encoders write about themselves, or about what any reader can measure.
_MUXERS_OWN = re.compile(
    r"encoder(_options|_settings)?|software|major_brand|minor_version|compatible_brands|vendor_id"
    r"|(duration|bps|number_of_(frames|bytes)|_statistics_\w+|source_id)(-\w+)?|alpha_mode|itunsmpb"
    r"|wmfsdk\w+|isvbr|deviceconformancetemplate|vbr peak|buffer average|variant_bitrate"
    r"|has(metadata|video|audio|keyframes|cuepoints)|last(keyframe)?(timestamp|location)"
    r"|(data|video|audio|file)size|metadata(creator|date)|canseektoend|audiodelay"
)
_STOCK_HANDLER = re.compile(
    r"handle|core media|gpac|iso media|mainconcept|l-smash|bento|^(video|sound|audio)$", re.I
)
_DATING_MUXERS = re.compile(r"^(HandBrake |libebml |ISO Media file produced by Google)")
_SYNONYMS = {
    "location-eng": "location",
    "com.apple.quicktime.location.iso6709": "location",
    "com.apple.quicktime.make": "make",
    "com.apple.quicktime.model": "model",
    "com.android.manufacturer": "make",
    "com.android.model": "model",
    "handler_name": "title",
}
_ROLES = (
    Disposition.forced
    | Disposition.comment
    | Disposition.hearing_impaired
    | Disposition.visual_impaired
)
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d\.\d+)")
_COORDINATE = re.compile(r"[+-]\d+(?:\.\d*)?")
# Side data that only steers a decoder or a display, and that the picture itself accounts for.
_CODING_DATA = frozenset(
    ("PANSCAN", "AFD", "DISPLAYMATRIX", "VIDEO_ENC_PARAMS", "FILM_GRAIN_PARAMS", "GOP_TIMECODE")
)
# The first bytes of the ids under which x264, x265, FFmpeg's and Apple's encoders sign a stream.
_SIGNATURES = tuple(map(bytes.fromhex, ("dc45e9bd", "2ca2de09", "59948b28", "47564adc")))
CAPTIONS = "captions"
_SIDE_DATA_NAMES = {
    "A53_CC": CAPTIONS,
    "STEREO3D": "3D flags",
    "SPHERICAL": "360 flags",
    "SEI_UNREGISTERED": "camera data",
    "S12M_TIMECODE": "timecode",
}
LOSSLESS_CODECS = ("pcm_s", "pcm_f", "pcm_dvd", "pcm_bluray", "flac", "alac", "truehd", "mlp")


class Capture(NamedTuple):
    date: str
    place: str
    camera: str


def read_tags(container: InputContainer) -> set[Tag]:
    """Of the file and its streams, spelled so that a change of container leaves them equal."""
    tags = set(_clean(container.metadata))
    for stream in container.streams:
        for name, value in _clean(stream.metadata):
            if name in ("title", "language"):
                name = f"{stream.type} {name}"
            if name not in ("video language", "data language") and stream.type != "attachment":
                tags.add((name, value))
        if roles := stream.disposition & _ROLES:
            tags.add((f"{stream.type} role", str(roles.name)))
    return tags


def is_muxer_tag(name: str) -> bool:
    """Return whether a tag describes the program that wrote the file, or its statistics."""
    return _MUXERS_OWN.fullmatch(name.lower()) is not None


def is_dated_by_muxer(container: InputContainer) -> bool:
    writers = (container.metadata, *(stream.metadata for stream in container.streams))
    return any(_DATING_MUXERS.search(value) for tags in writers for value in tags.values())


def capture_of(tags: set[Tag]) -> Capture:
    named = dict(sorted(tags, reverse=True))  # of several dates, the earliest
    date = named.get("com.apple.quicktime.creationdate") or named.get("creation_time", "")
    camera = " ".join(filter(None, (named.get("make"), named.get("model"))))
    return Capture(date, named.get("location", ""), camera)


def sound_format(stream: av.AudioStream) -> SoundFormat:
    seconds = round(float((stream.duration or 0) * (stream.time_base or 0)), 3)
    if not seconds and (clock := _CLOCK.match(stream.metadata.get("DURATION", ""))):  # Matroska
        seconds = round(3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3]), 3)
    if (codec := stream.codec_context) is None:
        return SoundFormat("unknown", 0, 0, 0, False, seconds)
    name = codec.codec.canonical_name
    lossless = name.startswith(LOSSLESS_CODECS) or "DTS-HD MA" in (stream.profile or "")
    channels = codec.layout.nb_channels
    return SoundFormat(name, channels, codec.sample_rate, codec.bit_rate or 0, lossless, seconds)


def stream_role(stream: Stream) -> str:
    """In a few words, what a stream is that is not the film, its sound or its subtitles."""
    if stream.disposition & Disposition.attached_pic:
        return "cover"
    roles = {"video": "second video stream", "attachment": "attachment"}
    return roles.get(stream.type, "data track")


def has_transparency(stream: av.VideoStream) -> bool:
    layout = stream.codec_context.format
    beside = {name.lower(): value for name, value in stream.metadata.items()}.get("alpha_mode")
    if beside == "1" and stream.codec_context.codec.canonical_name in ("vp8", "vp9"):
        return True
    return any(part.is_alpha for part in (layout.components if layout else ()))


def side_data(frame: av.VideoFrame) -> Iterator[tuple[str, bytes]]:
    """What rides with a frame, by name. A kind that is not known here comes under FFmpeg's name."""
    # `frame.side_data` would tie the frame into a cycle, which only the collector frees.
    for data in SideDataContainer(frame)[:]:  # type: ignore[call-arg]
        if (name := data.type.name) not in _CODING_DATA:
            content = bytes(data)
            if name == "A53_CC":
                content = extract_caption_bytes(content)
            if content and not (name == "SEI_UNREGISTERED" and content.startswith(_SIGNATURES)):
                yield _SIDE_DATA_NAMES.get(name, name.lower().replace("_", " ")), content


def list_extras(container: InputContainer, main: av.VideoStream, frame: av.VideoFrame) -> list[str]:
    """The names of what it has besides picture, sound and subtitles. `frame` is its first."""
    others = (s for s in container.streams if s is not main and s.type not in ("audio", "subtitle"))
    names = {*map(stream_role, others), *(name for name, _ in side_data(frame))}
    names.update(f"{name} tag" for name, _ in read_tags(container))
    if container.chapters():
        names.add("chapters")
    if has_transparency(main):
        names.add("transparency")
    return sorted(names)


def _clean(metadata: Mapping[str, str]) -> Iterator[Tag]:
    for name, value in metadata.items():
        name, value = name.lower(), value.strip()
        stock = name == "handler_name" and _STOCK_HANDLER.search(value)
        if value in ("", "und") or stock or is_muxer_tag(name):
            continue
        name = _SYNONYMS.get(name, name)
        if name == "location" and (numbers := _COORDINATE.findall(value)):
            value = "".join(f"{float(number):+.4f}" for number in numbers)
        elif name == "creation_time":
            value = value.replace(" ", "T").removesuffix("Z").removesuffix(".000000")
        yield name, value


def extract_caption_bytes(triples: bytes) -> bytes:
    """Return the byte pairs of the valid ATSC `triples`, without padding."""
    pairs = (triples[at + 1 : at + 3] for at in range(0, len(triples), 3) if triples[at] & 4)
    return b"".join(pair for pair in pairs if pair not in (b"\x80\x80", b"\0\0"))
