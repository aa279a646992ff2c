"""Time and report size for many copies of one film, and many episodes with one opening.

    python -m scripts.benchmark.crowds [COUNT...]

The fingerprints are made straight from frames, so only matching is timed.
"""

import hashlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from colorstrip import Library
from colorstrip.fingerprint.builder import FilmBuilder
from colorstrip.fingerprint.resample import resample_box
from colorstrip.fingerprint.track import SIDE
from colorstrip.graph.verifier import PAIRS
from colorstrip.media.demo.scenes import footage
from colorstrip.model.records import Facts, File
from colorstrip.report.document import report_document

SIZE, RATE = (64, 36), 5


def filmed(frames, number):
    grain = np.random.default_rng(number).integers(0, 5, frames.shape, np.uint8)
    planes = (frames.clip(0, 250) + grain).astype(np.float32).transpose(0, 3, 1, 2)
    small = resample_box(planes, (0, 0, 1, 1), SIDE, SIDE).reshape(-1, 3, SIDE, SIDE)
    builder = FilmBuilder()
    pictures = np.rint(small.transpose(0, 2, 3, 1)).astype(np.uint8)
    builder.add((index / RATE, picture) for index, picture in enumerate(pictures))
    return builder.finish(
        hashlib.sha256(pictures.tobytes()).hexdigest()[:32], Facts(len(frames) / RATE, *SIZE), b""
    )


def copies(count):
    film = footage(0, 8, SIZE, RATE)
    return {f"copy{number}": filmed(film, number) for number in range(count)}


def episodes(count):
    opening = footage(0, 3, SIZE, RATE)
    return {
        f"episode{number}": filmed(
            np.concatenate([opening, footage(number + 1, 5, SIZE, RATE)]), number
        )
        for number in range(count)
    }


def measure(films):
    with tempfile.TemporaryDirectory() as folder, Library(Path(folder) / "store.db") as library:
        library.store.put_films(list(films.values()))
        library.store.put_files(
            [
                File("archive", f"/films/{name}", film.id, 1000, 0, offline=True)
                for name, film in films.items()
            ]
        )
        started = time.perf_counter()
        report = library.match()
        seconds = time.perf_counter() - started
        pairs = len(PAIRS.read(library.store))
    size = len(json.dumps(report_document(report)))
    return f"{seconds:.1f}", pairs, size, len(report.groups), len(report.matches)


if __name__ == "__main__":
    print("| Library | Files | Seconds | Pairs compared | Report bytes | Groups | Matches |")
    print("|---|---|---|---|---|---|---|")
    for make in (copies, episodes):
        for count in [int(word) for word in sys.argv[1:]] or [100, 1000]:
            cells = (make.__name__, count, *measure(make(count)))
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
