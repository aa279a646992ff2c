"""`resolve`, `undo`, `purge` and `quarantine`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from colorstrip.cli.deciding import PathsArgument, decisions, discard, distinct, keep, protect
from colorstrip.cli.options import (
    ExcludeOption,
    Format,
    FormatOption,
    JobsOption,
    KeepOption,
    MinDurationOption,
    MinSizeOption,
    OutputOption,
    PreferOption,
    StoreOption,
    open_library,
)
from colorstrip.cli.output import Status, emit, finish, say
from colorstrip.model.errors import ColorstripError
from colorstrip.model.kinds import KINDS
from colorstrip.report.words import count, size

if TYPE_CHECKING:
    from colorstrip.cleanup.journal import Quarantined
    from colorstrip.cleanup.results import Outcome, Resolution
    from colorstrip.library import Library


def register(app: typer.Typer) -> None:
    for command in (resolve, undo, purge, quarantine, protect, keep, distinct, discard, decisions):
        app.command()(command)


def resolve(
    paths: PathsArgument = None,
    apply: Annotated[bool, typer.Option("--apply", help="Move them to quarantine.")] = False,
    prefer: PreferOption = None,
    keep: KeepOption = "best",
    exclude: ExcludeOption = None,
    min_size: MinSizeOption = "0",
    min_duration: MinDurationOption = 0,
    also: Annotated[
        list[str] | None,
        typer.Option(
            "--also",
            metavar="KIND,...",
            help=f"Also move copies that differ only in these ways: {', '.join(KINDS)}.",
        ),
    ] = None,
    versions: Annotated[
        bool, typer.Option("--versions", help="The same as --also with every kind.")
    ] = False,
    identical_only: Annotated[
        bool, typer.Option("--identical-only", help="Move nothing but identical files.")
    ] = False,
    link: Annotated[
        bool,
        typer.Option("--link", help="Only identical files, and leave a hard link where each was."),
    ] = False,
    min_confidence: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, metavar="0..1", help="Leave less certain matches alone. By default 0.9."
        ),
    ] = None,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
    jobs: JobsOption = None,
) -> None:
    """Show which copies are proved redundant; --apply moves them.

    Only copies under the paths go, or with no path, copies anywhere on this machine.
    """
    begun: list[Resolution] = []
    try:
        with open_library(store, jobs) as library:
            plan = library.resolve(
                paths or (),
                apply=apply,
                prefer=prefer or (),
                exclude=exclude or (),
                also=also or (),
                versions=versions,
                identical_only=identical_only,
                link=link,
                min_confidence=min_confidence,
                keep=keep,
                min_size=min_size,
                min_duration=min_duration,
                on_start=begun.append,
            )
    except BaseException:
        if begun and begun[0].moves:
            _emit_plan(begun[0], form, output)
        raise
    _emit_plan(plan, form, output)
    finish(plan.errors)


def undo(
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="An earlier run; see 'quarantine'.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every run.")] = False,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
) -> None:
    """Put back what the last 'resolve --apply' moved."""
    with open_library(store) as library:
        outcome = library.undo(run, everything=everything)
        elsewhere = _elsewhere(library)
    _emit_outcome(outcome, elsewhere, "put back", form, output, key="restored")
    # To have put back nothing, while files wait in another machine's quarantine, is no success.
    finish(outcome.errors, Status.SOME_FILES_FAILED if elsewhere and not outcome.done else None)


def purge(
    older_than: Annotated[
        float,
        typer.Option(min=0, metavar="DAYS", help="Only what has been in quarantine this long."),
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, but delete nothing.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Prove every copy again first.")] = False,
    store: StoreOption = None,
    form: FormatOption = Format.TEXT,
    output: OutputOption = None,
    jobs: JobsOption = None,
) -> None:
    """Delete copies from quarantine for good, if their keeper still holds them."""
    with open_library(store, jobs) as library:
        outcome = library.purge(older_than, dry_run=dry_run, exact=exact)
        elsewhere = _elsewhere(library)
    verb = "would delete" if dry_run else "deleted"
    _emit_outcome(outcome, elsewhere, verb, form, output, key=verb.replace(" ", "_"))
    finish(outcome.errors)


def quarantine(
    store: StoreOption = None, form: FormatOption = Format.TEXT, output: OutputOption = None
) -> None:
    """List what is in quarantine."""
    with open_library(store) as library:
        entries, elsewhere = library.quarantine(), _elsewhere(library)
    total = sum(entry.file.size for entry in entries)
    lines = [f"{entry.run}  {size(entry.file.size):>8}  {entry.file.path}" for entry in entries]
    lines.append(f"In quarantine: {count(len(entries), 'file')}, {size(total)}.")
    document = {"files": list(map(_entry_keys, entries)), "bytes": total}
    emit(form, output, document | elsewhere, lines)


def _emit_plan(plan: Resolution, form: Format, output: str | None) -> None:
    """If the list of moves cannot be written where it should be, it goes to standard error."""
    from colorstrip.cli.plans import plan_document, plan_lines

    try:
        emit(form, output, plan_document(plan), plan_lines(plan))
    except OSError, ColorstripError:
        for line in plan_lines(plan) if plan.run else ():
            say(line)
        raise


def _emit_outcome(
    outcome: Outcome,
    elsewhere: dict[str, Any],
    verb: str,
    form: Format,
    output: str | None,
    key: str,
) -> None:
    from colorstrip.report.document import problem_list

    lines = [f"{verb}  {entry.file.path}" for entry in outcome.done]
    lines.append(f"{verb.capitalize()} {count(len(outcome.done), 'file')} ({size(outcome.size)}).")
    files = list(map(_entry_keys, outcome.done))
    document = {key: files, "bytes": outcome.size, "errors": problem_list(outcome.errors)}
    emit(form, output, document | elsewhere, lines)


def _elsewhere(library: Library) -> dict[str, Any]:
    """The key for what other machines hold in quarantine, if any does."""
    from colorstrip.cleanup.journal import Journal

    held = Journal(library.store).held_elsewhere()
    return {"other_machines": held} if held else {}


def _entry_keys(entry: Quarantined) -> dict[str, Any]:
    return {
        "path": entry.file.path,
        "quarantine": str(entry.path),
        "keep": entry.keeper.path,
        "size": entry.file.size,
        "run": entry.run,
    }
