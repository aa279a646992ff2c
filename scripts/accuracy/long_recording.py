"""How many showings a report places in a recording of many hours, in what time and memory.

LONG is a library from make-long. Its recording is joined to itself without encoding it again, and
reported on beside the adverts alone. Needs ffmpeg on PATH, and Linux or macOS.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scripts.accuracy.make_library import probe_seconds
from scripts.accuracy.score_long import SLACK, places


def measure(library, hours, work):
    recording = (library / "videos" / "recording.ts").resolve()
    seconds = probe_seconds(recording)
    rounds = math.ceil(hours * 3600 / seconds)
    (videos := work / "videos").mkdir()
    (listing := work / "parts.txt").write_text(f"file '{recording}'\n" * rounds)
    joining = ["-f", "concat", "-safe", "0", "-i", listing, "-c", "copy", videos / "recording.ts"]
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *joining], check=True)
    for advert in (library / "videos").glob("advert-*"):
        (videos / advert.name).write_bytes(advert.read_bytes())
    command = ["report", videos, "--store", work / "store.db", "-o", work / "report.json"]
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "colorstrip", *command]) as process:
        usage = os.wait4(process.pid, 0)[2]
    taken, report = time.perf_counter() - began, json.loads((work / "report.json").read_text())
    airings = json.loads((library / "truth.json").read_text())["airings"]
    placed = sum(
        any(
            abs(at - airing["at"] - turn * seconds) <= SLACK
            for at in places(report, airing["advert"], "recording.ts")
        )
        for turn in range(rounds)
        for airing in airings
    )
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"{rounds * seconds / 3600:.1f} hours: {placed} of {rounds * len(airings)} showings in "
        f"{taken:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU); "
        f"the largest process took {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("long", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 8])
    args = parser.parse_args()
    for length in args.hours:
        with tempfile.TemporaryDirectory() as scratch:
            measure(args.long, length, Path(scratch))
