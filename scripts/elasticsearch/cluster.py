"""In a three-node cluster, kill the node that holds the films, and compare the answers.

python -m scripts.elasticsearch.cluster
"""

import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from elasticsearch import Elasticsearch

from colorstrip.store import open_store
from colorstrip.store.elastic.address import LOCAL_MOMENTS
from scripts.benchmark.background import background_film
from scripts.elasticsearch.commands import findings, forget_searches, make_videos, require, result
from scripts.elasticsearch.server import Server

PORTS = (9264, 9265, 9266)
BACKGROUND_FILMS = 300  # so that a search has to choose
URL = f"http://{','.join(f'127.0.0.1:{port}' for port in PORTS)}/films"


def make_node(port: int) -> Server:
    settings = {
        "node.name": str(port),
        "discovery.seed_hosts": ",".join(f"127.0.0.1:{other + 100}" for other in PORTS),
        "cluster.initial_master_nodes": ",".join(map(str, PORTS)),
    }
    return Server(port, heap="512m", settings=settings)


def answers(videos: Path) -> tuple[dict, dict]:
    forget_searches(URL)
    return findings(URL, videos), result("find", videos / "1-clip.mp4", "--store", URL)


def check(nodes: list[Server], videos: Path) -> None:
    client = Elasticsearch([node.url for node in nodes], request_timeout=300, max_retries=9)

    def wait_for_replicas() -> None:
        client.cluster.health(
            wait_for_status="green", wait_for_nodes="3", timeout="4m", master_timeout="4m"
        )

    nodes[0].unpack()  # fetches the archive once
    with ThreadPoolExecutor() as threads:
        list(threads.map(Server.start, nodes))
    wait_for_replicas()
    open_store(URL).put_films([background_film(number) for number in range(BACKGROUND_FILMS)])
    wanted = answers(videos)
    wait_for_replicas()
    require("each of the four indices has a replica", len(client.cat.shards(format="json")) == 8)
    shards = client.cat.shards(format="json")
    (name,) = (s["node"] for s in shards if (s["index"], s["prirep"]) == ("films-v1", "p"))
    held = [f"{shard['index']} ({shard['prirep']})" for shard in shards if shard["node"] == name]
    held += ["the master's role"] * (client.cat.master(format="json")[0]["node"] == name)
    nodes[PORTS.index(int(name))].stop(signal.SIGKILL)
    given = answers(videos)
    require(f"the same report and find without {', '.join(held)}", given == wanted, given)


if __name__ == "__main__":
    os.environ[LOCAL_MOMENTS] = "0"
    with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        cluster = [stack.enter_context(make_node(port)) for port in PORTS]
        check(cluster, make_videos(Path(folder, "videos"), 4))
