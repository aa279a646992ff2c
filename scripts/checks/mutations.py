#!/usr/bin/env python3
"""Reports on seeded mutations of our own videos, under caps on memory and time. POSIX only.

scripts/checks/mutations.py --count 500 --seed 1

It fails on a hang, a crash, a traceback, or a link between mutations of different films.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video

KINDS = (
    ("mp4", "libx264", {"g": "25"}),
    ("mkv", "libx264", {"g": "25"}),
    ("ts", "libx264", {"g": "25"}),
    ("flv", "libx264", {}),
    ("mp4", "libx265", {"x265-params": "log-level=none"}),
    ("webm", "libvpx-vp9", {"deadline": "realtime"}),
    ("avi", "mpeg4", {"bf": "2"}),
    ("mov", "mpeg4", {"g": "1"}),
    ("mpg", "mpeg2video", {"bf": "2"}),
    ("wmv", "wmv2", {}),
)
FILMS = 20
MAX_BYTES = 3 << 30  # of address space for each process
MAX_SECONDS = 900
FAULTS = ("no progress", "crashed", "killed", "unexpected")


def mutate(data, rng):
    for _ in range(rng.randint(1, 3)):
        size = len(data)
        # Headers and indexes lie at the ends, and are where one byte matters most.
        low, high = rng.choice([(0, size), (0, min(size, 1200)), (max(size - 2500, 0), size)])
        at, length = rng.randint(low, high), rng.choice([4, 64, 2000])
        match rng.choice(["flip", "flip", "extreme", "zero", "noise", "cut", "drop", "repeat"]):
            case "flip":
                for _ in range(rng.choice([1, 5, 50]) if size else 0):
                    data[rng.randrange(low, high)] ^= 1 << rng.randrange(8)
            case "extreme":
                data[at : at + 4] = rng.choice([b"\xff" * 4, b"\x7f\xff\xff\xff", b"\0\0\xff\xff"])
            case "zero":
                data[at : at + length] = bytes(length)
            case "noise":
                data[at : at + length] = rng.randbytes(length)
            case "cut":
                del data[at:]
            case "drop":
                del data[at : at + length]
            case "repeat":
                data[at:at] = data[at : at + length]
    return data


def make_library(videos, count, seed):
    rng, originals = random.Random(seed), []
    for film in range(FILMS):
        suffix, codec, options = KINDS[film % len(KINDS)]
        originals.append(videos / f"{film}-original.{suffix}")
        write_video(originals[-1], footage(seed * FILMS + film, 6), codec=codec, **options)
    for number in range(count):
        original = originals[number % FILMS]
        mutation = original.with_stem(f"{number % FILMS}-{number}")
        mutation.write_bytes(mutate(bytearray(original.read_bytes()), rng))


def wrong_links(report):
    """Files cut down to the same few bytes of header really are identical."""
    pairs = [(m["a"], m["b"]) for m in report["matches"]]
    pairs += [(g["keep"], copy["path"]) for g in report["groups"] for copy in g["copies"]]
    return [
        (a.name, b.name)
        for a, b in (map(Path, pair) for pair in pairs)
        if a.name.split("-")[0] != b.name.split("-")[0] and a.read_bytes() != b.read_bytes()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the mutations in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        (videos := arguments.keep or Path(work, "videos")).mkdir()
        make_library(videos, arguments.count, arguments.seed)
        options = ["--store", Path(work, "store.db"), "--format", "json"]
        done = subprocess.run(
            [sys.executable, "-m", "colorstrip", "report", videos, *options],
            capture_output=True,
            text=True,
            timeout=MAX_SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES)),
        )
        if done.returncode not in (0, 3) or "Traceback" in done.stderr:
            raise SystemExit(f"exit status {done.returncode}\n{done.stderr}")
        report = json.loads(done.stdout)
        wrong = wrong_links(report)
    for reason, files in Counter(error["reason"] for error in report["errors"]).most_common():
        print(f"{files:4} {reason}")
    faults = [error for error in report["errors"] if any(f in error["reason"] for f in FAULTS)]
    print(
        f"{arguments.count} mutations: {len(report['errors'])} unreadable, "
        f"{sum(len(group['copies']) for group in report['groups'])} grouped, "
        f"{len(faults)} hangs or crashes, {len(wrong)} wrong links",
        *faults,
        *wrong,
        sep="\n",
    )
    raise SystemExit(bool(faults or wrong))


if __name__ == "__main__":
    main()
