"""What a store holds, and taking entries out of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from colorstrip.files.identity import (
    Paths,
    is_ours,
    is_under,
    spelled_paths,
    stored_paths,
    this_host,
)
from colorstrip.files.sources import status_now
from colorstrip.files.status import is_on_disk
from colorstrip.files.urls import is_url
from colorstrip.model.errors import ColorstripError, UsageError
from colorstrip.model.records import File
from colorstrip.results import Problem
from colorstrip.scan.inside import CONTENTS
from colorstrip.scan.presence import place
from colorstrip.scan.writer import drop_files, drop_unheld_films
from colorstrip.store import Store
from colorstrip.store.machines import say_passed_over
from colorstrip.store.tables import FOLDERS, GONE, ROOTS


@dataclass(frozen=True)
class StoreStatus:
    location: str
    machine: str  # this one's name in the store
    files: int
    bytes: int  # of those files
    films: int  # different contents with a fingerprint
    seconds: float  # of those films
    hosts: dict[str, int]  # files on each machine, and in each bucket or server
    offline: int
    spare_films: int  # kept for a while after their last file went
    damaged: list[File]  # fingerprinted from what could be decoded
    unreadable: list[Problem]


@dataclass(frozen=True)
class Forgotten:
    files: list[File]
    films: int


def take_stock(store: Store) -> StoreStatus:
    census, gone = store.census(), GONE.read(store).keys()
    spare = store.facts(gone - {file.film for file in store.files_of(gone)}).values()
    return StoreStatus(
        location=store.location,
        machine=this_host(),
        files=sum(census.places.values()),
        bytes=census.bytes,
        films=census.films - len(spare),
        seconds=round(
            census.seconds - sum(each.duration for each in spare if each.kind == "video"), 3
        ),
        hosts=dict(sorted(census.places.items())),
        offline=census.offline,
        spare_films=len(spare),
        damaged=sorted(store.files_of(census.damaged)),
        unreadable=[Problem(file.path, file.failure) for file in sorted(census.unreadable)],
    )


def forget(
    store: Store,
    paths: Paths,
    host: str | None,
    offline: bool,
    unreadable: bool,
    missing: bool,
    dry_run: bool,
) -> Forgotten:
    owner = host or this_host()
    tops = stored_paths(paths) if owner == this_host() else spelled_paths(paths)
    narrowed = offline or unreadable or missing
    if not (tops or host or narrowed):
        raise UsageError("say what to forget: paths, --host, --offline, --missing or --unreadable")
    if missing and owner != this_host():
        raise UsageError(f"only {owner} can tell which of its files are missing")
    stored = {top: store.files(None, top or None) for top in tops or [""]}

    def is_meant(file: File) -> bool:
        return file.host == host if host else is_ours(file)

    def is_of_a_kind(file: File) -> bool:
        return not narrowed or (offline and file.offline) or bool(unreadable and file.failure)

    every = {file for files in stored.values() for file in files}
    if not host:
        say_passed_over(filter(is_of_a_kind, every), "file")
    unknown = [top for top, files in stored.items() if not any(map(is_meant, files))]
    if unknown and not narrowed:
        raise ColorstripError(f"the store holds nothing of {unknown[0] or owner}; see `status`")
    files = {f for f in every if is_meant(f) and (is_of_a_kind(f) or (missing and _is_missing(f)))}
    if dry_run:
        return Forgotten(sorted(files), 0)
    if not narrowed:
        forget_folders(store, owner, tops)
    return forget_files(store, list(files), spare_films=missing and not tops)


def _is_missing(file: File) -> bool:
    """A server that does not answer has not said so."""
    if is_on_disk(file):
        return not os.path.lexists(file.path)
    try:
        status_now(file)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def forget_files(store: Store, files: Sequence[File], spare_films: bool) -> Forgotten:
    """Drop records, and at once the films that nothing else points at."""
    films = {file.film for file in files}
    if spare_films:
        films |= store.film_ids() | GONE.read(store).keys()
    drop_files(store, files)
    return Forgotten(sorted(files), drop_unheld_films(store, sorted(films)) if films else 0)


def forget_folders(store: Store, host: str, paths: Sequence[str]) -> None:
    tops = [place("" if is_url(path) else host, path) for path in paths]
    for notes in (ROOTS, FOLDERS, CONTENTS):
        if keys := [key for key in notes.read(store) if any(is_under(key, top) for top in tops)]:
            notes.drop(store, keys)
