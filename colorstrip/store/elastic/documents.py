"""Records as the documents that `es_mappings/` describes, and back.

Each document has plain fields for people's own queries. What colorstrip reads back is exact.

Indexed vectors are dithered. A crowd of equal ones (grey films, a shared opening) traps a search
in the server's graph, which then misses unrelated neighbours too; the least difference frees it.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any

import numpy as np

from colorstrip.fingerprint.fields import VECTORS
from colorstrip.model.arrays import Floats, Ints
from colorstrip.model.errors import reading_record
from colorstrip.model.records import Facts, File, Film
from colorstrip.store.elastic.connection import Json
from colorstrip.store.encoding import facts_from_json, film_from_json, film_to_json, pack_text

LONGEST_TERM = 8000  # characters; the server refuses a keyword of over 32,766 bytes
DECIMALS = 4
FIELD_DITHER = 0.001  # a quarter of a level; far less would be lost in the server's float scores
MOMENT_DITHER = 0.65  # moves about one value in four by a step

_FILE_TEXTS = ("host", "path", "failure", "catalogue_id")


def key_id(*parts: str) -> str:
    """An id for any strings: the server takes only 512 bytes of UTF-8."""
    joined = "".join(f"{len(part)}:{part}" for part in parts)
    return blake2b(pack_text(joined), digest_size=16).hexdigest()


def term(text: str) -> str:
    """The nearest thing to a string that every reader of the index can take."""
    return text.encode(errors="backslashreplace").decode()[:LONGEST_TERM]


def vector_values(vector: Floats) -> list[float]:
    values: list[float] = np.round(vector.astype(np.float64), DECIMALS).tolist()
    return values


def film_document(film: Film) -> Json:
    packed = film_to_json(film)
    packed["facts"] = b64encode(json.dumps(packed["facts"]).encode()).decode()
    table = _dithered(np.array([film.vectors[name] for name in VECTORS]), FIELD_DITHER, film.id)
    return {
        "id": packed.pop("id"),
        "kind": film.facts.kind,
        "duration": film.facts.duration,
        "width": film.facts.width,
        "height": film.facts.height,
        "damaged": film.facts.damaged,
        "moment_count": len(film.moments),
        **dict(zip(VECTORS, map(vector_values, table.clip(0, 1)), strict=True)),
        "packed": packed,
    }


@reading_record("a fingerprint")
def film_from(source: Mapping[str, Any]) -> Film:
    facts = json.loads(b64decode(source["packed"]["facts"]))
    return film_from_json({**source["packed"], "id": source["id"], "facts": facts})


@reading_record("the facts of a film")
def facts_from(packed: bytes) -> Facts:
    return facts_from_json(json.loads(packed))


def moment_documents(film: Film) -> Iterator[tuple[str, Json]]:
    indexed = np.rint(_dithered(film.moments, MOMENT_DITHER, film.id)).clip(-128, 127)
    for number, (exact, vector) in enumerate(
        zip(film.moments.astype(np.int8), indexed.astype(np.int8), strict=True)
    ):
        packed = b64encode(exact.tobytes()).decode()
        yield (
            f"{film.id}:{number}",
            {"film": film.id, "packed": packed, "vector": vector.tobytes().hex()},
        )


def _dithered(values: Floats | Ints, most: float, film_id: str) -> Floats:
    noise = np.random.default_rng(int(key_id(film_id), 16)).uniform(-most, most, values.shape)
    return values + noise


def file_id(file: File) -> str:
    return key_id(file.host, file.path)


def file_document(file: File) -> Json:
    """Only the values that differ from their defaults, which halves what a report reads."""
    defaults = File._field_defaults
    document = {
        name: value for name, value in file._asdict().items() if value != defaults.get(name)
    }
    texts = {name: document[name] for name in _FILE_TEXTS if name in document}
    if odd := {name: text for name, text in texts.items() if term(text) != text}:
        document |= {name: term(text) for name, text in odd.items()} | {"exact": json.dumps(odd)}
    return document


@reading_record("the entry of a file")
def file_from(source: Json) -> File:
    if "exact" in source:
        source |= json.loads(source.pop("exact"))
    return File(**source)


def files_from(hits: Iterable[Json]) -> list[File]:
    """In the order of the embedded store, whichever replica answered."""
    files = [file_from(hit["_source"]) for hit in hits]
    return sorted(files, key=lambda file: (file.path, file.host))


def note_document(kind: str, key: str, value: Any) -> Json:
    return {"kind": kind, "note": json.dumps([key, value], separators=(",", ":"))}


@reading_record("a note")
def notes_from(sources: list[Json]) -> dict[str, Any]:
    return dict(json.loads(f"[{','.join(source['note'] for source in sources)}]"))
