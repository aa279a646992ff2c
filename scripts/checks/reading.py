#!/usr/bin/env python3
"""The share of each film's bytes that a scan reads, and its worker's peak memory. Linux only.

scripts/checks/reading.py FILM...
"""

import argparse
import os
from pathlib import Path

from colorstrip.files.identity import identify, stored_path
from colorstrip.runtime.pool import Pool
from colorstrip.scan.decode import import_colour
from colorstrip.scan.intake import MAX_THREADS
from colorstrip.scan.jobs import Job, make_film

MAX_MEGABYTES = 300


def counters(name):
    lines = (line.split() for line in Path("/proc/self", name).read_text().splitlines())
    return {words[0].rstrip(":"): words[1] for words in lines if len(words) > 1}


def measure(path):
    """Runs in a worker. The film is dropped from the page cache, so read-ahead counts too."""
    import_colour()
    with Path(path).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    before = counters("io")
    film = make_film(Job(identify(path), threads=MAX_THREADS))
    after, size = counters("io"), Path(path).stat().st_size
    asked, fetched = (
        (int(after[key]) - int(before[key])) / size for key in ("rchar", "read_bytes")
    )
    return (
        film.facts,
        len(film.track),
        asked,
        fetched,
        int(counters("status")["VmHWM"]) * 1024 / 1e6,
    )


def main():
    from reading import measure  # by the name that a worker can import

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("films", nargs="+")
    peaks = []
    for path in map(stored_path, parser.parse_args().films):
        with Pool(1) as pool:
            [(_, result)] = pool.run(measure, [path])
        if isinstance(result, Exception):
            raise SystemExit(f"{path}: {result}")
        facts, track, asked, fetched, peak = result
        peaks.append(peak)
        print(
            f"{Path(path).name}: {facts.duration / 60:.0f} min, plan {facts.plan}, "
            f"read {asked:.1%}, fetched from disk {fetched:.1%}, "
            f"worker peak {peak:.0f} MB, track {track / 1000:.0f} kB"
        )
    raise SystemExit(max(peaks) >= MAX_MEGABYTES)


if __name__ == "__main__":
    main()
