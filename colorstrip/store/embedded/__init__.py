"""The store that needs no server: one SQLite file."""

from colorstrip.store.embedded.store import EmbeddedStore

__all__ = ["EmbeddedStore"]
