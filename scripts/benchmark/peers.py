"""The tools that people would use instead: how they are installed, run and scored."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scripts.benchmark.timing import Run, run

RIVALS = Path(__file__).with_name("rivals")
VPDQ_VERSION = "0.2.5"
CZKAWKA_VERSION = "12.0.2"

VPDQ_SIDE = 512  # large frames are hashed faster at this size
VPDQ_QUALITY = 50  # under it a frame is too plain to compare
VPDQ_DISTANCES = (31, 50, 70)  # bits of 256 by which the same frame may differ
VPDQ_SHARES = (0.1, 0.3, 0.5, 0.8)  # of either film's frames that must be found in the other

Report = dict[str, Any]


class Peers:
    def __init__(self, folder: Path, cores: int) -> None:
        self._folder = folder
        self._cores = cores
        self._python = folder / "vpdq" / "bin" / "python"
        self._czkawka = folder / "czkawka" / "bin" / "czkawka_cli"

    def has(self, peer: str) -> bool:
        if peer == "vpdq":
            return _succeeds(self._python, "-c", "import vpdq", shown=False)
        return self._czkawka.exists()

    def install(self, peer: str) -> None:
        """Both are compiled here. A failure shows its cause and leaves the peer absent."""
        root = self._folder / peer
        if peer == "czkawka":
            package = f"czkawka_cli@{CZKAWKA_VERSION}"
            _succeeds("cargo", "install", package, "--locked", "--root", root)
        elif _succeeds(sys.executable, "-m", "venv", root):
            _succeeds(self._python, "-m", "pip", "install", f"vpdq=={VPDQ_VERSION}")

    def decode(self, videos: Path) -> Run:
        return run(sys.executable, RIVALS / "decode.py", videos, self._cores)

    def vpdq(self, videos: Path, large: bool) -> Run:
        script = RIVALS / "vpdq_hashes.py"
        return run(self._python, script, videos, self._cores, VPDQ_SIDE if large else 0)

    def czkawka(self, videos: Path, result: Path) -> Run:
        """With its default settings, and with no cache to start from."""
        home = self._folder / "czkawka" / "home"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        os.environ.update(CZKAWKA_CONFIG_PATH=str(home), CZKAWKA_CACHE_PATH=str(home))
        options = ["--minimal-file-size", 1, "--ignore-error-code-on-found", "-T", self._cores]
        return run(self._czkawka, "video", "-d", videos, "-C", result, *options)


def _succeeds(*command: str | Path, shown: bool = True) -> bool:
    messages = sys.stderr if shown else subprocess.DEVNULL
    try:
        return subprocess.run(command, stdout=messages, stderr=messages).returncode == 0
    except FileNotFoundError:
        if shown:
            print(f"{command[0]} was not found", file=sys.stderr)
        return False


def czkawka_report(result: Path) -> Report:
    """Czkawka's groups in the form of a colorstrip report."""
    groups = json.loads(result.read_bytes())
    return {
        "groups": [{"keep": first["path"], "copies": others} for first, *others in groups],
        "matches": [],
    }


def vpdq_reports(output: bytes) -> Iterator[tuple[str, Report]]:
    """vPDQ leaves matching to its user, so this gives a report for each of several settings."""
    films = {
        path: sorted({hexadecimal for hexadecimal, quality in frames if quality >= VPDQ_QUALITY})
        for path, frames in json.loads(output).items()
    }
    films = {path: hashes for path, hashes in films.items() if hashes}
    paths, counts = list(films), np.array([len(hashes) for hashes in films.values()])
    packed = bytes.fromhex("".join(each for hashes in films.values() for each in hashes))
    signs = np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(-1, 256) * np.float32(2) - 1
    starts = np.cumsum(counts) - counts
    # For each frame, the distance to the nearest frame of each film.
    nearest = np.vstack(
        [
            np.minimum.reduceat((256 - frames @ signs.T) / 2, starts, axis=1)
            for frames in np.split(signs, starts[1:])
        ]
    )
    for distance in VPDQ_DISTANCES:
        shares = np.add.reduceat((nearest <= distance).astype(int), starts) / counts[:, None]
        for least in VPDQ_SHARES:
            linked = np.argwhere(np.triu(np.maximum(shares, shares.T) >= least, 1))
            matches = [
                {"a": paths[a], "b": paths[b], "relation": "overlap", "segments": []}
                for a, b in linked
            ]
            yield f"{distance} bits, {least:.0%} of frames", {"groups": [], "matches": matches}
