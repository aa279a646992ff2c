"""`demo`."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
) -> None:
    """Make a few short videos and copies of them, to try the other commands on."""
    from colorstrip.files.identity import from_home
    from colorstrip.media.demo.library import make_library

    make_library(Path(from_home(folder)))
