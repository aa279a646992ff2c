"""Typed access to a store's notes.

A note that was computed carries the version of its method in its kind, so a change of method
leaves it behind. Every other note is what somebody said or did, and is kept for good.
"""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from colorstrip.model.errors import StoreError
from colorstrip.runtime.source import source_digest
from colorstrip.store.protocol import Store

VERSION_MARK = "@"  # between the name of a computed kind and its method's version
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Notes[Value]:
    """One kind of note. `method` names the packages whose code computes it, if any does."""

    name: str
    shape: Any  # the type of a value
    method: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return self.name + VERSION_MARK + source_digest(self.method) if self.method else self.name

    def read(self, store: Store, keys: Iterable[str] | None = None) -> dict[str, Value]:
        """All notes, or those with these keys. A damaged one that was computed is left out."""
        values = {}
        for key, note in store.notes(self.kind, keys).items():
            try:
                values[key] = self.parse(note)
            except ValueError as error:
                fault = f"the store {store.location} has a damaged {self.name} record ({error})"
                if not self.method:
                    raise StoreError(f"{fault}; import a backup into a new store") from error
                _log.warning("%s; it will be computed again", fault)
        return values

    def parse(self, note: Any) -> Value:
        """Raises `ValueError` if the JSON value is not of this kind."""
        value: Value = msgspec.convert(note, self.shape)
        return value

    def write(self, store: Store, values: Mapping[str, Value]) -> None:
        if values:
            notes = {
                key: msgspec.to_builtins(each, enc_hook=_plain) for key, each in values.items()
            }
            store.put_notes(self.kind, notes)

    def drop(self, store: Store, keys: Collection[str]) -> None:
        if keys:
            store.drop_notes(self.kind, keys)


def _plain(number: Any) -> Any:
    """NumPy's scalars as Python's."""
    return number.item()
