"""The parent's side.

`multiprocessing` will not do: it cannot end one stuck worker, and under `spawn` it imports the
caller's main module again, which a notebook or an unguarded script does not survive.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from colorstrip.model.errors import ColorstripError, UnreadableError, UsageError
from colorstrip.runtime.cores import usable_cores
from colorstrip.runtime.credentials import with_credentials
from colorstrip.runtime.worker import BEAT, RAISED, READY

PATIENCE_SECONDS = 60.0  # without one packet read; a sleeping NAS wakes well within it
TICK_SECONDS = 0.2
BACKLOG = 4  # items in hand for each worker, so that none idles while the caller writes

_BOOT = "import sys; sys.path[:] = sys.argv[1:]; import colorstrip.runtime.worker as w; w.serve()"
# Left to itself, glibc hands each array of a few hundred kB back, and faults it in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(8 << 20), "MALLOC_TRIM_THRESHOLD_": str(32 << 20)}
# Ctrl-C is for the parent alone, which then ends the workers.
_OWN_GROUP: dict[str, Any] = (
    {"creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)}
    if os.name == "nt"
    else {"process_group": 0}
)


class WorkerLostError(UnreadableError):
    """The worker hung or crashed on an item. That may be the item's fault or the machine's."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, passing=True)


@dataclass
class _Call:
    item: Any
    message: bytes
    finished: queue.SimpleQueue[_Call]
    outcome: Any = None
    raised: bool = False
    done: float = 0.0
    silence: float = 0.0


class Pool:
    """Up to `jobs` processes, started when first needed. They last until the pool is closed."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError("the number of jobs must be at least 1")
        self.jobs = jobs or usable_cores()
        self._calls: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every worker at once, busy or not."""
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.retire()
            self._calls.put(None)
        deadline = time.monotonic() + 1  # a process stuck on a dead share cannot be waited for
        for worker in workers:
            worker.join(max(deadline - time.monotonic(), 0))
        self._calls = queue.SimpleQueue()

    def run[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        patience: float | None = None,
        on_tick: Callable[[list[tuple[Item, float]]], None] | None = None,
    ) -> Iterator[tuple[Item, Result | UnreadableError]]:
        """Yield (item, result) as they finish. `function` must be importable by name.

        `items` is read lazily, in the caller's thread. An `UnreadableError`, a crash, a lack of
        memory, or `patience` seconds without a `beat` is that item's result; any other error is
        raised here. `on_tick` is told a few times a second how far each running item has got.
        """
        remaining, waiting, calls = iter(items), 0, self._calls
        finished: queue.SimpleQueue[_Call] = queue.SimpleQueue()
        last_tick, patience = time.monotonic(), patience or PATIENCE_SECONDS
        try:
            while calls is self._calls:
                for item in islice(remaining, BACKLOG * self.jobs - waiting):
                    waiting += 1
                    message = pickle.dumps(
                        (with_credentials(function), item), pickle.HIGHEST_PROTOCOL
                    )
                    calls.put(_Call(item, message, finished))
                    if len(self._workers) < min(waiting, self.jobs):
                        self._workers.append(_Worker(self._calls))
                if not waiting:
                    return
                if (elapsed := time.monotonic() - last_tick) >= TICK_SECONDS:
                    last_tick += elapsed
                    # Time that we spent suspended or busy is not held against a worker.
                    running = self._watch(finished, min(elapsed, 2 * TICK_SECONDS), patience)
                    if on_tick:
                        on_tick([(call.item, call.done) for call in running])
                try:
                    call = finished.get(timeout=TICK_SECONDS)
                except queue.Empty:
                    continue
                waiting -= 1
                yield call.item, _result(call)
            raise RuntimeError("the pool was closed during a run")
        finally:
            if waiting and calls is self._calls:  # abandoned: its items must not hold up the next
                self.close()

    def _watch(self, finished: object, elapsed: float, patience: float) -> list[_Call]:
        running = []
        for worker in list(self._workers):
            if (call := worker.call) is None or call.finished is not finished:
                continue
            running.append(call)
            call.silence += elapsed
            if call.silence > patience and worker.give_up(call):
                # Replaced outright, as a process stuck in the kernel may never die.
                self._workers[self._workers.index(worker)] = _Worker(self._calls)
                call.outcome = WorkerLostError(f"reading it made no progress for {patience:g} s")
                call.finished.put(call)
        return running


def _result(call: _Call) -> Any:
    if not call.raised or isinstance(call.outcome, UnreadableError):
        return call.outcome
    if isinstance(call.outcome, MemoryError):
        return UnreadableError("there was not enough memory to read it", passing=True)
    raise call.outcome


class _Worker(threading.Thread):
    """Feeds one process, and starts another when that one dies."""

    def __init__(self, calls: queue.SimpleQueue[_Call | None]) -> None:
        super().__init__(daemon=True)
        self.call: _Call | None = None
        self._calls = calls
        self._process: subprocess.Popen[bytes] | None = None
        self._retired = False
        self._lock = threading.RLock()
        self.start()

    def retire(self) -> None:
        with self._lock:
            self._retired = True
            if self._process:
                self._process.kill()

    def give_up(self, call: _Call) -> bool:
        """Retire, unless the call has just finished after all."""
        with self._lock:
            if self.call is call:
                self.retire()
            return self._retired

    def run(self) -> None:
        while not self._retired and (call := self._calls.get()):
            try:
                raised, outcome = self._ask(call)
            except Exception as error:
                raised, outcome = True, error
                self._bury()  # its answer may be half read
            with self._lock:
                self.call = None
                if not self._retired:
                    call.raised, call.outcome = raised, outcome
                    call.finished.put(call)
        self._bury()

    def _ask(self, call: _Call) -> tuple[bool, Any]:
        if self._process and self._process.poll() is not None:
            self._bury()  # it died while idle, which is no fault of this item
        process = self._process or self._spawn()
        assert process.stdin and process.stdout
        self.call = call
        try:
            pickle.dump(call.message, process.stdin)
            process.stdin.flush()
            while (answer := pickle.load(process.stdout))[0] == BEAT:
                call.silence, call.done = 0.0, answer[1]
        except EOFError, OSError, pickle.UnpicklingError:
            return False, _death(self._bury())
        return answer[0] == RAISED, answer[1]

    def _spawn(self) -> subprocess.Popen[bytes]:
        try:
            with self._lock:
                if self._retired:
                    raise EOFError
                process = self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _BOOT, *map(os.fspath, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=_KEEP_MEMORY | os.environ,
                    **_OWN_GROUP,
                )
            assert process.stdout
            if pickle.load(process.stdout)[0] == READY:
                return process
        except OSError as error:
            raise ColorstripError(f"cannot start a worker: {error}; try fewer jobs") from error
        except EOFError, pickle.UnpicklingError:
            pass
        raise ColorstripError(f"a worker ended as it started, with status {self._bury()}")

    def _bury(self) -> int:
        if (process := self._process) is None:
            return 0
        with suppress(OSError), process:  # closes the pipes, which ends it if it still lives
            pass
        self._process = None
        return process.wait()


def _death(status: int) -> UnreadableError:
    if -status in (getattr(signal, "SIGKILL", None), signal.SIGTERM):
        return UnreadableError("its worker was killed, perhaps for lack of memory", passing=True)
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return WorkerLostError(f"the decoder crashed on it ({cause})")
