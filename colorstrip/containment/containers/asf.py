"""Byte accounting for ASF files (WMV)."""

import io
from collections import Counter
from collections.abc import Iterator

from colorstrip.containment.accounting import TRAILER, ByteAccount

# Objects, by the first 32 bits of their GUID.
_HEADER, _DATA, _CONTENT_DESCRIPTION = 0x75B22630, 0x75B22636, 0x75B22633
_FILE_PROPERTIES, _STREAM_PROPERTIES, _HEADER_EXTENSION = 0x8CABDCA1, 0xB7DC0791, 0x5FBF03B5
_EXTENDED_DESCRIPTION, _METADATA, _PADDING = 0xD2D0A440, 0xC5F8CBEA, 0x1806D474
_SIMPLE_INDEX = 0x33000890
# Small objects of layout or encoder names, and the most bytes that each takes in practice.
_LAYOUT_SIZES = {
    _FILE_PROPERTIES: 80,
    0x86D15240: 512,  # Codec List
    0x7BF875CE: 64,  # Stream Bitrate Properties
    0x7C4346A9: 64,  # Language List
    0x14E6A5CB: 128,  # Extended Stream Properties
    0x26F18B5D: 2,  # Compatibility
    0xD6E229DF: 32,  # Index Parameters
}
_OBJECT_HEADER_SIZE, _DATA_HEADER_SIZE = 24, 26
_FIELD_SIZES = (0, 1, 2, 4)  # by a two-bit length type
_MAX_REPLICATED_SIZE = 12  # object size, time, and the standard duration and field extensions
_ASPECT_NAMES = ("AspectRatioX", "AspectRatioY")


class _Reader(io.BytesIO):
    def read_uint(self, size: int) -> int:
        return int.from_bytes(self.read(size), "little")

    def read_sized_uint(self, flags: int, shift: int) -> int:
        """Read a field whose length type is two bits of `flags`."""
        return self.read_uint(_FIELD_SIZES[flags >> shift & 3])


def inspect_asf(account: ByteAccount) -> None:
    parser = _ObjectParser(account)
    parser.inspect_objects(0, account.size, 0)
    account.compare_byte_counts(parser.byte_counts)


class _ObjectParser:
    def __init__(self, account: ByteAccount) -> None:
        self._account = account
        self._packet_size = 0
        self.byte_counts = Counter[int]()

    def inspect_objects(self, offset: int, parent_end: int, depth: int) -> None:
        account = self._account
        while parent_end - offset >= _OBJECT_HEADER_SIZE:
            header = account.read(offset, offset + _OBJECT_HEADER_SIZE)
            guid, start = int.from_bytes(header[:4], "little"), offset + _OBJECT_HEADER_SIZE
            end = offset + int.from_bytes(header[16:], "little")
            if not start <= end <= parent_end:
                break
            if (guid, depth) in ((_HEADER, 0), (_HEADER_EXTENSION, 1)):
                self.inspect_objects(start + (22 if depth else 6), end, depth + 1)
            elif guid == _DATA and self._packet_size:
                self._inspect_packets(start + _DATA_HEADER_SIZE, end)
            else:
                self._inspect_object(guid, start, end)
            offset = end
        account.add_padding("data in its header" if depth else TRAILER, offset, parent_end)

    def _inspect_object(self, guid: int, start: int, end: int) -> None:
        account, label = self._account, f"object {guid:08X}"
        payload = account.read(start, end)
        if guid == _FILE_PROPERTIES:
            self._packet_size = int.from_bytes(payload[68:72], "little")
        if guid == _PADDING:
            account.add_padding(label, start, end)
        elif guid == _SIMPLE_INDEX:
            entry_count = int.from_bytes(payload[28:32], "little")
            account.add_layout(label, start, end, 32 + 6 * entry_count)
        elif guid == _STREAM_PROPERTIES:
            # After the WAVEFORMATEX or the video header comes the codec's configuration.
            format_end = min(start + 54 + int.from_bytes(payload[40:44], "little"), end)
            account.add_binary(label, start + 54, format_end, 18, 51)
            account.add_padding(label, format_end + 8, end)
        elif guid in (_CONTENT_DESCRIPTION, _EXTENDED_DESCRIPTION, _METADATA):
            reader = _Reader(payload)
            if not all(map(account.exposed.has_text, _read_tags(guid, reader))) or reader.read(1):
                account.add_opaque(label, start, end)
        elif end - start > _LAYOUT_SIZES.get(guid, -1):
            account.add_opaque(label, start, end)

    def _inspect_packets(self, start: int, end: int) -> None:
        account = self._account
        for offset in range(start, end, self._packet_size):
            packet_end = min(offset + self._packet_size, end)
            used_size = self._count_payloads(_Reader(account.read(offset, packet_end)))
            account.add_layout("data in its packet padding", offset, packet_end, used_size)

    def _count_payloads(self, packet: _Reader) -> int:
        """Add the payloads of a data packet to `byte_counts`, and return where they end."""
        flags = packet.read_uint(1)
        if flags & 0x80:  # error correction data
            packet.read(flags & 15)
            flags = packet.read_uint(1)
        property_flags = packet.read_uint(1)
        packet_size = packet.read_sized_uint(flags, 5) or self._packet_size
        packet.read_sized_uint(flags, 1)  # sequence
        payload_end = packet_size - packet.read_sized_uint(flags, 3)
        packet.read(6)  # send time and duration
        payload_flags = packet.read_uint(1) if flags & 1 else 1
        for _ in range(payload_flags & 0x3F):
            stream_id = packet.read_uint(1) & 0x7F
            packet.read_sized_uint(property_flags, 4)  # media object number
            packet.read_sized_uint(property_flags, 2)  # offset in that object
            replicated = packet.read(packet.read_sized_uint(property_flags, 0))
            if len(replicated) > _MAX_REPLICATED_SIZE:
                self._account.opaque.add("payload extensions", replicated[8:])
            size = packet.read_sized_uint(payload_flags, 6) if flags & 1 else None
            payload = packet.read(max(payload_end - packet.tell(), 0) if size is None else size)
            self.byte_counts[stream_id] += len(payload)
            offset = 0
            while len(replicated) == 1 and offset < len(payload):  # length-prefixed sub-payloads
                self.byte_counts[stream_id] -= 1
                offset += 1 + payload[offset]
        return packet.tell()


def _read_tags(guid: int, reader: _Reader) -> Iterator[bytes]:
    """Yield each text value of a description object as UTF-8, and the name of each number."""
    if guid == _CONTENT_DESCRIPTION:
        for size in [reader.read_uint(2) for _ in range(5)]:
            yield _decode_text(reader.read(size)).encode()
        return
    for _ in range(reader.read_uint(2)):
        if guid == _METADATA:
            reader.read(4)  # language and stream number
            name_size, value_type, size = map(reader.read_uint, (2, 2, 4))
            name = _decode_text(reader.read(name_size))
        else:
            name = _decode_text(reader.read(reader.read_uint(2)))
            value_type, size = map(reader.read_uint, (2, 2))
        value = reader.read(size)
        if value_type == 0:
            yield _decode_text(value).encode()
        elif value_type == 1 or size > 8:
            yield value
        elif name not in _ASPECT_NAMES:
            yield name.encode()


def _decode_text(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").rstrip("\0")
