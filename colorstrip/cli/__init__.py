"""The command line: the only code that prints or exits."""

import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from colorstrip import __version__
from colorstrip.cli import (
    asking,
    cleaning,
    demo,
    explain,
    reporting,
    review,
    scanning,
    searching,
    transfer,
)
from colorstrip.cli.help import Command, Program
from colorstrip.cli.options import ConfigOption
from colorstrip.cli.output import Status, say
from colorstrip.model.errors import ColorstripError, UsageError

COMMAND_MODULES = (
    reporting,
    asking,
    scanning,
    explain,
    searching,
    review,
    cleaning,
    transfer,
    demo,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print("colorstrip", __version__)
        raise typer.Exit


def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Find the duplicates, clips and edited copies in a video library.

    Start with: colorstrip report FOLDER
    """


def make_program() -> Any:
    app = typer.Typer(
        name="colorstrip",
        cls=Program,
        callback=_overview,
        rich_markup_mode=None,  # importing Rich would double the time that `--help` takes
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for module in COMMAND_MODULES:
        module.register(app)
    for command in app.registered_commands:
        command.cls = Command
    program: Any = typer.main.get_command(app)
    [config] = [option for option in program.params if option.name == "config"]
    for each in program.commands.values():
        each.params.insert(0, config)  # first, since it gives the others their defaults
    return program


def run(arguments: Sequence[str] | None = None) -> int:
    """Carry out one command line and give its exit status. Any failure becomes one line."""
    try:
        # Left to itself, Click expands arguments on Windows, and "Season [1]" is no pattern.
        words = sys.argv[1:] if arguments is None else arguments
        return int(make_program().main(words, "colorstrip", standalone_mode=False) or Status.DONE)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        hint = f" Try '{context.command_path} --help'." if context else ""
        return _fail(error.format_message() + hint, error.exit_code)
    except UsageError as error:
        return _fail(str(error), Status.WRONG_USAGE)
    except ColorstripError as error:
        return _fail(str(error))
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str) else ""
        return _fail(f"{place}{error.strerror or error}")
    except MemoryError:
        return _fail("out of memory; try fewer --jobs")
    except KeyboardInterrupt, typer.Abort:
        return Status.INTERRUPTED


def _fail(message: str, status: int = Status.FAILED) -> int:
    say(f"colorstrip: {message}")
    return status


def main() -> NoReturn:
    # A service manager's stop then unwinds as Ctrl-C does, and keeps finished work.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.basicConfig(format="colorstrip: %(message)s", handlers=[_own_log()])
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    status = run()
    if status == Status.INTERRUPTED:
        say("colorstrip: interrupted; finished work is kept")
    try:
        sys.stdout.flush()
    except OSError:  # its reader has gone; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _own_log() -> logging.Handler:
    """Warnings of ours go to standard error. Those of the libraries that we use do not."""
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("colorstrip"))
    return handler
