"""Takes moves back."""

import os
from contextlib import suppress
from pathlib import Path

from colorstrip.cleanup.disk import RefusedError, explain, remove_empty_quarantine, rename_to_new
from colorstrip.cleanup.journal import Journal, Quarantined
from colorstrip.cleanup.results import Outcome
from colorstrip.cleanup.sidecars import remove_sidecar_copy
from colorstrip.files.identity import is_unchanged
from colorstrip.model.errors import ColorstripError
from colorstrip.results import Problem
from colorstrip.store.protocol import Store


def undo(store: Store, run: str | None = None, everything: bool = False) -> Outcome:
    """Puts back one run, by default the last that moved anything, or every run."""
    journal, outcome, entries = Journal(store), Outcome(), settle(store)
    journal.say_what_others_hold()
    if run is not None and run not in {entry.run for entry in entries}:
        if hosts := [each.file.host for each in journal.of_every_machine() if each.run == run]:
            raise ColorstripError(f"run {run} is of another machine, {hosts[0]}; undo it there")
        raise ColorstripError(f"nothing of run {run} is in quarantine; see 'colorstrip quarantine'")
    if entries and not everything:
        entries = [entry for entry in entries if entry.run == (run or entries[-1].run)]
    for entry in reversed(entries):
        try:
            require_in_quarantine(journal, entry)
            put_back(entry)
        except (RefusedError, OSError) as error:
            outcome.errors.append(Problem(entry.file.path, explain(error)))
        else:
            tidy(entry)
            journal.strike(entry)
            outcome.done.append(entry)
    outcome.done.reverse()
    return outcome


def put_back(entry: Quarantined) -> None:
    try:
        if entry.grounds.linked and _is_link_to_keeper(entry):
            entry.path.replace(entry.file.path)
            return
        rename_to_new(entry.path, Path(entry.file.path))
    except FileExistsError:
        raise RefusedError(f"another file has taken its place; it stays at {entry.path}") from None


def tidy(entry: Quarantined) -> None:
    """Removes what a move made, once the file is in its own place."""
    for sidecar in entry.sidecars:
        remove_sidecar_copy(sidecar)
    with suppress(OSError):
        entry.link_draft.unlink()
    remove_empty_quarantine(entry.path)


def settle(store: Store) -> list[Quarantined]:
    """Forgets what was cut off before it began, undone by hand, or purged. Returns the rest."""
    journal, standing = Journal(store), []
    for entry in journal.entries():
        if entry.is_deleted():
            journal.strike(entry)
            remove_empty_quarantine(entry.path)
            continue
        if entry.is_in_place():
            tidy(entry)
            journal.strike(entry)
            if not os.path.lexists(entry.path):
                continue
            journal.write([entry])  # another run was in the middle of it
        standing.append(entry)
    return standing


def require_in_quarantine(journal: Journal, entry: Quarantined) -> None:
    """An entry outlasts an unplugged drive, whose folders are missing or empty."""
    try:
        entry.path.lstat()
    except FileNotFoundError, NotADirectoryError:
        folder = Path(entry.file.path).parent
        if not entry.path.parent.is_dir() and not _is_on_its_drive(folder, entry):
            raise RefusedError(f"{folder} is offline, or was moved or renamed") from None
        journal.strike(entry)
        remove_empty_quarantine(entry.path)
        raise RefusedError(f"it is no longer in quarantine at {entry.path}") from None


def _is_link_to_keeper(entry: Quarantined) -> bool:
    """Whether the copy's place holds the link that was put there, with the same bytes still."""
    try:
        status = Path(entry.file.path).lstat()
    except OSError:
        return False
    number = entry.keeper.inode.partition(":")[2]
    return str(status.st_ino) == number and is_unchanged(entry.keeper, status)


def _is_on_its_drive(folder: Path, entry: Quarantined) -> bool:
    device = entry.file.inode.partition(":")[0]
    return folder.is_dir() and str(folder.stat().st_dev) == device and any(folder.iterdir())
