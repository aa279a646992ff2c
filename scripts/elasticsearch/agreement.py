"""Match one yardstick library in both stores, and compare their links and their scores.

    python -m scripts.elasticsearch.agreement LIBRARY/store.db LIBRARY/truth.json

The store, which must have scanned the library, is only read. Each run starts from its export.
"""

import argparse
import json
import runpy
import tempfile
import time
from pathlib import Path

from elasticsearch import Elasticsearch

from colorstrip.store.elastic.address import LOCAL_MOMENTS
from scripts.elasticsearch.commands import findings, forget_searches, require, run
from scripts.elasticsearch.server import Server

MIN_AGREEMENT = 0.99


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("store")
    parser.add_argument("truth", type=Path)
    parser.add_argument(
        "--scorer", default=Path(__file__).parents[1] / "accuracy" / "score_library.py"
    )
    parser.add_argument("--knn", action="store_true", help="also with moments searched by kNN")
    options = parser.parse_args()
    scorer, truth = runpy.run_path(str(options.scorer)), json.loads(options.truth.read_text())

    with (
        Server(port=9267, heap="1g", optimised=True) as server,
        tempfile.TemporaryDirectory() as work,
    ):
        server.start()
        export, embedded, url = f"{work}/all.jsonl", f"{work}/store.db", f"{server.url}/films"
        for command in (
            ["export", "--store", options.store, "-o", export],
            ["import", export, "--store", embedded],
            ["import", export, "--store", url],
        ):
            done = run(*command)
            require(command[0], done.returncode == 0, done.stderr)
        runs = {"embedded": (embedded, {}), "Elasticsearch": (url, {})}
        if options.knn:
            runs["Elasticsearch, moments by kNN"] = (url, {LOCAL_MOMENTS: 0})
        links = {}
        for name, (location, variables) in runs.items():
            forget_searches(location)
            began = time.perf_counter()
            report = findings(location, **variables)
            seconds = time.perf_counter() - began
            links[name] = scorer["read_links"](report)[1]
            figures = scorer["score"](truth, report)
            del figures["recall_by_edit"]
            figures = {k: len(v) if isinstance(v, list) else v for k, v in figures.items()}
            print(f"{name}, {seconds:.0f} s: {json.dumps(figures)}", flush=True)
        print(Elasticsearch(server.url).cat.indices(h="index,docs.count,store.size", bytes="b"))
    wanted = links.pop("embedded")
    for name, given in links.items():
        both, either = len(wanted & given), len(wanted | given)
        require(f"{name}: {both} of {either} links agree", both >= MIN_AGREEMENT * either)


if __name__ == "__main__":
    main()
