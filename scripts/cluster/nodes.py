"""Ray nodes on this machine, each in a network namespace of its own with no route out.

Ray finds its own address by aiming at a public one, so it never runs outside them.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from colorstrip.runtime.cores import usable_cores

ROOT = Path(__file__).resolve().parents[2]
NETWORK = "10.77.0"
ADDRESS = f"{NETWORK}.1:6379"
CORES_PER_NODE = max(usable_cores() // 2, 1)  # for two nodes
SECONDS_TO_START = 120


class Host:
    """A network, mounts and processes of its own. All end with this program, however it ends."""

    def __init__(self, number, environment):
        self.address, self.environment, self.ray = f"{NETWORK}.{number}", environment, None
        self.holder = subprocess.Popen(
            ["unshare", "--net", "--pid", "--fork", "--mount-proc", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self.holder.stdout.readline():
            raise RuntimeError("no network namespace can be made here; this needs root")
        self.run("ip", "link", "set", "lo", "up")

    def start(self, *command, **options):
        inside = ["nsenter", f"--target={self.holder.pid}", "--net", "--mount", f"--wd={ROOT}"]
        inside.append(f"--pid=/proc/{self.holder.pid}/ns/pid_for_children")
        return subprocess.Popen([*inside, *map(str, command)], env=self.environment, **options)

    def run(self, *command):
        if status := self.start(*command).wait():
            raise RuntimeError(f"{command} ended with status {status}")

    def hide(self, folder):
        self.run("mount", "-t", "tmpfs", "hidden", folder)

    def processes(self):
        """Ray's own on this host, its workers, and their decoders."""
        return [top := psutil.Process(self.ray.pid), *top.children(recursive=True)]

    def close(self):
        """As a power cut would."""
        self.holder.stdin.close()
        self.holder.wait()


class Cluster(ExitStack):
    """A head, on which commands are run, and further nodes on a bridge of the head's."""

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="ray-")))
        (token := self.folder / "token").write_text(secrets.token_hex(32))
        self.environment = os.environ | {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN_PATH": str(token),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_TMPDIR": str(self.folder),
            "RAY_worker_niceness": "0",  # as the local pool has, or other work would starve them
            "PYTHONPATH": str(ROOT),
            "COLORSTRIP_TEST_CLUSTER": ADDRESS,
        }
        self.hosts = []
        self.head = self._host()
        self.head.run("ip", "link", "add", "bridge0", "type", "bridge")
        self._plug(self.head, "bridge0")
        return self

    def start_head(self, cores):
        options = ["--head", "--port=6379", "--include-dashboard=false"]
        self._start_ray(self.head, cores, options, {})

    def add_node(self, cores, **variables):
        host, wire = self._host(), f"wire{len(self.hosts)}"
        ends = f"{wire} netns {self.head.holder.pid} type veth peer eth0 netns {host.holder.pid}"
        subprocess.run(["ip", "link", "add", *ends.split()], check=True)
        self.head.run("ip", "link", "set", wire, "master", "bridge0", "up")
        self._plug(host, "eth0")
        self._start_ray(host, cores, [f"--address={ADDRESS}"], variables)
        return host

    def _host(self):
        self.hosts.append(host := Host(len(self.hosts) + 1, self.environment))
        self.callback(host.close)
        return host

    def _plug(self, host, device):
        host.run("ip", "address", "add", f"{host.address}/24", "dev", device)
        host.run("ip", "link", "set", device, "up")

    def _start_ray(self, host, cores, options, variables):
        host.environment = self.environment | variables | {"PYTHONUNBUFFERED": "1"}
        log = self.folder / f"{host.address}.log"
        with log.open("w") as stream:
            host.ray = host.start(
                *(Path(sys.executable).with_name("ray"), "start", "--block", *options),
                *(f"--node-ip-address={host.address}", f"--num-cpus={cores}", "--num-gpus=0"),
                *("--disable-usage-stats", f"--object-store-memory={500 << 20}"),
                stdout=stream,
                stderr=stream,
            )
        deadline = time.monotonic() + SECONDS_TO_START
        while "Ray runtime started" not in log.read_text():
            if host.ray.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Ray did not start:\n{log.read_text()}")
            time.sleep(0.1)
