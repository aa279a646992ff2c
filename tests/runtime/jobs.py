"""Jobs for a cluster. Each node imports this module."""

import os
import signal
import socket
import time
from pathlib import Path

from colorstrip.model.errors import UnreadableError

HEAD, SECOND, OTHER_VERSION = (f"10.77.0.{number}" for number in (1, 2, 3))


def where(_=None):
    """The address of the node, or "coordinator"."""
    if "pytest" in Path(f"/proc/{os.getppid()}/cmdline").read_text():
        return "coordinator"
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((HEAD, 6379))
        return probe.getsockname()[0]


def linger(seconds):
    time.sleep(seconds)
    return where()


def seen_from(job):
    _, places = job
    if where() not in places:
        raise UnreadableError("it is no longer there", passing=True)
    return where()


def kill_rays_worker_once(mark):
    if not mark.exists():
        mark.touch()
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(60)
    return where()
