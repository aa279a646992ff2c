"""Exposes what FFmpeg reads from a file as plain values: streams, tags, chapters and packets."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import AttachmentStream, Discard, Stream
from av.subtitles.codeccontext import SubtitleCodecContext
from av.subtitles.subtitle import AssSubtitle

from colorstrip.media import header
from colorstrip.media.container import format_of, is_animation, open_video
from colorstrip.media.frames import first_frame
from colorstrip.media.packets import Packet, demux_all, stamp_of
from colorstrip.media.picture import displayed_size, orientation_of
from colorstrip.model.records import SoundFormat

START_CODE = b"\0\0\1"
# Packet side data that configures the decoder and carries no content.
_DECODER_SIDE_DATA = frozenset(
    ("palette", "param_change", "skip_samples", "mpegts_stream_id", "prft")
)


class VideoParameters(NamedTuple):
    bit_depth: int
    chroma_ratio: float  # chroma samples per luma sample: 0.25 for 4:2:0, 1 for 4:4:4
    is_interlaced: bool
    has_alpha: bool
    display: tuple[object, ...]  # colour tags, displayed size and orientation


class AudioParameters(NamedTuple):
    format: SoundFormat
    bit_depth: int
    profile: str


class StreamInfo(NamedTuple):
    id: int  # the container's own number for it, such as a PID
    role: str  # "video" for the main stream, "audio", "subtitle", or as `header.stream_role`
    codec: str
    extradata: bytes  # for an attachment, its content
    metadata: dict[str, str]
    start_time: float | None  # seconds
    audio: AudioParameters | None


class SubtitleEvent(NamedTuple):
    text: bytes  # without markup
    markup: bytes  # the fields of an ASS event, from ReadOrder to Text


class DemuxedPacket(NamedTuple):
    stream_index: int
    data: bytes
    position: int  # in the file, or -1 if unknown
    time: float  # seconds
    duration: float
    is_hidden: bool  # an edit list excludes it from playback
    side_data: list[tuple[str, bytes]]
    events: list[SubtitleEvent] | None  # None unless it decodes as a text subtitle


class Sample(NamedTuple):
    """An entry of a container's index."""

    position: int
    size: int
    time: float


class Demuxer:
    def __init__(
        self, container: InputContainer, main: av.VideoStream, frame: av.VideoFrame
    ) -> None:
        """`frame` is the first frame of `main`."""
        self._container = container
        self.format = "animation" if is_animation(container) else format_of(container)
        self.metadata = dict(container.metadata)
        self.tags = header.read_tags(container)
        self.is_dated_by_muxer = header.is_dated_by_muxer(container)
        self.chapters = [
            (float(chapter["start"] * (chapter["time_base"] or 0)), chapter["metadata"])
            for chapter in container.chapters()
        ]
        self.streams = [_describe_stream(stream, stream is main) for stream in container.streams]
        self.video = _describe_video(main, frame)
        self.first_frame_time = frame.time or 0.0
        self.first_frame_side_data = list(header.side_data(frame))
        self.is_damaged = False

    def read_packets(self) -> Iterator[DemuxedPacket]:
        """Yield every packet of every stream, and set `is_damaged` if any is corrupt."""
        errors: list[str] = []
        streams = list(self._container.streams)
        for stream in streams:
            stream.discard = Discard.default  # FFmpeg skips a chapter track by default
        time_bases = [float(stream.time_base or 0) for stream in streams]
        for packet in demux_all(self._container, errors):
            index = packet.stream_index
            self.is_damaged |= packet.is_corrupt
            yield DemuxedPacket(
                index,
                bytes(packet),
                -1 if packet.pos is None else packet.pos,
                stamp_of(packet) * time_bases[index],
                (packet.duration or 0) * time_bases[index],
                packet.is_discard,
                [
                    (side_data.data_type, bytes(side_data))
                    for side_data in packet.iter_sidedata()
                    if side_data.data_type not in _DECODER_SIDE_DATA
                ],
                _decode_subtitle(packet) if self.streams[index].role == "subtitle" else None,
            )
        self.is_damaged |= bool(errors)

    def get_subtitle_header(self, stream_index: int) -> bytes:
        """Return the ASS header of a text subtitle stream, once its packets have been read."""
        codec = self._container.streams[stream_index].codec_context
        return (isinstance(codec, SubtitleCodecContext) and codec.subtitle_header) or b""

    def list_samples(self, stream_index: int) -> list[Sample]:
        return _list_samples(self._container.streams[stream_index])


@contextmanager
def open_demuxer(path: str) -> Iterator[Demuxer]:
    frame = first_frame(path)
    with open_video(path) as (container, main):
        yield Demuxer(container, main, frame)


def list_audio_samples(path: str) -> list[list[Sample]]:
    """List the samples of each audio track of an ISO BMFF file, ignoring its edit lists."""
    with open_video(path, options={"ignore_editlist": "1"}) as (container, _):
        return [_list_samples(stream) for stream in container.streams.audio]


class ParameterSetParser:
    """FFmpeg's strict parser for H.264 or HEVC parameter sets. Pass them in stream order."""

    def __init__(self, codec: str) -> None:
        self._filter = av.BitStreamFilterContext(f"{codec}_metadata", codec)

    def is_fully_parsed(self, nal_unit: bytes) -> bool:
        """Return whether serializing the parsed fields reproduces every byte of `nal_unit`."""
        try:
            packets = self._filter.filter(av.Packet(START_CODE + nal_unit))
        except av.FFmpegError:
            return False
        return b"".join(map(bytes, packets)).endswith(START_CODE + nal_unit)


def _describe_stream(stream: Stream, is_main: bool) -> StreamInfo:
    codec, audio = stream.codec_context, None
    if isinstance(stream, av.AudioStream):
        sample_format = stream.codec_context.format if codec else None
        bit_depth = (codec and codec.bits_per_raw_sample) or (sample_format and sample_format.bits)
        audio = AudioParameters(header.sound_format(stream), bit_depth or 0, stream.profile or "")
    extradata = stream.data if isinstance(stream, AttachmentStream) else codec and codec.extradata
    has_own_role = is_main or stream.type in ("audio", "subtitle")
    return StreamInfo(
        stream.id,
        stream.type if has_own_role else header.stream_role(stream),
        codec.codec.canonical_name if codec else stream.name or "",
        extradata or b"",
        dict(stream.metadata),
        None if stream.start_time is None else stream.start_time * float(stream.time_base or 0),
        audio,
    )


def _describe_video(stream: av.VideoStream, frame: av.VideoFrame) -> VideoParameters:
    components = [component for component in frame.format.components if not component.is_alpha]
    first, last = components[0], components[-1]
    has_chroma = len(components) > 1 or frame.format.has_palette
    chroma_ratio = round(frame.width / last.width) * round(frame.height / last.height)
    colour_tags = frame.color_range == 2, frame.colorspace, frame.color_trc, frame.color_primaries
    geometry = displayed_size(frame, stream.sample_aspect_ratio), orientation_of(frame)
    return VideoParameters(
        first.bits,
        has_chroma / chroma_ratio,
        frame.interlaced_frame,
        header.has_transparency(stream),
        (*colour_tags, *geometry),
    )


def _decode_subtitle(packet: Packet) -> list[SubtitleEvent] | None:
    codec = packet.stream and packet.stream.codec_context
    if codec and codec.codec.text_sub:
        with suppress(av.FFmpegError):
            subtitles: list[object] = [*packet.decode()]
            return [
                SubtitleEvent(subtitle.dialogue, subtitle.ass)
                for subtitle in subtitles
                if isinstance(subtitle, AssSubtitle)
            ]
    return None


def _list_samples(stream: Stream) -> list[Sample]:
    time_base = float(stream.time_base or 0)
    return [
        Sample(entry.pos, entry.size, entry.timestamp * time_base) for entry in stream.index_entries
    ]
