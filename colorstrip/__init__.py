"""Find the duplicates, clips and edited copies in a video library."""

import logging
from typing import TYPE_CHECKING, Any

from colorstrip.model.errors import ColorstripError, StoreError, UnreadableError, UsageError

if TYPE_CHECKING:
    from colorstrip.library import Library

__version__ = "0.3.0"
__all__ = ["ColorstripError", "Library", "StoreError", "UnreadableError", "UsageError"]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    # Worker processes and `--help` import this package too, and need none of the library.
    if name == "Library":
        from colorstrip.library import Library

        return Library
    raise AttributeError(name)
