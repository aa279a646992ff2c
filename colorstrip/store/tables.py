"""The kinds of note that outlast every method, and the upkeep of those that do not."""

from collections.abc import Collection
from typing import Any

from colorstrip.model.notes import Choice, Departure, Distinction, JournalRecord, News, Shortlist
from colorstrip.runtime.source import EVERY_PACKAGE
from colorstrip.store.notes import VERSION_MARK, Notes
from colorstrip.store.protocol import Store

# What people said and did.
KEEPS = Notes[Choice]("chosen", Choice)  # by film
DISCARDS = Notes[Choice]("discarded", Choice)  # by film and place
DISTINCT = Notes[Distinction]("distinct", Distinction)  # by pair of films
PROTECTED = Notes[bool]("protected", bool)  # by path
JOURNAL = Notes[JournalRecord]("journal", JournalRecord)
REPORTED = Notes[str]("told", str)  # by finding: its group's name, if it has a group

# What scans saw.
ROOTS = Notes[bool]("root", bool)  # by place: a scanned folder (true), or a scanned file's (false)
FOLDERS = Notes[str]("folder", str)  # by place: the inode of a folder that holds stored files
SYMLINKS = Notes[str]("symlink", str)  # by the place of a link: its target
GONE = Notes[Departure]("gone", Departure)  # by film
VARIANTS = Notes[list[str]]("variant", list[str])  # by sample id: other films with those samples
STRIKES = Notes[str]("strike", str)  # by film: it has hung or crashed a worker once
UNDIGESTED = Notes[str]("unproven", str)  # by place: it was away when its digest was needed
REPLACED = Notes[bool]("replaced", bool)  # by film: what was computed from it no longer holds
OUTDATED = Notes[bool]("outdated", bool)  # by film: an older method made its fingerprint

LASTING: dict[str, Notes[Any]] = {
    notes.name: notes
    for notes in (
        *(KEEPS, DISCARDS, DISTINCT, PROTECTED, JOURNAL, REPORTED),
        *(ROOTS, FOLDERS, SYMLINKS, GONE, VARIANTS, STRIKES, UNDIGESTED, REPLACED, OUTDATED),
    )
}

# A computed note's key is made of film ids, joined by colons.
MATCHING = ("fingerprint", "align")
SHORTLISTS = Notes[Shortlist]("searched", Shortlist, (*MATCHING, "graph", "media"))
NEWS = Notes[News]("news", News, EVERY_PACKAGE)  # by request
FORMAT_1_COMPUTED = frozenset(
    ("searched", "pair", "recurring", "looks", "margin", "detail", "footage", "sound", "angles")
)


def pair_key(a: str, b: str) -> str:
    return f"{a}:{b}" if a <= b else f"{b}:{a}"


def forget_computed(store: Store, film_ids: Collection[str]) -> None:
    """Call it before films are dropped or replaced. It reads nothing; `sweep` does that, once."""
    REPLACED.write(store, dict.fromkeys(film_ids, True))


def sweep(store: Store, current: Collection[Notes[Any]]) -> None:
    """Drop what another version of a method computed, and what rests on a replaced film."""
    replaced = REPLACED.read(store).keys()
    kinds, names = {notes.kind for notes in current}, {notes.name for notes in current}
    for kind in sorted(store.note_kinds()):
        name, computed, _ = kind.partition(VERSION_MARK)
        if kind in FORMAT_1_COMPUTED or (computed and name in names and kind not in kinds):
            store.drop_notes(kind, list(store.notes(kind)))
        elif computed and replaced:
            stale = [key for key in store.notes(kind) if not replaced.isdisjoint(key.split(":"))]
            store.drop_notes(kind, stale)
    REPLACED.drop(store, list(replaced))
