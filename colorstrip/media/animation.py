"""Animated GIF, PNG and WebP files, which are videos."""

import io
from fractions import Fraction
from typing import BinaryIO

import av
from PIL import ImageSequence

from colorstrip.media.images import opened_picture
from colorstrip.media.limits import require_animation_size, require_size
from colorstrip.model.errors import UnreadableError
from colorstrip.runtime.worker import beat

MAX_UNPACKED_BYTES = 10**9
MILLISECOND = Fraction(1, 1000)
SHORTEST_FRAME, USUAL_FRAME = 11, 100  # milliseconds; browsers show a briefer frame for that long


def webp_as_video(path: str) -> BinaryIO:
    """FFmpeg cannot decode an animated WebP, so it is given the frames in a lossless form."""
    unpacked, now = io.BytesIO(), 0
    with opened_picture(path) as image, av.open(unpacked, "w", "nut") as container:
        require_size(*image.size)
        require_animation_size(*image.size, getattr(image, "n_frames", 1))
        stream = container.add_stream("png", options={"compression_level": "1"})
        codec = stream.codec_context
        codec.width, codec.height = image.size
        codec.pix_fmt, codec.time_base = "rgb24", MILLISECOND
        for picture in ImageSequence.Iterator(image):
            frame = av.VideoFrame.from_image(picture.convert("RGB"))
            frame.pts, frame.time_base = now, MILLISECOND
            container.mux(stream.encode(frame))
            shown = picture.info.get("duration", 0)
            now += round(shown) if shown >= SHORTEST_FRAME else USUAL_FRAME
            beat()
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise UnreadableError("the animation unpacks to over the limit of 1 GB")
        container.mux(stream.encode())
    unpacked.seek(0)
    return unpacked
