"""The export format: a store as JSON Lines, and those lines back as checked records.

A header comes first and a count of the records last, so that a file cut short is noticed.
"""

import json
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple, TextIO

import msgspec

from colorstrip.fingerprint.packing import check_track
from colorstrip.model.errors import ColorstripError, StoreError
from colorstrip.model.records import Facts, File, Film
from colorstrip.store.encoding import FILM_PARTS, film_from_json, film_to_json
from colorstrip.store.machines import MACHINES
from colorstrip.store.protocol import FORMAT_VERSION
from colorstrip.store.tables import LASTING

FORMAT = "colorstrip export"
LONGEST_LINE = 64_000_000  # characters; the line of a 24-hour film has under 2 million
COUNTED = ("film", "file", "note")
TIMES = ("modified_ns", "changed_ns")  # written as text, since many JSON tools would round them

_CHECKED_NOTES = LASTING | {MACHINES.name: MACHINES}
_Ascii = Annotated[str, msgspec.Meta(pattern=r"\A[ -~]*\Z")]
_Time = Annotated[str, msgspec.Meta(pattern=r"\A-?[0-9]{1,30}\Z")]


class _NoteLine(msgspec.Struct, forbid_unknown_fields=True):
    kind: _Ascii
    key: str
    value: Any


class _FileLine(msgspec.Struct, forbid_unknown_fields=True):
    host: str
    path: str
    film: _Ascii
    size: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    modified_ns: _Time | int
    inode: _Ascii
    digest: _Ascii
    failure: str
    catalogue_id: str
    offline: bool
    changed_ns: _Time | int


class _FilmLine(msgspec.Struct):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{1,128}\Z")]
    facts: Facts
    crc32: int
    vectors: str
    moments: str
    strip: str
    thumbnail: str
    track: str


class Note(NamedTuple):
    kind: str
    key: str
    value: Any


Record = Film | File | Note


def write_lines(records: Iterable[Record], counts: Counter[str]) -> Iterator[bytes]:
    """The lines of an export, in ASCII. `counts` gains the number of each type of record."""
    yield _line({"type": "header", "format": FORMAT, "version": FORMAT_VERSION})
    for record in records:
        if isinstance(record, Film):
            name, values = "film", film_to_json(record)
            values["crc32"] = _checksum(values)
        elif isinstance(record, File):
            name, values = "file", record._asdict()
            values |= {time: str(values[time]) for time in TIMES}
        else:
            name, values = "note", record._asdict()
        counts[name] += 1
        yield _line({"type": name, **values})
    yield _line({"type": "end", **{f"{name}s": counts[name] for name in COUNTED}})


def read_records(stream: TextIO, name: str, check_tracks: bool) -> Iterator[Record]:
    """Any fault raises, and names its line."""
    counts: Counter[str] = Counter()
    number, has_begun, has_ended = 0, False, False
    try:
        while line := stream.readline(LONGEST_LINE):
            number += 1
            if line.isspace():
                continue
            if has_ended:
                raise ValueError("it follows the end of the export; give each export as a file")
            if not has_begun:
                _check_header(line)
                has_begun = True
                continue
            values = _parse(line)
            if has_ended := (kind := values.pop("type")) == "end":
                _check_counts(values, counts)
            else:
                record = _record(kind, values)
                if check_tracks and isinstance(record, Film) and record.track:
                    check_track(record.track)
                yield record
                counts[kind] += 1
    except UnicodeError as error:
        cause = "it is not UTF-8 text; unpack it if it is compressed, or save it as UTF-8"
        raise ColorstripError(f"cannot import {name}: {cause}") from error
    except StoreError as error:
        cause = f"the fingerprint is damaged ({error.__cause__})"
        raise ColorstripError(f"cannot import {name}, line {number}: {cause}") from error
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise ColorstripError(f"cannot import {name}, line {number}: {cause}") from error
    if not has_ended:
        cause = f"it is cut short after line {number}" if has_begun else "it is empty"
        raise ColorstripError(f"cannot import {name}: {cause}")


def _line(values: Mapping[str, Any]) -> bytes:
    return json.dumps(values, separators=(",", ":")).encode() + b"\n"


def _checksum(film: Mapping[str, Any]) -> int:
    return zlib.crc32(" ".join(film[name] for name in ("id", *FILM_PARTS)).encode())


def _parse(line: str) -> dict[str, Any]:
    try:
        values = json.loads(line)
    except ValueError, RecursionError:
        values = None
    if not isinstance(values, dict):
        raise ValueError("it is not one whole JSON object; the file may be damaged or cut short")
    return values


def _check_header(line: str) -> None:
    try:
        header = _parse(line)
    except ValueError:
        header = {}
    if header.get("format") != FORMAT:
        raise ValueError("it is not the start of a file from `colorstrip export`")
    if (version := header["version"]) not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"it has version {version!r}, and this colorstrip reads up to {FORMAT_VERSION}"
        )


def _check_counts(stated: Mapping[str, Any], counts: Counter[str]) -> None:
    for name in COUNTED:
        if (wanted := stated[f"{name}s"]) != counts[name]:
            raise ValueError(f"it counts {wanted!r} {name}s, but the file holds {counts[name]}")


def _record(kind: object, values: dict[str, Any]) -> Record:
    if kind == "note":
        note = msgspec.convert(values, _NoteLine)
        if notes := _CHECKED_NOTES.get(note.kind):
            notes.parse(note.value)
        return Note(note.kind, note.key, note.value)
    if kind == "file":
        line = msgspec.convert(values, _FileLine)
        if not line.path or "\0" in line.path:
            raise ValueError("its path is not valid")
        file = File(*msgspec.structs.astuple(line))
        return file._replace(modified_ns=int(line.modified_ns), changed_ns=int(line.changed_ns))
    if kind == "film":
        if msgspec.convert(values, _FilmLine).crc32 != _checksum(values):
            raise ValueError("the fingerprint is damaged")
        film = film_from_json(values)
        facts = film.facts
        if not (0 <= facts.duration < math.inf and facts.width > 0 and facts.height > 0):
            raise ValueError("its length or picture size is not valid")
        return film
    raise ValueError(f"the type {kind!r} is unknown")
