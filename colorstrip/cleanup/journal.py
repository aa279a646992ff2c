"""The record of what went to quarantine. It is written before each move.

An entry says what was about to happen. Whether it did is read from the disk, so there is no
moment at which a crash leaves the two at odds.
"""

import hashlib
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from colorstrip.cleanup.disk import quarantine_path
from colorstrip.files.identity import this_host
from colorstrip.model.notes import FileRecord, Grounds, JournalRecord, SidecarCopy
from colorstrip.model.records import File
from colorstrip.store.machines import elsewhere, say_passed_over
from colorstrip.store.protocol import Store
from colorstrip.store.tables import JOURNAL


@dataclass(frozen=True)
class Quarantined:
    """A copy that left its place in favour of `keeper`."""

    run: str
    when: float  # seconds since 1970
    file: File
    keeper: File
    sidecars: list[SidecarCopy]
    grounds: Grounds = field(default_factory=Grounds)
    deleting: bool = False

    @property
    def path(self) -> Path:
        return quarantine_path(self.file.path, self.run)

    @property
    def link_draft(self) -> Path:
        """Where a link to the keeper is made, before it takes the copy's place."""
        return self.path.with_name(f".{self.key[-24:]}.tmp")

    def is_in_place(self) -> bool:
        """Whether the move has not happened after all."""
        return not (self.deleting or os.path.lexists(self.path)) and os.path.lexists(self.file.path)

    def is_deleted(self) -> bool:
        """Whether a purge was cut off just after deleting it."""
        return self.deleting and self.path.parent.is_dir() and not os.path.lexists(self.path)

    @property
    def key(self) -> str:
        return f"{self.run}:{hashlib.sha256(os.fsencode(self.file.path)).hexdigest()[:24]}"


def new_run() -> str:
    return f"{datetime.fromtimestamp(time.time(), UTC):%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"


class Journal:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of_every_machine(self) -> list[Quarantined]:
        return [
            Quarantined(
                each.run,
                each.when,
                each.file.as_file(),
                each.keeper.as_file(),
                each.gifts,
                each.grounds,
                each.deleting,
            )
            for each in JOURNAL.read(self._store).values()
        ]

    def entries(self) -> list[Quarantined]:
        """This machine's, oldest first."""
        mine = [entry for entry in self.of_every_machine() if entry.file.host == this_host()]
        return sorted(mine, key=lambda entry: (entry.when, entry.file.path))

    def listed(self) -> list[Quarantined]:
        """For a person, who is told of other machines' too."""
        self.say_what_others_hold()
        return self.standing()

    def say_what_others_hold(self) -> None:
        say_passed_over((entry.file for entry in self.of_every_machine()), "quarantined file")

    def held_elsewhere(self) -> dict[str, int]:
        return elsewhere(entry.file for entry in self.of_every_machine())

    def standing(self) -> list[Quarantined]:
        return [each for each in self.entries() if not (each.is_in_place() or each.is_deleted())]

    def write(self, entries: Iterable[Quarantined]) -> None:
        records = {
            each.key: JournalRecord(
                each.run,
                each.when,
                FileRecord.of(each.file),
                FileRecord.of(each.keeper),
                each.sidecars,
                each.grounds,
                each.deleting,
            )
            for each in entries
        }
        JOURNAL.write(self._store, records)

    def strike(self, entry: Quarantined) -> None:
        JOURNAL.drop(self._store, [entry.key])
