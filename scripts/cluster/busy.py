"""How busy one coordinator keeps many workers, when decoding is replaced by a wait.

The coordinator makes a real scan: it lists the files, has each sampled, sends every job through
Ray, and writes a fingerprint of the usual size to an embedded store. Only the waits count as busy,
against the time of the whole scan.

The workers are threads of one Ray actor on another node. With --real they are Ray's own workers,
each with its decoder's process, which take 100 MB and 3 s of CPU each to start.
"""

import argparse
import pickle
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import ray

from colorstrip import Library
from colorstrip.runtime.cluster.connection import Connection
from colorstrip.runtime.cluster.node import RETURNED, call
from scripts.benchmark.background import background_film
from scripts.cluster.nodes import ADDRESS, Cluster
from scripts.cluster.waiting import MEAN_BYTES, wait, wait_for_all
from scripts.elasticsearch.commands import require

MIN_BUSY = 0.9
# So many workers would not start in time, all at once on a few cores.
SLOW_START = {"RAY_worker_maximum_startup_concurrency": "2", "RAY_enable_worker_prestart": "false"}


class Threads:
    def run(self, job):
        return "simulated", RETURNED, call(job)


def simulate(workers):
    actor = ray.remote(Threads).options(num_cpus=1, max_concurrency=workers).remote()
    Connection.submit = lambda _, job, *__: actor.run.remote(job)


def scan(library, folder, files, decoder):
    """Gives the workers' busy seconds, and the scan's wall and CPU seconds."""
    folder.mkdir()
    for number in range(files):
        size = MEAN_BYTES // 2 + number * MEAN_BYTES // files
        (folder / f"{number}.mp4").write_text(f"{folder.name} {number}".ljust(size))
    (waits := folder.with_name("waits")).write_text("")
    with patch("colorstrip.scan.intake.make_film", decoder):
        began, used = time.monotonic(), time.process_time()
        result = library.scan(folder)
        wall, cpu = time.monotonic() - began, time.process_time() - used
    if result.fingerprinted != files:
        sys.exit(f"FAILED: {result}")
    return sum(map(float, waits.read_text().split())), wall, cpu


def coordinate(options, work):
    workers, files = options.workers, options.files
    (work / "film").write_bytes(film := pickle.dumps(background_film(0)))
    with Library(work / "store.db", cluster=ADDRESS) as library:
        if not options.real:
            simulate(workers)
        scan(library, work / "start", workers, partial(wait_for_all, workers, work))
        busy, wall, cpu = scan(library, work / "timed", files, partial(wait, options.seconds, work))
    print(f"{files} files, each with a fingerprint of {len(film)} bytes, in {wall:.1f} s")
    print(f"the coordinator used {1000 * cpu / files:.1f} ms of CPU for each")
    share = busy / (workers * wall)
    require(f"{workers} workers were {share:.1%} busy", share >= MIN_BUSY)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=200)
    parser.add_argument("--files", type=int, default=8000)
    parser.add_argument("--seconds", type=float, default=3, help="the mean wait for one file")
    parser.add_argument("--real", action="store_true")
    parser.add_argument("--on-head", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.on_head:
        with tempfile.TemporaryDirectory() as work:
            return coordinate(options, Path(work))
    with Cluster() as cluster:
        cluster.start_head(0)
        cluster.add_node(options.workers, **SLOW_START)
        again = (sys.executable, "-m", "scripts.cluster.busy", "--on-head", *sys.argv[1:])
        sys.exit(cluster.head.start(*again).wait())


if __name__ == "__main__":
    main()
