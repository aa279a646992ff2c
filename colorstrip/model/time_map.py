"""Where one film's times lie in another's."""

from typing import NamedTuple, Self

from colorstrip.model.arrays import Floats

type Span = tuple[float, float]  # seconds from a film's first frame


class TimeMap(NamedTuple):
    """`there = rate * here + offset`."""

    rate: float = 1.0
    offset: float = 0.0

    @classmethod
    def between(cls, here: Span, there: Span) -> Self:
        rate = (there[1] - there[0]) / (here[1] - here[0] or 1)
        return cls(rate, there[0] - rate * here[0])

    def at[Times: (float, Floats)](self, times: Times) -> Times:
        return self.rate * times + self.offset

    def span(self, span: Span) -> Span:
        start, end = round(self.at(span[0]), 3), round(self.at(span[1]), 3)
        return (start, end) if self.rate > 0 else (end, start)

    def inverse(self) -> TimeMap:
        return TimeMap(1 / self.rate, -self.offset / self.rate)
