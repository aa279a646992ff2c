"""Slow work, done one piece at a time while the page goes on asking for its result."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import count
from typing import Any, cast

from colorstrip.model.errors import ColorstripError
from colorstrip.runtime.progress import Progress, watching

WAIT_SECONDS = 0.4  # for a result, before the page is told to ask again
FORGOTTEN_SECONDS = 10.0  # after which nobody is waiting for an answer any more
KEPT_ANSWERS = 12


class NotYetError(Exception):
    """The work is under way, or waits its turn."""


class Stopped(KeyboardInterrupt):
    """The user stopped it. As after Ctrl-C, what was finished is kept."""


class Tasks:
    def __init__(self) -> None:
        self.progress: Progress | None = None
        self._executor = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._answers: OrderedDict[Hashable, Future[Any]] = OrderedDict()
        self._asked: dict[Future[Any], float] = {}
        self._actions: dict[int, Future[Any]] = {}
        self._numbers = count(1)
        self._stopping = self._closed = False

    def close(self) -> None:
        self._closed = True
        self._executor.shutdown(cancel_futures=True)

    def stop(self) -> None:
        self._stopping = True

    def answer[Result](self, question: Hashable, doing: str, work: Callable[[], Result]) -> Result:
        """The result of work that changes nothing. It is remembered, unless it failed."""
        with self._lock:
            future = self._answers.get(question)
            if future is None or future.cancelled():
                future = self._answers[question] = self._executor.submit(self._run, doing, work)
            self._answers.move_to_end(question)
            self._asked[future] = time.monotonic()
            if len(self._answers) > KEPT_ANSWERS:
                self._answers.popitem(last=False)
        try:
            return cast(Result, _result(future))
        except NotYetError:
            raise
        except Exception:
            with self._lock:
                self._answers.pop(question, None)
            raise

    def start(self, doing: str, work: Callable[[], Any]) -> int:
        """Begin work that changes something. `outcome` takes the number."""
        number = next(self._numbers)
        self._actions[number] = self._executor.submit(self._run, doing, work)
        return number

    def outcome(self, number: int) -> Any:
        if number not in self._actions:
            raise ColorstripError("there is no such task")
        return _result(self._actions[number])

    def _run[Result](self, doing: str, work: Callable[[], Result]) -> Result:
        self._stopping, self.progress = False, Progress(doing)
        try:
            with watching(self._watch):
                return work()
        except Stopped:
            raise ColorstripError("it was stopped") from None
        finally:
            self.progress = None
            self._cancel_forgotten()

    def _watch(self, progress: Progress) -> None:
        self.progress = progress
        if self._stopping or self._closed:
            self._stopping = False
            raise Stopped

    def _cancel_forgotten(self) -> None:
        with self._lock:
            for future, asked in list(self._asked.items()):
                if future.done() or (time.monotonic() > asked + FORGOTTEN_SECONDS):
                    future.cancel()
                    del self._asked[future]


def _result(future: Future[Any]) -> Any:
    if not wait([future], WAIT_SECONDS).done or future.cancelled():
        raise NotYetError
    return future.result()
