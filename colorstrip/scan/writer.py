"""A scan's writes, gathered into batches and ordered so that a kill at any point loses nothing."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from colorstrip.files.identity import NO_HOST, host_of, levels, this_host
from colorstrip.model.notes import Departure, FileRecord
from colorstrip.model.records import File, Film
from colorstrip.scan.contents import sample_id
from colorstrip.scan.presence import folders_above, place
from colorstrip.store import Store
from colorstrip.store.notes import Notes
from colorstrip.store.tables import FOLDERS, GONE, OUTDATED, VARIANTS, forget_computed

KEPT_DAYS = 30  # a film outlives its last file this long, in case the file turns up elsewhere
SAVE_SECONDS = 1.0  # the most work that a kill can undo
SAVE_FILMS = 200
FEW_ROOTS = 200  # past this, asking for all of a host's files beats asking root by root


class ScanWriter:
    def __init__(self, store: Store, dry_run: bool = False) -> None:
        self._store, self._dry_run = store, dry_run
        self._noted_folders: set[str] = set()
        self._begin()

    def _begin(self) -> None:
        self._films: list[Film] = []
        self._superseded: set[str] = set()
        self._files: dict[tuple[str, str], File] = {}
        self._released: list[File] = []
        self._dropped: list[File] = []
        self._notes: defaultdict[Notes[Any], dict[str, Any]] = defaultdict(dict)
        self._saved_at = time.monotonic()

    def add_film(self, film: Film) -> None:
        self._films.append(film)

    def supersede(self, film_id: str) -> None:
        """Whatever is stored under this id no longer holds."""
        self._superseded.add(film_id)

    def put(self, file: File, before: File | None = None) -> None:
        """Store a record. `before` is the one that its path had."""
        self._files[file.host, file.path] = file
        if before and before.film != file.film:
            self._released.append(before)

    def drop(self, file: File) -> None:
        """Forget a path. Its film stays for `KEPT_DAYS`."""
        self._released.append(file)
        self._dropped.append(file)

    def note[Value](self, kind: Notes[Value], key: str, value: Value) -> None:
        self._notes[kind][key] = value

    def save_if_due(self) -> None:
        if len(self._films) >= SAVE_FILMS or time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if not self._dry_run:
            self._write()
        self._begin()

    def _write(self) -> None:
        """Films go in before the files that point at them, and notes before what they explain."""
        store, files = self._store, list(self._files.values())
        held = {file.film for file in files}
        for file in self._released:
            if file.film not in held:
                self.note(GONE, file.film, Departure(time.time(), FileRecord.of(file)))
        self._note_variants({film for film in held if film != sample_id(film)})
        self._note_folders([file for file in files if not file.offline])
        if self._superseded:
            forget_computed(store, self._superseded)
            GONE.drop(store, self._superseded)
            store.drop_films(self._superseded - {film.id for film in self._films})
        if self._films:
            store.put_films(self._films)
        OUTDATED.drop(store, self._superseded)
        for kind, notes in self._notes.items():
            kind.write(store, notes)
        if files:
            store.put_files(files)
        if dropped := [f for f in self._dropped if (f.host, f.path) not in self._files]:
            store.drop_files(dropped)

    def _note_variants(self, film_ids: set[str]) -> None:
        known = VARIANTS.read(self._store, set(map(sample_id, film_ids))) if film_ids else {}
        for film_id in sorted(film_ids):
            if film_id not in (variants := known.setdefault(sample_id(film_id), [])):
                variants.append(film_id)
                self.note(VARIANTS, sample_id(film_id), variants)

    def _note_folders(self, files: list[File]) -> None:
        for folder in folders_above(file.path for file in files) - self._noted_folders:
            self._noted_folders.add(folder)
            with suppress(OSError):
                self.note(FOLDERS, place(this_host(), folder), str(os.lstat(folder).st_ino))

    def expire(self) -> None:
        """Drop the films that no file has pointed at for `KEPT_DAYS`."""
        oldest = time.time() - KEPT_DAYS * 86400
        due = [film for film, note in GONE.read(self._store).items() if note.time < oldest]
        if due and not self._dry_run:
            drop_unheld_films(self._store, due)


def our_files(store: Store) -> list[File]:
    """This machine's, and those behind URLs."""
    return store.files(this_host()) + store.files(NO_HOST)


def files_under(store: Store, roots: Collection[str]) -> list[File]:
    """Those of this machine, or behind URLs, that lie at or below these stored paths."""
    if len(roots) <= FEW_ROOTS:
        return [file for root in roots for file in store.files(host_of(root), root)]
    tops = set(roots)
    return [file for file in our_files(store) if not tops.isdisjoint(levels(file.path))]


def files_with_samples(store: Store, samples: Collection[str]) -> tuple[list[File], list[File]]:
    """The files with these sample ids, and the last that let go of each of their films."""
    ids = {*samples, *(film for films in VARIANTS.read(store, samples).values() for film in films)}
    return store.files_of(ids), [note.file.as_file() for note in GONE.read(store, ids).values()]


def drop_files(store: Store, files: Iterable[File]) -> None:
    """Forget paths, and keep their films for `KEPT_DAYS`."""
    writer = ScanWriter(store)
    for file in files:
        writer.drop(file)
    writer.save()


def drop_unheld_films(store: Store, film_ids: Sequence[str]) -> int:
    """Drop those of these films that no file points at. Returns how many there were."""
    unheld = set(film_ids) - {file.film for file in store.files_of(film_ids)}
    dropped = len(store.facts(unheld))
    forget_computed(store, unheld)
    store.drop_films(unheld)
    OUTDATED.drop(store, unheld)
    # A scan beside us may just have pointed a file at one. The next scan then takes it up anew.
    store.drop_files(store.files_of(unheld))
    GONE.drop(store, film_ids)
    return dropped
