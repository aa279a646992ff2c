"""What a store does: it keeps records and shortlists. All scoring happens above it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from colorstrip.model.arrays import Floats, Ints
from colorstrip.model.records import Facts, File, Film

# Of both stores and the export. A record of format 1 is a valid one of format 2, so the whole
# migration is to raise this number with the first write. That keeps out an older colorstrip,
# which would not heed the newer decisions.
FORMAT_VERSION = 2


class Census(NamedTuple):
    """What a store can add up without handing over its records."""

    places: dict[str, int]  # files on each machine, and in each bucket or server
    bytes: int
    offline: int
    unreadable: list[File]
    films: int
    seconds: float  # of those that are videos
    damaged: set[str]  # film ids


class Store(Protocol):
    """Every write is durable and visible once it returns, and may be repeated without harm.

    Lookups leave out keys that are not there. Failures are raised as `StoreError`.
    """

    @property
    def location(self) -> str:
        """The path or URL, free of secrets."""

    def close(self) -> None: ...

    def census(self) -> Census: ...

    def revision(self) -> str:
        """Any write to films or files changes it."""

    def put_films(self, films: Sequence[Film]) -> None:
        """Add films, replacing any with the same id. `Film.vectors` are kept to 16 bits."""

    def add_films(self, films: Iterable[Film]) -> None:
        """Any number that the store lacks, at less cost. Some may show only once it returns."""

    def films(self, ids: Collection[str]) -> dict[str, Film]: ...

    def facts(self, ids: Collection[str]) -> dict[str, Facts]: ...

    def vectors(self, ids: Collection[str]) -> dict[str, dict[str, Floats]]:
        """`Film.vectors` alone, which is far less to read than whole films."""

    def film_ids(self) -> set[str]: ...

    def film_count(self) -> int: ...

    def drop_films(self, ids: Collection[str]) -> None: ...

    def put_files(self, files: Sequence[File]) -> None:
        """Add files, replacing any with the same host and path."""

    def files(self, host: str | None = None, under: str | None = None) -> list[File]:
        """All files, or one host's, or those at or below one absolute path."""

    def file_pages(self, size: int) -> Iterator[list[File]]:
        """All files, so many at a time. The embedded store gives them in order of path."""

    def files_of(self, film_ids: Collection[str]) -> list[File]: ...

    def repeated_films(self) -> set[str]:
        """The film ids that more than one file has."""

    def files_with_id(self, catalogue_id: str) -> list[File]: ...

    def drop_files(self, files: Sequence[File]) -> None: ...

    def near_vectors(
        self, queries: Sequence[Mapping[str, Floats]], k: int, num_candidates: int
    ) -> list[set[str]]:
        """For each query, the union over its named vectors of the `k` nearest films by L2."""

    def near_moments(
        self, queries: Ints, k: int, floor: float = -1.0
    ) -> list[list[tuple[str, float]]]:
        """For each row of (n, 64) int8, the `k` stored moments with the largest dot product.

        A hit is (film id, dot product / 127²), best first. A film may be hit more than once.
        Hits that score under `floor` are left out, which saves much of the work.
        """

    def put_notes(self, kind: str, notes: Mapping[str, Any]) -> None:
        """Keep JSON values by key: verified matches, people's decisions, what was reported."""

    def notes(self, kind: str, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """The notes of one kind: all, or those with these keys."""

    def note_kinds(self) -> set[str]: ...

    def note_count(self, kind: str) -> int: ...

    def drop_notes(self, kind: str, keys: Collection[str]) -> None: ...
