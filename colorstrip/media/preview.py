"""A short piece of any video, as a small MP4 that every browser plays."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer

from colorstrip.media.container import open_video
from colorstrip.media.frames import decode_between
from colorstrip.media.packets import demux_all
from colorstrip.media.picture import Shrinker
from colorstrip.media.sound import Mixer
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.errors import UnreadableError

LONGEST_SIDE = 640
FRAME_RATE = 25
SAMPLE_RATE = 44100
THREADS = 4  # somebody is waiting
LOOK_BACKS = (0.25, 30.0, math.inf)  # seconds; a slide may have been on screen for long
SOUND_RUN_UP = 2.0  # seconds; sound may be stored a little earlier than its picture
BT601 = 6  # the matrix with which RGB is converted

Timed = tuple[float, av.VideoFrame]


class Piece(NamedTuple):
    path: str
    start: float  # seconds from the first frame
    seconds: float  # which must not reach past the end of the film
    size: tuple[int, int]  # of the film, as displayed


def make_preview(piece: Piece) -> bytes:
    """H.264, upright and tone-mapped, with the first sound track. Its clock is the scan's."""
    scale = min(LONGEST_SIDE / max(piece.size), 1)
    width, height = (max(round(side * scale / 2) * 2, 2) for side in piece.size)
    frames = frames_from(piece.path, piece.start)
    time, first = next(frames)
    sound = _read_sound(piece, (first.time or time) - time + piece.start)
    result = io.BytesIO()
    with av.open(result, "w", "mp4") as output:
        options = {"preset": "ultrafast", "crf": "24", "g": str(FRAME_RATE)}
        picture = output.add_stream("libx264", FRAME_RATE, options)
        codec = picture.codec_context
        codec.width, codec.height, codec.colorspace = width, height, BT601
        voice = output.add_stream("aac", SAMPLE_RATE) if sound else None
        ticks = _at_even_rate(chain([(time, first)], frames), Shrinker(width, height), piece)
        for tick, pixels in enumerate(ticks):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, FRAME_RATE)
            output.mux(picture.encode(frame))
        output.mux(picture.encode())
        if voice:
            _write_sound(output, voice, sound, piece.seconds)
    return result.getvalue()


def frames_from(path: str, start: float) -> Iterator[Timed]:
    """The frame that is on screen at `start`, and those after it."""
    for look_back in LOOK_BACKS:
        showing = None
        early = max(start - look_back, 0)
        with closing(decode_between(path, early, math.inf, threads=THREADS)) as frames:
            later = []
            for timed in frames:
                if timed[0] > start:
                    later = [timed]
                    break
                showing = timed
            if showing or (later and look_back >= start):
                yield from chain([showing] if showing else [], later, frames)
                return
    raise UnreadableError("no frame of that stretch decodes")


def _at_even_rate(frames: Iterable[Timed], shrink: Shrinker, piece: Piece) -> Iterator[Pixels]:
    """The picture that is on screen at each tick of FRAME_RATE."""
    tick, ticks, showing = 0, max(round(piece.seconds * FRAME_RATE), 1), None
    for time, frame in chain(frames, [(piece.start + piece.seconds + 1, None)]):
        due = min(round((time - piece.start) * FRAME_RATE), ticks) - tick
        if showing is not None and due > 0:
            yield from [shrink(showing)] * due
            if (tick := tick + due) == ticks:
                return
        showing = frame


def _read_sound(piece: Piece, origin: float) -> list[Floats]:
    """`origin` is the timestamp of the piece's start."""
    mixer, sound = Mixer(origin, SAMPLE_RATE), list[Floats]()
    with open_video(piece.path) as (container, _):
        if not (tracks := [each for each in container.streams.audio[:1] if each.codec_context]):
            return []
        if piece.start > SOUND_RUN_UP:
            with suppress(av.FFmpegError):  # then it is read from the beginning
                container.seek(round((origin - SOUND_RUN_UP) * av.time_base))
        for packet in demux_all(container, [], *tracks):
            time = float((packet.pts or 0) * (packet.time_base or 0)) - origin
            if time > piece.seconds:
                break
            with suppress(av.FFmpegError, ValueError):  # a damaged packet costs only itself
                for frame in packet.decode() if time > -1 else ():
                    assert isinstance(frame, av.AudioFrame)
                    sound += mixer.add(frame)
    return [*sound, *mixer.flush()]


def _write_sound(
    output: OutputContainer, voice: av.AudioStream, sound: list[Floats], seconds: float
) -> None:
    length = round(seconds * SAMPLE_RATE)
    samples = np.hstack([*sound, np.zeros((2, length), np.float32)])[:, :length]
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32), "fltp", "stereo")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    output.mux(voice.encode(frame))
    output.mux(voice.encode())
