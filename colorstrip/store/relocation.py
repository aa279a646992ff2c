"""Gives stored places new names: a machine's name, or the spelling of a folder."""

from collections.abc import Callable
from dataclasses import replace

from colorstrip.model.notes import FileRecord, Place
from colorstrip.model.records import File
from colorstrip.store.notes import Notes
from colorstrip.store.protocol import Store
from colorstrip.store.tables import (
    DISCARDS,
    DISTINCT,
    FOLDERS,
    GONE,
    JOURNAL,
    KEEPS,
    ROOTS,
    SYMLINKS,
    UNDIGESTED,
)

type Move = Callable[[Place], Place]


def relocate(store: Store, files: list[File], move: Move) -> None:
    """Moves these files, and every note on a place. The roots go last, so a killed run is repeated.

    Of two entries for one place, the one that was there already stays.
    """

    def key(old: str) -> str:
        host, _, path = old.partition(":")
        return ":".join(move((host, path)))

    def record(old: FileRecord) -> FileRecord:
        host, path = move((old.host, old.path))
        return replace(old, host=host, path=path)

    def rehosted(old: FileRecord) -> FileRecord:  # an entry's key is made from its path as it was
        return replace(old, host=record(old).host)

    _rewrite(store, KEEPS, lambda k, note: (k, replace(note, place=move(note.place))))
    _rewrite(
        store,
        DISCARDS,
        lambda k, note: (
            ":".join([k.partition(":")[0], *move(note.place)]),
            replace(note, place=move(note.place)),
        ),
    )
    _rewrite(
        store,
        DISTINCT,
        lambda k, note: (
            k,
            replace(note, places=(min(map(move, note.places)), max(map(move, note.places)))),
        ),
    )
    _rewrite(store, GONE, lambda k, note: (k, replace(note, file=record(note.file))))
    for by_place in (FOLDERS, SYMLINKS, UNDIGESTED):
        _rewrite(store, by_place, lambda k, note: (key(k), note))
    _relocate_files(store, files, move)
    _rewrite(
        store,
        JOURNAL,
        lambda k, note: (k, replace(note, file=rehosted(note.file), keeper=rehosted(note.keeper))),
    )
    _rewrite(store, ROOTS, lambda k, whole: (key(k), whole))


def _relocate_files(store: Store, files: list[File], move: Move) -> None:
    moving = {place: file for file in files if (place := move(file[:2])) != file[:2]}
    there = {f[:2]: f for host in {host for host, _ in moving} for f in store.files(host)}
    moved = []
    for (host, path), file in moving.items():
        stays = there.get((host, path), file._replace(host=host, path=path))
        moved.append(stays._replace(catalogue_id=stays.catalogue_id or file.catalogue_id))
    store.put_files(moved)
    store.drop_files(list(moving.values()))


def _rewrite[Value](
    store: Store, notes: Notes[Value], change: Callable[[str, Value], tuple[str, Value]]
) -> None:
    before = notes.read(store)
    after = {key: change(key, note) for key, note in before.items()}
    changed = [(old, *new) for old, new in after.items() if new != (old, before[old])]
    notes.write(store, {key: note for old, key, note in changed if key == old or key not in before})
    notes.drop(store, [old for old, key, _ in changed if key != old])
