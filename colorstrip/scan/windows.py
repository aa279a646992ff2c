"""A long film as a row of short ones, each sampled as densely as an advert is."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from colorstrip.files.identity import reading
from colorstrip.fingerprint.track import DENSE_SPACING
from colorstrip.model.arrays import Pixels
from colorstrip.model.records import Facts, File, Film
from colorstrip.runtime.worker import beat

STEP, OVERLAP = 50.0, 8.0  # seconds
MOST_WINDOWS = 24  # in one job; where seeking fails, each job decodes from the film's start


class Window(NamedTuple):
    start: float
    film: Film


class WindowJob(NamedTuple):
    file: File
    facts: Facts
    start: float
    end: float


def window_jobs(file: File, facts: Facts, workers: int) -> list[WindowJob]:
    seconds = STEP * min(math.ceil(facts.duration / STEP / workers), MOST_WINDOWS)
    starts = (number * seconds for number in range(math.ceil(facts.duration / seconds)))
    return [WindowJob(file, facts, start, min(start + seconds, facts.duration)) for start in starts]


def make_windows(job: WindowJob) -> list[Window]:
    """It decodes, so it belongs in a worker."""
    from colorstrip.scan.decode import import_colour

    import_colour()
    with reading(job.file):
        return list(_windows(job))


def _windows(job: WindowJob) -> Iterator[Window]:
    from colorstrip.media.stretch import sample_stretch

    held: deque[tuple[float, Pixels]] = deque()
    span = job.start, job.end + OVERLAP
    for sample in sample_stretch(job.file.path, *span, DENSE_SPACING, job.facts.duration):
        beat()
        if held and sample[0] >= held[0][0] + STEP + OVERLAP:
            yield _window(job.facts, held)
            while held and held[0][0] < sample[0] - OVERLAP:
                held.popleft()
        held.append(sample)
    if held:
        yield _window(job.facts, held)


def _window(facts: Facts, samples: deque[tuple[float, Pixels]]) -> Window:
    from colorstrip.fingerprint.builder import FilmBuilder

    start, builder = samples[0][0], FilmBuilder()
    builder.add((time - start, picture) for time, picture in samples)
    own = replace(facts, duration=samples[-1][0] - start + DENSE_SPACING, plan="reference")
    return Window(start, builder.finish("", own, b""))
