"""Time colorstrip beside its peers, and print Markdown tables. See docs/performance.md."""

import argparse
import os
import platform
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import psutil

from colorstrip.runtime.cores import usable_cores
from scripts.benchmark import proof, scale, scanning, yardstick
from scripts.benchmark.bench import Bench
from scripts.benchmark.inputs import Inputs
from scripts.benchmark.peers import Peers
from scripts.benchmark.timing import colorstrip, heading


class Section(NamedTuple):
    title: str
    measure: Callable[[Bench], None]
    videos: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()


SECTIONS = {
    "short": Section("Short files", scanning.short, ("short",), ("vpdq", "czkawka")),
    "long": Section("Long films", scanning.long, ("long",), ("vpdq", "czkawka")),
    "formats": Section("Other formats", scanning.formats, ("4k", "prores", "tiny"), ("vpdq",)),
    "size": Section("Size of the store", scanning.size, ("short", "feature")),
    "report": Section("The main job", yardstick.report, ("yardstick",), ("vpdq", "czkawka")),
    "proof": Section("The proof", proof.proof, ("copies",)),
    "startup": Section("Quick commands", yardstick.startup, ("yardstick",)),
    "features": Section("Every feature, on the yardstick", yardstick.features, ("yardstick",)),
    "scale": Section("Scale, embedded store", scale.embedded),
    "nightly": Section("Nightly runs alone", scale.nightly),
    "questions": Section("Questions about one film, and `files`", scale.questions),
    "large-features": Section("Every feature, on the largest store", scale.large_features),
    "elasticsearch": Section("Scale, Elasticsearch", scale.elasticsearch),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m scripts.benchmark", description=__doc__)
    add = parser.add_argument
    add("footage", type=Path, help="a folder of unrelated .mp4 clips, 10 to 60 seconds each")
    add("work", type=Path, help="a folder outside the project for inputs, peers and stores")
    add("--only", nargs="+", choices=SECTIONS, metavar="SECTION", help=", ".join(SECTIONS))
    add("--without", nargs="+", default=[], choices=["decode", "vpdq", "czkawka"])
    add("--rounds", type=int, default=3, help="times that each rival is run (default 3)")
    add("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000], metavar="FILMS")
    add("--full-up-to", type=int, default=sys.maxsize, metavar="FILMS", help="skip larger reports")
    add("--seed", type=int, default=1, help="another seed gives other videos")
    add("--cores", type=int, help="use only so many, for every tool (Linux)")
    add("--peers", type=Path, help="use the peers in this folder, and install none")
    add("--elasticsearch", metavar="URL", help="a server on which to create benchmark-* indices")
    add("--prepare", action="store_true", help="make inputs and install peers, but time nothing")
    arguments = parser.parse_args()
    if not any(arguments.footage.glob("*.mp4")):
        parser.error(f"there is no .mp4 file in {arguments.footage}")
    if arguments.work.resolve().is_relative_to(Path(__file__).resolve().parents[2]):
        parser.error("the work folder must lie outside the project")
    if min(arguments.rounds, *arguments.sizes) < 1:
        parser.error("--rounds and --sizes start at 1")
    return arguments


def prepare(bench: Bench, names: list[str], install: bool) -> Bench:
    """Make the inputs. The bench that comes back leaves out the peers that cannot be had."""
    for name in names:
        for videos in SECTIONS[name].videos:
            bench.inputs.folder(videos)
    for size in bench.sizes if "scale" in names else ():
        scale.background_store(bench, size)
    wanted = {peer for name in names for peer in SECTIONS[name].peers} - set(bench.without)
    for peer in sorted(wanted):
        if install and not bench.peers.has(peer):
            bench.peers.install(peer)
        if not bench.peers.has(peer):
            print(f"{peer} is not installed, so its rows are left out.")
            bench = replace(bench, without=[*bench.without, peer])
    return bench


def warm_up(bench: Bench) -> None:
    """Compile what a first run would, in the parent and in the workers."""
    clip = min(bench.inputs.clips, key=lambda path: path.stat().st_size)
    colorstrip("report", clip, "--store", bench.scratch("warm-up") / "store.db")


def describe_machine() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in ("av", "numpy", "faiss-cpu"))
    return (
        f"{usable_cores()} cores ({platform.machine()}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, {packages}; load {psutil.getloadavg()[0]:.1f}"
    )


def main() -> None:
    arguments = parse_arguments()
    if arguments.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    work = arguments.work.resolve()
    # An installed package has its bytecode compiled, whatever the shell says.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    bench = Bench(
        work,
        Inputs(arguments.footage.resolve(), work, arguments.seed),
        Peers((arguments.peers or work / "peers").resolve(), usable_cores()),
        arguments.without,
        arguments.rounds,
        sorted(arguments.sizes),
        arguments.full_up_to,
        arguments.elasticsearch,
    )
    names = arguments.only or [n for n in SECTIONS if n != "elasticsearch" or bench.elasticsearch]
    bench = prepare(bench, names, install=not arguments.peers)
    if arguments.prepare:
        return
    warm_up(bench)
    print(describe_machine())
    failed = []
    for name in names:
        start = time.perf_counter()
        heading(SECTIONS[name].title)
        try:
            SECTIONS[name].measure(bench)
        except Exception, SystemExit:  # the other sections are still worth having
            traceback.print_exc()
            failed.append(name)
        print(f"\nSection `{name}` took {time.perf_counter() - start:.0f} s.", flush=True)
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
