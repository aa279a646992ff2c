"""Where fingerprints live."""

import os
from pathlib import Path

from colorstrip.model.errors import StoreError
from colorstrip.store.embedded import EmbeddedStore
from colorstrip.store.protocol import Store

__all__ = ["Store", "open_store"]


def open_store(location: str | os.PathLike[str] | None = None) -> Store:
    """Open a file path or an Elasticsearch URL; by default COLORSTRIP_STORE, or the user's own."""
    name = os.fspath(location or os.environ.get("COLORSTRIP_STORE") or _default_path())
    scheme, is_url, _ = name.partition("://")
    if not is_url:
        return EmbeddedStore(Path(name))
    if scheme.lower() not in ("http", "https"):
        raise StoreError("a store is a file path, or a URL that starts with http:// or https://")
    from colorstrip.store.elastic import ElasticStore

    return ElasticStore(name)


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("colorstrip", appauthor=False) / "store.db"
