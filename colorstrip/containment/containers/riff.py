"""Byte accounting for AVI files, including the OpenDML extensions."""

import re
from collections import Counter

from colorstrip.containment.accounting import TRAILER, ByteAccount, format_fourcc

# The lists and chunks that each list may hold. Stream data and padding are matched separately.
_CHILDREN = {
    b"": (b"AVI ", b"AVIX"),
    b"AVI ": (b"hdrl", b"INFO", b"movi", b"idx1"),
    b"AVIX": (b"movi",),
    b"hdrl": (b"avih", b"strl", b"odml", b"INFO"),
    b"strl": (b"strh", b"strf", b"strn", b"indx", b"vprp"),
    b"odml": (b"dmlh",),
    b"movi": (b"rec ",),
    b"rec ": (),
    b"INFO": (),
}
_REPEATABLE = (b"AVIX", b"strl", b"rec ")
_FIXED_SIZES = {b"avih": 56, b"dmlh": 4}
_STREAM_DATA = re.compile(rb"(\d\d)(dc|db|wb)")
_STREAM_INDEX = re.compile(rb"ix\d\d|\d\dix")
# FFmpeg reserves room for the OpenDML headers, and VirtualDub and MEncoder sign their padding.
_MUXER_PADDING = re.compile(
    rb"(\x04\0{7}\d\d(dc|db|wb)|odmldmlh\xf8|(VirtualDub|MEncoder|Nandub)[ -~]{0,80})\0*"
    rb"|(\[= MPlayer junk data! =\])+[ -~]{0,24}"
)
_INDEX_ENTRY_SIZE = 16
_FORMAT_HEADER_SIZES = (14, 16, 18, 40)  # WAVEFORMAT, its two extensions, and BITMAPINFOHEADER


def inspect_riff(account: ByteAccount) -> None:
    parser = _ChunkParser(account)
    parser.inspect_list(b"", 0, account.size)
    account.compare_byte_counts(parser.byte_counts)


def _read_uint(data: bytes, offset: int, size: int = 4) -> int:
    return int.from_bytes(data[offset : offset + size], "little")


class _ChunkParser:
    def __init__(self, account: ByteAccount) -> None:
        self._account = account
        self.byte_counts = Counter[int]()
        self._chunk_count = 0

    def inspect_list(self, list_type: bytes, offset: int, list_end: int) -> None:
        account, seen_ids = self._account, set[bytes]()
        while list_end - offset >= 8:
            header = account.read(offset, offset + 12)
            chunk_id, start = header[:4], offset + 8
            end = start + _read_uint(header, 4)
            is_list = chunk_id == (b"LIST" if list_type else b"RIFF")
            if end > list_end or not any(chunk_id) or not (list_type or is_list):
                account.is_damaged |= is_list or list_type in (b"movi", b"rec ")
                break
            chunk_id = header[8:] if is_list else chunk_id
            is_expected = chunk_id in _CHILDREN[list_type] and chunk_id not in seen_ids
            if chunk_id not in _REPEATABLE:
                seen_ids.add(chunk_id)
            label = f"{format_fourcc(chunk_id)} chunk"
            if is_expected and is_list and chunk_id in _CHILDREN:
                self._chunk_count += chunk_id == b"rec "
                self.inspect_list(chunk_id, start + 4, end)
            elif is_expected and not is_list:
                self._inspect_header(chunk_id, label, start, end)
            elif is_list:
                account.add_opaque(label, start, end)
            else:
                self._inspect_data(list_type, chunk_id, label, start, end)
            offset = end + (end - start) % 2
        label = f"data in its {format_fourcc(list_type)} list" if list_type else TRAILER
        account.add_padding(label, offset, list_end)

    def _inspect_header(self, chunk_id: bytes, label: str, start: int, end: int) -> None:
        account = self._account
        head = account.read(start, min(start + 36, end))
        if chunk_id == b"strf":
            has_pad_byte = _read_uint(head, 0) == end - start - 1
            account.add_binary(label, start, end - has_pad_byte, *_FORMAT_HEADER_SIZES)
        elif chunk_id == b"strn":
            account.add_text(label, start, end)
        elif chunk_id == b"strh":  # its frame rectangle is optional, with 16 or 32-bit fields
            account.add_layout(label, start, end, end - start if end - start in (48, 64) else 56)
        elif chunk_id == b"vprp":
            account.add_layout(label, start, end, 36 + 32 * _read_uint(head, 32))
        elif chunk_id == b"indx":
            account.add_layout(label, start, end, _compute_index_size(head))
        elif chunk_id == b"idx1":
            entry_count = min(self._chunk_count, (end - start) // _INDEX_ENTRY_SIZE)
            account.add_layout(label, start, end, entry_count * _INDEX_ENTRY_SIZE)
        else:
            account.add_layout(label, start, end, _FIXED_SIZES.get(chunk_id, 0))

    def _inspect_data(
        self, list_type: bytes, chunk_id: bytes, label: str, start: int, end: int
    ) -> None:
        account, is_media = self._account, list_type in (b"movi", b"rec ")
        if is_media and (match := _STREAM_DATA.fullmatch(chunk_id)):
            self.byte_counts[int(match[1])] += end - start
            self._chunk_count += 1
        elif is_media and _STREAM_INDEX.fullmatch(chunk_id):
            size = _compute_index_size(account.read(start, start + 8))
            account.add_layout(label, start, end, size)
        elif chunk_id in (b"JUNK", b"JUNQ", b"PAD "):
            if not _MUXER_PADDING.fullmatch(account.read(start, end)):
                account.add_padding(label, start, end)
        elif list_type == b"INFO":
            account.add_text(label, start, end)
        else:
            account.add_opaque(label, start, end)


def _compute_index_size(head: bytes) -> int:
    """An OpenDML index gives the 32-bit words in each entry, and the number of entries."""
    return 24 + 4 * _read_uint(head, 0, 2) * _read_uint(head, 4)
