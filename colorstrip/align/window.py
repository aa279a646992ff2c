"""Aligns two films in time, under one placement."""

from dataclasses import dataclass

import numpy as np

from colorstrip.align.agreement import Agreement
from colorstrip.align.confidence import PROVEN, is_promising_shot, weigh, weigh_together
from colorstrip.align.footage import Footage
from colorstrip.align.lines import LineFinder
from colorstrip.align.placing import Placed
from colorstrip.align.seeds import Seed, spread
from colorstrip.align.signals import Signal
from colorstrip.model.arrays import Flags
from colorstrip.model.time_map import TimeMap
from colorstrip.results import Evidence

MIN_REACH, MAX_REACH = 60.0, 1800.0  # seconds around a seed that are aligned at once
SHORTEST_REST = 0.7  # seconds left unexplained that are worth another search
MAX_MISSES = 2
NEAR_MISS = 0.15  # of a miss: a shot that others may yet vouch for
SPARSE_LINES = 6  # looks alone rank lines less surely than motion does
BEYOND_CHANCE = 1.8  # times the best score against the other film played backward
REFIT_PICTURES = 4


@dataclass(frozen=True)
class AlignedRun:
    """The best run along one line, and what speaks for it."""

    window: AlignmentWindow
    agreement: Agreement
    evidence: Evidence

    @property
    def run(self) -> slice:
        """Samples of x."""
        first, run = self.window.rows.start, self.agreement.run
        return slice(first + run.start, first + run.stop)


class AlignmentWindow:
    """The stretches of x and y around a seed, and the runs in which they agree."""

    def __init__(self, x: Footage, y: Footage, seed: Seed, placed: Placed, free: Flags) -> None:
        self.x, self.y, self.placed, self._seed = x, y, placed, seed
        reach = min(max(MIN_REACH, 2.2 * min(x.duration, y.duration)), MAX_REACH)
        at_x, at_y = x.times[seed.rows[0]], y.times[seed.columns[0]]
        self.rows = x.within((at_x - reach, at_x + reach))
        self.columns = y.within((at_y - reach, at_y + reach))
        found = self._align(free[self.rows].copy())
        weighed = weigh_together([evidence for _, evidence in found])
        runs = [AlignedRun(self, run, each) for (run, _), each in zip(found, weighed, strict=True)]
        self.proven = [aligned for aligned in runs if aligned.evidence.confidence >= PROVEN]
        self.unproven = [aligned for aligned in runs if aligned.evidence.confidence < PROVEN]

    @property
    def score(self) -> float:
        return sum(aligned.agreement.score for aligned in self.proven or self.unproven[:1])

    @property
    def best(self) -> AlignedRun | None:
        return next(iter(self.proven or self.unproven), None)

    def holds(self, seed: Seed) -> bool:
        rows, columns = self.rows, self.columns
        row, column = seed.rows[0], seed.columns[0]
        return bool(rows.start <= row < rows.stop and columns.start <= column < columns.stop)

    def seed_along(self, line: TimeMap, run: slice) -> Seed | None:
        """Samples that show the same instant if the line is right, to fit the placement anew."""
        x, y = self.x, self.y
        rows = run.start + np.flatnonzero(~x.flat[run])
        times = line.at(x.times[rows])
        columns = np.searchsorted(y.edges[1:-1], times)
        closest = np.argsort(np.abs(y.times[columns] - times).round(2), kind="stable")
        chosen = spread(np.sort(closest[: max(len(rows) // 2, REFIT_PICTURES)]), REFIT_PICTURES)
        if not len(rows):
            return None
        return Seed(1.0, rows[chosen], columns[chosen], self.placed.placement, self._seed.part)

    def _align(self, free: Flags) -> list[tuple[Agreement, Evidence]]:
        x = Signal.of(self.x, self.rows, self.placed.in_x)
        y = Signal.of(self.y, self.columns, self.placed.in_y)
        dense = not (self.x.sparse or self.y.sparse)
        finder = LineFinder(x, y, dense, TimeMap(self.y.duration / self.x.duration, 0.0))
        self.seems_backward = finder.seems_backward
        shorter = min(self.x.duration, self.y.duration)
        room = finder.alike_share * len(x.times) * self.x.gap * len(y.times) * self.y.gap
        by_chance = _chance_score(x, y, free) if self.y.sparse and not self.y.frozen else 0.0
        y_end = self.y.edges[self.columns.stop]
        found: list[tuple[Agreement, Evidence]] = []
        misses = 0.0
        while misses < MAX_MISSES:
            best = _best_agreement(x, y, finder, free, y_end)
            if best is None or best.score <= BEYOND_CHANCE * by_chance:
                break
            evidence = weigh(best.evidence(self.placed.reframed, shorter, room))
            found.append((best, evidence))
            if evidence.confidence < PROVEN:
                misses += NEAR_MISS if is_promising_shot(evidence) else 1
            free[best.run] = False
            if (free & ~x.flat).sum() * self.x.gap < SHORTEST_REST:
                break
        return found


def _best_agreement(
    x: Signal, y: Signal, finder: LineFinder, free: Flags, y_end: float
) -> Agreement | None:
    lines = finder.best(free, 1 if finder.dense else SPARSE_LINES)
    agreements = [Agreement(x, y, line, free, y_end, finder.luck) for line in lines]
    return max(agreements, key=lambda agreement: agreement.score, default=None)


def _chance_score(x: Signal, y: Signal, free: Flags) -> float:
    """Among the key frames of two long takes, some runs agree by luck. So do they backward."""
    backward = Signal(y.times[-1] - y.times[::-1], y.flat[::-1], y.detail[::-1], y.look[::-1])
    finder = LineFinder(x, backward, False, TimeMap(1.0, 0.0))
    best = _best_agreement(x, backward, finder, free, float(backward.times[-1]))
    return max(best.score, 0.0) if best else 0.0
