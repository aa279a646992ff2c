#!/usr/bin/env python3
"""Kills scans at random moments, lets one finish, and compares its report with a clean scan's.

scripts/checks/kills.py [--server http://127.0.0.1:9200]

It makes a small library of its own, and removes its stores afterwards. Linux only.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.request import Request, urlopen

from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from colorstrip.store import open_store
from colorstrip.store.elastic.indices import ROLES, index_name

FILMS = 40
ARRIVALS = 6  # new files that each scan finds
LATEST_KILL = 1.5  # seconds into the reading
EMPTY_BOX = b"\0\0\0\x08free"  # changes an MP4's bytes and not its film
POLL_SECONDS = 0.005


def make_library(videos):
    videos.mkdir()
    for film in range(FILMS):
        frames = footage(film, 16)
        write_video(videos / f"{film}.mp4", frames)
        if film % 2:
            write_video(videos / f"{film}-worse.mkv", frames[:, 1:-1, 2:-2], crf="30")
        if film % 3 == 0:
            write_video(videos / f"{film}-clip.mp4", frames[100:300])
        if film % 5 == 0:
            shutil.copyfile(videos / f"{film}.mp4", videos / f"{film}-same.mp4")
    (videos / "bad.mp4").write_text("not a video")


def start(command, videos, store, *options):
    words = [sys.executable, "-m", "colorstrip", command, videos, "--store", store, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*words, "--format", "json"], **pipes)


def report(videos, store):
    return json.loads(start("report", videos, store).communicate()[0])


def is_reading(scan, videos):
    """Whether a worker of the scan has one of the videos open."""
    with suppress(OSError):
        for listing in Path(f"/proc/{scan.pid}/task").glob("*/children"):
            for worker in listing.read_text().split():
                if any(
                    fd.readlink().parent == videos for fd in Path(f"/proc/{worker}/fd").iterdir()
                ):
                    return True
    return False


def kill_scan(videos, location, store, delay):
    """Kills `delay` seconds into the reading; with None, as soon as it has stored a film."""
    films = len(store.film_ids())
    with start("scan", videos, location, "--jobs", "1") as scan:
        while scan.poll() is None and not is_reading(scan, videos):
            time.sleep(POLL_SECONDS)
        while delay is None and scan.poll() is None and len(store.film_ids()) == films:
            time.sleep(POLL_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            scan.wait(delay or 0)
        scan.kill()
        scan.communicate()
    return scan.returncode == -signal.SIGKILL


def kill_scans(waiting, videos, location, kills, rng):
    """Each scan finds some new files and many edited ones, and counts only if it was cut short.

    Every other kill aims at a save. Yields (films stored, files stored, files present) after each.
    """
    with closing(open_store(location)) as store:
        counted = 0
        while counted < kills:
            for source in waiting[-ARRIVALS:]:
                source.rename(videos / source.name)
            del waiting[-ARRIVALS:]
            for path in sorted(videos.glob("*.mp4")):
                if rng.random() < 0.8:
                    path.write_bytes(path.read_bytes() + EMPTY_BOX)
            delay = None if counted % 2 else rng.uniform(0, LATEST_KILL)
            if kill_scan(videos, location, store, delay):
                counted += 1
                yield len(store.film_ids()), len(store.files()), len(list(videos.iterdir()))
    for source in waiting:
        source.rename(videos / source.name)


@contextmanager
def two_stores(server, work):
    base = f"kills-{os.urandom(4).hex()}"
    names = [f"{base}-killed", f"{base}-clean"]
    try:
        yield [f"{server or work}/{name}" for name in names]
    finally:
        if server:
            indices = ",".join(index_name(name, role) for name in names for role in ROLES)
            url = f"{server}/{indices}?ignore_unavailable=true"
            urlopen(Request(url, method="DELETE"), timeout=120).close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--server", help="an Elasticsearch URL; by default, the embedded store")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as work, two_stores(arguments.server, work) as stores:
        make_library(made := Path(work, "made"))
        (videos := Path(work, "videos").resolve()).mkdir()
        rng.shuffle(waiting := sorted(made.iterdir()))
        for counts in kill_scans(waiting, videos, stores[0], arguments.kills, rng):
            print("killed with {} films and {} of {} files stored".format(*counts), flush=True)
        killed, clean = (report(videos, store) for store in stores)
    found = f"{len(clean['groups'])} groups, {len(clean['matches'])} matches"
    print(f"the reports are {'the same' if killed == clean else 'DIFFERENT'} ({found})")
    for key in clean:
        if killed[key] != clean[key]:
            print(f"{key}, killed: {killed[key]}\n{key}, clean: {clean[key]}")
    raise SystemExit(killed != clean)


if __name__ == "__main__":
    main()
