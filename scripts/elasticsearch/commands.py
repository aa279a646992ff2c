"""What the checks share: a few videos, and colorstrip run as people run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from colorstrip.store import open_store
from colorstrip.store.tables import forget_computed

COLORSTRIP = [sys.executable, "-m", "colorstrip"]


def make_videos(folder: Path, films: int) -> Path:
    """Each film comes with a re-encoded copy, and every other one with a clip."""
    folder.mkdir()
    for seed in range(films):
        frames = footage(seed, 9, rate=10)
        write_video(folder / f"{seed}.mp4", frames, 10)
        write_video(folder / f"{seed}-copy.mp4", frames, 10, crf="30")
        if seed % 2:
            write_video(folder / f"{seed}-clip.mp4", frames[20:70], 10)
    return folder


def run(*arguments: object, **variables: object) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [*COLORSTRIP, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def result(*arguments: object, **variables: object) -> dict:
    done = run(*arguments, "--format", "json", **variables)
    if done.returncode:
        sys.exit(f"colorstrip {arguments[0]} ended with {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def findings(location: object, *paths: Path, **variables: object) -> dict:
    report = result("report", *paths, "--store", location, **variables)
    if not (report["groups"] and report["matches"]):
        sys.exit("the report lacks groups or matches, so comparing it would prove nothing")
    return {key: report[key] for key in ("groups", "matches", "errors")}


def forget_searches(location: str) -> None:
    """So that the next report searches again, and does not read its answer from the notes."""
    store = open_store(location)
    forget_computed(store, store.film_ids())
    store.close()


def require(claim: str, holds: bool, detail: object = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}\n{detail}")
    print(f"ok: {claim}", flush=True)
