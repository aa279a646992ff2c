"""The commands `export` and `import`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from colorstrip.cli.options import (
    Format,
    FormatOption,
    JobsOption,
    OutputOption,
    StoreOption,
    open_library,
)
from colorstrip.cli.output import emit, finish, say, writing
from colorstrip.report.words import count

if TYPE_CHECKING:
    from colorstrip.store.backup import Transferred


def register(app: typer.Typer) -> None:
    app.command()(export)
    app.command("import")(import_files)


def export(
    store: StoreOption = None,
    form: Annotated[Format, typer.Option("--format", hidden=True)] = Format.JSON,
    output: OutputOption = None,
) -> None:
    """Write the whole store as JSON Lines: a backup, or the way to another store."""
    with open_library(store) as library, writing(output) as stream:
        written = library.export(stream)
    if output and sys.stderr.isatty():
        say(f"Exported {_counts(written)}.")


def import_files(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...",
            help="Exports, strip images or folders of them; - reads an export from stdin.",
        ),
    ] = None,
    manifest: Annotated[
        str | None, typer.Option(metavar="CSV", help="Your own ids, in the columns path and id.")
    ] = None,
    jobs: JobsOption = None,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Add an export, or strip images, to the store."""
    from colorstrip.report.document import problem_list

    sources = [sys.stdin.buffer if path == "-" else path for path in paths or []]
    with open_library(store, jobs) as library:
        added = library.import_files(sources, manifest=manifest)
    strips = added.strips
    fingerprinted, unchanged, errors = (
        (strips.fingerprinted, strips.unchanged, strips.errors) if strips else (0, 0, [])
    )
    document = {
        "films": added.films,
        "files": added.files,
        "notes": added.notes,
        "fingerprinted": fingerprinted,
        "unchanged": unchanged,
        "errors": problem_list(errors),
    }
    lines = [f"Imported {_counts(added)}."] if added.files or added.films or not strips else []
    if strips:
        lines.append(f"Imported {count(fingerprinted, 'strip image')}, {unchanged:,} unchanged.")
    emit(form, output, document, lines)
    finish(errors)


def _counts(moved: Transferred) -> str:
    films, files = count(moved.films, "film"), count(moved.files, "file")
    return f"{films}, {files} and {count(moved.notes, 'note')}"
