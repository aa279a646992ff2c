"""Keeps requests under a proxy's limit on their size, which shows only when one is refused."""

from collections.abc import Callable, Iterator, Sequence

from colorstrip.model.errors import StoreError

BYTES_PER_REQUEST = 8 << 20


class TooLargeError(StoreError):
    """The answer was HTTP 413."""


class SizeLimit:
    def __init__(self) -> None:
        self._bytes: int | None = None

    def in_parts[Item, Answer](
        self, items: Sequence[Item], request: Callable[[Sequence[Item]], Answer]
    ) -> Iterator[Answer]:
        """One answer for each part, in order. A refusal halves the size of all later requests."""
        while items:
            part = items[: self._fitting(items)]
            try:
                answer = request(part)
            except TooLargeError:
                if len(part) == 1:
                    raise
                self._bytes = min(sum(map(_size, part)), BYTES_PER_REQUEST) // 2
                continue
            items = items[len(part) :]
            yield answer

    def _fitting[Item](self, items: Sequence[Item]) -> int:
        if (room := self._bytes) is not None:
            for count, item in enumerate(items):
                if (room := room - _size(item)) < 0:
                    return max(count, 1)
        return len(items)


def _size(item: object) -> int:
    """About as long as its JSON."""
    return len(repr(item))
