"""What people decided, kept in the store.

A keep or a distinction names both the content and the path, so it holds when a file is moved or
renamed, and when its tags are rewritten in place. A discard lets a file go, so it is narrower: it
holds for one file, and only while that is unchanged.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from colorstrip.files.identity import inode_of, is_under
from colorstrip.model.errors import ColorstripError
from colorstrip.model.notes import Choice, Distinction, Place
from colorstrip.model.records import File
from colorstrip.store.notes import Notes
from colorstrip.store.protocol import Store
from colorstrip.store.tables import DISCARDS, DISTINCT, KEEPS, PROTECTED, pair_key

_NOTES: dict[str, Notes[Any]] = {
    "keep": KEEPS,
    "distinct": DISTINCT,
    "discard": DISCARDS,
    "protect": PROTECTED,
}


@dataclass(frozen=True)
class Decision:
    kind: Literal["keep", "distinct", "discard", "protect"]
    places: tuple[Place, ...]  # host and path; a protected path holds on every host, and has none
    when: float | None = None  # seconds since 1970, where it is known
    key: str = field(default="", repr=False, compare=False)  # of its note

    @property
    def films(self) -> list[str]:
        return self.key.split(":")[: len(self.places)] if self.kind != "protect" else []


class Change(NamedTuple):
    """What a decision did to one note. None stands for no note."""

    notes: Notes[Any]
    key: str
    before: Any
    after: Any


def mark_distinct(store: Store, a: File, b: File, distinct: bool = True) -> list[Change]:
    first, second = sorted([(a.host, a.path), (b.host, b.path)])
    key, note = pair_key(a.film, b.film), Distinction((first, second))
    if distinct:
        return _write(store, [Change(DISTINCT, key, DISTINCT.read(store, [key]).get(key), note)])
    notes = DISTINCT.read(store).items()
    return _write(
        store, [Change(DISTINCT, k, each, None) for k, each in notes if k == key or each == note]
    )


def mark_keep(store: Store, file: File, keep: bool = True) -> list[Change]:
    notes = KEEPS.read(store)
    if not keep:
        return _write(store, _without_keeps(notes, file))
    # Later than every other choice, whatever the clocks of other machines say.
    when = max([time.time(), *(note.when + 0.001 for note in notes.values())])
    choice = Choice((file.host, file.path), file.inode, when)
    chosen = Change(KEEPS, file.film, notes.get(file.film), choice)
    return _write(store, [*_without_discards(store, file), chosen])


def mark_discard(store: Store, file: File, discard: bool = True) -> list[Change]:
    changes = {change.key: change for change in _without_discards(store, file)}
    if not discard:
        return _write(store, list(changes.values()))
    key = f"{file.film}:{file.host}:{file.path}"
    choice = Choice((file.host, file.path), file.inode, time.time(), _stamp(file))
    changes[key] = Change(DISCARDS, key, changes[key].before if key in changes else None, choice)
    keeps = _without_keeps(KEEPS.read(store), file)
    chosen = any(_names(change.before, file) for change in keeps)
    return _write(store, [*(keeps if chosen else ()), *changes.values()])


def take_back(store: Store, decision: Decision) -> list[Change]:
    """Of one that `list_decisions` gave. Its files need not be in the store any more."""
    notes = _NOTES[decision.kind]
    found = notes.read(store, [decision.key]).items()
    return _write(store, [Change(notes, key, note, None) for key, note in found])


def revert(store: Store, changes: list[Change]) -> list[Change]:
    """Make the notes what they were before, including whatever the decision replaced."""
    if any(each.notes.read(store, [each.key]).get(each.key) != each.after for each in changes):
        raise ColorstripError("that decision has been changed since, so it was left as it is")
    return _write(store, [each._replace(before=each.after, after=each.before) for each in changes])


def all_decisions(store: Store) -> list[list[tuple[str, Any]]]:
    """As they are stored and in one order, to tell whether any has changed."""
    return [sorted(store.notes(each.kind).items()) for each in _NOTES.values()]


def list_decisions(store: Store) -> list[Decision]:
    """Each names its file by the path that it has now, if the store knows of a move."""
    keeps, discards = KEEPS.read(store), DISCARDS.read(store)
    files = store.files_of({*keeps, *(key.partition(":")[0] for key in discards)})
    paths = {(file.film, file.host, file.inode): file.path for file in files if file.inode}

    def now(key: str, note: Choice) -> tuple[Place]:
        host, path = note.place
        return ((host, paths.get((key.partition(":")[0], host, note.inode), path)),)

    decisions = [
        *(Decision("keep", now(key, note), note.when, key) for key, note in keeps.items()),
        *(Decision("discard", now(key, note), note.when, key) for key, note in discards.items()),
        *(Decision("distinct", note.places, key=key) for key, note in DISTINCT.read(store).items()),
        *(Decision("protect", (("", path),), key=path) for path in PROTECTED.read(store)),
    ]
    return sorted(decisions, key=lambda decision: (decision.kind, decision.places))


class Choices:
    """Every keep, discard and distinction, as they stood when this was made."""

    def __init__(self, store: Store) -> None:
        self._keeps = KEEPS.read(store)
        self._keeps_at = {note.place: note for note in self._keeps.values()}
        self._discards: dict[str, list[tuple[str, Choice]]] = {}
        for key, note in DISCARDS.read(store).items():
            self._discards.setdefault(key.partition(":")[0], []).append((key, note))
        self._parted: dict[object, set[object]] = {}
        for key, distinction in DISTINCT.read(store).items():
            for pair in (key.split(":"), distinction.places):
                for one, other in zip(pair, reversed(pair), strict=True):
                    self._parted.setdefault(one, set()).add(other)

    def chosen(self, file: File) -> tuple[float, bool, bool] | None:
        """Greatest for the latest choice, and among identical files for the very one chosen."""
        if (note := self._keep_note(file)) is None:
            return None
        return note.when, note.place == file[:2], note.inode == file.inode

    def is_chosen(self, file: File) -> bool:
        """Whether this very file was named as a keep, and not only one identical to it."""
        note = self._keep_note(file)
        return note is not None and _names(note, file)

    def is_discarded(self, file: File) -> bool:
        return any(_discards(key, note, file) for key, note in self._discards.get(file.film, ()))

    def is_distinct(self, file: File, others: Iterable[File]) -> bool:
        """Whether someone said that `file` is no duplicate of one of the `others`."""
        parted = self._parted.get(file.film, set()) | self._parted.get(file[:2], set())
        return bool(parted) and any(
            other.film in parted or other[:2] in parted for other in others if other != file
        )

    def _keep_note(self, file: File) -> Choice | None:
        note = self._keeps.get(file.film) or self._keeps_at.get((file.host, file.path))
        return None if note is None or self.is_discarded(file) else note


class Protection:
    """The protected paths. They hold on every machine that has such a path."""

    def __init__(self, store: Store) -> None:
        self.paths = sorted(PROTECTED.read(store))

    def names(self, path: str) -> bool:
        return any(is_under(path, protected) for protected in self.paths)

    def covers(self, path: str) -> bool:
        """Also true of a local path that reaches a protected folder through another mount."""
        if not self.paths:
            return False
        guarded = _inodes([Path(protected) for protected in self.paths])
        return self.names(path) or bool(guarded & _inodes([Path(path), *Path(path).parents]))


def _inodes(paths: Collection[Path]) -> set[str]:
    found = set()
    for path in paths:
        try:
            found.add(inode_of(path.stat()))
        except OSError:
            continue
    return found - {""}


def _write(store: Store, changes: list[Change]) -> list[Change]:
    for notes, key, _, after in changes:
        if after is None:
            notes.drop(store, [key])
        else:
            notes.write(store, {key: after})
    return changes


def _without_keeps(notes: dict[str, Choice], file: File) -> list[Change]:
    return [
        Change(KEEPS, film, note, None)
        for film, note in notes.items()
        if film == file.film or note.place == file[:2]
    ]


def _without_discards(store: Store, file: File) -> list[Change]:
    return [
        Change(DISCARDS, key, note, None)
        for key, note in DISCARDS.read(store).items()
        if note.place == file[:2] or _discards(key, note, file)
    ]


def _names(note: Choice, file: File) -> bool:
    return note.place == file[:2] or note.inode == file.inode != ""


def _stamp(file: File) -> str:
    return f"{file.size} {file.modified_ns}"


def _discards(key: str, note: Choice, file: File) -> bool:
    renamed = note.place[0] == file.host and note.inode == file.inode != ""
    unchanged = key.partition(":")[0] == file.film and note.stamp == _stamp(file)
    return unchanged and (renamed or note.place == file[:2])
