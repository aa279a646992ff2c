"""The coordinator's side. Ray places the jobs, and runs again those whose worker it lost.

What Ray cannot know is left to do here: that a node may not see a file, or has other code.
"""

import logging
import pickle
import queue
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from colorstrip.model.errors import ColorstripError, UnreadableError
from colorstrip.runtime.cluster.connection import Connection, Node
from colorstrip.runtime.cluster.node import RAISED, REFUSED
from colorstrip.runtime.cores import usable_cores
from colorstrip.runtime.credentials import with_credentials
from colorstrip.runtime.pool import (
    BACKLOG,
    TICK_SECONDS,
    Pool,
    WorkerLostError,
)

MAX_NODES_PER_JOB = 3  # that may fail at it, before this machine does it
# A node without the library's share fails at once, so it is always free and would get every job.
MAX_FAILURES_IN_A_ROW = 10
CENSUS_SECONDS = 2.0  # between two looks at which nodes there are

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Task:
    item: Any
    job: bytes
    failed_on: set[str] = field(default_factory=set)
    avoids: set[str] = field(default_factory=set)
    reference: Any = None


class ClusterPool(Pool):
    """`jobs` follows the cluster's cores, unless a number is given that caps it."""

    def __init__(self, address: str, jobs: int | None = None) -> None:
        super().__init__(jobs)
        self._cap = jobs
        self._here = Pool(min(self.jobs, usable_cores()))
        self._connection = Connection(address)
        self._nodes: dict[str, Node] = {}
        self._refused: set[str] = set()
        self._said: set[str] = set()
        self._count_nodes()

    def close(self) -> None:
        self._here.close()
        self._connection.close()

    def run[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        patience: float | None = None,
        on_tick: Callable[[list[tuple[Item, float]]], None] | None = None,
    ) -> Iterator[tuple[Item, Result | UnreadableError]]:
        """As `Pool.run`, but `on_tick` is not told how far an item on another machine has got."""
        remaining = iter(items)
        left_over: list[Item] = []
        for item, result in chain(
            self._run_on_nodes(with_credentials(function), remaining, left_over, patience, on_tick),
            self._here.run(
                function, chain(left_over, remaining), patience=patience, on_tick=on_tick
            ),
        ):
            # With so many machines and shares, even a second hang is no proof against a file.
            lost = isinstance(result, WorkerLostError)
            yield item, UnreadableError(str(result), passing=True) if lost else result

    def _run_on_nodes(
        self,
        function: Callable[[Any], Any],
        items: Iterator[Any],
        left_over: list[Any],
        patience: float | None,
        on_tick: Callable[[list[Any]], None] | None,
    ) -> Iterator[tuple[Any, Any]]:
        """Ends early if no node can do the work. What the nodes failed at is in `left_over`."""
        sent: dict[Any, _Task] = {}  # by the future of its answer
        answered: queue.SimpleQueue[Any] = queue.SimpleQueue()
        failures: Counter[str] = Counter()
        unfit: set[str] = set()

        def send(task: _Task) -> None:
            task.avoids = self._refused | unfit | task.failed_on
            if len(task.failed_on) >= MAX_NODES_PER_JOB or self._none_but(task.avoids):
                left_over.append(task.item)
                return
            task.reference = self._connection.submit(task.job, patience, task.avoids)
            sent[future := task.reference.future()] = task
            future.add_done_callback(answered.put)

        last_tick = time.monotonic()
        try:
            while True:
                room = (self._cap or BACKLOG * self.jobs) - len(sent)
                if not self._none_but(self._refused | unfit):
                    for item in islice(items, max(room, 0)):
                        send(_Task(item, pickle.dumps((function, item), pickle.HIGHEST_PROTOCOL)))
                if not sent:
                    return
                if (now := time.monotonic()) - last_tick >= TICK_SECONDS:
                    last_tick = now
                    if on_tick:
                        on_tick([])
                if now - self._counted_at >= CENSUS_SECONDS:
                    self._count_nodes()
                    for future in [f for f, task in sent.items() if self._none_but(task.avoids)]:
                        ray.cancel(sent[future].reference)  # it would wait for ever
                        left_over.append(sent.pop(future).item)
                try:
                    future = answered.get(timeout=TICK_SECONDS)
                except queue.Empty:
                    continue
                if (task := sent.pop(future, None)) is None:
                    continue
                node, result = self._read(future)
                if node in self._refused:
                    send(task)
                elif node and isinstance(result, UnreadableError) and result.passing:
                    failures[node] += 1
                    if failures[node] >= MAX_FAILURES_IN_A_ROW:
                        unfit.add(node)
                        self._say(
                            f"node {self._name(node)} fails at one job after another, so other "
                            "machines do them; check that it sees the videos under the same paths"
                        )
                    task.failed_on.add(node)
                    send(task)
                else:
                    failures[node] = 0
                    yield task.item, result
        finally:
            if ray.is_initialized():
                for task in sent.values():
                    ray.cancel(task.reference, force=True)  # an interrupt can get lost

    def _read(self, future: Any) -> tuple[str, Any]:
        """The node that answered, if one did, and the item's result."""
        try:
            node, kind, answer = future.result()
        except RayTaskError as error:
            raise ColorstripError(f"a task of the cluster failed: {error.cause!r}") from error
        except RayError as error:
            return "", WorkerLostError(f"the cluster lost its worker ({type(error).__name__})")
        if kind == REFUSED:
            self._refuse(node)
            return node, None
        if kind == RAISED:
            raise pickle.loads(answer)
        return node, pickle.loads(answer)

    def _refuse(self, node: str) -> None:
        self._refused.add(node)
        self._count_nodes()
        self._say(f"node {self._name(node)} gets no work: it lacks this version of colorstrip")

    def _count_nodes(self) -> None:
        self._nodes, self._counted_at = self._connection.nodes(), time.monotonic()
        if not self._nodes:  # a cluster that scales from nothing starts one for the first task
            self._say(f"the cluster at {self._connection.address} has no cores; waiting for a node")
        elif self._none_but(self._refused):
            raise ColorstripError(
                f"no node of the cluster at {self._connection.address} has this version of "
                "colorstrip; install the same on all of them"
            )
        cores = sum(node.cores for id, node in self._nodes.items() if id not in self._refused)
        self.jobs = max(min(cores, self._cap or cores), 1)

    def _none_but(self, nodes: set[str]) -> bool:
        return bool(nodes) and nodes.issuperset(self._nodes)

    def _name(self, node: str) -> str:
        return self._nodes[node].address if node in self._nodes else node

    def _say(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            _log.warning("%s", warning)
