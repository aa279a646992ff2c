"""`protect`, `keep`, `discard`, `distinct` and `decisions`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from colorstrip.cli.options import Format, FormatOption, OutputOption, StoreOption, open_library
from colorstrip.cli.output import emit

if TYPE_CHECKING:
    from colorstrip.library import Library

Remember = Callable[["Library", str, bool], None]
PathsArgument = Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", show_default=False)]
RemoveOption = Annotated[bool, typer.Option("--remove", help="Take this back.")]


def protect(
    paths: PathsArgument = None,
    remove: RemoveOption = False,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Remember that nothing under these paths may be moved, and list all that are protected."""
    with open_library(store) as library:
        protected = library.protect(paths or (), remove=remove)
    lines = [f"protected  {path}" for path in protected] or ["No path is protected."]
    emit(form, output, {"protected": protected}, lines)


def _choice(name: str, key: str, summary: str, remember: Remember) -> Callable[..., None]:
    """The command that remembers one thing of a file, or with `--remove` takes it back."""

    def command(
        video: str,
        remove: RemoveOption = False,
        store: StoreOption = None,
        form: FormatOption = Format.TEXT,
        output: OutputOption = None,
    ) -> None:
        from colorstrip.files.identity import stored_path

        with open_library(store) as library:
            remember(library, video, remove)
        emit(form, output, {"path": stored_path(video), key: not remove}, [])

    command.__name__, command.__doc__ = name, summary
    return command


keep = _choice(
    "keep",
    "kept",
    "Make this file the one that its group keeps.",
    lambda library, video, remove: library.mark_keep(video, keep=not remove),
)
discard = _choice(
    "discard",
    "discarded",
    "Let this copy go, whatever it has of its own.",
    lambda library, video, remove: library.discard(video, remove=remove),
)


def distinct(a: str, b: str, remove: RemoveOption = False, store: StoreOption = None) -> None:
    """Remember that two files are not duplicates."""
    with open_library(store) as library:
        library.mark_distinct(a, b, distinct=not remove)


def decisions(
    store: StoreOption = None, form: FormatOption = Format.TEXT, output: OutputOption = None
) -> None:
    """List every keep, distinct, discard and protect."""
    from colorstrip.cli.plans import decision_keys, decision_line

    with open_library(store) as library:
        made = library.decisions()
    lines = list(map(decision_line, made)) or ["No decisions."]
    emit(form, output, {"decisions": list(map(decision_keys, made))}, lines)
