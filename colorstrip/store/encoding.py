"""Records as bytes and as JSON. Every store and the export use these, so all give one answer."""

import base64
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from colorstrip.fingerprint.fields import BINS, VECTORS
from colorstrip.model.arrays import Floats, Ints
from colorstrip.model.errors import reading_record
from colorstrip.model.records import Facts, Film

MOMENT_SIZE = 64
MOMENT_SCALE = 127**2  # the dot product of a stored moment with itself
VECTOR_STEPS = 65535  # a stored value is a whole number of these parts of 1
TEXT_ENCODING = ("utf-8", "surrogatepass")
FILM_PARTS = ("vectors", "moments", "strip", "thumbnail", "track")


def pack_text(text: str) -> bytes:
    """Any string as bytes that keep its order, even a file name with surrogate escapes."""
    return text.encode(*TEXT_ENCODING)


def unpack_text(packed: bytes) -> str:
    return packed.decode(*TEXT_ENCODING)


def pack_vectors(vectors: Mapping[str, Floats]) -> bytes:
    values = np.clip(np.array([vectors[name] for name in VECTORS], np.float64), 0, 1)
    return bytes(np.rint(values * VECTOR_STEPS).astype("<u2").tobytes())


def vector_table(packed: bytes, names: int | slice = slice(None)) -> Floats:
    """(films, names, 64) from the packed vectors of many films, or (films, 64) for one name."""
    with reading_record("a film's colour vectors"):
        steps = np.frombuffer(packed, "<u2").reshape(-1, len(VECTORS), BINS)[:, names]
    return steps.astype(np.float32) / np.float32(VECTOR_STEPS)


def unpack_vectors(packed: bytes) -> dict[str, Floats]:
    (table,) = vector_table(packed)
    return dict(zip(VECTORS, table, strict=True))


def unpack_moments(packed: bytes) -> Ints:
    with reading_record("a film's moments"):
        return np.frombuffer(packed, np.int8).reshape(-1, MOMENT_SIZE)


def pack_film(film: Film) -> dict[str, bytes]:
    """Everything but the id and the facts, under the names in `FILM_PARTS`."""
    return {
        "vectors": pack_vectors(film.vectors),
        "moments": film.moments.astype(np.int8).tobytes(),
        "strip": film.strip.astype(np.uint8).tobytes(),
        "thumbnail": film.thumbnail,
        "track": film.track,
    }


def unpack_film(film_id: str, facts: Facts, parts: Mapping[str, bytes]) -> Film:
    with reading_record(f"the fingerprint {film_id}"):
        return Film(
            film_id,
            facts,
            np.frombuffer(parts["strip"], np.uint8).reshape(256, 3),
            unpack_vectors(parts["vectors"]),
            parts["track"],
            unpack_moments(parts["moments"]),
            parts["thumbnail"],
        )


def facts_from_json(record: object) -> Facts:
    with reading_record("the facts of a film"):
        return msgspec.convert(record, Facts)


def film_to_json(film: Film) -> dict[str, Any]:
    """`id`, `facts`, and each of `FILM_PARTS` in base64."""
    parts = {name: base64.b64encode(part).decode() for name, part in pack_film(film).items()}
    return {"id": film.id, "facts": asdict(film.facts), **parts}


def film_from_json(record: Mapping[str, Any]) -> Film:
    parts = {name: base64.b64decode(record[name], validate=True) for name in FILM_PARTS}
    return unpack_film(record["id"], facts_from_json(record["facts"]), parts)
