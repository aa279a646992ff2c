"""The `explain` command."""

from typing import Annotated

import typer

from colorstrip.cli import options
from colorstrip.cli.options import Format, open_library
from colorstrip.cli.output import emit, write_png


def register(app: typer.Typer) -> None:
    app.command()(explain)


def explain(
    a: Annotated[str, typer.Argument(metavar="A", help="A video, in the store or not.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The video to compare it with.")],
    form: options.FormatOption = Format.TEXT,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
    store: options.StoreOption = None,
) -> None:
    """Say why two films match, or why not. -o x.png draws their strips, joined where they do."""
    from colorstrip.report.explained import (
        draw_explanation,
        explanation_document,
        explanation_lines,
    )

    with open_library(store, jobs) as library:
        explanation = library.explain(a, b)
    if output and output.lower().endswith(".png"):
        write_png(output, draw_explanation(explanation))
        output = None
    emit(form, output, explanation_document(explanation), explanation_lines(explanation))
