"""Byte accounting: the state that the container parsers share.

A parser assigns each byte of a file to one of four classes: a packet or tag that the demuxer
exposes, layout, a muxer's description of itself, or opaque data. Only opaque data is recorded.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import xxhash

from colorstrip.model.kinds import DifferenceKind
from colorstrip.runtime.worker import beat

CHUNK_SIZE = 1 << 20
MAX_FIELD_SIZE = 16 << 20  # a longer header field is opaque, and is never held in memory
MAX_AUDIO_PADDING_SECONDS = 0.15  # what an encoder adds to a track, and an edit list hides
TRAILER = "data after its end"
_PADDING_BYTES = b"\0\xff\x7f "
_PROGRAM_NAME = re.compile(rb"[\x20-\x7e]{0,160}\0*")

type Label = tuple[DifferenceKind, str]


def hash_bytes(data: bytes) -> int:
    return xxhash.xxh3_64_intdigest(data)


def is_blank(data: bytes) -> bool:
    """Return whether `data` is empty, or one padding byte repeated."""
    return data[:1] in _PADDING_BYTES and data.count(data[:1]) >= len(data)


def is_program_name(data: bytes) -> bool:
    return _PROGRAM_NAME.fullmatch(data) is not None


def format_fourcc(code: bytes) -> str:
    return repr(code.decode("latin-1"))


class OpaqueData:
    """Hashes of data that is not interpreted. Only the same bytes in the primary contain it."""

    def __init__(self) -> None:
        self._hashes: defaultdict[Label, set[int]] = defaultdict(set)
        self._unread: set[Label] = set()

    def add(self, name: str, data: bytes, kind: DifferenceKind = "metadata") -> None:
        self.add_hash(name, hash_bytes(data), kind)

    def add_hash(self, name: str, data_hash: int, kind: DifferenceKind = "metadata") -> None:
        self._hashes[kind, name].add(data_hash)

    def add_unread(self, name: str, kind: DifferenceKind = "stream") -> None:
        """Record data that could not be isolated, which no primary can be shown to contain."""
        self._unread.add((kind, name))

    def find_missing_from(self, primary: OpaqueData) -> set[Label]:
        return self._unread | {
            label
            for label, hashes in self._hashes.items()
            if not hashes <= primary._hashes.get(label, set())
        }


@dataclass
class ExposedData:
    """What the demuxer exposed, and the rest of the inventory therefore covers."""

    path: str
    value_hashes: set[int] = field(default_factory=lambda: {hash_bytes(b"")})
    packet_positions: array[int] = field(default_factory=lambda: array("q"))
    sample_ranges: list[tuple[int, int]] = field(default_factory=list)  # ISO BMFF only
    byte_counts: Counter[int] = field(default_factory=Counter)  # of packets, by stream id

    def add_value(self, value: bytes) -> None:
        """Record a tag, a chapter title, an attachment or a codec configuration."""
        self.value_hashes.add(hash_bytes(value))

    def has_value(self, value: bytes) -> bool:
        return hash_bytes(value) in self.value_hashes

    def has_text(self, text: bytes) -> bool:
        return self.has_value(text.rstrip(b"\0"))


class ByteAccount:
    """A file under inspection. Every range is [start, end) in bytes."""

    def __init__(self, file: BinaryIO, size: int, exposed: ExposedData, opaque: OpaqueData) -> None:
        self._file = file
        self.size, self.exposed, self.opaque = size, exposed, opaque
        self.is_damaged = False

    def read(self, start: int, end: int) -> bytes:
        """Read a range, truncated to `MAX_FIELD_SIZE`."""
        beat()
        self._file.seek(start)
        return self._file.read(max(min(end - start, MAX_FIELD_SIZE), 0))

    def read_chunks(self, start: int, end: int) -> Iterator[bytes]:
        for offset in range(start, end, CHUNK_SIZE):
            yield self.read(offset, min(offset + CHUNK_SIZE, end))

    def hash_range(self, start: int, end: int) -> int:
        hasher = xxhash.xxh3_64()
        for chunk in self.read_chunks(start, end):
            hasher.update(chunk)
        return hasher.intdigest()

    def add_opaque(
        self, name: str, start: int, end: int, kind: DifferenceKind = "metadata"
    ) -> None:
        self.opaque.add_hash(name, self.hash_range(start, end), kind)

    def add_padding(self, name: str, start: int, end: int) -> None:
        """Account for a range as layout if it is blank, and otherwise as opaque data."""
        if start < end and not all(map(is_blank, self.read_chunks(start, end))):
            self.add_opaque(name, start, end)

    def add_layout(self, name: str, start: int, end: int, expected_size: int) -> None:
        """Account for a structure of `expected_size` bytes, which only padding may follow."""
        if start + expected_size > end:
            self.add_opaque(name, start, end)
        else:
            self.add_padding(name, start + expected_size, end)

    def add_text(self, name: str, start: int, end: int) -> None:
        """Account for a text field, which is opaque unless the demuxer exposes its value."""
        if end - start > MAX_FIELD_SIZE or not self.exposed.has_text(self.read(start, end)):
            self.add_opaque(name, start, end)

    def add_binary(self, name: str, start: int, end: int, *header_sizes: int) -> None:
        """Account for a binary field, which the demuxer may expose without a header."""
        starts = (start + size for size in (0, *header_sizes) if start + size <= end)
        if not any(self.hash_range(offset, end) in self.exposed.value_hashes for offset in starts):
            self.add_opaque(name, start, end)

    def compare_byte_counts(self, byte_counts: Counter[int]) -> None:
        """Record each stream whose payload in the container is more than the demuxer delivered."""
        for stream_id in byte_counts - self.exposed.byte_counts:
            self.opaque.add_unread(f"packets of stream {stream_id} that cannot be read")
