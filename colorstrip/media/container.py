"""Opens a media file, and nothing but that file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from weakref import WeakValueDictionary

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from colorstrip.media.limits import MAX_PIXELS, MAX_STREAMS, require_size
from colorstrip.media.source import Source
from colorstrip.model.errors import UnreadableError

# Playlists, concat scripts and image sequences are missing on purpose: they open other files.
CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,rm,wtv,nut,ivf,gif,apng,yuv4mpegpipe,"
    "h264,hevc,vvc,obu,m4v,mpegvideo,"
    "mp3,aac,ac3,flac,wav"  # only to say that they hold no picture
)
REWRAPPED = "_statistics_rewrapped"  # a tag that, like a muxer's own, counts for nothing
PROTECTED = "it is protected by DRM"

_NOT_THE_FILM = Disposition.attached_pic | Disposition.timed_thumbnails
_PICTURE_CODECS = ("mjpeg", "png", "bmp", "webp", "gif")
_ENCRYPTED_TAGS = ("drmi", "encv")

_sources: WeakValueDictionary[int, Source] = WeakValueDictionary()  # by the id of their container


@contextmanager
def open_video(
    path: str | os.PathLike[str],
    accelerator: HWAccel | None = None,
    options: Mapping[str, str] | None = None,
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Yield the container and its main stream. `options` go to the demuxer.

    Failures, in the body too, raise `UnreadableError`.
    """
    try:
        source = Source(os.fspath(path))
    except OSError as error:
        raise UnreadableError.from_system(error) from error
    with closing(source):
        try:
            with _open_webp(source, os.fspath(path)) or _open(
                source, accelerator, options or {}
            ) as container:
                _sources[id(container)] = source
                stream = _main_stream(container)
                stream.codec_context.thread_count = 1  # PyAV would start one for each core
                yield container, stream
        except MemoryError as error:
            raise UnreadableError("there was not enough memory to read it", passing=True) from error
        except av.FFmpegError as error:
            raise UnreadableError(f"it cannot be decoded: {error.strerror}") from error
        finally:
            if source.fault:  # whatever else happened, it happened to part of the file
                raise UnreadableError.from_system(source.fault) from source.fault


def expect_reads(container: InputContainer, ranges: Iterable[tuple[int, int]]) -> None:
    """Announces the (position, size) of what will be read, which a server can send side by side."""
    if source := _sources.get(id(container)):
        source.expect(ranges)


def format_of(container: InputContainer) -> str:
    """As spelled in `CONTAINERS`."""
    return container.format.name.partition(",")[0]


def _open_webp(source: Source, path: str) -> InputContainer | None:
    head = source.read(12)
    source.seek(0)
    if head[:4] + head[8:] != b"RIFFWEBP":
        return None
    from colorstrip.media.animation import webp_as_video

    container = av.open(webp_as_video(path), "r", "nut")
    container.metadata[REWRAPPED] = "webp"
    return container


def is_animation(container: InputContainer) -> bool:
    return format_of(container) in ("gif", "apng") or REWRAPPED in container.metadata


def _open(
    source: Source, accelerator: HWAccel | None, options: Mapping[str, str]
) -> InputContainer:
    if not source.size:
        raise UnreadableError("it is empty")
    guards = {
        **options,
        "format_whitelist": CONTAINERS,
        "protocol_whitelist": "none",
        "max_streams": str(MAX_STREAMS + 1),
    }
    probing = {"max_pixels": str(MAX_PIXELS), "skip_loop_filter": "all", "threads": "1"}
    try:
        container: InputContainer = av.open(
            source, "r", options=probing, container_options=guards, hwaccel=accelerator
        )
    except av.FFmpegError as error:
        raise _diagnose(source, error) from error
    return container


def _diagnose(source: Source, error: av.FFmpegError) -> UnreadableError:
    source.seek(0)
    head = source.read(16)
    if isinstance(error, MemoryError):
        # FFmpeg says this too of a header that asks for an absurd amount.
        return UnreadableError(
            f"it needs more memory than there is, or has over {MAX_STREAMS} streams", passing=True
        )
    if head[4:8] in (b"ftyp", b"mdat", b"moov", b"wide"):
        return UnreadableError("the MP4 index is missing or broken; the copy may be incomplete")
    if head.startswith((b"\x1a\x45\xdf\xa3", b"RIFF", b"FLV", b"\x30\x26\xb2\x75")):
        return UnreadableError("its header is broken; the copy may be incomplete")
    if not any(head):
        return UnreadableError("it starts with zeros; the copy may be incomplete")
    return UnreadableError("it is not a video in any known format")


def _main_stream(container: InputContainer) -> av.VideoStream:
    if len(container.streams) > MAX_STREAMS:
        raise UnreadableError(f"it has more than the limit of {MAX_STREAMS} streams")
    if "encryption" in container.metadata:
        raise UnreadableError(PROTECTED)
    films = [stream for stream in container.streams.video if not stream.disposition & _NOT_THE_FILM]
    if not films:
        cover = " and cover art" if container.streams.video else ""
        only = f"it holds only sound{cover}" if container.streams.audio else ""
        raise UnreadableError(only or ("it holds only cover art" if cover else "it has no picture"))
    if not (decodable := [stream for stream in films if stream.codec_context is not None]):
        raise UnreadableError("its picture is in an unknown codec, or protected by DRM")
    stream = max(decodable, key=_standing)
    if "enc_key_id" in stream.metadata or _tag(stream) in _ENCRYPTED_TAGS:
        raise UnreadableError(PROTECTED)
    require_size(stream.codec_context.width, stream.codec_context.height)
    return stream


def _standing(stream: av.VideoStream) -> tuple[bool, bool, bool, bool, int]:
    """Covers and previews are not always marked as such."""
    codec = stream.codec_context
    pixels = codec.width * codec.height
    default = bool(stream.disposition & Disposition.default)
    return pixels > 0, stream.frames != 1, codec.name not in _PICTURE_CODECS, default, pixels


def _tag(stream: av.VideoStream) -> str:
    try:
        return stream.codec_context.codec_tag
    except UnicodeDecodeError:
        return ""
