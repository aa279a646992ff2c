"""A report with the local pool and with two Ray nodes, in turn, on the same cores.

python -m scripts.cluster.speed FOLDER

Each way first starts its workers on a few demo videos, and that is timed apart. The nodes idle
while the local pool works.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from colorstrip import Library
from scripts.cluster.nodes import ADDRESS, CORES_PER_NODE, Cluster
from scripts.elasticsearch.commands import make_videos, require

MAX_SLOWDOWN = 1.2
ROUNDS = 2
WAYS = {"local": {"jobs": 2 * CORES_PER_NODE}, "cluster": {"cluster": ADDRESS}}


def compare(folder, work):
    demo, seconds = make_videos(work / "demo", 2 * CORES_PER_NODE), {way: [] for way in WAYS}
    for turn in range(ROUNDS):
        for way, options in WAYS.items():
            began = time.monotonic()
            with Library(work / f"{way}{turn}.db", **options) as library:
                library.scan(demo, dry_run=True)
                started = time.monotonic()
                library.report(folder)
                seconds[way].append(time.monotonic() - started)
            print(f"{way}: {seconds[way][-1]:.1f} s, after {started - began:.1f} s", flush=True)
    ratio = mean(seconds["cluster"]) / mean(seconds["local"])
    require(f"the cluster takes {ratio:.2f} times as long", ratio <= MAX_SLOWDOWN)


def main(folder, on_head=""):
    if on_head:
        with tempfile.TemporaryDirectory() as work:
            return compare(folder, Path(work))
    with Cluster() as cluster:
        cluster.start_head(CORES_PER_NODE)
        cluster.add_node(CORES_PER_NODE)
        again = (sys.executable, "-m", "scripts.cluster.speed", Path(folder).resolve(), "on head")
        sys.exit(cluster.head.start(*again).wait())


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
