"""Every feature on one store: as a whole process, and as a call on an open `Library`."""

import subprocess
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path

from colorstrip import Library
from scripts.benchmark.bench import Bench
from scripts.benchmark.inputs import ffmpeg
from scripts.benchmark.timing import COLORSTRIP, colorstrip, remark, row, spread

SLOW_SECONDS = 5  # anything slower is timed once
SEARCHES = ("frame", "histogram", "colors", "mean", "shape")
REVIEW_PAGES = ("", "status", "list/duplicates", "list/library")


def time_features(bench: Bench, store: Path, film: str, other: str) -> None:
    """`film` and `other` are videos in the store."""
    folder = bench.scratch("features")
    shot, backup = folder / "shot.jpg", folder / "backup.jsonl"
    ffmpeg("-ss", 2, "-i", film, "-frames:v", 1, shot)

    def export() -> None:
        with backup.open("wb") as stream:
            library.export(stream)

    def import_afresh() -> None:
        with Library(bench.scratch("import") / "store.db") as empty:
            empty.import_files(backup)

    def compare(name: str, call: Callable[[], object], *arguments: object) -> None:
        def command() -> None:
            into = bench.scratch("import") / "store.db" if arguments[0] == "import" else store
            colorstrip(*arguments, "--store", into)

        times = (spread(_repeat(work, bench.rounds), " s") for work in (command, call))
        remark(name, "; through the API ".join(times))

    with Library(store) as library:
        compare("`scan`, unchanged", lambda: library.scan(film), "scan", film)
        compare("`status`", library.status, "status")
        compare("`report`, unchanged", library.report, "report", "--format", "json")
        compare("`find`", lambda: library.find(film), "find", film)
        compare("`check`", lambda: library.check(film), "check", film)
        compare("`versions`", lambda: library.versions(film), "versions", film)
        compare("`timeline`", lambda: library.timeline(film), "timeline", film)
        compare("`explain`", lambda: library.explain(film, other), "explain", film, other)
        compare("`strip`", lambda: library.fingerprint(film), "strip", film)
        for by in SEARCHES:
            call = partial(library.search, shot, by=by)
            compare(f"`search --by {by}`", call, "search", shot, "--by", by)
        compare("`palette`", lambda: library.palette(film), "palette", film)
        compare("`resolve`, the plan", library.resolve, "resolve")
        compare("`files`", lambda: sum(1 for _ in library.files()), "files", "--format", "jsonl")
        compare("`export`", export, "export", "-o", backup)
        compare("`import`", import_afresh, "import", backup)
    _time_review(store, bench.rounds)
    bench.scratch("import")
    backup.unlink()


def _repeat(work: Callable[[], object], rounds: int) -> list[float]:
    seconds: list[float] = []
    while len(seconds) < rounds and min(seconds, default=0) < SLOW_SECONDS:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return seconds


def _time_review(store: Path, rounds: int) -> None:
    start = time.perf_counter()
    command = [*COLORSTRIP, "review", "--port", "0", "--store", store]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            if not (url := server.stdout.readline().decode().strip()):
                raise SystemExit("`review` did not start")
            row("`review`, until it listens", [time.perf_counter() - start])
            for page in REVIEW_PAGES:
                fetch = partial(lambda page: opener.open(f"{url.rstrip('/')}/{page}").read(), page)
                row(f"- GET /{page}", _repeat(fetch, rounds))
        finally:
            server.terminate()
