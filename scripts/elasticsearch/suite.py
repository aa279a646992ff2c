"""Run the store's tests on a server of their own, of any version.

python -m scripts.elasticsearch.suite --version 8.15.0
python -m scripts.elasticsearch.suite --exclude-vectors
"""

import argparse
import os
import subprocess
import sys

from elasticsearch import Elasticsearch

from colorstrip.fingerprint.fields import VECTORS
from colorstrip.store import open_store
from scripts.benchmark.background import background_film
from scripts.elasticsearch.commands import require
from scripts.elasticsearch.server import VERSION, Server

TESTS = ["tests/store", "tests/elastic/test_neighbours.py", "-k", "elastic"]


def exclude_vectors(server: Server) -> None:
    """Leave vectors out of `_source` in every test index, as Elasticsearch does from 9.2."""
    client = Elasticsearch(server.url, request_timeout=120)
    client.indices.put_index_template(
        name="without-vectors",
        index_patterns=["colorstrip-test-*-v1"],
        template={"mappings": {"_source": {"excludes": [*VECTORS, "vector"]}}},
    )
    name = "colorstrip-test-sample"
    open_store(f"{server.url}/{name}").put_films([background_film(0)])
    hits = client.search(index=[name, f"{name}.moments"], size=1000)["hits"]["hits"]
    kept = {key for hit in hits for key in hit["_source"]}
    require("no vector is in _source", {"id", "film"} <= kept and not kept & {*VECTORS, "vector"})


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--version", default=VERSION)
    parser.add_argument("--exclude-vectors", action="store_true")
    options = parser.parse_args()
    with Server(port=9261, version=options.version) as server:
        server.start()
        if options.exclude_vectors:
            exclude_vectors(server)
        environment = os.environ | {"COLORSTRIP_TEST_ELASTICSEARCH": server.url}
        return subprocess.call([sys.executable, "-m", "pytest", "-q", *TESTS], env=environment)


if __name__ == "__main__":
    sys.exit(main())
