"""Byte accounting inside video packets: separates coded frames from auxiliary data."""

import re
from collections.abc import Iterator
from typing import ClassVar

import xxhash

from colorstrip.containment.accounting import OpaqueData, is_blank
from colorstrip.media.demuxer import START_CODE, ParameterSetParser
from colorstrip.media.header import extract_caption_bytes

MAX_CONFIGURATION_SIZE = 64  # of the extradata of a codec that has no tables in it
USER_DATA = "camera data"
_ATSC_CAPTIONS = b"GA94\3"
_T35_ATSC_PREFIX = b"\xb5\0\x31"
# The user data with which encoders sign a stream. In SEI, a UUID comes first.
_ENCODER_SIGNATURE = re.compile(
    rb"\xdc\x45\xe9\xbd.{12}x264 [ -~]*\0?"
    rb"|\x2c\xa2\xde\x09.{12}x265 [ -~]*\0?"
    rb"|\x59\x94\x8b\x28.{12}Lavc[ -~]{0,160}\0?"
    rb"|\x47\x56\x4a\xdc\x5c\x4c\x43\x3f.{8,48}"  # Apple's VideoToolbox
    rb"|(Lavc|FFmpe|XviD|DivX|encoded by TMPGEnc)[ -~]{0,80}\0*|CS=ITU601\0?|AppleMark\n",
    re.DOTALL,
)
_SEI_FILLER, _SEI_T35, _SEI_UNREGISTERED = 3, 4, 5
# The SEI messages that control decoding, and the longest payload of each: buffering period,
# picture timing, recovery point, active parameter sets and decoded picture hash.
_SEI_LAYOUT_SIZES = {0: 20, 1: 16, 6: 4, 129: 4, 132: 49}
# Codecs whose syntax has no field for user data.
_PLAIN_CODECS = re.compile(
    r"vp[3689]f?|theora|h263p?|flv1|wmv[123]|msmpeg4v[123]|rv[1-4]0|svq[13]|cinepak|qtrle|prores"
    r"|dnxhd|rawvideo|v210|ffv1|huffyuv|ffvhuff|utvideo"
)
_CODECS_WITH_TABLES = ("theora", "ffv1", "huffyuv", "ffvhuff", "svq3")


class BitstreamParser:
    """Hashes the packets of a codec that has no user data. Subclasses parse the other codecs."""

    def __init__(self, codec: str, opaque: OpaqueData) -> None:
        self._codec, self._opaque = codec, opaque
        self._hasher = xxhash.xxh3_128()
        self._captions: list[tuple[float, bytes]] = []
        self._time = 0.0
        self.is_damaged = False

    def add_configuration(self, extradata: bytes) -> None:
        if len(extradata) > MAX_CONFIGURATION_SIZE and self._codec not in _CODECS_WITH_TABLES:
            self._opaque.add("codec configuration", extradata)

    def add_packet(self, data: bytes, time: float) -> None:
        self._time = time
        self._parse_packet(data)

    def get_frames_digest(self) -> str:
        """Return a digest of the coded frames, which is the same in every container."""
        return self._hasher.hexdigest()

    def get_captions(self) -> bytes:
        """Return the CEA-608 and CEA-708 bytes in presentation order, without padding."""
        return b"".join(data for _, data in sorted(self._captions, key=lambda entry: entry[0]))

    def _parse_packet(self, data: bytes) -> None:
        self._hasher.update(data)

    def _add_user_data(self, data: bytes, label: str = USER_DATA) -> None:
        end = 7 + 3 * (int.from_bytes(data[5:6]) & 0x1F)
        if data.startswith(_ATSC_CAPTIONS) and is_blank(data[end + 1 :]):
            self._captions.append((self._time, extract_caption_bytes(data[7:end])))
        elif not _ENCODER_SIGNATURE.fullmatch(data):
            self._opaque.add(label, data)


class _UnknownCodecParser(BitstreamParser):
    """The packets may hold anything, as DV's hold the recording date, so each is opaque."""

    def _parse_packet(self, data: bytes) -> None:
        super()._parse_packet(data)
        self._opaque.add(f"auxiliary {self._codec} data that cannot be read", data)


class _NalParser(BitstreamParser):
    """H.264 and HEVC, with length prefixes or start codes."""

    def __init__(self, codec: str, opaque: OpaqueData) -> None:
        super().__init__(codec, opaque)
        self._is_hevc = codec == "hevc"
        self._header_size = 1 + self._is_hevc
        self._length_size = 0  # 0 for start codes
        self._parameter_sets: set[bytes] = set()
        self._parameter_set_parser = ParameterSetParser(codec)
        if self._is_hevc:
            self._slice_types = {*range(10), *range(16, 22)}
            self._parameter_types, self._sei_types = {32, 33, 34}, {39, 40}
            self._delimiter_types, self._filler_type = {35, 36, 37}, 38
        else:
            self._slice_types, self._parameter_types, self._sei_types = {1, 5}, {7, 8}, {6}
            self._delimiter_types, self._filler_type = {9, 10, 11}, 12

    def add_configuration(self, extradata: bytes) -> None:
        if extradata.startswith((START_CODE, b"\0" + START_CODE)) or len(extradata) < 7:
            self._add_annex_b(extradata)
            return
        # An avcC record has two arrays of NAL units, and an hvcC record says how many it has.
        offset = 23 if self._is_hevc else 5
        self._length_size = (int.from_bytes(extradata[offset - 1 - self._is_hevc :][:1]) & 3) + 1
        for _ in range(int.from_bytes(extradata[22:23]) if self._is_hevc else 2):
            header = extradata[offset : offset + (3 if self._is_hevc else 1)]
            unit_count = int.from_bytes(header[-2:]) & (0x1F if offset == 5 else 0xFFFF)
            offset += len(header)
            for _ in range(min(unit_count, len(extradata) - offset)):
                end = offset + 2 + int.from_bytes(extradata[offset : offset + 2])
                self._add_unit(extradata[offset + 2 : end])
                offset = end
        remainder = extradata[offset + (0 if self._is_hevc else 4) :]  # High profile adds 4 bytes
        if remainder.strip(b"\0"):
            self._opaque.add("codec configuration", remainder)

    def get_frames_digest(self) -> str:
        """Containers differ in how often they repeat the parameter sets."""
        parts = self._hasher.digest(), *sorted(self._parameter_sets)
        return xxhash.xxh3_128_hexdigest(b"".join(parts))

    def _parse_packet(self, data: bytes) -> None:
        if not self._length_size:
            self._add_annex_b(data)
            return
        offset = 0
        while offset < len(data):
            start = offset + self._length_size
            end = start + int.from_bytes(data[offset:start])
            if end == start or end > len(data):
                self.is_damaged |= not offset or any(data[offset:])
                return
            self._add_annex_b(START_CODE + data[start:end])
            offset = end

    def _add_annex_b(self, data: bytes) -> None:
        prefix, *units = data.split(START_CODE)
        if any(prefix):
            self._opaque.add("data before a NAL unit", prefix)
        for unit in units:
            self._add_unit(unit)

    def _add_unit(self, unit: bytes) -> None:
        unit = unit.rstrip(b"\0")
        if not unit or b"\0\0\0" in unit:  # emulation prevention rules out three zeros
            self.is_damaged = True
            return
        unit_type = unit[0] >> 1 & 0x3F if self._is_hevc else unit[0] & 0x1F
        payload = unit[self._header_size :]
        if (int.from_bytes(unit[:2]) & 0x1F8) if self._is_hevc else unit_type in (15, 20, 21):
            self._opaque.add("second view or layer", unit, "stream")
        elif unit_type in self._slice_types:
            self._hasher.update(unit)
        elif unit_type in self._sei_types:
            self._add_sei(payload.replace(b"\0\0\3", b"\0\0"))
        elif unit_type in self._parameter_types:
            is_new = unit not in self._parameter_sets
            if is_new and not self._parameter_set_parser.is_fully_parsed(unit):
                self._opaque.add("malformed parameter set", unit)
            self._parameter_sets.add(unit)
        elif unit_type == 62:
            self._opaque.add("Dolby Vision metadata", unit, "stream")
        elif not (
            (unit_type in self._delimiter_types and len(payload) <= 1)
            or (unit_type == self._filler_type and is_blank(payload[:-1]))
        ):
            self._opaque.add(f"NAL unit of type {unit_type}", unit)

    def _add_sei(self, payload: bytes) -> None:
        for message_type, message in _split_sei_messages(payload):
            if message_type == _SEI_UNREGISTERED:
                self._add_user_data(message)
            elif message_type == _SEI_T35:
                self._add_user_data(message.removeprefix(_T35_ATSC_PREFIX), "dynamic metadata")
            elif len(message) > _SEI_LAYOUT_SIZES.get(message_type, -1) and not (
                message_type == _SEI_FILLER and is_blank(message)
            ):
                label = "malformed SEI" if message_type < 0 else f"SEI of type {message_type}"
                self._opaque.add(label, message)


def _split_sei_messages(payload: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the type and payload of each message. A malformed remainder has type -1."""
    offset = 0
    while payload[offset : offset + 2] not in (b"\x80", b""):
        start, values = offset, []
        for _ in ("type", "size"):  # each is a run of 0xFF bytes and a last byte, summed
            end = offset
            while payload[end : end + 1] == b"\xff":
                end += 1
            values.append(sum(payload[offset : end + 1]))
            offset = end + 1
        message_type, size = values
        if offset + size > len(payload):
            yield -1, payload[start:]
            return
        yield message_type, payload[offset : offset + size]
        offset += size


class _StartCodeParser(BitstreamParser):
    """MPEG-1, MPEG-2, MPEG-4 Part 2 and VC-1."""

    # The start codes that do not belong to a header or a slice.
    _AUXILIARY_CODES: ClassVar = {
        **dict.fromkeys(("mpeg1video", "mpeg2video"), rb"[\xb0-\xb2\xb6\xb9-\xff]"),
        "mpeg4": rb"[^\0-\x2f\xb0\xb1\xb3\xb5\xb6]",
        "vc1": rb"[^\x0a-\x0f]",
    }

    def add_configuration(self, extradata: bytes) -> None:
        self._add_auxiliary_units(extradata)

    def _parse_packet(self, data: bytes) -> None:
        super()._parse_packet(data)
        self._add_auxiliary_units(data)

    def _add_auxiliary_units(self, data: bytes) -> None:
        # Only VC-1 may omit the start code of a frame.
        if self._codec != "vc1" and not is_blank(prefix := data.partition(START_CODE)[0]):
            self._opaque.add("data before a start code", prefix)
        for match in re.finditer(START_CODE + self._AUXILIARY_CODES[self._codec], data):
            end = data.find(START_CODE, match.end())
            if not is_blank(unit := data[match.end() : end if end >= 0 else None]):
                self._add_user_data(unit)


class _Av1Parser(BitstreamParser):
    _FRAME_TYPES, _TEMPORAL_DELIMITER, _PADDING = (1, 3, 4, 6, 7), 2, 15

    def add_configuration(self, extradata: bytes) -> None:
        has_av1c_header = extradata[:1] == b"\x81"
        self._list_frame_units(extradata[4 * has_av1c_header :])

    def _parse_packet(self, data: bytes) -> None:
        for unit in self._list_frame_units(data):
            self._hasher.update(unit)

    def _list_frame_units(self, data: bytes) -> list[bytes]:
        """Return the OBUs that code frames, and record the others."""
        units, offset = [], 0
        while offset < len(data):
            header = data[offset]
            unit_type, start, end = header >> 3 & 15, offset + 1 + (header >> 2 & 1), len(data)
            if header & 2:  # a LEB128 size follows
                size = 0
                for index, byte in enumerate(data[start : start + 8]):
                    size |= (byte & 0x7F) << 7 * index
                    start += 1
                    if byte < 0x80:
                        break
                end = start + size
            payload, offset = data[start:end], end
            if unit_type in self._FRAME_TYPES and end <= len(data):
                units.append(payload)
            elif unit_type not in (self._TEMPORAL_DELIMITER, self._PADDING) or not is_blank(
                payload.removesuffix(b"\x80")
            ):
                self._opaque.add(f"OBU of type {unit_type}", payload)
        return units


class _JpegParser(BitstreamParser):
    _START_OF_SCAN = 0xDA
    _CODING_MARKERS = (0xC0, 0xC1, 0xC4, 0xDB, 0xDD, _START_OF_SCAN)
    _FORMAT_SEGMENT = re.compile(rb"JFIF\0.{9}|AVI1.{0,10}\0*|\0{4}mjpg.{32}", re.DOTALL)
    _MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # not a stuffed byte or a restart

    def _parse_packet(self, data: bytes) -> None:
        super()._parse_packet(data)
        offset, is_scan = 0, False
        while match := self._MARKER.search(data, offset):
            if not is_scan:
                self._add_padding(data[offset : match.start()])
            marker, offset = data[match.end() - 1], match.end()
            is_scan = marker == self._START_OF_SCAN
            if marker not in (0xD8, 0xD9):  # the start and end of an image have no length
                end = offset + max(int.from_bytes(data[offset : offset + 2]), 2)
                segment, offset = data[offset + 2 : end], end
                if not (marker in self._CODING_MARKERS or self._FORMAT_SEGMENT.fullmatch(segment)):
                    self._add_user_data(segment)
        if not is_scan:
            self._add_padding(data[offset:])

    def _add_padding(self, data: bytes) -> None:
        if not is_blank(data):
            self._opaque.add(USER_DATA, data)


_PARSERS: dict[str, type[BitstreamParser]] = {
    **dict.fromkeys(("h264", "hevc"), _NalParser),
    **dict.fromkeys(("mpeg1video", "mpeg2video", "mpeg4", "vc1"), _StartCodeParser),
    "av1": _Av1Parser,
    "mjpeg": _JpegParser,
}


def create_bitstream_parser(codec: str, opaque: OpaqueData) -> BitstreamParser:
    """Return a parser that adds the auxiliary data of `codec` to `opaque`."""
    default = BitstreamParser if _PLAIN_CODECS.fullmatch(codec) else _UnknownCodecParser
    return _PARSERS.get(codec, default)(codec, opaque)
