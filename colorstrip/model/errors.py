"""The errors that colorstrip raises on purpose. Each message is one line that names the cause."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager


class ColorstripError(Exception):
    """The job could not be done."""


class UsageError(ColorstripError):
    """An argument makes no sense, such as an unknown field name."""


class StoreError(ColorstripError):
    """The store cannot be opened, read or written."""


@contextmanager
def reading_record(name: str) -> Iterator[None]:
    """Turns whatever a damaged record makes a parser raise into one clear line."""
    try:
        yield
    except (ValueError, TypeError, KeyError, zlib.error, struct.error) as error:
        raise StoreError(
            f"the store holds a damaged record, {name} ({error}); "
            "import a backup into a new store, or scan into one"
        ) from error


class UnreadableError(ColorstripError):
    """One file gives no fingerprint. A `passing` cause may be gone by the next run."""

    def __init__(self, reason: str, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing

    @classmethod
    def from_system(cls, error: OSError) -> UnreadableError:
        """What the system refuses today, it may allow tomorrow."""
        if isinstance(error, FileNotFoundError):
            return cls("it is no longer there", passing=True)
        return cls(f"it cannot be read: {error.strerror or error}", passing=True)
