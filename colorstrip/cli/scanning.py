"""The commands `scan`, `strip`, `status`, `forget` and `adopt`."""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from colorstrip.cli.options import (
    ClusterOption,
    ExcludeOption,
    Format,
    FormatOption,
    JobsOption,
    MinDurationOption,
    MinSizeOption,
    OutputOption,
    StoreOption,
    open_library,
)
from colorstrip.cli.output import emit, finish, write_json, write_lines, write_png
from colorstrip.cli.settings import READ, default_path
from colorstrip.model.errors import UsageError
from colorstrip.report.words import clock, count, size

if TYPE_CHECKING:
    from colorstrip.model.records import Film
    from colorstrip.results import ScanResult
    from colorstrip.scan.holdings import StoreStatus

ExactOption = Annotated[bool, typer.Option("--exact", help="Decode every frame. Much slower.")]
HardwareOption = Annotated[
    bool, typer.Option("--hardware", help="Decode on a GPU if one works, and otherwise as usual.")
]
RetryOption = Annotated[
    bool, typer.Option("--retry", help="Try again the files that were unreadable before.")
]


def register(app: typer.Typer) -> None:
    for command in (scan, strip, status, forget, adopt):
        app.command()(command)


def scan(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Files, folders and URLs; - reads them from stdin."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Store nothing.")] = False,
    exact: ExactOption = False,
    exclude: ExcludeOption = None,
    min_size: MinSizeOption = "0",
    min_duration: MinDurationOption = 0,
    images: Annotated[bool, typer.Option("--images", help="Take pictures too.")] = False,
    manifest: Annotated[
        str | None,
        typer.Option(metavar="CSV", help="Your own ids, in the columns path and id."),
    ] = None,
    retry: RetryOption = False,
    hardware: HardwareOption = False,
    jobs: JobsOption = None,
    cluster: ClusterOption = None,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Fingerprint what is new or changed."""
    from colorstrip.report.document import problem_list

    if not paths and manifest is None:
        raise UsageError("name a file or folder to scan")
    with open_library(store, jobs, cluster) as library:
        result = library.scan(
            expand_paths(paths or []),
            dry_run=dry_run,
            exact=exact,
            exclude=exclude or (),
            images=images,
            manifest=manifest,
            retry=retry,
            hardware=hardware,
            min_size=min_size,
            min_duration=min_duration,
        )
    document = {
        "fingerprinted": result.fingerprinted,
        "unchanged": result.unchanged,
        "removed": result.removed,
        "offline": result.offline,
        "left_out": result.left_out,
        "errors": problem_list(result.errors),
    }
    emit(form, output, document, [_summary(result, dry_run)])
    finish(result.errors)


def strip(
    video: Annotated[str, typer.Argument(metavar="VIDEO")],
    exact: ExactOption = False,
    jobs: JobsOption = None,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Show a film's colours through time. -o strip.png draws them."""
    from colorstrip.fingerprint.fields import FIELDS

    with open_library(store, jobs) as library:
        _, film = library.fingerprint(video, exact=exact)
    if output and output.lower().endswith(".png"):
        _draw(film, output)
        output = None
        if form == Format.TEXT:
            return
    if form == Format.JSON:
        fields = {name: film.vectors[name].astype(float).round(5).tolist() for name in FIELDS}
        duration = round(film.facts.duration, 3)
        write_json(output, {"strip": film.strip.tolist(), "fields": fields, "duration": duration})
        return
    if output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        bins = film.strip.reshape(64, -1, 3).mean(axis=1).round().astype(int)
        band = "".join(f"\x1b[48;2;{red};{green};{blue}m " for red, green, blue in bins)
        typer.echo(f"{band}\x1b[0m\n" * 3, nl=False)
    write_lines(output, _strip_lines(film))


def status(
    context: typer.Context,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Say what the store holds."""
    from colorstrip.report.document import file_keys, problem_list

    with open_library(store) as library:
        held = library.status()
    document = {
        "store": held.location,
        "machine": held.machine,
        "settings": context.meta[READ],
        "files": held.files,
        "bytes": held.bytes,
        "films": held.films,
        "seconds": round(held.seconds, 3),
        "hosts": held.hosts,
        "offline": held.offline,
        "spare_films": held.spare_films,
        "damaged": [file_keys(file) for file in held.damaged],
        "errors": problem_list(held.unreadable),
    }
    emit(form, output, document, _status_lines(held, context.meta[READ]))


def forget(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH...]", help="Only entries under these.")
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Files marked offline.")] = False,
    missing: Annotated[
        bool, typer.Option("--missing", help="Files that are not there now, offline or deleted.")
    ] = False,
    unreadable: Annotated[bool, typer.Option("--unreadable", help="Files that failed.")] = False,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="That machine's entries, not this one's.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Drop entries from the store. No video is touched."""
    from colorstrip.report.document import file_keys, file_label

    with open_library(store) as library:
        forgotten = library.forget(
            expand_paths(paths or []),
            host=host,
            offline=offline,
            unreadable=unreadable,
            missing=missing,
            dry_run=dry_run,
        )
    files = count(len(forgotten.files), "file")
    lines = (
        [*map(file_label, forgotten.files), f"Would forget {files}."]
        if dry_run
        else [f"Forgot {files} and {count(forgotten.films, 'fingerprint')}."]
    )
    document = {"files": list(map(file_keys, forgotten.files)), "films": forgotten.films}
    emit(form, output, document, lines)


def adopt(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As 'status' lists it.")],
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Take over what this machine stored under an old name."""
    with open_library(store) as library:
        files = library.adopt(name)
    line = f"Adopted {count(files, 'file')} of {name}, with its decisions and its quarantine."
    emit(form, output, {"adopted": name, "files": files}, [line])


def expand_paths(paths: list[str]) -> list[str]:
    """`-` stands for the paths on standard input: one a line, or as `find -print0` writes them."""
    if "-" not in paths:
        return paths
    listed = sys.stdin.buffer.read()
    names = listed.split(b"\0") if b"\0" in listed else listed.splitlines()
    expanded = [path for path in paths if path != "-"] + [os.fsdecode(n) for n in names if n]
    if not expanded:  # no paths at all would mean the whole store
        raise UsageError("standard input held no paths")
    return expanded


def _summary(result: ScanResult, dry_run: bool) -> str:
    parts = [
        f"{count(result.fingerprinted, 'file')} fingerprinted",
        f"{result.unchanged:,} unchanged",
    ]
    others = {
        "gone": result.removed,
        "offline": result.offline,
        "too small or short": result.left_out,
        "unreadable": len(result.errors),
    }
    parts += [f"{number:,} {what}" for what, number in others.items() if number]
    return ", ".join(parts) + ("; nothing was stored." if dry_run else ".")


def _draw(film: Film, destination: str) -> None:
    from colorstrip.fingerprint.strip import draw_strip

    write_png(destination, draw_strip(film.strip))


def _strip_lines(film: Film) -> Iterator[str]:
    facts, parts = film.facts, 16
    marks = [facts.codec, "HDR" if facts.hdr else "", "damaged" if facts.damaged else ""]
    yield ", ".join(
        filter(None, [clock(facts.duration), f"{facts.width} x {facts.height}", *marks])
    )
    for index, colour in enumerate(film.strip.reshape(parts, -1, 3).mean(axis=1).round()):
        yield f"{clock(facts.duration * index / parts):>10}  #{colour.astype('u1').tobytes().hex()}"


def _status_lines(held: StoreStatus, settings: str | None) -> Iterator[str]:
    from colorstrip.report.document import file_label

    yield f"Store: {held.location}"
    yield f"This machine: {held.machine}"
    yield f"Settings: {settings or f'none; they would be read from {default_path()}'}"
    yield f"Files: {held.files:,} ({size(held.bytes)}), of which {held.offline:,} offline"
    yield f"Films: {held.films:,} ({clock(held.seconds)})"
    if held.spare_films:
        yield f"Kept in case their files turn up: {count(held.spare_films, 'film')}"
    for host, files in held.hosts.items():
        yield f"On {host}: {count(files, 'file')}"
    for file in held.damaged:
        yield f"Damaged: {file_label(file)}"
    for path, reason in held.unreadable:
        yield f"Unreadable: {path}: {reason}"
