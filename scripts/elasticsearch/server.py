#!/usr/bin/env python3
"""Fetch, start and stop a real Elasticsearch server on loopback. Needs Java 25 and Maven.

export COLORSTRIP_TEST_ELASTICSEARCH=$(scripts/elasticsearch/server.py start)
scripts/elasticsearch/server.py stop
"""

import argparse
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

VERSION = "8.19.21"
ARTIFACT = "org.elasticsearch.distribution.integ-test-zip:elasticsearch:{version}:zip"
PORT = 9250  # not 9200, where a server of your own may be
SECONDS_TO_START = 400
SETTINGS = {
    "network.host": "127.0.0.1",
    "xpack.security.enabled": "false",
    "cluster.routing.allocation.disk.threshold_enabled": "false",
}


def own_folder() -> Path:
    """Where downloads and servers go: outside any home, which `nobody` could not enter."""
    folder = Path(tempfile.gettempdir(), f"colorstrip-elasticsearch-{os.getuid()}")
    folder.mkdir(mode=0o755, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        sys.exit(f"{folder} belongs to another user; remove it or set TMPDIR")
    return folder


def fetch(version: str) -> Path:
    archive = own_folder() / f"elasticsearch-{version}.zip"
    if not archive.exists():
        if not shutil.which("mvn"):
            sys.exit("Maven (mvn) is needed to fetch Elasticsearch")
        with tempfile.TemporaryDirectory(dir=archive.parent) as partial:
            artifact = ARTIFACT.format(version=version)
            command = ["mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}"]
            command.append(f"-DoutputDirectory={partial}")
            if subprocess.run(command, cwd=partial, stdout=sys.stderr).returncode:
                sys.exit(f"Maven could not fetch {artifact}")
            Path(partial, archive.name).rename(archive)
    return archive


def java_home() -> str:
    if chosen := os.environ.get("ES_JAVA_HOME") or os.environ.get("JAVA_HOME"):
        return chosen
    if java := shutil.which("java"):
        return str(Path(java).resolve().parents[1])
    sys.exit("Java 25 is needed to run Elasticsearch")


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Server:
    """One node. Its data lasts from one start to the next, until `remove`."""

    port: int = PORT
    version: str = VERSION
    heap: str = "768m"
    optimised: bool = False  # in a short run, Java's best compiler costs more than it saves
    settings: Mapping[str, str] = field(default_factory=lambda: {"discovery.type": "single-node"})

    @property
    def home(self) -> Path:
        return own_folder() / str(self.port) / f"elasticsearch-{self.version}"

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def unpack(self) -> None:
        if not self.home.exists():
            with zipfile.ZipFile(fetch(self.version)) as archive:
                archive.extractall(self.home.parent)
            for program in (self.home / "bin").iterdir():
                program.chmod(0o755)

    def run(self, program: str, *arguments: str) -> None:
        """Run one of the server's programs. They refuse root, so root runs them as `nobody`."""
        self.unpack()
        compiler = "" if self.optimised else "-XX:TieredStopAtLevel=1"
        identity = {}
        if os.getuid() == 0:
            user = pwd.getpwnam("nobody")
            identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            subprocess.run(["chown", "-R", f"{user.pw_uid}:{user.pw_gid}", self.home], check=True)
        done = subprocess.run(
            [self.home / "bin" / program, *arguments],
            cwd=self.home,
            env={
                "PATH": os.defpath,
                "ES_JAVA_HOME": java_home(),
                "ES_JAVA_OPTS": f"-Xms{self.heap} -Xmx{self.heap} {compiler}",
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=SECONDS_TO_START,
            start_new_session=True,
            **identity,
        )
        if done.returncode:
            sys.exit(f"{done.stdout[-3000:]}\n{program} failed; see {self.home / 'logs'}")

    def start(self) -> None:
        """Return once the node listens."""
        if self.process_id():
            return
        if listening(self.port):
            sys.exit(f"something else listens on port {self.port}; choose another with --port")
        ports = {"http.port": self.port, "transport.port": self.port + 100}
        options = [
            f"-E{name}={value}" for name, value in (SETTINGS | ports | self.settings).items()
        ]
        self.run("elasticsearch", "--daemonize", "--pidfile", str(self.home / "pid"), *options)

    def process_id(self) -> int | None:
        with suppress(FileNotFoundError):
            number = int((self.home / "pid").read_text())
            # After a crash the file stays, and its number may have gone to another program.
            shown = subprocess.run(["ps", "-ww", "-o", "args=", str(number)], capture_output=True)
            if os.fsencode(self.home) in shown.stdout:
                return number
        return None

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if number := self.process_id():
            os.kill(number, how)
            while self.process_id() or listening(self.port):
                time.sleep(0.2)

    def remove(self) -> None:
        self.stop(signal.SIGKILL)
        shutil.rmtree(self.home, ignore_errors=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "action",
        choices=["start", "stop", "remove"],
        help="start prints the URL; stop keeps the data; remove stops and deletes it",
    )
    parser.add_argument("--port", type=int, default=Server.port)
    parser.add_argument("--version", default=Server.version)
    parser.add_argument("--heap", default=Server.heap)
    parser.add_argument("--optimised", action="store_true", help="for benchmarks and long runs")
    options = parser.parse_args()
    server = Server(options.port, options.version, options.heap, options.optimised)
    getattr(server, options.action)()
    if options.action == "start":
        print(server.url)


if __name__ == "__main__":
    main()
