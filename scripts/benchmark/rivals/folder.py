"""Shares the files of a folder among the cores, for the rivals that take one file at a time."""

import sys
from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path
from typing import Any


def for_each_file(work: Callable[[str, int], Any]) -> dict[str, Any]:
    """Call `work(path, threads)` for the FOLDER and CORES on the command line, largest first."""
    folder, cores = Path(sys.argv[1]), int(sys.argv[2])
    paths = [str(path) for path in sorted(folder.iterdir(), key=lambda path: -path.stat().st_size)]
    # One file to a core is the fastest way. The last files get threads, so that no core idles.
    first_threaded = len(paths) if len(paths) == cores else len(paths) - cores
    jobs = [(path, cores if place >= first_threaded else 1) for place, path in enumerate(paths)]
    with Pool(cores) as pool:
        return dict(zip(paths, pool.starmap(work, jobs, 1 + len(jobs) // 200), strict=True))
