"""Hash one frame a second with vPDQ: python vpdq_hashes.py FOLDER CORES SIDE

Frames are scaled to SIDE pixels first, unless it is 0. Runs in vPDQ's own environment.
"""

import json
import sys

import vpdq
from folder import for_each_file


def hashes(path: str, threads: int) -> list[tuple[str, int]]:
    side = int(sys.argv[3])
    features = vpdq.computeHash(
        path,
        seconds_per_hash=1,
        downsample_width=side,
        downsample_height=side,
        thread_count=threads,
    )
    return [(feature.hex, feature.quality) for feature in features]


if __name__ == "__main__":
    json.dump(for_each_file(hashes), sys.stdout)
