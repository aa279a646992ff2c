"""What every job above the store works with."""

from dataclasses import dataclass

from colorstrip.runtime.pool import Pool
from colorstrip.store.protocol import Store


@dataclass(frozen=True)
class Context:
    store: Store
    pool: Pool
    progress: bool = False  # whether bars are drawn on standard error
