"""Byte accounting for FLV files."""

from colorstrip.containment.accounting import TRAILER, ByteAccount, ExposedData
from colorstrip.media.header import is_muxer_tag

_FILE_HEADER_SIZE, _TAG_HEADER_SIZE, _TAG_FOOTER_SIZE = 13, 11, 4
_AUDIO_TAG, _VIDEO_TAG, _SCRIPT_TAG = 8, 9, 18
_AAC, _VP6, _AVC = 10, 4, 7
_NUMBER, _BOOLEAN, _STRING, _OBJECT, _ECMA_ARRAY, _STRICT_ARRAY, _DATE = 0, 1, 2, 3, 8, 10, 11
_SCALAR_SIZES = {_NUMBER: 8, _BOOLEAN: 1, _DATE: 10}
_OBJECT_END = b"\0\0\x09"
_METADATA_NAME = b"\2\0\x0aonMetaData"
# The properties that the demuxer reads as codec parameters or as an index, and not as tags.
_LAYOUT_PROPERTIES = frozenset(
    b"duration width height framerate videodatarate videocodecid audiodatarate audiocodecid"
    b" audiosamplerate audiosamplesize stereo filesize datastream keyframes times"
    b" filepositions".split()
)


def inspect_flv(account: ByteAccount) -> None:
    offset, payload_size = _FILE_HEADER_SIZE, 0
    while len(head := account.read(offset, offset + _TAG_HEADER_SIZE + 2)) > _TAG_HEADER_SIZE:
        tag_type, start = head[0], offset + _TAG_HEADER_SIZE
        end = start + int.from_bytes(head[1:4])
        if tag_type not in (_AUDIO_TAG, _VIDEO_TAG, _SCRIPT_TAG) or end > account.size:
            break
        if tag_type == _SCRIPT_TAG:
            if not _is_exposed_metadata(account.read(start, end), account.exposed):
                account.add_opaque("script data", start, end)
        else:
            flags, packet_type = head[_TAG_HEADER_SIZE], head[-1]
            if tag_type == _AUDIO_TAG:
                has_packet_type = flags >> 4 == _AAC
                header_size = 1 + has_packet_type
            else:
                has_packet_type = flags & 15 == _AVC
                header_size = {_AVC: 5, _VP6: 2}.get(flags & 15, 1)
            if has_packet_type and packet_type != 1:
                account.add_binary("sequence header", start, end, header_size)
            else:
                payload_size += max(end - start - header_size, 0)
        offset = end + _TAG_FOOTER_SIZE
    account.add_padding(TRAILER, offset, account.size)
    if payload_size > account.exposed.byte_counts.total():
        account.opaque.add_unread("packets that cannot be read")


def _is_exposed_metadata(script: bytes, exposed: ExposedData) -> bool:
    """Return whether `script` is an AMF0 `onMetaData` call that holds only layout and tags."""

    def skip_value(offset: int, depth: int, name: bytes = b"") -> int:
        """Return the offset after the value. Raises `ValueError` for one that is not exposed."""
        value_type, offset = script[offset], offset + 1
        if value_type in _SCALAR_SIZES:
            return offset + _SCALAR_SIZES[value_type]
        if value_type == _STRING:
            text = read_string(offset)
            if exposed.has_text(text) or is_muxer_tag(name.decode("latin-1")):
                return offset + 2 + len(text)
        if value_type == _STRICT_ARRAY and depth <= 2:
            count, offset = int.from_bytes(script[offset : offset + 4]), offset + 4
            for _ in range(count):
                offset = skip_value(offset, depth + 1)
            return offset
        if value_type not in (_OBJECT, _ECMA_ARRAY) or depth > 1:
            raise ValueError(value_type)
        offset += 4 * (value_type == _ECMA_ARRAY)
        while not script.startswith(_OBJECT_END, offset):
            name = read_string(offset)
            if name not in _LAYOUT_PROPERTIES and not exposed.has_text(name):
                raise ValueError(name)
            offset = skip_value(offset + 2 + len(name), depth + 1, name)
        return offset + len(_OBJECT_END)

    def read_string(offset: int) -> bytes:
        return script[offset + 2 : offset + 2 + int.from_bytes(script[offset : offset + 2])]

    try:
        end = skip_value(len(_METADATA_NAME), 0)
    except ValueError, IndexError:
        return False
    return script.startswith(_METADATA_NAME) and script[end:] in (b"", _OBJECT_END)
