"""`search` and `palette`."""

from typing import Annotated

import typer

from colorstrip.cli.options import (
    Format,
    FormatOption,
    JobsOption,
    OutputOption,
    StoreOption,
    open_library,
)
from colorstrip.cli.output import emit, say, write_png
from colorstrip.report.words import clock
from colorstrip.search.results import ONLY_THE_NEAREST, SAME_SHOT, Method, Metric


def register(app: typer.Typer) -> None:
    app.command()(search)
    app.command()(palette)


def search(
    image: Annotated[
        str | None, typer.Argument(metavar="IMAGE", help="A screenshot or any other picture.")
    ] = None,
    by: Annotated[
        Method | None,
        typer.Option(
            help="What to compare. By default frame, which gives the film and the second."
        ),
    ] = None,
    color: Annotated[
        str | None,
        typer.Option(metavar="HEX", help="Search for this mean colour instead of a picture."),
    ] = None,
    mask: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,W,H|IMAGE",
            help="The part of the picture that counts: a rectangle in pixels, or a mask's white.",
        ),
    ] = None,
    bins: Annotated[
        int | None, typer.Option(metavar="N", help="For histogram: bins a channel; by default 16.")
    ] = None,
    layout: Annotated[
        bool, typer.Option("--layout", help="For colors: also compare where they are.")
    ] = False,
    metric: Annotated[
        Metric | None, typer.Option(help="For mean and --color. By default perceptual.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="List at most this many files.")] = 10,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
    jobs: JobsOption = None,
) -> None:
    """Find the film that a screenshot came from, or films like a picture or a colour."""
    from colorstrip.report.document import SCHEMA, file_keys, file_label

    with open_library(store, jobs) as library:
        hits = library.search(
            image,
            by=by,
            color=color,
            mask=mask,
            bins=bins,
            layout=layout,
            metric=metric,
            limit=limit,
        )
    matches = [
        file_keys(entry.file)
        | {"score": round(score, 4)}
        | ({} if time is None else {"time": round(time, 3)})
        for entry, score, time in hits
    ]
    lines = [
        f"{score:.3f}  {file_label(entry.file)}" + ("" if time is None else f"  at {clock(time)}")
        for entry, score, time in hits
    ]
    emit(form, output, {"schema": SCHEMA, "matches": matches}, lines or ["No matches."])
    by_frame = color is None and by in (None, "frame")
    if form == Format.TEXT and by_frame and hits and hits[0].score < SAME_SHOT:
        say(ONLY_THE_NEAREST)


def palette(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A video or a picture.")],
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Show the main colours of a video or a picture. -o NAME.png draws them."""
    from colorstrip.report.document import SCHEMA
    from colorstrip.search.palette import draw_palette

    with open_library(store) as library:
        swatches = library.palette(file)
    if output and output.lower().endswith(".png"):
        write_png(output, draw_palette(swatches))
        output = None
    colors = [{"hex": swatch.hex, "share": round(swatch.share, 4)} for swatch in swatches]
    lines = [f"{swatch.hex}  {swatch.share:6.1%}" for swatch in swatches]
    emit(form, output, {"schema": SCHEMA, "colors": colors}, lines)
