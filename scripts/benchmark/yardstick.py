"""The main job on the labelled library, with each tool's recall beside its time."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripts.benchmark.bench import Bench
from scripts.benchmark.features import time_features
from scripts.benchmark.peers import Report, czkawka_report, vpdq_reports
from scripts.benchmark.timing import Run, colorstrip, race, ratios, remark, row, run

FAIR_PRECISION = 0.9  # under it, a setting of vPDQ gets its recall by linking everything
QUICK_ROUNDS = 4  # for each round of slow work


def report(bench: Bench) -> None:
    library, folder = bench.inputs.folder("yardstick"), bench.scratch("results")
    videos = library / "videos"
    runners: dict[str, Callable[[], Run]] = {
        "scan": lambda: colorstrip("scan", videos, "--store", bench.scratch("scan") / "store.db"),
        "report": lambda: _report_from_nothing(bench, folder / "ours.json"),
        "czkawka": lambda: bench.peers.czkawka(videos, folder / "czkawka.json"),
    }
    seconds = race({k: v for k, v in runners.items() if k not in bench.without}, bench.rounds)
    row(f"`report` from nothing, {len(list(videos.iterdir()))} files", seconds["report"])
    _show_score(_score(library, json.loads((folder / "ours.json").read_bytes())))
    rest = [times - 1 for times in ratios(seconds["report"], seconds["scan"])]
    row("- its `scan`", seconds["scan"])
    row("- the rest, over its `scan`", rest, "x", most=0.33)
    if "czkawka" in seconds:
        row("Czkawka", seconds["czkawka"])
        _show_score(_score(library, czkawka_report(folder / "czkawka.json")))
        row("`report` is as fast as", ratios(seconds["czkawka"], seconds["report"]), "x that", 2.5)
    if "vpdq" not in bench.without:
        hashed = bench.peers.vpdq(videos, large=False)
        scores = {name: _score(library, found) for name, found in vpdq_reports(hashed.output)}
        row("vPDQ, hashing alone", [hashed.seconds])
        row("`report` is as fast as", [hashed.seconds / seconds["report"][-1]], "x that", 1.5)
        fair = [name for name in scores if scores[name]["link_precision"] >= FAIR_PRECISION]
        for names, figure in ((scores, "link_precision"), (fair or scores, "recall")):
            best = max((scores[name][figure], name) for name in names)[1]
            remark(f"- its best setting for `{figure}`", best)
            _show_score(scores[best])


def startup(bench: Bench) -> None:
    videos, store = _scanned_library(bench)
    options = ("--store", store, "--format", "json")
    film = _linked_pair(store)[0]
    runners: dict[str, Callable[[], Run]] = {
        "python": lambda: run(sys.executable, "-c", "import numpy, typer"),
        "`--help`": lambda: colorstrip("--help"),
        "`find` for a stored film": lambda: colorstrip("find", film, *options),
        "`report` with nothing changed": lambda: colorstrip("report", videos, *options),
    }
    seconds = race(runners, QUICK_ROUNDS * bench.rounds)
    bare = seconds.pop("python")
    row('`python -c "import numpy, typer"`', bare)
    for (name, taken), target in zip(seconds.items(), (2, 5, 8), strict=True):
        row(name, ratios(taken, bare), "x that", most=target)


def features(bench: Bench) -> None:
    _, store = _scanned_library(bench)
    time_features(bench, store, *_linked_pair(store))


def _report_from_nothing(bench: Bench, output: Path) -> Run:
    videos = bench.inputs.folder("yardstick") / "videos"
    store = bench.scratch("yardstick") / "store.db"
    return colorstrip("report", videos, "--store", store, "--format", "json", "-o", output)


def _scanned_library(bench: Bench) -> tuple[Path, Path]:
    """The videos, and the store that the last report on them left."""
    videos = bench.inputs.folder("yardstick") / "videos"
    store = bench.work / "scratch" / "yardstick" / "store.db"
    colorstrip("report", videos, "--store", store)
    return videos, store


def _linked_pair(store: Path) -> tuple[str, str]:
    """Two copies of one film, from a group of the median size."""
    groups = json.loads(colorstrip("report", "--store", store, "--format", "json").output)["groups"]
    group = sorted(groups, key=lambda group: (len(group["copies"]), group["keep"]))[
        len(groups) // 2
    ]
    return group["keep"], group["copies"][-1]["path"]


def _score(library: Path, found: Report) -> dict[str, Any]:
    from scripts.accuracy.score_library import score

    return score(json.loads((library / "truth.json").read_bytes()), found)


def _show_score(score: dict[str, Any]) -> None:
    figures = (f"{score[name]:.3f}" for name in ("recall", "hard_recall", "link_precision"))
    remark("- recall, on hard edits, precision", ", ".join(figures))
