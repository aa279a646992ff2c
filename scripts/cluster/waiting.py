"""What stands in for the decoder on a simulated worker. It imports little, as there are many."""

import pickle
import time
from dataclasses import replace
from pathlib import Path

from colorstrip.runtime.worker import beat

MEAN_BYTES = 2000


def wait(mean_seconds: float, folder: Path, job):
    """As with a decoder, a larger file takes longer."""
    began = time.monotonic()
    end = began + mean_seconds * job.file.size / MEAN_BYTES
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, 5))
        beat()
    _note(folder, end - began)
    return _film(folder, job)


def wait_for_all(workers: int, folder: Path, job):
    """Holds its worker until so many have started."""
    _note(folder, 0)
    while (folder / "waits").read_text().count("\n") < workers:
        time.sleep(2)
        beat()
    return _film(folder, job)


def _note(folder: Path, seconds: float) -> None:
    with (folder / "waits").open("a") as log:
        log.write(f"{seconds}\n")


def _film(folder: Path, job):
    """A fingerprint of the usual size goes back, and into the store."""
    return replace(pickle.loads((folder / "film").read_bytes()), id=job.file.film)
