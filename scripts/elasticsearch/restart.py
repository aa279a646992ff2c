"""Kill the server in the middle of a scan, and run two scans at once.

python -m scripts.elasticsearch.restart
"""

import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from elasticsearch import Elasticsearch

from colorstrip.store import open_store
from scripts.elasticsearch.commands import findings, make_videos, require, result, run
from scripts.elasticsearch.server import Server

FILMS = 20


def counts(server: Server, index: str) -> list[int]:
    client = Elasticsearch(server.url)
    return [client.count(index=index + role)["count"] for role in ("", ".moments", ".files")]


def differences(given: dict, wanted: dict) -> list[dict]:
    return [
        item
        for key in wanted
        for item in given[key] + wanted[key]
        if (item in given[key]) != (item in wanted[key])
    ]


def check(server: Server, videos: Path) -> None:
    server.start()
    clean, killed, twice = (f"{server.url}/{name}" for name in ("clean", "killed", "twice"))
    wanted = findings(clean, videos)
    total = len(list(videos.iterdir()))

    with ThreadPoolExecutor() as threads:
        scan = threads.submit(run, "scan", videos, "--store", killed, "--jobs", 1)
        store = open_store(killed)
        while not (saved := len(store.files())) and not scan.done():
            time.sleep(0.05)
        server.stop(signal.SIGKILL)
        done = scan.result()
    one_line = done.returncode == 1 and done.stderr.count("\n") == 1
    require(f"killed after {saved} of {total} files: {done.stderr.strip()}", one_line)
    server.start()
    decoded = result("scan", videos, "--store", killed)["fingerprinted"]
    require(f"the next scan decoded {decoded}", 0 < decoded <= total - saved)
    require("nothing is lost or doubled", counts(server, "killed") == counts(server, "clean"))
    given = findings(killed, videos)
    require("the report is a clean scan's", given == wanted, differences(given, wanted))

    with ThreadPoolExecutor() as threads:
        both = list(threads.map(lambda _: findings(twice, videos), range(2)))
    require("two runs at once both give a clean scan's report", both == [wanted, wanted])
    require("and leave the same documents", counts(server, "twice") == counts(server, "clean"))


if __name__ == "__main__":
    with Server(port=9263) as node, tempfile.TemporaryDirectory() as folder:
        check(node, make_videos(Path(folder, "videos"), FILMS))
