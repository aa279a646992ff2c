"""Byte-level editors for containers, written independently of the parsers under test."""

import struct
from dataclasses import dataclass, field

import av

TS_PACKET_SIZE = 188
# Bytes between the header of an ISO BMFF box and its first child.
BOX_PREFIX_SIZES = {b"stsd": 8, b"dref": 8, b"avc1": 78, b"hvc1": 78, b"mp4a": 28, b"meta": 4}
PARENT_BOXES = {
    *b"moov trak edts mdia minf dinf stbl udta ilst \xa9too".split(),
    *BOX_PREFIX_SIZES,
}
PARENT_ELEMENTS = {
    bytes.fromhex(element_id)
    for element_id in (
        *("1A45DFA3", "18538067", "1549A966", "1654AE6B", "AE", "E0", "E1", "55B0"),
        *("1F43B675", "A0", "1254C367", "7373", "63C0", "67C8"),
    )
}
# SeekHead, Cues and CRC-32 would be invalid after an edit.
DROPPED_ELEMENTS = {bytes.fromhex(element_id) for element_id in ("114D9B74", "1C53BB6B", "BF")}


@dataclass
class Node:
    """A box, element or chunk: `payload` comes first, then `children`. None marks a leaf."""

    name: bytes
    payload: bytes = b""
    children: list[Node] | None = field(default=None, repr=False)

    def walk(self):
        yield self
        for child in self.children or ():
            yield from child.walk()

    def find(self, name):
        return next(node for node in self.walk() if node.name == name)


def parse_boxes(data):
    nodes = []
    while data:
        size, name = struct.unpack_from(">I4s", data)
        body, data = data[8:size], data[size:]
        prefix_size = BOX_PREFIX_SIZES.get(name, 0) if name in PARENT_BOXES else len(body)
        children = parse_boxes(body[prefix_size:]) if name in PARENT_BOXES else None
        nodes.append(Node(name, body[:prefix_size], children))
    return nodes


def pack_boxes(nodes):
    bodies = ((node.name, node.payload + pack_boxes(node.children or ())) for node in nodes)
    return b"".join(struct.pack(">I", 8 + len(body)) + name + body for name, body in bodies)


def parse_elements(data):
    nodes = []
    while data:
        id_size = 9 - data[0].bit_length()
        length_size = 9 - data[id_size].bit_length()
        start = id_size + length_size
        end = start + int.from_bytes(data[id_size:start]) % (1 << 7 * length_size)
        name, body, data = data[:id_size], data[start:end], data[end:]
        if name in PARENT_ELEMENTS:
            nodes.append(Node(name, b"", parse_elements(body)))
        elif name not in DROPPED_ELEMENTS:
            nodes.append(Node(name, body))
    return nodes


def pack_elements(nodes):
    bodies = ((node.name, node.payload + pack_elements(node.children or ())) for node in nodes)
    return b"".join(name + b"\1" + len(body).to_bytes(7) + body for name, body in bodies)


def parse_chunks(data):
    nodes = []
    while data:
        name, size = struct.unpack_from("<4sI", data)
        body, data = data[8 : 8 + size], data[8 + size + size % 2 :]
        is_list = name in (b"RIFF", b"LIST")
        nodes.append(Node(name, body[:4], parse_chunks(body[4:])) if is_list else Node(name, body))
    return nodes


def pack_chunks(nodes):
    bodies = ((node.name, node.payload + pack_chunks(node.children or ())) for node in nodes)
    return b"".join(
        name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2) for name, body in bodies
    )


CODECS_BY_SUFFIX = {
    ".mp4": (parse_boxes, pack_boxes),
    ".mkv": (parse_elements, pack_elements),
    ".avi": (parse_chunks, pack_chunks),
}


def read_tree(path):
    return Node(b"", b"", CODECS_BY_SUFFIX[path.suffix][0](path.read_bytes()))


def write_tree(path, root):
    path.write_bytes(CODECS_BY_SUFFIX[path.suffix][1](root.children))
    return path


def pack_ts_packet(pid, payload=b"", adaptation_field=b""):
    """Pack one transport packet. `adaptation_field` starts at its flags byte."""
    room = TS_PACKET_SIZE - 4 - len(payload)
    adaptation = bytes([room - 1]) + (adaptation_field or b"\0").ljust(room - 1, b"\xff")
    control = 0x10 * bool(payload) | 0x20 * bool(room)
    return b"\x47" + pid.to_bytes(2) + bytes([control]) + adaptation[:room] + payload


def insert_ts_packet(data, packet_index, packet):
    offset = packet_index * TS_PACKET_SIZE
    return data[:offset] + packet + data[offset:]


def escape_nal_unit(data):
    """Insert emulation prevention bytes."""
    escaped = bytearray()
    for byte in data:
        if escaped[-2:] == b"\0\0" and byte <= 3:
            escaped.append(3)
        escaped.append(byte)
    return bytes(escaped)


def pack_sei(payload_type, payload):
    """Pack an H.264 SEI NAL unit with one message of under 255 bytes."""
    return b"\6" + escape_nal_unit(bytes([payload_type, len(payload)]) + payload + b"\x80")


def rewrite_packets(source, target, edit_packet):
    """Remux `source`, replacing each video packet's bytes with `edit_packet(index, data)`."""
    with av.open(str(source)) as reader, av.open(str(target), "w") as writer:
        streams = [writer.add_stream_from_template(stream) for stream in reader.streams]
        packet_index = 0
        for packet in reader.demux():
            if not packet.size:
                continue
            data = bytes(packet)
            if packet.stream.type == "video":
                data = edit_packet(packet_index, data)
                packet_index += 1
            edited = av.Packet(data)
            for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
                setattr(edited, name, getattr(packet, name))
            edited.stream = streams[packet.stream_index]
            writer.mux(edited)
    return target


def insert_nal_unit(source, target, packet_index, nal_unit):
    """Remux an MP4 `source`, with `nal_unit` at the start of one video packet."""
    prefixed = len(nal_unit).to_bytes(4) + nal_unit
    return rewrite_packets(
        source, target, lambda index, data: prefixed + data if index == packet_index else data
    )
