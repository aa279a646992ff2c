"""What a proof costs, beside merely decoding the two files."""

import json
import shutil
import sys
from pathlib import Path

from scripts.benchmark.bench import Bench
from scripts.benchmark.timing import Run, race, ratios, row, run

# Each prints the seconds of its own work on one core, so that start-up counts for neither.
DECODE = """
import av, sys, time
start = time.perf_counter()
for path in sys.argv[1:]:
    with av.open(path) as container:
        container.streams.video[0].thread_count = 1
        for frame in container.decode(video=0, audio=0):
            pass
print(time.perf_counter() - start)
"""
PROVE = """
import json, sys, time
from colorstrip import Library
with Library(sys.argv[1], jobs=1) as library:
    start = time.perf_counter()
    [group] = library.match(thorough=True).groups
    print(json.dumps([time.perf_counter() - start, [copy.proof for copy in group.copies]]))
"""
MATCH = """
import sys
from colorstrip import Library
with Library(sys.argv[1]) as library:
    library.scan(sys.argv[2:])
    library.mark_keep(sys.argv[2])
    library.resolve(identical_only=True)  # it matches, and proves nothing
"""


def proof(bench: Bench) -> None:
    folder = bench.inputs.folder("copies")
    for work, keep, copy, most in (
        ("a 30-second 1080p copy", "master.mp4", "copy.mp4", 2),
        ("its remux", "master.mp4", "remux.mkv", 0.1),
        ("a three-minute 1080p copy", "long-master.mp4", "long-copy.mp4", 2),
    ):
        _measure(bench, work, folder / keep, folder / copy, most)


def _measure(bench: Bench, work: str, keep: Path, copy: Path, most: float) -> None:
    matched, peaks = bench.scratch("proof") / "matched.db", []
    run(sys.executable, "-c", MATCH, matched, keep, copy)

    def prove() -> Run:
        store = shutil.copy(matched, matched.with_name("store.db"))
        done = run(sys.executable, "-c", PROVE, store, memory=True)
        seconds, proofs = json.loads(done.output)
        if proofs != ["proved"]:  # a proof that was broken off would be timed as quick
            raise SystemExit(f"{copy} is {proofs}, and should be proved")
        peaks.append(done.peak_bytes / 1e6)
        return done._replace(seconds=seconds)

    def decode() -> Run:
        done = run(sys.executable, "-c", DECODE, keep, copy)
        return done._replace(seconds=float(done.output))

    seconds = race({"proof": prove, "decode": decode}, bench.rounds)
    row(f"The proof of {work}", seconds["proof"])
    row("- over decoding both", ratios(seconds["proof"], seconds["decode"]), "x", most=most)
    row("- memory", peaks, " MB")
