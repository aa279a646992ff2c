"""Progress bars, which cost nothing when they are off."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

QUIET_SECONDS = 0.3  # quicker work gets no bar, which would only flicker


class Progress(NamedTuple):
    doing: str
    share: float | None = None  # unless the amount of work is not known


_watcher: ContextVar[Callable[[Progress], None] | None] = ContextVar("watcher", default=None)


class Bar:
    """Counts finished work, and beside it the work that is under way."""

    def __init__(self, drawn: Any = None, doing: str = "", total: int | None = None) -> None:
        self._drawn, self._doing, self._total = drawn, doing, total
        self._finished = 0.0

    def advance(self, amount: float) -> None:
        self._finished += amount
        self.show()

    def show(self, under_way: float = 0.0, doing: str | None = None) -> None:
        done, self._doing = self._finished + under_way, doing or self._doing
        if watcher := _watcher.get():
            watcher(Progress(self._doing, min(done / self._total, 1) if self._total else None))
        if self._drawn is not None:
            self._drawn.set_description_str(self._doing, refresh=False)
            self._drawn.update(max(done - self._drawn.n, 0))


@contextmanager
def progress_bar(shown: bool, doing: str, total: int | None, unit: str) -> Iterator[Bar]:
    """A bar goes to this thread's watcher, if it has one, and otherwise to the terminal."""
    with ExitStack() as stack:
        watched = _watcher.get() is not None
        drawn = stack.enter_context(_draw(doing, total, unit)) if shown and not watched else None
        bar = Bar(drawn, doing, total)
        if watched and total != 0:
            bar.show()
        yield bar


@contextmanager
def watching(watcher: Callable[[Progress], None]) -> Iterator[None]:
    """Tell `watcher` of all progress in this thread. It can stop the work by raising."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def _draw(doing: str, total: int | None, unit: str) -> Any:
    from tqdm import tqdm

    return tqdm(
        desc=doing,
        total=total,
        unit=unit,
        unit_scale=True,
        leave=False,
        dynamic_ncols=True,
        miniters=0,
        smoothing=0.05,
        delay=QUIET_SECONDS,
    )
