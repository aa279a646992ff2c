"""`scan` and a whole `report` beside their rivals, and what a film costs in the store."""

import json
from collections.abc import Callable
from pathlib import Path

from colorstrip.store import open_store
from scripts.benchmark.bench import Bench
from scripts.benchmark.timing import Run, colorstrip, race, ratios, row

RIVALS = {"decode": "decoding every frame", "vpdq": "vPDQ", "czkawka": "Czkawka"}


def short(bench: Bench) -> None:
    _compare(bench, "short", "30-second 1080p files", {"decode": 1.7, "vpdq": 2.2})
    _compare_report(bench, "short", {"vpdq": 2.3, "czkawka": 2.5})


def long(bench: Bench) -> None:
    _compare(bench, "long", "20-minute 1080p films", {"decode": 25, "vpdq": 50})
    _compare_report(bench, "long", {"czkawka": 2.5})


def formats(bench: Bench) -> None:
    _compare(bench, "4k", "4K 10-bit HEVC", {})
    _compare(bench, "prores", "1080p ProRes", {})
    _compare(bench, "tiny", "one-second files", {"vpdq": 0.5})


def size(bench: Bench) -> None:
    for name, what, target in (
        ("short", "30-second advert", 30),
        ("feature", "two-hour film", 1000),
    ):
        videos, folder = bench.inputs.folder(name), bench.scratch("size")
        empty = open_store(folder / "empty.db")
        empty.put_notes("benchmark", {"": 0})
        empty.close()
        peak = colorstrip("scan", videos, "--store", folder / "store.db", memory=True).peak_bytes
        colorstrip("report", "--store", folder / "store.db")
        used = (folder / "store.db").stat().st_size - (folder / "empty.db").stat().st_size
        row(f"Store for a {what}", [used / _count(videos) / 1000], " kB", most=target)
        row("Memory of that scan, all processes", [peak / 1e6], " MB")


def _compare(bench: Bench, name: str, what: str, targets: dict[str, float]) -> None:
    videos = bench.inputs.folder(name)
    _read_into_memory(videos)

    def scan() -> Run:
        store = bench.scratch("scan") / "store.db"
        done = colorstrip("scan", videos, "--store", store, "--format", "json")
        result = json.loads(done.output)
        if result["fingerprinted"] + result["unchanged"] != _count(videos):
            raise SystemExit(f"the scan of {videos} left files out: {result}")
        return done

    runners: dict[str, Callable[[], Run]] = {
        "scan": scan,
        "decode": lambda: bench.peers.decode(videos),
        "vpdq": lambda: bench.peers.vpdq(videos, large=name != "tiny"),
    }
    _race(bench, f"`scan`, {_count(videos):,} x {what}", runners, targets)


def _compare_report(bench: Bench, name: str, targets: dict[str, float]) -> None:
    videos = bench.inputs.folder(name)
    runners: dict[str, Callable[[], Run]] = {
        "report": lambda: colorstrip("report", videos, "--store", bench.scratch("scan") / "s.db"),
        "vpdq": lambda: bench.peers.vpdq(videos, large=True),
        "czkawka": lambda: bench.peers.czkawka(videos, bench.scratch("results") / "czkawka.json"),
    }
    chosen = {rival: runners[rival] for rival in ("report", *targets)}
    _race(bench, "A whole `report` on them", chosen, targets)


def _race(
    bench: Bench, work: str, runners: dict[str, Callable[[], Run]], targets: dict[str, float]
) -> None:
    """The first runner is ours."""
    seconds = race({k: v for k, v in runners.items() if k not in bench.without}, bench.rounds)
    ours = seconds.pop(next(iter(runners)))
    row(work, ours)
    for rival, theirs in seconds.items():
        row(f"- {RIVALS[rival]}", theirs)
        row("- ours is as fast as", ratios(theirs, ours), "x that", least=targets.get(rival))


def _count(videos: Path) -> int:
    return len(list(videos.iterdir()))


def _read_into_memory(videos: Path) -> None:
    """So that whoever runs first does not pay for the disk."""
    for path in videos.iterdir():
        with path.open("rb") as stream:
            while stream.read(1 << 24):
                pass
