"""The store protocol on Elasticsearch."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from colorstrip.files.paths import is_under, separator_of
from colorstrip.model.arrays import Floats, Ints
from colorstrip.model.records import Facts, File, Film
from colorstrip.store.elastic import documents
from colorstrip.store.elastic.address import parse_address
from colorstrip.store.elastic.census import take_census
from colorstrip.store.elastic.connection import MAX_HITS, Connection, Json
from colorstrip.store.elastic.documents import key_id, term
from colorstrip.store.elastic.loading import load_all_but_last
from colorstrip.store.elastic.neighbours import MomentHits, Neighbours
from colorstrip.store.elastic.records import EVERYTHING, Records, columns, packed_parts
from colorstrip.store.encoding import unpack_vectors
from colorstrip.store.protocol import Census

FILMS_PER_REQUEST = 50  # a long film is about a megabyte
LONGEST_PREFIX = 200  # characters; the server refuses a long one, so the rest is checked here


class ElasticStore:
    """A film is written after its moments and dropped before them, so none is ever partial."""

    def __init__(self, url: str) -> None:
        self._connection = Connection(parse_address(url))
        self._records = Records(self._connection)
        self._neighbours = Neighbours(self._records)

    @property
    def location(self) -> str:
        return self._connection.address.location

    def close(self) -> None:
        self._connection.client.close()

    def census(self) -> Census:
        return take_census(self._records)

    def revision(self) -> str:
        writes = {"writes": {"stats": {"field": "_seq_no"}}}  # a write raises that of its document
        return ascii([self._records.aggregate(role, writes) for role in ("films", "files")])

    def put_films(self, films: Sequence[Film]) -> None:
        latest = {film.id: film for film in films}
        moments = dict(
            pair for film in latest.values() for pair in documents.moment_documents(film)
        )
        surplus = [key for key in self._moment_ids(latest) if key not in moments]
        self._records.write("moments", moments.items())
        self._records.delete("moments", surplus)
        self._records.write(
            "films", ((film.id, documents.film_document(film)) for film in latest.values())
        )

    def add_films(self, films: Iterable[Film]) -> None:
        self.put_films(load_all_but_last(self._records, films))

    def films(self, ids: Collection[str]) -> dict[str, Film]:
        hits = self._records.by_id("films", ids, {"_source": ["id", "packed"]}, FILMS_PER_REQUEST)
        return {hit["_source"]["id"]: documents.film_from(hit["_source"]) for hit in hits}

    def facts(self, ids: Collection[str]) -> dict[str, Facts]:
        parts = self._parts(ids, "packed.facts")
        return {film_id: documents.facts_from(packed) for film_id, packed in parts.items()}

    def vectors(self, ids: Collection[str]) -> dict[str, dict[str, Floats]]:
        parts = self._parts(ids, "packed.vectors")
        return {film_id: unpack_vectors(packed) for film_id, packed in parts.items()}

    def film_ids(self) -> set[str]:
        hits = self._records.read("films", EVERYTHING, columns("id"))
        return {hit["fields"]["id"][0] for hit in hits}

    def film_count(self) -> int:
        return self._records.count("films", EVERYTHING)

    def drop_films(self, ids: Collection[str]) -> None:
        self._records.delete("films", ids)
        self._records.delete("moments", self._moment_ids(ids))

    def put_files(self, files: Sequence[File]) -> None:
        self._records.write(
            "files", ((documents.file_id(file), documents.file_document(file)) for file in files)
        )

    def files(self, host: str | None = None, under: str | None = None) -> list[File]:
        filters: list[Json] = [] if host is None else [{"term": {"host": term(host)}}]
        folder = under.rstrip(separator_of(under)) if under else ""
        if folder:
            filters.append({"prefix": {"path": term(folder)[:LONGEST_PREFIX]}})
        files = documents.files_from(self._records.read("files", {"bool": {"filter": filters}}, {}))
        return [
            file
            for file in files
            if host in (None, file.host)
            and (not under or file.path == folder or is_under(file.path, under))
        ]

    def file_pages(self, size: int) -> Iterator[list[File]]:
        return map(documents.files_from, self._records.pages("files", size))

    def files_of(self, film_ids: Collection[str]) -> list[File]:
        return documents.files_from(self._records.with_terms("files", "film", film_ids, {}))

    def repeated_films(self) -> set[str]:
        return {film_id for film_id, count in self._records.counts("files", "film") if count > 1}

    def files_with_id(self, catalogue_id: str) -> list[File]:
        files = documents.files_from(
            self._records.with_terms("files", "catalogue_id", [term(catalogue_id)], {})
        )
        return [file for file in files if file.catalogue_id == catalogue_id]

    def drop_files(self, files: Sequence[File]) -> None:
        self._records.delete("files", map(documents.file_id, files))

    def near_vectors(
        self, queries: Sequence[Mapping[str, Floats]], k: int, num_candidates: int
    ) -> list[set[str]]:
        return self._neighbours.near_vectors(queries, k, num_candidates)

    def near_moments(self, queries: Ints, k: int, floor: float = -1.0) -> MomentHits:
        return self._neighbours.near_moments(queries, k, floor)

    def put_notes(self, kind: str, notes: Mapping[str, Any]) -> None:
        self._records.write(
            "notes",
            (
                (key_id(kind, key), documents.note_document(kind, key, value))
                for key, value in notes.items()
            ),
        )

    def notes(self, kind: str, keys: Iterable[str] | None = None) -> dict[str, Any]:
        hits: Iterable[Json]
        if keys is None:
            hits = self._records.read("notes", {"term": {"kind": kind}}, {})
        else:
            hits = self._records.by_id("notes", (key_id(kind, key) for key in keys), {}, MAX_HITS)
        return documents.notes_from([hit["_source"] for hit in hits])

    def note_kinds(self) -> set[str]:
        terms = {"terms": {"field": "kind", "size": MAX_HITS}}
        found = self._records.aggregate("notes", {"kinds": terms})
        return {bucket["key"] for bucket in found["kinds"]["buckets"]} if found else set()

    def note_count(self, kind: str) -> int:
        return self._records.count("notes", {"term": {"kind": kind}})

    def drop_notes(self, kind: str, keys: Collection[str]) -> None:
        self._records.delete("notes", (key_id(kind, key) for key in keys))

    def _parts(self, ids: Collection[str], name: str) -> dict[str, bytes]:
        return packed_parts(self._records.by_id("films", ids, columns("id", name), MAX_HITS), name)

    def _moment_ids(self, film_ids: Collection[str]) -> list[str]:
        hits = self._records.with_terms("moments", "film", film_ids, {"_source": False})
        return [hit["_id"] for hit in hits]
