"""Byte accounting for MPEG transport streams and program streams (ISO/IEC 13818-1)."""

import re
from collections import Counter, defaultdict

import numpy as np
import xxhash

from colorstrip.containment.accounting import TRAILER, ByteAccount, OpaqueData, is_blank
from colorstrip.media.demuxer import START_CODE
from colorstrip.model.arrays import Pixels

_PACKET_SIZE, _SYNC_BYTE = 188, 0x47
_PACKETS_PER_BATCH = 8192
# Bytes before and after each packet: none, an arrival timestamp (M2TS), or Reed-Solomon parity.
_FRAMINGS = ((0, 0), (4, 0), (0, 16))
_PAT_PID, _SDT_PID, _NULL_PID = 0, 0x11, 0x1FFF
# The PMT descriptors that state codec parameters or a language, and the longest length of each.
_DESCRIPTOR_LENGTHS = {
    **{0x02: 3, 0x03: 1, 0x05: 8, 0x06: 1, 0x0A: 8, 0x0E: 3, 0x11: 1, 0x28: 4, 0x2A: 15},
    **{0x38: 15, 0x52: 1, 0x56: 10, 0x59: 16, 0x6A: 5, 0x7A: 8, 0x7C: 3, 0x7F: 2, 0x81: 10},
    0x88: 4,
}
_FFMPEG_SERVICE = re.compile(rb"\x42.{15}\x48..\x06FFmpeg\x09Service01.{4}", re.DOTALL)
_PES_FIELD_SIZES = {0x80: 5, 0x40: 5, 0x20: 6, 0x10: 3, 0x08: 1, 0x04: 1, 0x02: 2}  # by flag

_PROGRAM_END, _PACK, _SYSTEM_HEADER = 0xB9, 0xBA, 0xBB
_PRIVATE_1, _PADDING, _PRIVATE_2 = 0xBD, 0xBE, 0xBF
_SUBPICTURE_IDS = range(0x20, 0x40)
_DVD_NAVIGATION = ((b"\0", 980), (b"\1", 1018))  # the substream id and size of PCI and DSI
_MPEG_1_PES_HEADER = re.compile(rb"(?s)\xff*([\x40-\x7f].)?([\x20-\x2f].{4}|[\x30-\x3f].{9}|\x0f)")


def _parse_pes_header(packet: bytes, opaque: OpaqueData) -> int:
    """Return the size of the header that starts `packet`, and record any private data in it."""
    if mpeg_1_header := _MPEG_1_PES_HEADER.match(packet, 6):
        return mpeg_1_header.end()
    if len(packet) < 9:
        return len(packet)
    flags, end = packet[7], 9 + packet[8]
    offset = 9 + sum(size for flag, size in _PES_FIELD_SIZES.items() if flags & flag)
    if flags & 1 and offset < min(end, len(packet)):
        # The sequence counter, P-STD buffer and stream id extension take two bytes each.
        extension = packet[offset]
        offset += 0 if extension & 0xC0 else 1 + 2 * (extension & 0x31).bit_count()
    if not is_blank(packet[offset:end]):
        opaque.add("private data in a PES header", packet[offset:end])
    return end


def inspect_transport_stream(account: ByteAccount) -> None:
    head = account.read(0, 16 * 204)

    def count_sync_bytes(framing: tuple[int, int]) -> int:
        return head[framing[0] :: _PACKET_SIZE + sum(framing)][:16].count(_SYNC_BYTE)

    prefix_size, suffix_size = max(_FRAMINGS, key=count_sync_bytes)
    stride, offset = prefix_size + _PACKET_SIZE + suffix_size, 0
    parser = _TransportParser(account)
    while len(batch := account.read(offset, offset + _PACKETS_PER_BATCH * stride)) >= stride:
        rows = np.frombuffer(batch, np.uint8, len(batch) // stride * stride).reshape(-1, stride)
        packets = rows[:, prefix_size : prefix_size + _PACKET_SIZE]
        synced_count = int(np.logical_and.accumulate(packets[:, 0] == _SYNC_BYTE).sum())
        parser.add_packets(packets[:synced_count])
        offset += synced_count * stride
        if synced_count < len(packets):
            break
    account.add_padding(TRAILER, offset, account.size)
    parser.finish()


class _TransportParser:
    def __init__(self, account: ByteAccount) -> None:
        self._account, self._opaque = account, account.opaque
        self._byte_counts = Counter[int]()
        self._table_pids = {_PAT_PID, _SDT_PID}
        self._pending_sections: dict[int, bytes] = {}  # by PID: a section that is incomplete
        self._parsed_sections: set[bytes] = set()
        self._unknown_pids: defaultdict[int, xxhash.xxh3_64] = defaultdict(xxhash.xxh3_64)

    def add_packets(self, packets: Pixels) -> None:
        """`packets` has shape (n, 188). Plain payload packets are counted without a loop."""
        pids = (packets[:, 1].astype(int) & 0x1F) << 8 | packets[:, 2]
        stream_pids = list(self._account.exposed.byte_counts)
        is_plain = np.isin(pids, stream_pids) & (packets[:, 3] & 0x30 == 0x10)
        is_plain &= packets[:, 1] & 0x40 == 0
        for pid, count in zip(*np.unique(pids[is_plain], return_counts=True), strict=True):
            self._byte_counts[int(pid)] += int(count) * (_PACKET_SIZE - 4)
        data = packets[~is_plain].tobytes()
        for index, pid in enumerate(pids[~is_plain].tolist()):
            self._add_packet(pid, data[index * _PACKET_SIZE : (index + 1) * _PACKET_SIZE])

    def finish(self) -> None:
        self._account.compare_byte_counts(self._byte_counts)
        for pid, section in self._pending_sections.items():
            self._add_padding(f"table on PID {pid}", section)
        for pid, hasher in self._unknown_pids.items():
            self._opaque.add_hash(f"data on PID {pid}", hasher.intdigest(), "stream")

    def _add_packet(self, pid: int, packet: bytes) -> None:
        payload, is_unit_start = packet[4:], bool(packet[1] & 0x40)
        if packet[3] & 0x20:
            field, payload = payload[1 : 1 + payload[0]], payload[1 + payload[0] :]
            # After the flags come the PCR, the OPCR and the splice countdown.
            flags = field[0] if field else 0
            size = 1 + 6 * (flags & 0x18).bit_count() + (flags & 4).bit_count()
            self._add_padding("private data in an adaptation field", field[size:])
        if pid == _NULL_PID or not packet[3] & 0x10:
            self._add_padding("data in its padding packets", payload)
        elif pid in self._account.exposed.byte_counts:
            has_header = is_unit_start and payload.startswith(START_CODE)
            header_size = _parse_pes_header(payload, self._opaque) if has_header else 0
            self._byte_counts[pid] += len(payload) - header_size
        elif pid in self._table_pids:
            self._add_table_payload(pid, payload, is_unit_start)
        else:
            self._unknown_pids[pid].update(payload)

    def _add_padding(self, label: str, data: bytes) -> None:
        if not is_blank(data):
            self._opaque.add(label, data)

    def _add_table_payload(self, pid: int, payload: bytes, is_unit_start: bool) -> None:
        label = f"table on PID {pid}"
        data = self._pending_sections.pop(pid, b"") + payload[is_unit_start:]
        while len(data) >= 3 and data[0] != 0xFF:
            end = 3 + (int.from_bytes(data[1:3]) & 0xFFF)
            if end > len(data):
                self._pending_sections[pid] = data
                return
            section, data = data[:end], data[end:]
            if section not in self._parsed_sections:
                self._parsed_sections.add(section)
                if not self._parse_section(pid, section):
                    self._opaque.add(label, section)
        self._add_padding(label, data)

    def _parse_section(self, pid: int, section: bytes) -> bool:
        """Return whether `section` is only layout. A PAT adds the PIDs of its PMTs."""
        body = section[8:-4]
        if pid == _SDT_PID:
            return _FFMPEG_SERVICE.fullmatch(section) is not None
        if pid == _PAT_PID:
            entries = (body[offset + 2 : offset + 4] for offset in range(0, len(body), 4))
            self._table_pids.update(int.from_bytes(entry) & _NULL_PID for entry in entries)
            return section[0] == 0
        # A PMT has the program's descriptors, and then those of each stream.
        offset = 2
        while offset < len(body):
            end = offset + 2 + (int.from_bytes(body[offset : offset + 2]) & 0xFFF)
            if end > len(body) or not _has_only_codec_descriptors(body[offset + 2 : end]):
                return False
            offset = end + 3
        return section[0] == 2


def _has_only_codec_descriptors(descriptors: bytes) -> bool:
    while len(descriptors) >= 2 and descriptors[1] <= _DESCRIPTOR_LENGTHS.get(descriptors[0], -1):
        descriptors = descriptors[2 + descriptors[1] :]
    return not descriptors


def inspect_program_stream(account: ByteAccount) -> None:
    byte_counts, offset = Counter[int](), 0
    while head := account.read(offset, offset + 288):
        if head.startswith(b"\0\0\0"):  # a Video CD pads its sectors with zeros
            offset += len(head) - len(head.lstrip(b"\0")) - 2
            continue
        if len(head) < 4 or not head.startswith(START_CODE) or head[3] < _PROGRAM_END:
            break
        stream_id, end = head[3], offset + 6 + int.from_bytes(head[4:6])
        if stream_id == _PROGRAM_END:
            end = offset + 4
        elif stream_id == _PACK:
            is_mpeg_2 = head[4:5] >= b"\x40"
            end = offset + (14 + (int.from_bytes(head[13:14]) & 7) if is_mpeg_2 else 12)
        elif end > account.size:
            break
        elif stream_id == _PADDING:  # MPEG-1 starts it with an empty PES header
            account.add_padding("data in its padding packets", offset + 7, end)
        elif stream_id == _SYSTEM_HEADER:
            if not re.fullmatch(rb"(?s).{6}([\xb7-\xff]..)*", account.read(offset + 6, end)):
                account.add_opaque("system header", offset, end)
        elif stream_id == _PRIVATE_2:
            if (head[6:7], end - offset - 6) not in _DVD_NAVIGATION:
                account.add_opaque("private stream", offset, end, "stream")
        else:
            header_size = _parse_pes_header(head[: end - offset], account.opaque)
            demuxer_id = 0x100 | stream_id
            if stream_id == _PRIVATE_1:  # a substream id, and for audio three more bytes
                demuxer_id = int.from_bytes(head[header_size : header_size + 1])
                header_size += 1 if demuxer_id in _SUBPICTURE_IDS else 4
            byte_counts[demuxer_id] += end - offset - header_size
        offset = end
    account.add_padding(TRAILER, offset, account.size)
    for demuxer_id in _SUBPICTURE_IDS:
        if byte_counts.pop(demuxer_id, 0) > account.exposed.byte_counts[demuxer_id]:
            account.opaque.add_unread("subtitle stream that cannot be read", "subtitles")
    account.compare_byte_counts(byte_counts)
