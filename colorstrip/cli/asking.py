"""`check`, `versions`, `files` and `timeline`."""

from enum import StrEnum
from typing import Annotated

import typer

from colorstrip.cli import options
from colorstrip.cli.options import TableFormat, open_library
from colorstrip.cli.output import Status, emit, finish, write_lines, writing
from colorstrip.cli.reporting import ReportFormat
from colorstrip.cli.scanning import expand_paths


class FilesFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"


class TimelineFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    EDL = "edl"
    OTIO = "otio"


def register(app: typer.Typer) -> None:
    for command in (check, versions, files, timeline):
        app.command()(command)


def check(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Incoming files and folders; - reads their names."),
    ],
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Count only the files under this path. May be repeated."),
    ] = None,
    exclude: options.ExcludeOption = None,
    min_size: options.MinSizeOption = "0",
    min_duration: options.MinDurationOption = 0,
    form: Annotated[TableFormat, options.FORMAT] = TableFormat.TEXT,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
    cluster: options.ClusterOption = None,
    store: options.StoreOption = None,
) -> None:
    """Say of each file whether the library has it: held, better, version, part or new.

    Nothing is stored. The exit status is 4 if any file is held, and otherwise 3 if any is damaged
    or could not be compared.
    """
    from colorstrip.report import answers, table

    with open_library(store, jobs, cluster) as library:
        found = library.check(
            expand_paths(paths),
            against=against or (),
            exclude=exclude or (),
            min_size=min_size,
            min_duration=min_duration,
        )
    if form == TableFormat.CSV:
        with writing(output) as stream:
            table.write_csv(stream, table.CHECK_COLUMNS, found.rows())
    else:
        emit(form, output, answers.check_document(found), answers.check_lines(found))
    held = any(each.verdict == "held" for each in found.files)
    finish(found.errors, Status.DUPLICATES_FOUND if held else None)


def versions(
    video: Annotated[str, typer.Argument(metavar="VIDEO|ID", help="A video, or a catalogue id.")],
    form: Annotated[ReportFormat, options.FORMAT] = ReportFormat.TEXT,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
    store: options.StoreOption = None,
) -> None:
    """List the versions of one film, and how each differs."""
    from colorstrip.report import answers, table

    with open_library(store, jobs) as library:
        found = library.versions(video)
        if form in (ReportFormat.TEXT, ReportFormat.JSON):
            emit(form, output, answers.versions_document(found), answers.versions_lines(found))
            return
        with writing(output) as stream:
            if form == ReportFormat.HTML:
                stream.write(library.html(found).encode())
            else:
                table.write_csv(stream, table.VERSION_COLUMNS, found.rows())


def files(
    paths: options.ScopeArgument = None,
    prefer: options.PreferOption = None,
    keep: options.KeepOption = "best",
    exclude: options.ExcludeOption = None,
    min_size: options.MinSizeOption = "0",
    min_duration: options.MinDurationOption = 0,
    form: Annotated[FilesFormat, options.FORMAT] = FilesFormat.TEXT,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
    store: options.StoreOption = None,
) -> None:
    """Give one row for each file, with its group and whether it is redundant."""
    from colorstrip.report import listing, table
    from colorstrip.results import FileRow

    if form == FilesFormat.PARQUET:
        listing.require_parquet()
    with open_library(store, jobs) as library:
        rows = library.files(
            expand_paths(paths or []),
            prefer=prefer or (),
            keep=keep,
            exclude=exclude or (),
            min_size=min_size,
            min_duration=min_duration,
        )
        if form == FilesFormat.TEXT:
            write_lines(output, listing.file_lines(rows))
        else:
            with writing(output) as stream:
                if form == FilesFormat.CSV:
                    table.write_csv(stream, FileRow._fields, listing.file_records(rows))
                elif form == FilesFormat.PARQUET:
                    listing.write_parquet(stream, rows)
                else:
                    listing.write_json_rows(stream, rows, as_lines=form == FilesFormat.JSONL)
    finish(rows.errors)


def timeline(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A recording or a compilation.")],
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When it began, as 18:00 or 2027-01-02T18:00:00."),
    ] = None,
    form: Annotated[TimelineFormat, options.FORMAT] = TimelineFormat.TEXT,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
    store: options.StoreOption = None,
) -> None:
    """List what from the library is in a recording, in order."""
    from colorstrip.report import table, timelines

    if form in timelines.ADAPTERS:
        timelines.require_edit_lists()
    with open_library(store, jobs) as library:
        found = library.timeline(video, start=start)
    if form in (TimelineFormat.TEXT, TimelineFormat.JSON):
        emit(form, output, timelines.timeline_document(found), timelines.timeline_lines(found))
        return
    with writing(output) as stream:
        if form == TimelineFormat.CSV:
            table.write_csv(stream, timelines.COLUMNS, found.rows())
        else:
            stream.write(timelines.edit_list(found, form).encode())
