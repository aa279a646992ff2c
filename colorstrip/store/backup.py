"""Writes a whole store out, and adds exports to a store."""

import io
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import batched, groupby
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from colorstrip.files.identity import PathLike
from colorstrip.fingerprint import is_outdated
from colorstrip.model.errors import ColorstripError
from colorstrip.model.records import File, Film
from colorstrip.results import ScanResult
from colorstrip.runtime.progress import Bar, progress_bar
from colorstrip.store.encoding import pack_film
from colorstrip.store.protocol import Store
from colorstrip.store.tables import FORMAT_1_COMPUTED, NEWS, OUTDATED, SHORTLISTS, forget_computed
from colorstrip.store.transfer import Note, Record, read_records, write_lines

FILMS_PER_BATCH = 200  # a long film is about a megabyte
ROWS_PER_BATCH = 10_000


@dataclass(frozen=True)
class Transferred:
    films: int
    files: int
    notes: int  # verified matches, decisions, and what was reported
    strips: ScanResult | None = None  # what became of the strip images, if any were given


def export_store(store: Store, stream: BinaryIO, progress: bool) -> Transferred:
    # Read in the reverse of the order in which a running scan or report writes, so that
    # nothing in the export rests on something that is not in it.
    searched = store.notes(SHORTLISTS.kind)
    files = sorted(store.files())
    ids = sorted(store.film_ids())
    kinds = sorted(store.note_kinds() - {SHORTLISTS.kind, NEWS.kind})
    if not (files or ids or kinds):
        # A mistyped or unmounted store must not replace a good backup.
        raise ColorstripError(f"the store {store.location} holds nothing to export")

    def records(bar: Bar) -> Iterator[Record]:
        for some in batched(ids, FILMS_PER_BATCH):
            yield from (film for _, film in sorted(store.films(some).items()))
            bar.advance(len(some))
        yield from files
        for kind in [*kinds, SHORTLISTS.kind]:
            notes = searched if kind == SHORTLISTS.kind else store.notes(kind)
            yield from (Note(kind, key, notes[key]) for key in sorted(notes))

    counts: Counter[str] = Counter()
    with progress_bar(progress, "Exporting", len(ids), "film") as bar:
        stream.writelines(write_lines(records(bar), counts))
    return Transferred(counts["film"], counts["file"], counts["note"])


def import_exports(
    store: Store, sources: Sequence[PathLike | BinaryIO], ids: Mapping[str, str], progress: bool
) -> Transferred:
    """Nothing is written until every export has been read to its end without a fault."""
    counts: Counter[type] = Counter()
    with ExitStack() as stack:
        for export in [_Export(source, stack, progress) for source in sources]:
            _add(store, export, ids, progress)
            counts += export.counts
    return Transferred(counts[Film], counts[File], counts[Note])


class _Export:
    """An export that has been checked from end to end, and can be read again."""

    def __init__(self, source: PathLike | BinaryIO, stack: ExitStack, progress: bool) -> None:
        if isinstance(source, str | os.PathLike):
            self._name = os.fspath(source)
            try:
                source = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
            except OSError as error:
                raise ColorstripError(f"cannot import {self._name}: {error.strerror}") from error
        else:
            self._name = str(getattr(source, "name", "the stream"))
        if not source.seekable():
            import tempfile

            spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(source, spool)
            spool.seek(0)
            source = spool
        text = io.TextIOWrapper(source, "utf-8-sig")
        stack.callback(text.detach)  # a caller's stream stays open
        self._text: TextIO = text
        self._start = text.tell()
        self.film_ids: set[str] = set()
        self.counts: Counter[type] = Counter()
        with progress_bar(progress, "Checking", None, "film") as bar:
            for record in self.records(check_tracks=True):
                self.counts[type(record)] += 1
                if isinstance(record, Film):
                    self.film_ids.add(record.id)
                    bar.advance(1)

    def records(self, check_tracks: bool = False) -> Iterator[Record]:
        self._text.seek(self._start)
        return read_records(self._text, self._name, check_tracks)


def _add(store: Store, export: _Export, ids: Mapping[str, str], progress: bool) -> None:
    # Films that were searched for in another store have not met the ones that only this one has.
    held = store.film_ids()
    is_merge = bool(held - export.film_ids)
    dropped = FORMAT_1_COMPUTED | ({SHORTLISTS.kind} if is_merge else set())
    runs: Iterable[tuple[type, Iterator[Any]]] = groupby(export.records(), type)
    with progress_bar(progress, "Importing", len(export.film_ids), "film") as bar:
        for kind, records in runs:
            if kind is Film:
                store.add_films(_replacing_held(store, records, held, bar))
                continue
            for batch in batched(records, ROWS_PER_BATCH):
                if kind is File:
                    store.put_files(
                        [f._replace(catalogue_id=ids.get(f.path, f.catalogue_id)) for f in batch]
                    )
                else:
                    for name, notes in groupby(batch, lambda note: note.kind):
                        if name not in dropped:
                            store.put_notes(name, {note.key: note.value for note in notes})


def _replacing_held(
    store: Store, films: Iterable[Film], held: set[str], bar: Bar
) -> Iterator[Film]:
    """Writes those that differ from a film that the store holds, and gives those that it lacks."""
    for batch in batched(films, FILMS_PER_BATCH):
        known = store.films([film.id for film in batch if film.id in held])
        new = [film for film in batch if film.id not in known]
        changed = [f for f in batch if f.id in known and not _is_same(f, known[f.id])]
        forget_computed(store, [film.id for film in changed])
        OUTDATED.write(store, {film.id: True for film in new + changed if is_outdated(film.facts)})
        store.put_films(changed)
        yield from new
        bar.advance(len(batch))


def _is_same(a: Film, b: Film) -> bool:
    return a.facts == b.facts and pack_film(a) == pack_film(b)
