#!/usr/bin/env python3
"""Times a rescan of unchanged files against a plain Python walk that stats them.

scripts/checks/rescan.py WORK --files 100000

WORK keeps the files and their store. Each file is a few bytes with a record of its own, as a
first scan would leave it: a rescan opens none of them, so they need not be videos.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from colorstrip.files.identity import identify
from colorstrip.store import open_store

FILES_PER_FOLDER = 100
MAX_RATIO = 3
WALK = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
"""


def prepare(videos, location, count):
    store = open_store(location)
    if len(store.files()) != count:
        for number in range(count):
            path = videos / f"folder {number // FILES_PER_FOLDER}" / f"holiday film {number}.mp4"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(number))
        # Few files in a real library are small enough to get a digest.
        store.put_files([identify(str(path))._replace(digest="") for path in videos.glob("*/*")])
    store.close()


def seconds(*command):
    start = time.perf_counter()
    output = subprocess.run([sys.executable, *command], check=True, capture_output=True).stdout
    return time.perf_counter() - start, output.decode()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    work = arguments.work.resolve() / str(arguments.files)
    videos, store = work / "videos", work / "store.db"
    videos.mkdir(parents=True, exist_ok=True)
    prepare(videos, store, arguments.files)
    # An installed package has its bytecode; a checkout may not.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(work / "bytecode")
    rounds = []
    for _ in range(arguments.rounds + 1):
        walk, _ = seconds("-c", WALK, videos)
        scan, said = seconds("-m", "colorstrip", "scan", videos, "--store", store)
        assert said == f"0 files fingerprinted, {arguments.files:,} unchanged.\n", said
        rounds.append((walk, scan, scan / walk))
    walks, scans, ratios = zip(*rounds[1:], strict=True)  # the first round warms the caches
    print(
        f"walk {statistics.median(walks):.2f} s, rescan {statistics.median(scans):.2f} s, "
        f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    )
    raise SystemExit(statistics.median(ratios) > MAX_RATIO)


if __name__ == "__main__":
    main()
