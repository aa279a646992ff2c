"""Times whole processes, and prints rows of figures."""

import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

COLORSTRIP = (sys.executable, "-c", "from colorstrip.cli import main; main()")
HELD = 4  # the status with which `check` says that the library has a file
MEMORY_INTERVALS = (0.02, 0.2)  # seconds: in the first second, so that a quick command shows; later


class Run(NamedTuple):
    seconds: float
    output: bytes
    peak_bytes: int  # resident, summed over the process and its children; 0 unless asked for


def run(*command: object, memory: bool = False) -> Run:
    """Run to the end. A failure ends the benchmark, as its time would mean nothing."""
    arguments = list(map(str, command))
    peaks, finished = [0], threading.Event()
    start = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        if memory:
            threading.Thread(target=_watch, args=(process.pid, peaks, finished)).start()
        try:
            output, errors = process.communicate()
        finally:
            finished.set()
    seconds = time.perf_counter() - start
    if process.returncode not in (0, HELD):
        shown = " ".join(arguments)[:500]
        raise SystemExit(f"{shown} ended with {process.returncode}:\n{errors.decode()[-2000:]}")
    return Run(seconds, output, max(peaks))


def colorstrip(*arguments: object, memory: bool = False) -> Run:
    return run(*COLORSTRIP, *arguments, memory=memory)


def _watch(pid: int, peaks: list[int], finished: threading.Event) -> None:
    first, later = MEMORY_INTERVALS
    start = time.perf_counter()
    while not finished.wait(first if time.perf_counter() - start < 1 else later):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            family = [parent, *parent.children(recursive=True)]
            peaks.append(sum(member.memory_info().rss for member in family))


def race(runners: Mapping[str, Callable[[], Run]], rounds: int) -> dict[str, list[float]]:
    """Seconds by name. Runners take turns, and each round begins with the next of them."""
    names = list(runners)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for first in range(rounds):
        for place in range(len(names)):
            name = names[(first + place) % len(names)]
            seconds[name].append(runners[name]().seconds)
    return seconds


def spread(values: Sequence[float], unit: str) -> str:
    """The median, with the least and the most where there are several."""
    text = f"{_figure(statistics.median(values))}{unit}"
    if len(values) == 1:
        return text
    return f"{text} ({_figure(min(values))} to {_figure(max(values))})"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def ratios(over: Sequence[float], under: Sequence[float]) -> list[float]:
    """One for each round."""
    return [a / b for a, b in zip(over, under, strict=True)]


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Work | Measured | Target |\n|---|---|---|", flush=True)


def row(
    work: str,
    values: Sequence[float],
    unit: str = " s",
    least: float | None = None,
    most: float | None = None,
) -> None:
    middle, target = statistics.median(values), ""
    if least is not None:
        target = f"at least {least:g}: {'met' if middle >= least else 'MISSED'}"
    if most is not None:
        target = f"at most {most:g}: {'met' if middle <= most else 'MISSED'}"
    remark(work, spread(values, unit), target)


def remark(work: str, measured: str, target: str = "") -> None:
    print(f"| {work} | {measured} | {target} |", flush=True)
