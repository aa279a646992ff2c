"""Reads a remote object at any position, with few requests and few spare bytes."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

from colorstrip.files import remote
from colorstrip.files.retries import awaited

FIRST_BYTES = 64 << 10  # fetched after a seek; reading on doubles it
MAX_BYTES = 8 << 20  # in one request
WHOLE_BYTES = 4 << 20  # a smaller file is fetched in one request
KEPT_BYTES, KEPT_BLOCKS = 24 << 20, 64  # of each object, since a job opens a file several times
KEPT_OBJECTS = 3
REQUESTS_AHEAD = 8


class _Block(NamedTuple):
    start: int
    end: int
    data: Future[bytes]


class _Blocks:
    """What was fetched of one version of an object, the latest used first."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._blocks: list[_Block] = []
        self._lock = Lock()

    def holding(self, at: int, end: int) -> _Block:
        """The block with that byte. If there is none, the bytes up to `end` are asked for."""
        with self._lock:
            blocks = [b for b in self._blocks if not (b.data.done() and b.data.exception())]
            block = next((b for b in blocks if b.start <= at < b.end), None)
            if block is None:
                end = min([end, *(b.start for b in blocks if b.start > at)])
                block = _Block(at, end, remote.fetch(self._url, at, end))
            self._blocks, room = [block], KEPT_BYTES
            for other in blocks[:KEPT_BLOCKS]:
                if other is not block and (room := room - (other.end - other.start)) >= 0:
                    self._blocks.append(other)
            return block

    def arrived(self, block: _Block) -> tuple[int, bytes]:
        """Where its bytes start, and the bytes."""
        data = awaited(block.data)
        if len(data) == block.end - block.start:
            return block.start, data
        with self._lock:  # the server has no ranges, and sent all of it
            self._blocks = [_Block(0, len(data), block.data)]
        return 0, data


@lru_cache(KEPT_OBJECTS)
def _blocks_of(url: str, version: str) -> _Blocks:
    return _Blocks(url)


class RangeReader:
    """Reads the part of an object that lies between `start` and `end`."""

    def __init__(self, url: str, version: str, start: int, end: int) -> None:
        self._blocks = _blocks_of(url, version)
        self._start, self._end = start, end
        self._at, self._data = -1, b""
        self._expected: Iterator[tuple[int, int]] = iter(())
        self._asked: deque[tuple[int, int]] = deque()

    def expect(self, ranges: Iterable[tuple[int, int]]) -> None:
        self._asked.clear()
        self._expected = (
            (at, min(at + min(size, MAX_BYTES), self._end))
            for at, size in ranges
            if size > 0 and self._start <= at < self._end
        )

    def read_at(self, at: int, count: int) -> bytes:
        """At least one byte, and no more than `count`."""
        if not self._at <= at < self._at + len(self._data):
            if self._end - self._start <= WHOLE_BYTES:
                wanted = WHOLE_BYTES
                self._blocks.holding(self._start, self._end)
            elif at == self._at + len(self._data):
                wanted = max(2 * len(self._data), FIRST_BYTES)
            else:
                wanted = FIRST_BYTES
            end = min(at + min(max(wanted, count), MAX_BYTES), self._end)
            self._ask_ahead(at)
            self._at, self._data = self._blocks.arrived(self._blocks.holding(at, end))
        return self._data[at - self._at : at - self._at + count]

    def close(self) -> None:
        self._data = b""

    def _ask_ahead(self, at: int) -> None:
        """The expected ranges are fetched side by side, so that their latency is paid once."""
        asked = self._asked
        while asked and asked[0][1] <= at:
            asked.popleft()
        while len(asked) < REQUESTS_AHEAD and sum(end - start for start, end in asked) < MAX_BYTES:
            if (coming := next(self._expected, None)) is None:
                break
            if coming[1] > at:
                asked.append(coming)
                self._blocks.holding(*coming)
