"""Makes the odd files that real libraries hold."""

from fractions import Fraction
from functools import cache

import av
import numpy as np

from colorstrip.media.demo.scenes import footage

RATE = 25


@cache
def frames(seed, seconds=4.0, size=(160, 90)):
    return footage(seed, seconds, size)


def encode(
    path,
    pictures,
    codec="libx264",
    *,
    container=None,
    rate=RATE,
    stamps=None,
    sound_seconds=0,
    options=None,
    muxing=None,
    pixel_format="yuv420p",
    matrix="ITU601",
    prepare=None,
):
    """`pictures` are sRGB arrays or ready frames. `prepare` may change the stream first."""
    presets = {"preset": "veryfast"} if codec == "libx264" else {}
    with av.open(str(path), "w", container, container_options=muxing or {}) as out:
        stream = out.add_stream(codec, Fraction(rate), presets | (options or {}))
        coder = stream.codec_context
        coder.pix_fmt, coder.thread_count = pixel_format, 1
        ready = [as_frame(picture, pixel_format, matrix) for picture in pictures]
        coder.width, coder.height = ready[0].width, ready[0].height
        if prepare:
            prepare(stream)
        if sound_seconds:
            add_sound(out, sound_seconds)
        for index, frame in enumerate(ready):
            frame.pts = index if stamps is None else int(stamps[index])
            frame.time_base = 1 / Fraction(rate)
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    return path


def as_frame(picture, pixel_format, matrix):
    if isinstance(picture, av.VideoFrame):
        return picture
    frame = av.VideoFrame.from_ndarray(np.array(picture), "rgb24")
    return frame.reformat(format=pixel_format, dst_colorspace=matrix, threads=1)


def add_sound(out, seconds):
    stream = out.add_stream("aac", 8000, layout="mono")
    tone = np.sin(np.arange(round(seconds * 8000), dtype=np.float32) / 3)[None]
    frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    out.mux(stream.encode(frame) + stream.encode())


def remux(source, path, *, container=None, shift=None, prepare=None, muxing=None):
    """`shift` gives the seconds to add to a packet, from its number."""
    with (
        av.open(str(source)) as old,
        av.open(str(path), "w", container, container_options=muxing or {}) as new,
    ):
        stream = new.add_stream_from_template(old.streams.video[0])
        if prepare:
            prepare(stream)
        for number, packet in enumerate(old.demux(video=0)):
            if packet.size:
                ticks = round((shift(number) if shift else 0) / packet.time_base)
                packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                packet.stream = stream
                new.mux(packet)
    return path


def write_sound(path, cover=False):
    with av.open(str(path), "w", "mp4") as out:
        if cover:
            stream = out.add_stream("mjpeg", width=160, height=90, pix_fmt="yuvj420p")
            stream.disposition = av.stream.Disposition.attached_pic
        add_sound(out, 1)
        if cover:
            out.mux(stream.encode(as_frame(frames(1)[0], "yuvj420p", None)) + stream.encode())
    return path


def pad(path, size):
    """Grow an MP4 with a box that players skip, past the size up to which files are read whole."""
    with path.open("ab") as file:
        spare = size - file.tell()
        file.write(spare.to_bytes(4) + b"free" + bytes(spare - 8))
    return path
