"""Options that several commands share. Give each its default where it is used."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from colorstrip.cli.output import check_destination
from colorstrip.cli.settings import apply_settings
from colorstrip.model.errors import UsageError
from colorstrip.model.selection import KeepRule
from colorstrip.runtime.cores import cap_threads

if TYPE_CHECKING:
    from colorstrip.library import Library

SYNONYMS = {"htm": "html", "ndjson": "jsonl"}
KNOWN_SUFFIXES = (
    "csv",
    "tsv",
    "html",
    "jsonl",
    "parquet",
    "png",
    "edl",
    "otio",
    "xml",
    "fcpxml",
    "yaml",
    "yml",
)
DRAWING = ("strip", "explain", "palette")  # the commands that write PNG


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class TableFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"


def _format_by_suffix(context: typer.Context, value: StrEnum) -> str:
    """The format that was typed, or else the one that the name of the output ends in."""
    form, output = (
        getattr(context.get_parameter_source(n), "name", "") for n in ("form", "output")
    )
    if form == "COMMANDLINE" or form == output == "DEFAULT_MAP":
        return value
    suffix = Path(context.params.get("output") or "").suffix.lower()[1:]
    suffix, formats = SYNONYMS.get(suffix, suffix), list(map(str, type(value)))
    if suffix in formats:
        return suffix
    if suffix in KNOWN_SUFFIXES and not (suffix == "png" and context.info_name in DRAWING):
        raise UsageError(
            f"{context.info_name} cannot write .{suffix} files, only {', '.join(formats)}"
        )
    return value


def _check_share(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:  # a range alone would let NaN through
        raise typer.BadParameter("it runs from 0 to 1, so write 0.9 for 90%.")
    return value


def _check_store(location: str | None) -> str | None:
    if location == "":  # as an unset variable in a script gives; it would mean the default store
        raise typer.BadParameter("it is empty.")
    return location


def _cap_threads(jobs: int | None) -> int | None:
    """Here, because no command has loaded NumPy yet."""
    if jobs:
        cap_threads(jobs)
    return jobs


ScopeArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="Folders or videos; - reads their names from standard input. "
        "By default, the whole store.",
    ),
]
StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="FILE|URL",
        callback=_check_store,
        help="Where fingerprints live: a file, or http(s)://host:port[/index] for Elasticsearch. "
        "By default COLORSTRIP_STORE, or else a file in your data folder.",
    ),
]
FORMAT = typer.Option(
    "--format",
    callback=_format_by_suffix,
    show_default=False,
    help="The form of the result. By default text, or what the name after -o ends in.",
)
FormatOption = Annotated[Format, FORMAT]
OutputOption = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        callback=check_destination,
        is_eager=True,  # `--format` looks at it
        help="Write the result to this file, whole or not at all.",
    ),
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        min=1,
        metavar="N",
        callback=_cap_threads,
        help="Cores to use. By default, all of them.",
    ),
]
ClusterOption = Annotated[
    str | None,
    typer.Option(
        "--cluster",
        metavar="ADDRESS",
        help="Do the work on a Ray cluster: auto, HOST:PORT or ray://HOST:PORT.",
    ),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(
        "--exclude", metavar="PATTERN", help="Skip files and folders that match. May be repeated."
    ),
]
PreferOption = Annotated[
    list[str] | None,
    typer.Option(
        "--prefer",
        metavar="PATH",
        help="Keep the copy under this path, whichever measures best. May be repeated.",
    ),
]
KeepOption = Annotated[
    KeepRule,
    typer.Option("--keep", help="Which of several plain copies to keep. Versions still stay."),
]
MinSizeOption = Annotated[
    str,
    typer.Option(
        "--min-size", metavar="SIZE", show_default=False, help="Leave out smaller files, as in 20M."
    ),
]
MinDurationOption = Annotated[
    float,
    typer.Option(
        "--min-duration", metavar="SECONDS", show_default=False, help="Leave out shorter videos."
    ),
]
ConfigOption = Annotated[
    str | None,
    typer.Option(
        "--config",
        metavar="FILE",
        callback=apply_settings,
        is_eager=True,
        expose_value=False,
        help="A TOML file of options. By default COLORSTRIP_CONFIG, or your own config.toml.",
    ),
]
MinConfidenceOption = Annotated[
    float | None,
    typer.Option(
        "--min-confidence",
        callback=_check_share,
        metavar="0..1",
        help="Leave out less certain matches.",
    ),
]
FieldsOption = Annotated[
    str | None,
    typer.Option(
        "--fields",
        metavar="NAMES",
        help="Measures (duplicate, perception, distance) or fields (r, g, b, ol, oa, ob, ref0, "
        "ref1, ref2) that shortlist films and rank families, comma-separated.",
    ),
]


def split_fields(fields: str | None) -> tuple[str, ...] | None:
    """The value of `--fields`, checked before any long work starts."""
    from colorstrip.fingerprint.fields import choose_fields

    return None if fields is None else choose_fields(name.strip() for name in fields.split(","))


def open_library(store: str | None, jobs: int | None = None, cluster: str | None = None) -> Library:
    """The library for one command. It draws progress only on a terminal."""
    from colorstrip.library import Library

    return Library(store, jobs=jobs, cluster=cluster, progress=sys.stderr.isatty(), tables=False)
