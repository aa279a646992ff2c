#!/usr/bin/env python3
"""Time `--hardware` on each folder, and check that it finds what software decoding finds.

.venv/bin/python scripts/checks/hardware.py FOLDER... [--jobs N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from colorstrip.store import open_store

MOST_LEVELS = 2  # by which two strips of one file may differ on average


def timed(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "colorstrip", *map(str, arguments), "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return time.perf_counter() - start, json.loads(done.stdout), done.stderr


def findings(report):
    copies = {
        (group["keep"], copy["path"], copy["proof"])
        for group in report["groups"]
        for copy in group["copies"]
    }
    return copies | {(match["a"], match["b"], match["relation"]) for match in report["matches"]}


def fingerprints(location):
    with closing(open_store(location)) as store:
        ids = {file.path: file.film for file in store.files() if file.film}
        films = store.films(list(ids.values()))
        return {path: films[film_id] for path, film_id in ids.items()}


def disagreements(software, hardware):
    yield from (f"only one read {path}" for path in software.keys() ^ hardware.keys())
    for path in software.keys() & hardware.keys():
        usual, other = software[path], hardware[path]
        if usual.facts != other.facts:
            yield f"{path}: {usual.facts} against {other.facts}"
        if (levels := np.abs(usual.strip.astype(int) - other.strip).mean()) > MOST_LEVELS:
            yield f"{path}: the strips are {levels:.1f} levels apart"


def check(folder, options, scratch):
    found, films = [], []
    for way, switches in (("software", ()), ("hardware", ("--hardware",))):
        store = ("--store", scratch / f"{way}.db")
        scan, _, said = timed("scan", folder, *store, *switches, *options)
        proof, report, _ = timed("report", folder, "--thorough", *store, *switches, *options)
        found.append(findings(report))
        films.append(fingerprints(store[1]))
        print(
            f"{folder}, {way}: scan {scan:.1f} s, then {len(found[-1])} findings in {proof:.1f} s"
        )
        if switches:
            print(*(f"  {line}" for line in said.splitlines() if "decoder" in line))
    return [*disagreements(*films), *(f"only one found {each}" for each in found[0] ^ found[1])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--jobs")
    arguments = parser.parse_args()
    complaints = []
    for videos in arguments.folders:
        with tempfile.TemporaryDirectory() as work:
            complaints += check(
                videos, ("--jobs", arguments.jobs) * bool(arguments.jobs), Path(work)
            )
    sys.exit("\n".join(complaints) or None)
