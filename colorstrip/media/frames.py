"""The frames of a film, for a closer look than the scan took."""

from collections.abc import Generator
from contextlib import closing
from itertools import takewhile
from typing import Any, NamedTuple

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from colorstrip.media.container import open_video
from colorstrip.media.picture import HLG, PQ, orientation_of
from colorstrip.media.sampler import Sampler
from colorstrip.media.seeking import Seeker
from colorstrip.model.arrays import Pixels
from colorstrip.model.errors import UnreadableError
from colorstrip.model.orientation import Orientation

QUANTISER_BLOCKS = 8  # each way, that are asked for their quantiser
_PLANAR = frozenset(f"yuv{j}{form}p" for j in ("", "j") for form in (420, 422, 444))
_TRANSFERS = {PQ: "pq", HLG: "hlg"}
_FULL_RANGE = 2  # value of `color_range`


class Planes(NamedTuple):
    """One frame as it is stored, in 8 bits. The colour planes may be smaller than the first."""

    y: Pixels
    u: Pixels
    v: Pixels
    upright: Orientation
    full_range: bool
    hdr: str  # "pq", "hlg" or nothing
    matrix: int  # the tag that names its colour space


class PlaneReader:
    """Gives the planes of one stream's frames, without a copy where it can."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()
        self._upright: Orientation | None = None

    def __call__(self, frame: av.VideoFrame) -> Planes:
        self._upright = self._upright or orientation_of(frame)
        hdr, layout, matrix = _TRANSFERS.get(frame.color_trc, ""), frame.format, frame.colorspace
        full_range = frame.color_range == _FULL_RANGE or layout.name.startswith(("yuvj", "gray"))
        if layout.name not in _PLANAR:
            target = 2 if full_range and not layout.is_rgb else 1
            frame = self._scaler.reformat(
                frame, format="yuv420p", dst_color_range=target, threads=1
            )
            full_range = target == _FULL_RANGE
        y, u, v = (
            np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[
                : plane.height, : plane.width
            ]
            for plane in frame.planes
        )
        return Planes(y, u, v, self._upright, full_range, hdr, matrix)


class WholeFilm:
    """Iterate for every frame, as (seconds from the first, planes). Then read what was learned."""

    def __init__(self, path: str, threads: int = 1) -> None:
        self._path, self._threads = path, threads
        self.damaged = False
        self.duration = 0.0

    def __iter__(self) -> Generator[tuple[float, Planes]]:
        planes_of = PlaneReader()
        with open_video(self._path) as (container, stream):
            sampler = Sampler(container, stream, exact=True, threads=self._threads)
            sampler.decoder.set_options(err_detect="crccheck+explode")
            for time, frame in sampler.timed_frames():
                yield time, planes_of(frame)
            facts = sampler.facts()
        self.damaged, self.duration = facts.damaged, facts.duration


def reference_frames(path: str) -> Generator[tuple[float, Planes]]:
    """Several frames a second, in about half the time that all of them take."""
    planes_of = PlaneReader()
    with open_video(path) as (container, stream):
        sampler = Sampler(container, stream, use_keys=False)
        sampler.decoder.set_options(skip_loop_filter="default")
        for time, frame in sampler.timed_frames():
            yield time, planes_of(frame)


def first_frame(path: str) -> av.VideoFrame:
    with closing(decode_between(path, 0, 0)) as frames:
        for _, frame in frames:
            return frame
    raise UnreadableError("no frame of it can be decoded")


def decode_between(
    path: str, start: float, end: float, rough: bool = False, threads: int = 1
) -> Generator[tuple[float, av.VideoFrame]]:
    """(seconds from the film's first frame, frame). `rough` frames are not deblocked."""
    with Seeker(path, rough, threads) as seeker:
        yield from takewhile(lambda each: each[0] <= end, seeker.frames_from(start))


def quantiser_step(frame: av.VideoFrame) -> float:
    """About how many levels apart its coefficients are; 0 where the decoder does not say."""
    coding: Any = SideDataContainer(frame).get("VIDEO_ENC_PARAMS")  # type: ignore[call-arg]
    if coding is None or coding.codec_type.name not in ("H264", "MPEG2"):
        return 0.0
    # From the middle of the frame, where no black bar is.
    across = -(-frame.width // 16)
    shares = np.linspace(0.3, 0.7, QUANTISER_BLOCKS)
    blocks = {
        int(row * coding.nb_blocks / across) * across + int(column * across)
        for row in shares
        for column in shares
    }
    deltas = [coding.block_params(at).delta_qp for at in blocks if at < coding.nb_blocks]
    index = coding.qp + float(np.mean(deltas or 0))
    if coding.codec_type.name == "MPEG2":
        return float(index)
    return float(2 ** ((index - 4 - 6 * (frame.format.components[0].bits - 8)) / 6))
