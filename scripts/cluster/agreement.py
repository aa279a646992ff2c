"""Report on one folder with the local pool and with two Ray nodes, and compare.

python -m scripts.cluster.agreement FOLDER [embedded] [elasticsearch]

The report into each store must be the same: undisturbed, and with a decoder, one of Ray's workers
and a whole node killed midway.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from scripts.cluster.nodes import ADDRESS, CORES_PER_NODE, Cluster
from scripts.elasticsearch.commands import COLORSTRIP, require

SERVER = (sys.executable, "scripts/elasticsearch/server.py", "--port", "9269")


def report(cluster, folder, store, *options, meanwhile=lambda process: None):
    with tempfile.TemporaryFile() as output:
        command = (*COLORSTRIP, "report", folder, "--store", store, "--format", "json", *options)
        meanwhile(process := cluster.head.start(*command, stdout=output))
        if process.wait():
            sys.exit(f"FAILED: the report ended with status {process.returncode}")
        output.seek(0)
        found = json.load(output)
    return {key: found[key] for key in ("groups", "matches", "errors")}


def busy_decoder(host, report):
    while report.poll() is None:
        for process in host.processes():
            with suppress(psutil.NoSuchProcess):
                decodes = "colorstrip.runtime.worker" in " ".join(process.cmdline())
                if decodes and any(file.path.endswith(".mp4") for file in process.open_files()):
                    return process
        time.sleep(0.01)
    sys.exit("FAILED: the report ended before all was killed; take a larger folder")


def check_store(cluster, folder, name, stores):
    wanted = report(cluster, folder, next(stores))
    require(f"{name}: the local pool finds {len(wanted['groups'])} groups", wanted["groups"])
    found = report(cluster, folder, next(stores), "--cluster", ADDRESS)
    require(f"{name}: two nodes give the same report", found == wanted)

    def kill(process):
        node = cluster.hosts[-1]
        for end in (
            psutil.Process.kill,
            lambda each: each.parent().kill(),
            lambda _: node.close(),
        ):
            time.sleep(2)
            end(busy_decoder(node, process))

    found = report(cluster, folder, next(stores), "--cluster", ADDRESS, meanwhile=kill)
    require(f"{name}: so they do when a decoder, a worker and a node are killed", found == wanted)
    cluster.add_node(CORES_PER_NODE)


def main(folder, *checks):
    folder, checks = Path(folder).resolve(), checks or ("embedded", "elasticsearch")
    with Cluster() as cluster:
        cluster.start_head(CORES_PER_NODE)
        cluster.add_node(CORES_PER_NODE)
        files = (cluster.folder / f"{number}.db" for number in count())
        if "embedded" in checks:
            check_store(cluster, folder, "embedded", files)
        if "elasticsearch" in checks:
            cluster.callback(cluster.head.run, *SERVER, "remove")
            starting = cluster.head.start(*SERVER, "start", stdout=subprocess.PIPE, text=True)
            url = starting.communicate()[0].strip()
            check_store(cluster, folder, "Elasticsearch", (f"{url}/films{n}" for n in count()))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
