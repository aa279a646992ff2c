"""Decode every frame with PyAV, and do nothing with them: python decode.py FOLDER CORES"""

import av
from folder import for_each_file


def count_frames(path: str, threads: int) -> int:
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
        return sum(1 for _ in container.decode(stream))


if __name__ == "__main__":
    print(sum(for_each_file(count_frames).values()))
