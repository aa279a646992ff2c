"""Audio codec headers that can carry tags and images, which FFmpeg skips inside a video file."""

from colorstrip.containment.accounting import OpaqueData, is_blank

_STREAMINFO, _PADDING, _SEEKTABLE, _VORBIS_COMMENT = 0, 1, 3, 4
_MAX_VENDOR_SIZE = 160
_PROGRAM_COMMENTS = (b"encoder=", b"waveformatextensible_channel_mask=")


def inspect_flac_metadata(blocks: bytes, opaque: OpaqueData) -> None:
    while blocks:
        block_type, end = blocks[0] & 0x7F, 4 + int.from_bytes(blocks[1:4])
        body = blocks[4:end]
        is_explained = end <= len(blocks) and (
            (block_type == _STREAMINFO and len(body) == 34)
            or (block_type == _PADDING and is_blank(body))
            or (block_type == _SEEKTABLE and len(body) % 18 == 0)
            or (block_type == _VORBIS_COMMENT and _has_only_program_comments(body))
        )
        if not is_explained:
            opaque.add("FLAC metadata", blocks[:end])
        blocks = blocks[end:]


def inspect_vorbis_headers(headers: bytes, opaque: OpaqueData) -> None:
    """`headers` are the identification, comment and setup packets, in Xiph lacing."""
    comments = headers.partition(b"\3vorbis")[2].partition(b"\1\5vorbis")[0]
    if not _has_only_program_comments(comments):
        opaque.add("Vorbis comments", comments)


def _has_only_program_comments(block: bytes) -> bool:
    vendor_end = 4 + int.from_bytes(block[:4], "little")
    offset = vendor_end + 4
    while offset < len(block):
        end = offset + 4 + int.from_bytes(block[offset : offset + 4], "little")
        if not block[offset + 4 : end].lower().startswith(_PROGRAM_COMMENTS):
            return False
        offset = end
    return vendor_end <= _MAX_VENDOR_SIZE
