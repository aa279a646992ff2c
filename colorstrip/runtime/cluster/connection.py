"""Joins a Ray cluster, sends it tasks, and knows its nodes."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import chdir
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

import ray

from colorstrip.model.errors import ColorstripError, UsageError
from colorstrip.runtime.source import source_digest

SECONDS_TO_CONNECT = 10.0
RETRIES_OF_A_LOST_WORKER = 3


class Node(NamedTuple):
    address: str
    cores: int


class Connection:
    """A program that has joined a cluster already goes on using that one, and stays in it."""

    _ours: ClassVar[set[Connection]] = set()  # those that share a session that we began

    def __init__(self, address: str) -> None:
        self.address = address
        if joins := not ray.is_initialized():
            _require_listening(address)
            _join(address)
            _let_ray_print(False)
        if joins or self._ours:
            self._ours.add(self)
        self._task: Any = ray.remote(num_cpus=1, max_retries=RETRIES_OF_A_LOST_WORKER)(_entry())

    def close(self) -> None:
        if self._ours == {self}:
            ray.shutdown()
            _let_ray_print(True)
        self._ours.discard(self)

    def nodes(self) -> dict[str, Node]:
        """By id, those that are alive and have a core to give."""
        self._require_joined()
        return {
            node["NodeID"]: Node(node["NodeManagerAddress"], int(node["Resources"]["CPU"]))
            for node in ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
        }

    def submit(self, job: bytes, patience: float | None, avoid: Collection[str]) -> Any:
        """Gives a reference to the node's id, the kind of its answer, and the answer."""
        self._require_joined()
        task = self._task
        if avoid:
            task = task.options(
                label_selector={"ray.io/node-id": f"!in({','.join(sorted(avoid))})"}
            )
        return task.remote(source_digest(), job, patience)

    def _require_joined(self) -> None:
        if not ray.is_initialized():  # or Ray would start a cluster of its own
            raise ColorstripError(f"the connection to the cluster at {self.address} is closed")


def _entry() -> Callable[..., tuple[str, str, bytes]]:
    """Ray sends a nested function as code, so even a node without colorstrip can answer."""

    def colorstrip(*arguments: Any) -> tuple[str, str, bytes]:
        node = ray.get_runtime_context().get_node_id()
        try:
            from colorstrip.runtime.cluster.node import run_job
        except ImportError:
            return node, "refused", b""
        return node, *run_job(*arguments)

    return colorstrip


def _require_listening(address: str) -> None:
    """Ray itself would try for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        place = parts.hostname, parts.port
    except ValueError:
        place = None, None
    if not (place[0] and place[1]) or parts.scheme not in ("", "ray"):
        raise UsageError(f"a cluster is 'auto', HOST:PORT or ray://HOST:PORT, not {address!r}")
    try:
        socket.create_connection((place[0], place[1]), SECONDS_TO_CONNECT).close()
    except OSError as error:
        raise ColorstripError(
            f"cannot reach the cluster at {address}: {error.strerror or error}"
        ) from error


def _let_ray_print(allowed: bool) -> None:
    """It tells of lost workers on standard output, among our results, and has no public switch."""
    ray._private.worker._worker_logs_enabled = allowed


def _join(address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    # The package's environment variable comes too late if the caller has imported Ray already.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        # Ray has its workers import from our current folder, which may hold anybody's files.
        with chdir(os.sep):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # Ray has no root error for this
        ray.shutdown()
        cause = " ".join(str(error).split())
        raise ColorstripError(f"cannot join the cluster at {address}: {cause}") from error
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_termination)  # Ray's would not keep finished work
