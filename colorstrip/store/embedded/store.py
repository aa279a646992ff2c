"""The store protocol on SQLite."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any

from colorstrip.files.paths import separator_of
from colorstrip.files.urls import origin_of
from colorstrip.model.arrays import Floats, Ints
from colorstrip.model.errors import reading_record
from colorstrip.model.records import Facts, File, Film
from colorstrip.store.embedded.database import DURATION, HAS_FAILED, IS_DAMAGED, IS_VIDEO, Database
from colorstrip.store.embedded.neighbours import Neighbours
from colorstrip.store.embedded.spaces import read_totals
from colorstrip.store.encoding import (
    FILM_PARTS,
    TEXT_ENCODING,
    facts_from_json,
    pack_film,
    pack_text,
    unpack_film,
    unpack_text,
    unpack_vectors,
)
from colorstrip.store.protocol import Census

FILMS_PER_WRITE = 200  # a long film is about a megabyte

_PARTS = ", ".join(FILM_PARTS)
_to_json = json.JSONEncoder(separators=(",", ":")).encode


class EmbeddedStore:
    def __init__(self, path: Path) -> None:
        self._database = Database(Path(os.path.expanduser(path)).absolute())  # noqa: PTH111
        self._neighbours = Neighbours(self._database)

    @property
    def location(self) -> str:
        return str(self._database.path)

    def close(self) -> None:
        self._neighbours = Neighbours(self._database)
        self._database.close()

    def census(self) -> Census:
        read = self._database.read
        hosts = read("SELECT host, count(*), sum(size), sum(offline) FROM files GROUP BY host")
        places = Counter({unpack_text(host): count for host, count, _, _ in hosts if host})
        if len(places) < len(hosts):
            places.update(self._origins())
        videos = read(f"SELECT total({DURATION}) FROM films WHERE {IS_VIDEO}")
        damaged = read(f"SELECT id FROM films WHERE {IS_DAMAGED}")
        return Census(
            dict(places),
            sum(size for _, _, size, _ in hosts),
            sum(offline for *_, offline in hosts),
            _files(read(f"SELECT * FROM files WHERE {HAS_FAILED}")),
            self.film_count(),
            sum(seconds for (seconds,) in videos),
            {film_id for (film_id,) in damaged},
        )

    def revision(self) -> str:
        written = self._database.read("SELECT description FROM indexes WHERE name = 'files'")
        return ascii((*read_totals(self._database), written))

    def put_films(self, films: Sequence[Film]) -> None:
        if not films:
            return
        with self._database.writing() as connection:
            for film in films:
                for statement in _DROP_FILM:
                    connection.execute(statement, [film.id])
                serial = connection.execute(
                    "INSERT INTO films (id, facts) VALUES (?, ?)",
                    [film.id, _to_json(asdict(film.facts))],
                ).lastrowid
                connection.execute(
                    f"INSERT INTO parts (serial, {_PARTS}) VALUES (?, ?, ?, ?, ?, ?)",
                    [serial, *pack_film(film).values()],
                )

    def add_films(self, films: Iterable[Film]) -> None:
        for batch in batched(films, FILMS_PER_WRITE):
            self.put_films(batch)

    def films(self, ids: Collection[str]) -> dict[str, Film]:
        query = f"SELECT id, facts, {_PARTS} FROM films JOIN parts USING (serial) WHERE id IN"
        return {
            film_id: unpack_film(
                film_id, facts_from_json(_parse(facts)), dict(zip(FILM_PARTS, parts, strict=True))
            )
            for film_id, facts, *parts in self._database.read_keyed(query, ids)
        }

    def facts(self, ids: Collection[str]) -> dict[str, Facts]:
        rows = self._database.read_keyed("SELECT id, facts FROM films WHERE id IN", ids)
        return {film_id: facts_from_json(facts) for film_id, facts in _parse_values(rows)}

    def vectors(self, ids: Collection[str]) -> dict[str, dict[str, Floats]]:
        query = "SELECT id, vectors FROM films JOIN parts USING (serial) WHERE id IN"
        rows = self._database.read_keyed(query, ids)
        return {film_id: unpack_vectors(packed) for film_id, packed in rows}

    def film_ids(self) -> set[str]:
        return {film_id for (film_id,) in self._database.read("SELECT id FROM films")}

    def film_count(self) -> int:
        return read_totals(self._database).films

    def drop_films(self, ids: Collection[str]) -> None:
        if ids:
            with self._database.writing() as connection:
                for statement in _DROP_FILM:
                    connection.executemany(statement, [(film_id,) for film_id in ids])

    def put_files(self, files: Sequence[File]) -> None:
        self._write_files(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [_file_row(file) for file in files],
        )

    def files(self, host: str | None = None, under: str | None = None) -> list[File]:
        query, values = "SELECT * FROM files WHERE 1", []
        if host is not None:
            query += " AND +host = ?"  # the + keeps the search on the paths, not on the host
            values.append(pack_text(host))
        if under is not None:
            folder = under.rstrip(separator := separator_of(under))
            after_children = folder + chr(ord(separator) + 1)
            query += " AND path >= ? AND path < ? AND (path = ? OR path >= ?)"
            values += map(pack_text, (folder, after_children, folder, folder + separator))
        return _files(self._database.read(query, values))

    def file_pages(self, size: int) -> Iterator[list[File]]:
        query = "SELECT * FROM files WHERE (path, host) > (?, ?) ORDER BY path, host LIMIT ?"
        last = b"", b""
        while page := _files(self._database.read(query, [*last, size])):
            yield page
            last = pack_text(page[-1].path), pack_text(page[-1].host)

    def files_of(self, film_ids: Collection[str]) -> list[File]:
        return _files(self._database.read_keyed("SELECT * FROM files WHERE film IN", film_ids))

    def repeated_films(self) -> set[str]:
        rows = self._database.read("SELECT film FROM files GROUP BY film HAVING count(*) > 1")
        return {film_id for (film_id,) in rows}

    def files_with_id(self, catalogue_id: str) -> list[File]:
        query = "SELECT * FROM files WHERE catalogue_id = ?"
        return _files(self._database.read(query, [pack_text(catalogue_id)]))

    def drop_files(self, files: Sequence[File]) -> None:
        self._write_files(
            "DELETE FROM files WHERE host = ? AND path = ?",
            [(pack_text(file.host), pack_text(file.path)) for file in files],
        )

    def near_vectors(
        self, queries: Sequence[Mapping[str, Floats]], k: int, num_candidates: int
    ) -> list[set[str]]:
        return self._neighbours.near_vectors(queries, k, num_candidates)

    def near_moments(
        self, queries: Ints, k: int, floor: float = -1.0
    ) -> list[list[tuple[str, float]]]:
        return self._neighbours.near_moments(queries, k, floor)

    def put_notes(self, kind: str, notes: Mapping[str, Any]) -> None:
        self._database.write(
            "INSERT OR REPLACE INTO notes VALUES (?, ?, ?)",
            [(kind, pack_text(key), _to_json(value)) for key, value in notes.items()],
        )

    def notes(self, kind: str, keys: Iterable[str] | None = None) -> dict[str, Any]:
        query = "SELECT key, value FROM notes WHERE kind = ?"
        rows: Iterable[Any]
        if keys is None:
            rows = self._database.read(query, [kind])
        else:
            rows = self._database.read_keyed(f"{query} AND key IN", map(pack_text, keys), kind)
        return {unpack_text(key): value for key, value in _parse_values(rows)}

    def note_kinds(self) -> set[str]:
        return {kind for (kind,) in self._database.read(_KINDS) if kind is not None}

    def note_count(self, kind: str) -> int:
        rows = self._database.read("SELECT count(*) FROM notes WHERE kind = ?", [kind])
        return sum(count for (count,) in rows)

    def drop_notes(self, kind: str, keys: Collection[str]) -> None:
        self._database.write(
            "DELETE FROM notes WHERE kind = ? AND key = ?", [(kind, pack_text(key)) for key in keys]
        )

    def _write_files(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self._database.writing() as connection:
                connection.executemany(statement, rows)
                marking = "INSERT OR REPLACE INTO indexes VALUES ('files', hex(randomblob(8)))"
                connection.execute(marking)

    def _origins(self) -> dict[str, int]:
        """How many files each bucket or server has. The paths of each lie side by side."""
        counts, after = {}, b""
        remote = "FROM files WHERE NOT length(host) AND path >= ?"
        while first := self._database.read(f"SELECT path {remote} ORDER BY path LIMIT 1", [after]):
            origin = origin_of(unpack_text(path := first[0][0]))
            after = max(pack_text(origin + chr(ord("/") + 1)), path + b"\0")
            [(counts[origin],)] = self._database.read(
                f"SELECT count(*) {remote} AND path < ?", [path, after]
            )
        return counts


# From one kind to the next, where DISTINCT would read every note.
_KINDS = """
WITH RECURSIVE kinds(name) AS (
    SELECT min(kind) FROM notes UNION ALL
    SELECT (SELECT min(kind) FROM notes WHERE kind > name) FROM kinds WHERE name IS NOT NULL)
SELECT name FROM kinds"""
_DROP_FILM = (
    "DELETE FROM parts WHERE serial = (SELECT serial FROM films WHERE id = ?)",
    "DELETE FROM films WHERE id = ?",
)


@reading_record("which is not JSON")
def _parse(text: str) -> Any:
    return json.loads(text)


def _parse_values(rows: Iterable[tuple[Any, str]]) -> Iterable[tuple[Any, Any]]:
    """Parse the JSON of all (key, JSON) rows in one call, which is several times faster."""
    texts = dict(rows)
    return zip(texts, _parse(f"[{','.join(texts.values())}]"), strict=True)


def _file_row(file: File) -> tuple[Any, ...]:
    return (
        pack_text(file.host),
        pack_text(file.path),
        file.film,
        file.size,
        str(file.modified_ns),
        file.inode,
        file.digest,
        pack_text(file.failure),
        pack_text(file.catalogue_id),
        file.offline,
        str(file.changed_ns),
    )


@reading_record("the entry of a file")
def _files(rows: Iterable[Any]) -> list[File]:
    # Every scan reads a whole library through here, so it avoids Python calls for each row.
    make, usual = tuple.__new__, cache(unpack_text)
    return [
        make(
            File,
            (
                usual(host),
                path.decode(*TEXT_ENCODING),
                film,
                size,
                int(modified),
                inode,
                digest,
                unpack_text(failure) if failure else "",
                unpack_text(own_id) if own_id else "",
                away == 1,
                int(changed),
            ),
        )
        for host, path, film, size, modified, inode, digest, failure, own_id, away, changed in rows
    ]
