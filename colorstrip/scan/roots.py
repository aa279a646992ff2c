"""The paths at which scans begin: whether they are there, and what is remembered of them."""

import os
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from colorstrip.files.identity import host_of
from colorstrip.files.machine import this_host
from colorstrip.files.paths import is_under, levels, stored_path
from colorstrip.files.sources import archive_around, status_of
from colorstrip.files.spelling import fold
from colorstrip.files.urls import is_url
from colorstrip.model.errors import ColorstripError
from colorstrip.model.notes import Place
from colorstrip.results import Problem
from colorstrip.scan.presence import place
from colorstrip.store import Store
from colorstrip.store.relocation import relocate
from colorstrip.store.tables import ROOTS


def require_root(store: Store, root: str) -> list[Problem]:
    """A folder that is not there is a mistake, unless it is known: then its drive is away."""
    try:
        with suppress(IsADirectoryError):
            if not archive_around(root):
                status_of(root)
    except OSError as error:
        is_absent = isinstance(error, FileNotFoundError)
        if all(file.path == root for file in store.files(host_of(root), root)):
            hint = "; check the path" if is_absent or not is_url(root) else ""
            raise ColorstripError(f"cannot scan {root}: {error.strerror}{hint}") from error
        if is_absent:
            return [Problem(root, "the folder is not there; its films are kept, marked as offline")]
    return []


def outermost(paths: Sequence[str]) -> list[str]:
    every = set(paths)
    return sorted(path for path in every if every.isdisjoint(levels(path)[1:]))


def remember_roots(store: Store, roots: Sequence[str], files: Container[str]) -> None:
    """For a root that is one of the `files`, its folder is noted as scanned in part."""
    local = [root for root in roots if not is_url(root)]
    folders = {str(Path(root).parent): False for root in local if root in files}
    folders |= {root: True for root in local if os.path.isdir(root)}  # noqa: PTH112
    notes = {place(this_host(), folder): whole for folder, whole in folders.items()}
    known = ROOTS.read(store, notes)
    ROOTS.write(
        store, {k: whole for k, whole in notes.items() if k not in known or whole > known[k]}
    )


def respell_roots(store: Store, named: Sequence[str]) -> None:
    """Of the folders that were scanned, those that have to do with `named`, or else all.

    Older versions stored a folder as it was typed, and a folder can be renamed to another case.
    """
    host, wanted = this_host(), {fold(path) for path in named}
    prefix = place(host, "")
    roots = [key.removeprefix(prefix) for key in ROOTS.read(store) if key.startswith(prefix)]
    above = {level for path in wanted for level in levels(path)}
    for old in sorted(roots, key=len, reverse=True):
        if wanted and fold(old) not in above and wanted.isdisjoint(levels(fold(old))):
            continue  # its drive need not be woken
        if (new := stored_path(old)) != old and fold(new) == fold(old):
            relocate(store, store.files(host, old), partial(_respelled, host, old, new))


def _respelled(host: str, old: str, new: str, at: Place) -> Place:
    return (host, new + at[1].removeprefix(old)) if at[0] == host and is_under(at[1], old) else at
