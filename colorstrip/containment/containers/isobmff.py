"""Byte accounting for ISO BMFF and QuickTime files (MP4, MOV, 3GP)."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from colorstrip.align.segments import merge, without
from colorstrip.containment.accounting import (
    MAX_AUDIO_PADDING_SECONDS,
    TRAILER,
    ByteAccount,
    format_fourcc,
    is_program_name,
)
from colorstrip.containment.containers.codec_headers import inspect_flac_metadata
from colorstrip.media.demuxer import list_audio_samples

DOLBY_VISION = "Dolby Vision configuration"
_HEAD_SIZE = 64  # of a payload, which is enough to compute its size

type SizeFunction = Callable[[bytes], int]


class Box(NamedTuple):
    type: bytes
    start: int  # of its payload
    end: int

    @property
    def label(self) -> str:
        return f"{format_fourcc(self.type)} box"


def _split_types(types: str) -> frozenset[bytes]:
    return frozenset(name.ljust(4).encode() for name in types.split())


def _read_uint(data: bytes, offset: int, size: int = 4) -> int:
    return int.from_bytes(data[offset : offset + size])


def _make_fixed_size(version_0: int, version_1: int = 0) -> SizeFunction:
    return lambda head: version_1 if version_1 and head[:1] == b"\1" else version_0


def _make_table_size(version_0: int, version_1: int = 0) -> SizeFunction:
    """The arguments are the size of one entry."""
    get_entry_size = _make_fixed_size(version_0, version_1)
    return lambda head: 8 + _read_uint(head, 4) * get_entry_size(head)


def _compute_stsz_size(head: bytes) -> int:
    return 12 + (0 if _read_uint(head, 4) else 4 * _read_uint(head, 8))


def _compute_sgpd_size(head: bytes) -> int:
    return 16 + _read_uint(head, 8) * _read_uint(head, 12) if head[4:8] in _SAMPLE_GROUPS else 0


def _compute_sbgp_size(head: bytes) -> int:
    return 12 + 8 * _read_uint(head, 8) if head[4:8] in _SAMPLE_GROUPS else 0


def _compute_tfhd_size(head: bytes) -> int:
    flags = _read_uint(head, 0)
    return 8 + 8 * (flags & 1) + 4 * (flags & 0x3A).bit_count()


def _compute_trun_size(head: bytes) -> int:
    flags = _read_uint(head, 0)
    return 8 + 4 * (flags & 5).bit_count() + 4 * (flags & 0xF00).bit_count() * _read_uint(head, 4)


def _compute_tfra_size(head: bytes) -> int:
    field_sizes = sum((_read_uint(head, 8) >> shift & 3) + 1 for shift in (0, 2, 4))
    return 16 + _read_uint(head, 12) * (_make_fixed_size(8, 16)(head) + field_sizes)


def _compute_sidx_size(head: bytes) -> int:
    header_size = _make_fixed_size(24, 32)(head)
    return header_size + 12 * _read_uint(head, header_size - 2, 2)


def _compute_esds_size(head: bytes) -> int:
    """The descriptor's length has 7 bits in each byte, and the top bit marks a continuation."""
    length = 0
    for index, byte in enumerate(head[5:9]):
        length = length << 7 | byte & 0x7F
        if byte < 0x80:
            return 6 + index + length
    return 0


def _compute_ftab_size(head: bytes) -> int:
    return 5 + _read_uint(head, 4, 1)


_SAMPLE_GROUPS = _split_types("roll prol rap sync tscl tsas stsa tele")
_PADDING = _split_types("free skip wide junk")
_MUXER_PADDING = re.compile(
    rb"\0*(IsoMedia File Produced with GPAC [ -~]{0,80}|Produced with GPAC [ -~]{0,80})\0*"
    rb"|\0\0\0\x08wide\0\0\0\0mdat"
)
# The boxes that each parent may hold. Any other child is opaque.
_CHILDREN = {
    parent.encode(): _split_types(children)
    for parent, children in {
        "": "ftyp styp moov mdat moof mfra sidx meta",
        "moov": "mvhd iods trak mvex udta meta",
        "trak": "tkhd tapt edts tref load mdia udta meta",
        "tapt": "clef prof enof",
        "edts": "elst",
        "tref": "chap tmcd cdsc fall folw forc",
        "mdia": "mdhd hdlr minf",
        "minf": "vmhd smhd nmhd sthd gmhd hdlr dinf stbl",
        "gmhd": "gmin text tmcd",
        "dinf": "dref",
        "dref": "url alis",
        "stbl": "stsd stts ctts cslg stss stps sdtp stsc stsz stco co64 sgpd sbgp",
        "mvex": "mehd trex trep",
        "moof": "mfhd traf",
        "traf": "tfhd tfdt trun sdtp sgpd sbgp",
        "mfra": "tfra mfro",
        "meta": "hdlr keys ilst",
        "sample entry": "avcC hvcC av1C vpcC glbl d263 esds dvcC dvvC dvwC colr gama pasp fiel clap"
        " btrt mdcv clli SmDm CoLL amve chrm wave chan chnl srat pcmC dac3 dec3 dmlp ddts dOps"
        " dfLa alac damr ftab name",
        "wave": "frma mp4a enda esds alac dac3 dec3 damr chan",
    }.items()
}
_REPEATABLE = _split_types("styp mdat moof sidx trak trex trep traf trun tfra sgpd sbgp colr btrt")
_STRUCTURAL = _split_types("moov trak mdia minf stbl moof traf")  # a bad length here is damage
_LAYOUT_SIZES: dict[bytes, SizeFunction] = {
    **{
        box_type: _make_fixed_size(size)
        for size, box_types in {
            2: "fiel enda chrm",
            3: "dac3",
            4: "nmhd sthd url alis gama clli frma mp4a",
            6: "pcmC",
            7: "d263",
            8: "smhd mfhd mfro trep pasp CoLL amve srat",
            9: "damr",
            10: "dmlp",
            12: "vmhd clef prof enof btrt vpcC",
            16: "gmin load",
            20: "ddts",
            24: "trex mdcv",
            28: "SmDm alac",
            32: "clap",
            36: "text",
        }.items()
        for box_type in _split_types(box_types)
    },
    b"mvhd": _make_fixed_size(100, 112),
    b"tkhd": _make_fixed_size(84, 96),
    b"mdhd": _make_fixed_size(24, 36),
    b"cslg": _make_fixed_size(24, 44),
    **dict.fromkeys((b"mehd", b"tfdt"), _make_fixed_size(8, 12)),
    **dict.fromkeys((b"stss", b"stps", b"stco"), _make_table_size(4)),
    **dict.fromkeys((b"stts", b"ctts", b"co64"), _make_table_size(8)),
    **dict.fromkeys((b"esds", b"iods"), _compute_esds_size),
    b"stsc": _make_table_size(12),
    b"elst": _make_table_size(12, 20),
    b"stsz": _compute_stsz_size,
    b"sgpd": _compute_sgpd_size,
    b"sbgp": _compute_sbgp_size,
    b"tfhd": _compute_tfhd_size,
    b"trun": _compute_trun_size,
    b"tfra": _compute_tfra_size,
    b"sidx": _compute_sidx_size,
    b"ftab": _compute_ftab_size,
    b"colr": lambda head: {b"nclx": 11, b"nclc": 10}.get(head[:4], 0),
    b"chan": lambda head: 16 + 20 * _read_uint(head, 12),
    b"dOps": lambda head: 11 + (2 + _read_uint(head, 1, 1) if _read_uint(head, 10, 1) else 0),
}
# Layout boxes of variable size, and a pattern for the whole payload of each.
_LAYOUT_PATTERNS = {
    box_type: re.compile(pattern, re.DOTALL)
    for box_types, pattern in {
        "ftyp styp": rb"[ -~]{4}.{4}([ -~\0]{4}){0,32}",
        "chap cdsc fall folw forc": rb"(\0\0..)*",  # track ids
        "tmcd": rb"(\0\0..)*|\0\0\0.tcmi.{24}.[ -~]{0,64}\0*",  # track ids, or a font
        "dec3": rb".{5,8}",
        "chnl": rb"\0\0\0\0\x01.{9,25}",
    }.items()
    for box_type in _split_types(box_types)
}
_CODEC_CONFIGURATIONS = _split_types("avcC hvcC av1C glbl")
_SAMPLE_ENTRY_SIZES = {b"tmcd": 26, b"tx3g": 38, b"text": 38}  # before the child boxes
_VISUAL_ENTRY_SIZE, _AUDIO_ENTRY_SIZES = 78, {0: 28, 1: 44, 2: 64}


def inspect_isobmff(account: ByteAccount) -> None:
    _BoxParser(account).inspect_file()


class _BoxParser:
    def __init__(self, account: ByteAccount) -> None:
        self._account = account
        self._media_ranges: list[tuple[float, float]] = []
        self._handler_type = b""  # of the track that is being parsed

    def inspect_file(self) -> None:
        account = self._account
        self._inspect_children(Box(b"", 0, account.size))
        gaps = without(self._media_ranges, merge(account.exposed.sample_ranges))
        if gaps:
            gaps = without(gaps, merge(self._find_audio_padding()))
        for start, end in gaps:
            self._inspect_padding("data between its samples", int(start), int(end))

    def _find_audio_padding(self) -> list[tuple[int, int]]:
        """Return the last samples of each audio track, which an edit list may exclude."""
        return [
            (sample.position, sample.position + sample.size)
            for samples in list_audio_samples(self._account.exposed.path)
            for sample in samples
            if samples[-1].time - sample.time <= MAX_AUDIO_PADDING_SECONDS
        ]

    def _list_children(self, parent: Box) -> list[Box]:
        """Split the payload of `parent` into boxes, and account for any remainder."""
        account, offset, boxes = self._account, parent.start, []
        while parent.end - offset >= 8:
            header = account.read(offset, offset + 16)
            size, box_type, header_size = _read_uint(header, 0), header[4:8], 8
            if size == 1:
                size, header_size = _read_uint(header, 8, 8), 16
            elif size == 0 and box_type == b"mdat":
                size = parent.end - offset
            if size < header_size or offset + size > parent.end:
                is_truncated = not parent.type and box_type in _CHILDREN[b""]
                account.is_damaged |= is_truncated or parent.type in _STRUCTURAL
                break
            boxes.append(Box(box_type, offset + header_size, offset + size))
            offset += size
        label = f"data in its {parent.label}" if parent.type else TRAILER
        account.add_padding(label, offset, parent.end)
        return boxes

    def _inspect_children(self, parent: Box, schema_key: bytes | None = None) -> None:
        allowed_types = _CHILDREN[parent.type if schema_key is None else schema_key]
        boxes, seen_types = self._list_children(parent), set[bytes]()
        for box in boxes:
            if box.type in _PADDING or box.type == bytes(4):
                self._inspect_padding(box.label, box.start, box.end)
            elif box.type not in allowed_types or box.type in seen_types - _REPEATABLE:
                self._account.add_opaque(box.label, box.start, box.end)
            else:
                self._inspect_box(box, parent, boxes)
                seen_types.add(box.type)

    def _inspect_box(self, box: Box, parent: Box, siblings: list[Box]) -> None:
        account, (box_type, start, end) = self._account, box
        if box_type == b"mdat":
            self._media_ranges.append((start, end))
            return
        head = account.read(start, min(start + _HEAD_SIZE, end))
        if box_type in _LAYOUT_SIZES:
            account.add_layout(box.label, start, end, _LAYOUT_SIZES[box_type](head))
        elif box_type in _LAYOUT_PATTERNS:
            if not _LAYOUT_PATTERNS[box_type].fullmatch(account.read(start, end)):
                account.add_opaque(box.label, start, end)
        elif box_type in _CODEC_CONFIGURATIONS:
            account.add_binary(box.label, start, end)
        elif box_type in (b"dvcC", b"dvvC", b"dvwC"):
            account.add_opaque(DOLBY_VISION, start, end, "stream")
        elif box_type == b"dfLa":
            inspect_flac_metadata(account.read(start + 4, end), account.opaque)
        elif box_type == b"sdtp":
            account.add_layout(box.label, start, end, 4 + self._get_sample_count(siblings))
        elif box_type == b"hdlr":
            self._inspect_handler(box, parent, head)
        elif box_type == b"stsd":
            self._inspect_sample_entries(box._replace(start=start + 8), head[:1] == b"\0")
        elif box_type == b"udta":
            self._inspect_user_data(box)
        elif box_type == b"ilst":
            self._inspect_item_list(box)
        elif box_type == b"keys":
            for key in self._list_children(box._replace(start=start + 8)):
                account.add_text(box.label, key.start, key.end)
        elif box_type == b"name":
            account.add_text(box.label, min(start + 4, end), end)  # a timecode's reel name
        else:
            # QuickTime's `meta` has no version field.
            header_size = {b"dref": 8, b"meta": 4 * (head[:4] == bytes(4))}.get(box_type, 0)
            self._inspect_children(box._replace(start=start + header_size))

    def _inspect_padding(self, label: str, start: int, end: int) -> None:
        if end - start > 256 or not _MUXER_PADDING.fullmatch(self._account.read(start, end)):
            self._account.add_padding(label, start, end)

    def _get_sample_count(self, boxes: list[Box]) -> int:
        offsets = {b"stsz": 8, b"trun": 4}
        starts = (box.start + offsets[box.type] for box in boxes if box.type in offsets)
        return sum(int.from_bytes(self._account.read(start, start + 4)) for start in starts)

    def _inspect_handler(self, box: Box, parent: Box, head: bytes) -> None:
        name = self._account.read(box.start + 24, box.end)
        is_track_handler = parent.type == b"mdia"
        if is_track_handler:
            self._handler_type = head[8:12]
        is_explained = self._account.exposed.has_text if is_track_handler else is_program_name
        # QuickTime puts a length byte before the name.
        if len(head) < 24 or not (is_explained(name) or is_explained(name[1:])):
            self._account.add_opaque(box.label, box.start, box.end)

    def _inspect_sample_entries(self, stsd: Box, is_version_0: bool) -> None:
        """Only the first entry is interpreted, since the demuxer exposes only its codec."""
        for index, entry in enumerate(self._list_children(stsd)):
            header_size = _SAMPLE_ENTRY_SIZES.get(entry.type)
            if self._handler_type == b"vide":
                header_size = _VISUAL_ENTRY_SIZE
            elif self._handler_type == b"soun":
                version = int.from_bytes(self._account.read(entry.start + 8, entry.start + 10))
                header_size = _AUDIO_ENTRY_SIZES.get(version * is_version_0)
            if index or header_size is None or entry.start + header_size > entry.end:
                label = f"{format_fourcc(entry.type)} sample description"
                self._account.add_opaque(label, entry.start, entry.end, "stream")
            else:
                children = entry._replace(start=entry.start + header_size)
                self._inspect_children(children, b"sample entry")

    def _inspect_user_data(self, udta: Box) -> None:
        account = self._account
        for box in self._list_children(udta):
            if box.type == b"meta":
                self._inspect_box(box, udta, [])
            elif box.type in _PADDING:
                self._inspect_padding(box.label, box.start, box.end)
            else:
                texts = _parse_user_data(box.type, account.read(box.start, box.end))
                if texts is None or not all(map(account.exposed.has_text, texts)):
                    account.add_opaque(box.label, box.start, box.end)

    def _inspect_item_list(self, ilst: Box) -> None:
        account = self._account
        for item in self._list_children(ilst):
            for box in self._list_children(item):
                payload = account.read(box.start, box.end)
                if box.type == b"data" and len(payload) >= 8:
                    is_explained = account.exposed.has_value(_format_item_value(payload))
                else:
                    is_explained = box.type in (b"mean", b"name") and is_program_name(payload[4:])
                if not is_explained:
                    account.add_opaque(item.label, box.start, box.end)


def _parse_user_data(box_type: bytes, payload: bytes) -> list[bytes] | None:
    """Return the texts in a child of `udta`, or None if it may hold anything else."""
    if box_type == b"name":
        return [payload]
    if box_type.startswith(b"\xa9") and len(payload.rstrip(b"\0")) <= 4 + _read_uint(payload, 0, 2):
        return [payload[4:]]
    # The demuxer exposes the coordinates of `loci` as the location tag.
    if box_type == b"loci" and re.fullmatch(rb"\0{4}..\0.{13}earth\0\0", payload, re.DOTALL):
        return []
    if box_type == b"chpl":
        titles, offset = [], 9
        while offset < len(payload):
            end = offset + 9 + _read_uint(payload, offset + 8, 1)
            titles.append(payload[offset + 9 : end])
            offset = end
        return titles if offset == len(payload) else None
    return None


def _format_item_value(payload: bytes) -> bytes:
    """Return the value of a `data` box as FFmpeg exposes it: a number becomes decimal text."""
    data_type, value = _read_uint(payload, 0), payload[8:]
    if data_type in (21, 22) and len(value) <= 8:
        return b"%d" % int.from_bytes(value, signed=data_type == 21)
    if data_type == 23 and len(value) == 4:
        return b"%f" % struct.unpack(">f", value)[0]
    return value
