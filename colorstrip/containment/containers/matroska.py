"""Byte accounting for Matroska and WebM files (RFC 9559)."""

import zlib
from array import array
from enum import Enum, auto

import numpy as np

from colorstrip.containment.accounting import TRAILER, ByteAccount, is_program_name
from colorstrip.containment.containers.codec_headers import inspect_flac_metadata
from colorstrip.containment.containers.isobmff import DOLBY_VISION
from colorstrip.media.header import is_muxer_tag


class Field(Enum):
    PROGRAM_NAME = auto()  # printable text that a muxer writes, such as a codec id
    TEXT = auto()  # which the demuxer must expose
    BINARY = auto()  # likewise
    TAG_NAME = auto()
    TAG_VALUE = auto()  # text, unless the muxer wrote the tag about itself
    ZERO = auto()  # a flag that the demuxer ignores, so it must be off
    BLOCK = auto()
    CODEC_PRIVATE = auto()


# A child is a master element, a field, or layout of at most this many bytes.
type Schema = dict[int, Schema | Field | int]


def _make_numbers(*element_ids: int) -> Schema:
    return dict.fromkeys(element_ids, 8)


_EBML, _SEGMENT, _CLUSTER, _CRC, _VOID = 0x1A45DFA3, 0x18538067, 0x1F43B675, 0xBF, 0xEC
_LANGUAGE = 3  # a bare language code; a longer tag, such as pt-BR, is not exposed
_VIDEO: Schema = {
    # Scan type, stereo and alpha mode, pixel size, crop, display size, FourCC, frame rate
    **_make_numbers(0x9A, 0x9D, 0x53B8, 0x53C0, 0xB0, 0xBA, 0x54AA, 0x54BB, 0x54CC, 0x54DD),
    **_make_numbers(0x54B0, 0x54BA, 0x54B2, 0x54B3, 0x2EB524, 0x2383E3),
    0x55B0: {  # Colour
        **_make_numbers(*range(0x55B1, 0x55BE)),
        0x55D0: _make_numbers(*range(0x55D1, 0x55DB)),  # MasteringMetadata
    },
    0x7670: _make_numbers(0x7671, 0x7673, 0x7674, 0x7675),  # Projection
}
_TRACK_ENTRY: Schema = {
    # Number, UID, type, flags, cache hints, timing
    **_make_numbers(0xD7, 0x73C5, 0x83, 0xB9, 0x88, 0x9C, 0xAA, *range(0x55AA, 0x55B0)),
    **_make_numbers(0x6DE7, 0x6DF8, 0x55EE, 0x23E383, 0x234E7A, 0x23314F, 0x56AA, 0x56BB),
    0x536E: Field.TEXT,  # Name
    0x22B59C: _LANGUAGE,
    0x22B59D: _LANGUAGE,
    0x86: Field.PROGRAM_NAME,  # CodecID
    0x258688: Field.PROGRAM_NAME,  # CodecName
    0x63A2: Field.CODEC_PRIVATE,
    0xE0: _VIDEO,
    0xE1: _make_numbers(0xB5, 0x78B5, 0x9F, 0x6264),  # Audio
    0x41E4: _make_numbers(0x41F0, 0x41E7),  # BlockAdditionMapping
    # ContentEncodings, with compression only
    0x6D80: {0x6240: {**_make_numbers(0x5031, 0x5032, 0x5033), 0x5034: {0x4254: 8, 0x4255: 16}}},
}
_EDITION: Schema = {
    **_make_numbers(0x45BC, 0x45BD, 0x45DB),  # UID, hidden, default
    0x45DD: Field.ZERO,  # EditionFlagOrdered
    0xB6: {  # ChapterAtom: UID, start, end, hidden, enabled
        **_make_numbers(0x73C4, 0x91, 0x92, 0x98, 0x4598),
        0x80: {0x85: Field.TEXT, 0x437C: _LANGUAGE, 0x437D: _LANGUAGE, 0x437E: _LANGUAGE},
    },
}
_TAG: Schema = {
    0x63C0: {**_make_numbers(0x68CA, 0x63C5, 0x63C9, 0x63C4, 0x63C6), 0x63CA: Field.PROGRAM_NAME},
    0x67C8: {  # SimpleTag
        0x45A3: Field.TAG_NAME,
        0x4487: Field.TAG_VALUE,
        **{0x447A: _LANGUAGE, 0x447B: _LANGUAGE, 0x4484: 8, 0x44B4: 8},
    },
}
_FILE: Schema = {
    _EBML: {**_make_numbers(0x4286, 0x42F7, 0x42F2, 0x42F3, 0x4287, 0x4285), 0x4282: 9},
    _SEGMENT: {
        0x114D9B74: {0x4DBB: _make_numbers(0x53AB, 0x53AC)},  # SeekHead
        0x1549A966: {  # Info
            **_make_numbers(0x2AD7B1, 0x4489, 0x4461),  # time scale, duration, date
            0x73A4: 16,  # SegmentUUID
            0x7BA9: Field.TEXT,  # Title
            0x4D80: Field.PROGRAM_NAME,
            0x5741: Field.PROGRAM_NAME,
        },
        0x1654AE6B: {0xAE: _TRACK_ENTRY},
        _CLUSTER: {
            **_make_numbers(0xE7, 0xA7, 0xAB),  # timestamp, position, previous size
            0xA3: Field.BLOCK,
            0xA0: {0xA1: Field.BLOCK, **_make_numbers(0x9B, 0xFA, 0xFB, 0x75A2)},  # BlockGroup
        },
        # Cues
        0x1C53BB6B: {0xBB: {0xB3: 8, 0xB7: _make_numbers(0xF7, 0xF1, 0xF0, 0xB2, 0x5378)}},
        0x1941A469: {  # Attachments: UID, name, media type, description, data
            0x61A7: {0x46AE: 8, 0x466E: Field.TEXT, 0x4660: Field.TEXT, 0x465C: Field.BINARY}
        },
        0x1043A770: {0x45B9: _EDITION},  # Chapters
        0x1254C367: {0x7373: _TAG},  # Tags
    },
}
# A second occurrence of any other element is opaque. That includes a second edition.
_REPEATABLE = frozenset(
    (
        *(_CLUSTER, 0xA3, 0xA0, 0xFB, 0xBB, 0xB7, 0x114D9B74, 0x4DBB, 0xAE, 0x41E4, 0x61A7),
        *(0xB6, 0x1254C367, 0x7373, 0x67C8, 0x63C5),
    )
)
_CONTENT_LABELS = {
    0x45B9: "second chapter edition",
    0x45DD: "ordered chapters",
    0xB6: "nested chapters",
    0x75A1: "block additions",
    0x41ED: DOLBY_VISION,
    _SEGMENT: "second segment",
}
_EMPTY_BLOCK_SIZE = 4  # track number, timestamp and flags


def inspect_matroska(account: ByteAccount) -> None:
    _ElementParser(account).inspect_file()


class _ElementParser:
    def __init__(self, account: ByteAccount) -> None:
        self._account = account
        self._block_starts, self._block_ends = array("q"), array("q")
        self._is_muxer_tag = False  # of the last tag name

    def inspect_file(self) -> None:
        account = self._account
        end = self._inspect_children(_FILE, 0, account.size, is_unbounded=True)
        account.add_padding(TRAILER, end, account.size)
        is_demuxed = np.isin(self._block_starts, account.exposed.packet_positions)
        for index in np.flatnonzero(~is_demuxed).tolist():
            block_range = self._block_starts[index], self._block_ends[index]
            account.add_opaque("blocks that cannot be read", *block_range, "stream")

    def _inspect_children(
        self, schema: Schema, offset: int, end: int, is_unbounded: bool = False
    ) -> int:
        """Return the offset at which parsing stopped.

        An element of unknown size is unbounded: it ends at the first id that is not its child.
        """
        account, first_offset, seen_ids = self._account, offset, set[int]()
        while offset < end:
            element_id, start, size = _parse_header(account.read(offset, offset + 12))
            start += offset
            rule = schema.get(element_id)
            if is_unbounded and rule is None and element_id not in (_VOID, _CRC):
                return offset
            if element_id in seen_ids:
                rule = None
            elif element_id not in _REPEATABLE:
                seen_ids.add(element_id)
            if size is None and isinstance(rule, dict):
                offset = self._inspect_children(rule, start, end, is_unbounded=True)
                continue
            if size is None or start + size > end:
                account.is_damaged = True
                account.add_opaque("malformed element", offset, end)
                return end
            if element_id == _CRC and size == 4 and offset == first_offset:
                self._verify_checksum(start, end)
            else:
                self._inspect_element(element_id, rule, start, start + size)
            offset = start + size
        return offset

    def _inspect_element(
        self, element_id: int, rule: Schema | Field | int | None, start: int, end: int
    ) -> None:
        account = self._account
        if rule is Field.BLOCK:
            if end - start > _EMPTY_BLOCK_SIZE:
                self._block_starts.append(start)
                self._block_ends.append(end)
            return
        label = f"element {element_id:X}"
        if isinstance(rule, dict):
            self._inspect_children(rule, start, end)
        elif isinstance(rule, int):
            if end - start > rule:
                account.add_opaque(label, start, end)
        elif element_id == _VOID:
            account.add_padding(label, start, end)
        elif rule is Field.TAG_NAME and is_program_name(name := account.read(start, end)):
            self._is_muxer_tag = is_muxer_tag(name.decode())
        elif rule is Field.TAG_VALUE and self._is_muxer_tag:
            self._is_muxer_tag = False
            if not is_program_name(account.read(start, end)):
                account.add_text(label, start, end)
        elif rule in (Field.TEXT, Field.TAG_VALUE):
            account.add_text(label, start, end)
        elif rule is Field.BINARY:
            account.add_binary(label, start, end)
        elif rule is Field.CODEC_PRIVATE:
            self._inspect_codec_private(start, end)
        elif (rule is Field.PROGRAM_NAME and is_program_name(account.read(start, end))) or (
            rule is Field.ZERO and not any(account.read(start, end))
        ):
            return
        elif element_id in _CONTENT_LABELS:
            account.add_opaque(_CONTENT_LABELS[element_id], start, end, "stream")
        else:
            account.add_opaque(label, start, end)

    def _inspect_codec_private(self, start: int, end: int) -> None:
        account = self._account
        if account.read(start, start + 4) == b"fLaC":
            inspect_flac_metadata(account.read(start + 4, end), account.opaque)
        else:  # the demuxer strips a FourCC, a WAVEFORMATEX or a BITMAPINFOHEADER
            account.add_binary("codec private data", start, end, 4, 18, 40)

    def _verify_checksum(self, start: int, parent_end: int) -> None:
        checksum = 0
        for chunk in self._account.read_chunks(start + 4, parent_end):
            checksum = zlib.crc32(chunk, checksum)
        expected = int.from_bytes(self._account.read(start, start + 4), "little")
        self._account.is_damaged |= checksum != expected


def _parse_header(header: bytes) -> tuple[int, int, int | None]:
    """Return an element's id, the size of its header, and the size of its payload.

    The payload size is None if it is unknown. An invalid header has id 0 and no payload size.
    """
    id_size = 9 - header[0].bit_length() if header else 9
    if id_size > 4 or id_size >= len(header) or not header[id_size]:
        return 0, 0, None
    length_size = 9 - header[id_size].bit_length()
    unknown_size = (1 << 7 * length_size) - 1
    size = int.from_bytes(header[id_size : id_size + length_size]) & unknown_size
    element_id = int.from_bytes(header[:id_size])
    return element_id, id_size + length_size, None if size == unknown_size else size
