"""Films whose grey tells the time."""

import av
import numpy as np

from colorstrip.media.writer import write_video

PACKET = 188  # bytes, in a transport stream


def ramp(seconds, rate, levels_a_second=16):
    greys = 20 + levels_a_second * np.arange(seconds * rate) / rate
    return [np.full((48, 64, 3), grey, np.uint8) for grey in greys]


def write_cut_recording(path):
    """Key frames lie 12 s apart, and it starts between two. Gives the time of the first of them."""
    options = {"x264-params": "keyint=120:min-keyint=120:scenecut=0"}
    write_video(path, ramp(38, 10, 6), 10, **options)
    whole = path.read_bytes()
    path.write_bytes(whole[len(whole) // 7 // PACKET * PACKET :])
    return 12


def write_with_offset(path, frames, seconds):
    with av.open(path, "w", container_options={"output_ts_offset": str(seconds)}) as container:
        stream = container.add_stream("libx264", 10)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
