"""Writes pictures as a video file."""

import os
from collections.abc import Iterable
from fractions import Fraction

import av

from colorstrip.model.arrays import Pixels


def write_video(
    path: str | os.PathLike[str],
    frames: Iterable[Pixels],
    rate: int = 25,
    codec: str = "libx264",
    **options: str,
) -> None:
    """Encode (rows, columns, 3) sRGB frames of one even size. `options` go to the encoder."""
    preset = {"preset": "veryfast"} if codec == "libx264" else {}
    with av.open(os.fspath(path), "w") as container:
        stream = container.add_stream(codec, Fraction(rate), preset | options)
        assert isinstance(stream, av.VideoStream)
        for index, pixels in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels.copy(), "rgb24")
            container.mux(stream.encode(frame.reformat(format="yuv420p", threads=1)))
        container.mux(stream.encode())
