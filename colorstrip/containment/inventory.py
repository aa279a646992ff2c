"""Lists everything in a file, and finds what one file has that another lacks.

It reads every packet and every container structure, and decodes only the first frame.
"""

import os
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import xxhash

from colorstrip.containment.accounting import (
    MAX_AUDIO_PADDING_SECONDS,
    ByteAccount,
    ExposedData,
    OpaqueData,
    hash_bytes,
)
from colorstrip.containment.bitstream import (
    MAX_CONFIGURATION_SIZE,
    USER_DATA,
    create_bitstream_parser,
)
from colorstrip.containment.containers import inspect_container
from colorstrip.containment.containers.codec_headers import inspect_vorbis_headers
from colorstrip.containment.intervals import MappedInterval
from colorstrip.containment.subtitles import Cue, add_track_styling, find_missing_cues, parse_cue
from colorstrip.files.sources import open_bytes
from colorstrip.media.demuxer import (
    AudioParameters,
    DemuxedPacket,
    Demuxer,
    StreamInfo,
    VideoParameters,
    open_demuxer,
)
from colorstrip.media.header import CAPTIONS, Tag, is_muxer_tag
from colorstrip.model.errors import UnreadableError
from colorstrip.results import Difference

_OBJECT_AUDIO_PROFILE = re.compile(r"Atmos|DTS:X")
_TIMECODE_SAMPLE_SIZE = 4
_MAX_AAC_CONFIGURATION_SIZE = 10
# What may follow the title in a sample of a chapter track: a box that names the text encoding.
_CHAPTER_SUFFIXES = (b"", b"\0\0\0\x0cencd\0\0\1\0")


class AudioTrack(NamedTuple):
    digest: str  # of its packets
    start: float  # seconds from the first frame
    parameters: AudioParameters
    language: str


@dataclass
class Inventory:
    path: str
    video: VideoParameters
    first_frame_time: float  # its timestamp, in seconds
    tags: set[Tag]
    is_dated_by_muxer: bool  # `creation_time` is when the file was written, not recorded
    chapters: list[Cue]
    frames_digest: str = ""  # of the coded frames, which is the same in every container
    duration: float = 0.0  # from the first video packet to the last
    captions: bytes = b""
    audio: list[AudioTrack] = field(default_factory=list)
    subtitles: list[list[Cue]] = field(default_factory=list)
    opaque: OpaqueData = field(default_factory=OpaqueData)
    packet_hashes: array[int] = field(default_factory=lambda: array("Q"))
    hidden_frame_count: int = 0
    hidden_packet_hashes: list[int] = field(default_factory=list)  # excluded by an edit list
    is_damaged: bool = False


def read_inventory(path: str) -> Inventory:
    exposed = ExposedData(path)
    with open_demuxer(path) as demuxer:
        inventory = _create_inventory(path, demuxer)
        readers = [
            _READERS.get(stream.role, _OpaqueStreamReader)(demuxer, index, inventory, exposed)
            for index, stream in enumerate(demuxer.streams)
        ]
        _add_exposed_values(demuxer, exposed)
        for packet in demuxer.read_packets():
            readers[packet.stream_index].add_packet(packet)
        for reader in readers:
            reader.finish()
    try:
        with open_bytes(path) as file:
            account = ByteAccount(file, file.seek(0, os.SEEK_END), exposed, inventory.opaque)
            inspect_container(account, demuxer.format)
    except OSError as error:
        raise UnreadableError.from_system(error) from error
    inventory.is_damaged |= demuxer.is_damaged or account.is_damaged
    return inventory


def find_missing_data(
    primary: Inventory, copy: Inventory, intervals: Sequence[MappedInterval], tolerance: float
) -> Iterator[Difference]:
    """Yield what `copy` has and `primary` lacks, apart from decoded frames and audio.

    `tolerance` is the error of `intervals`, in seconds.
    """
    for track in copy.subtitles:
        candidates = (
            find_missing_cues(primary_track, track, intervals, tolerance)
            for primary_track in primary.subtitles or [[]]
        )
        if cues := min(candidates, key=len):
            start, end = max(cues[0].start, 0), max(cues[-1].start + cues[-1].duration, 0)
            yield Difference("subtitles", (round(start, 3), round(end, 3)))
    if copy.captions not in primary.captions:
        yield Difference("subtitles", what=CAPTIONS)
    if find_missing_cues(primary.chapters, copy.chapters, intervals, tolerance):
        yield Difference("stream", what="chapters")
    if copy.video.has_alpha and copy.frames_digest != primary.frames_digest:
        yield Difference("stream", what="transparency")
    if not np.isin(np.array(copy.hidden_packet_hashes, np.uint64), primary.packet_hashes).all():
        yield Difference("footage", what="packets hidden by an edit list")
    for kind, name in sorted(copy.opaque.find_missing_from(primary.opaque)):
        yield Difference(kind, what=name)
    for name in sorted({name for name, _ in _find_missing_tags(primary, copy)}):
        yield Difference("stream" if name == "timecode" else "metadata", what=f"{name} tag")


def _find_missing_tags(primary: Inventory, copy: Inventory) -> set[Tag]:
    """A date that a muxer wrote after the primary's earliest date is not the user's data."""
    dates = [value for name, value in primary.tags if name == "creation_time"]
    return {
        (name, value)
        for name, value in copy.tags - primary.tags
        if not (copy.is_dated_by_muxer and name == "creation_time" and dates and value > min(dates))
    }


def _create_inventory(path: str, demuxer: Demuxer) -> Inventory:
    chapters = [
        Cue(
            start - demuxer.first_frame_time,
            0.0,
            repr(sorted((key.lower(), value) for key, value in tags.items() if value)).encode(),
        )
        for start, tags in demuxer.chapters
    ]
    inventory = Inventory(
        path,
        demuxer.video,
        demuxer.first_frame_time,
        demuxer.tags,
        demuxer.is_dated_by_muxer,
        chapters,
    )
    # The decoder attaches container-level data, such as HDR and 360 metadata, to each frame.
    for name, data in demuxer.first_frame_side_data:
        if name not in (CAPTIONS, USER_DATA):  # the bitstream parser has read all of these
            inventory.opaque.add(name, data, "metadata" if name.endswith("flags") else "stream")
    return inventory


def _add_exposed_values(demuxer: Demuxer, exposed: ExposedData) -> None:
    chapter_tags = (tags for _, tags in demuxer.chapters)
    stream_tags = (stream.metadata for stream in demuxer.streams)
    for tags in (demuxer.metadata, *stream_tags, *chapter_tags):
        # The value of a muxer's tag is not compared, so it must not hide binary data.
        values = [
            text for name, text in tags.items() if text.isprintable() or not is_muxer_tag(name)
        ]
        # FFmpeg joins the values of a repeated tag with semicolons.
        for text in (*tags, *values, *(part for value in values for part in value.split(";"))):
            exposed.add_value(text.encode("utf-8", "surrogateescape"))
    for stream in demuxer.streams:
        exposed.add_value(stream.extradata)
        if stream.codec == "alac":  # FFmpeg prepends a box header, which Matroska does not store
            exposed.add_value(stream.extradata[12:])


class _StreamReader:
    """Adds the packets of one stream to an inventory."""

    def __init__(
        self, demuxer: Demuxer, index: int, inventory: Inventory, exposed: ExposedData
    ) -> None:
        self._demuxer, self._index = demuxer, index
        self._stream: StreamInfo = demuxer.streams[index]
        self._inventory, self._opaque, self._exposed = inventory, inventory.opaque, exposed
        self._byte_count = 0
        self._first_time, self._last_time = float("inf"), float("-inf")
        self._hidden_packets: list[tuple[int, float]] = []  # hash and duration
        self._hasher = xxhash.xxh3_128()
        self._start()

    def add_packet(self, packet: DemuxedPacket) -> None:
        self._byte_count += len(packet.data)
        self._first_time = min(self._first_time, packet.time)
        self._last_time = max(self._last_time, packet.time)
        self._exposed.packet_positions.append(packet.position)
        self._inventory.packet_hashes.append(packet_hash := hash_bytes(packet.data))
        if packet.is_hidden:
            self._hidden_packets.append((packet_hash, packet.duration))
        for name, data in packet.side_data:
            self._add_side_data(name, data)
        self._add_content(packet)

    def finish(self) -> None:
        if self._byte_count:
            self._exposed.byte_counts[self._stream.id] += self._byte_count
        if self._byte_count and self._demuxer.format == "mov":
            samples = self._demuxer.list_samples(self._index)
            self._exposed.sample_ranges += [(start, start + size) for start, size, _ in samples]
        self._finish_content()

    def _start(self) -> None:
        """Account for the stream's header."""

    def _add_side_data(self, name: str, data: bytes) -> None:
        self._opaque.add(name.replace("_", " "), data, "stream")

    def _add_content(self, packet: DemuxedPacket) -> None:
        self._hasher.update(packet.data)

    def _finish_content(self) -> None:
        raise NotImplementedError

    def _add_hidden_packets(self) -> None:
        self._inventory.hidden_packet_hashes += [value for value, _ in self._hidden_packets]


class _VideoReader(_StreamReader):
    def _start(self) -> None:
        self._parser = create_bitstream_parser(self._stream.codec, self._opaque)
        self._parser.add_configuration(self._stream.extradata)

    def _add_side_data(self, name: str, data: bytes) -> None:
        if name == "new_extradata":
            self._exposed.add_value(data)
            self._parser.add_configuration(data)
        else:
            super()._add_side_data(name, data)

    def _add_content(self, packet: DemuxedPacket) -> None:
        self._parser.add_packet(packet.data, packet.time)

    def _finish_content(self) -> None:
        inventory = self._inventory
        inventory.frames_digest = self._parser.get_frames_digest()
        inventory.captions = self._parser.get_captions()
        inventory.duration = self._last_time - self._first_time
        inventory.hidden_frame_count = len(self._hidden_packets)
        inventory.is_damaged |= self._parser.is_damaged
        self._add_hidden_packets()


class _AudioReader(_StreamReader):
    def _start(self) -> None:
        self._add_configuration(self._stream.extradata)

    def _add_side_data(self, name: str, data: bytes) -> None:
        if name == "new_extradata":
            self._exposed.add_value(data)
            self._add_configuration(data)
        else:
            super()._add_side_data(name, data)

    def _add_configuration(self, extradata: bytes) -> None:
        # Without a channel configuration, AAC describes its channels at length.
        is_short = self._stream.codec == "aac" and int.from_bytes(extradata[1:2]) & 0x78
        if self._stream.codec == "vorbis":
            inspect_vorbis_headers(extradata, self._opaque)
        elif len(extradata) > (_MAX_AAC_CONFIGURATION_SIZE if is_short else MAX_CONFIGURATION_SIZE):
            self._opaque.add("codec configuration", extradata)

    def _finish_content(self) -> None:
        stream, parameters = self._stream, self._stream.audio
        assert parameters
        start = duration = 0.0
        if self._byte_count:
            first_time = self._first_time if stream.start_time is None else stream.start_time
            start = first_time - self._inventory.first_frame_time
            duration = self._last_time - first_time
        declared = parameters.format
        bit_rate = round(self._byte_count * 8 / duration) if duration > 0 else declared.bit_rate
        measured = parameters._replace(
            format=replace(declared, bit_rate=bit_rate, seconds=duration)
        )
        language = stream.metadata.get("language", "")
        self._inventory.audio.append(
            AudioTrack(self._hasher.hexdigest(), start, measured, language)
        )
        if _OBJECT_AUDIO_PROFILE.search(parameters.profile):  # the decoder drops the objects
            self._opaque.add("object audio", self._hasher.digest(), "sound")
        if sum(seconds for _, seconds in self._hidden_packets) > MAX_AUDIO_PADDING_SECONDS:
            self._add_hidden_packets()


class _SubtitleReader(_StreamReader):
    def _start(self) -> None:
        self._cues: list[Cue] = []

    def _add_side_data(self, name: str, data: bytes) -> None:
        """It is part of the cue's styling."""

    def _add_content(self, packet: DemuxedPacket) -> None:
        cue = parse_cue(packet, self._stream.codec, self._inventory.first_frame_time)
        if cue.content or cue.styling:
            self._cues.append(cue)

    def _finish_content(self) -> None:
        header = self._demuxer.get_subtitle_header(self._index)
        is_ass = self._stream.codec in ("ass", "ssa")
        add_track_styling(self._stream, self._stream.extradata if is_ass else header, self._opaque)
        if self._cues:
            self._inventory.subtitles.append(self._cues)


class _OpaqueStreamReader(_StreamReader):
    """A data track, cover, attachment or second video stream."""

    def _start(self) -> None:
        self._has_own_content = self._stream.role == "attachment"
        if self._has_own_content:
            self._hasher.update(self._stream.extradata)

    def _add_content(self, packet: DemuxedPacket) -> None:
        super()._add_content(packet)
        self._has_own_content |= not self._is_exposed_elsewhere(packet.data)
        if self._stream.role == "cover":
            self._exposed.add_value(packet.data)

    def _is_exposed_elsewhere(self, data: bytes) -> bool:
        """Return whether a packet is only the timecode tag, a chapter title or DVD navigation."""
        if self._stream.role != "data track":
            return False
        if "timecode" in self._stream.metadata:
            return self._byte_count <= _TIMECODE_SAMPLE_SIZE
        title_end = 2 + int.from_bytes(data[:2])
        return self._stream.codec == "dvd_nav_packet" or (
            2 < title_end <= len(data)
            and data[title_end:] in _CHAPTER_SUFFIXES
            and self._exposed.has_text(data[2:title_end])
        )

    def _finish_content(self) -> None:
        if self._has_own_content:
            self._opaque.add(self._stream.role, self._hasher.digest(), "stream")


_READERS: dict[str, type[_StreamReader]] = {
    "video": _VideoReader,
    "audio": _AudioReader,
    "subtitle": _SubtitleReader,
}
