"""`report` and `find`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from colorstrip.cli import options
from colorstrip.cli.options import TableFormat, open_library, split_fields
from colorstrip.cli.output import Status, emit, finish, say, write_json, write_lines, writing
from colorstrip.cli.scanning import ExactOption, HardwareOption, RetryOption, expand_paths

if TYPE_CHECKING:
    from colorstrip.library import Library
    from colorstrip.results import Report


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    HTML = "html"


def register(app: typer.Typer) -> None:
    app.command()(report)
    app.command()(find)


def report(
    paths: options.ScopeArgument = None,
    new: Annotated[
        bool, typer.Option("--new", help="Only what no earlier --new run reported.")
    ] = False,
    families: Annotated[
        bool, typer.Option("--families", help="Add films with the same look but other footage.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with status 4 if there is a group of duplicates.")
    ] = False,
    thorough: Annotated[
        bool,
        typer.Option("--thorough", help="Read every copy for a proof, as resolve does."),
    ] = False,
    min_confidence: options.MinConfidenceOption = None,
    fields: options.FieldsOption = None,
    prefer: options.PreferOption = None,
    keep: options.KeepOption = "best",
    exclude: options.ExcludeOption = None,
    min_size: options.MinSizeOption = "0",
    min_duration: options.MinDurationOption = 0,
    exact: ExactOption = False,
    retry: RetryOption = False,
    hardware: HardwareOption = False,
    form: Annotated[ReportFormat, options.FORMAT] = ReportFormat.TEXT,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
    cluster: options.ClusterOption = None,
    store: options.StoreOption = None,
) -> None:
    """Scan folders and report their duplicates, clips and overlaps."""
    chosen_fields, scope = split_fields(fields), expand_paths(paths or [])
    with open_library(store, jobs, cluster) as library:
        found = library.report(
            scope,
            new=new,
            families=families,
            min_confidence=min_confidence,
            fields=chosen_fields,
            prefer=prefer or (),
            exact=exact,
            exclude=exclude or (),
            retry=retry,
            hardware=hardware,
            thorough=thorough,
            keep=keep,
            min_size=min_size,
            min_duration=min_duration,
        )
        _write(library, found, form, output, quiet_if_empty=new)
        if new:
            library.mark_told(found)
        elif not (found.groups or found.matches or library.store.film_count()):
            say("The store holds no films. Name a folder of videos: colorstrip report FOLDER")
    finish(found.errors, Status.DUPLICATES_FOUND if check and found.groups else None)


def _write(
    library: Library, found: Report, form: str, output: str | None, quiet_if_empty: bool
) -> None:
    from colorstrip.report import document, table, text

    if form == ReportFormat.JSON:
        write_json(output, document.report_document(found))
    elif form == ReportFormat.TEXT:
        silent = quiet_if_empty and not (found.groups or found.matches or found.errors)
        # On a screen the errors follow anyway, on standard error.
        errors = text.error_lines(found) if output else ()
        write_lines(output, [] if silent else [*text.report_lines(found), *errors])
    else:
        with writing(output) as stream:
            if form == ReportFormat.CSV:
                table.write_csv(stream, table.COLUMNS, table.report_rows(found))
            else:
                stream.write(library.html(found).encode())


def find(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A video, or a strip image.")],
    k: Annotated[
        int,
        typer.Option(
            "--k", min=1, max=10000, metavar="N", help="Neighbours to shortlist for each field."
        ),
    ] = 20,
    num_candidates: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10000,
            metavar="N",
            help="Candidates that Elasticsearch weighs to find the k neighbours.",
        ),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most matches to show.")] = 20,
    offset: Annotated[
        int, typer.Option(min=0, metavar="N", help="Skip this many of the best matches.")
    ] = 0,
    min_confidence: options.MinConfidenceOption = None,
    fields: options.FieldsOption = None,
    form: Annotated[TableFormat, options.FORMAT] = TableFormat.TEXT,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
    store: options.StoreOption = None,
) -> None:
    """List the matches of one film, best first. Adds nothing to the store."""
    from colorstrip.report.document import find_document
    from colorstrip.report.table import FIND_COLUMNS, write_csv
    from colorstrip.report.text import find_lines

    chosen_fields = split_fields(fields)
    with open_library(store, jobs) as library:
        matches = library.find(
            video,
            fields=chosen_fields,
            k=k,
            num_candidates=num_candidates,
            limit=limit,
            offset=offset,
            min_confidence=min_confidence,
        )
    if form == TableFormat.CSV:
        with writing(output) as stream:
            write_csv(stream, FIND_COLUMNS, matches.rows())
    else:
        emit(form, output, find_document(matches), find_lines(matches))
