"""A file with data that FFmpeg does not show never moves for a file without it."""

import os
import shutil
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from colorstrip.containment.accounting import OpaqueData
from colorstrip.containment.inventory import read_inventory
from tests.cleanup.media import film, remux, voice, write
from tests.containment import cameras
from tests.containment.cameras import NMEA, encode_video
from tests.containment.editing import (
    Node,
    escape_nal_unit,
    insert_nal_unit,
    insert_ts_packet,
    pack_boxes,
    pack_sei,
    pack_ts_packet,
    read_tree,
    write_tree,
)
from tests.programs import lacking

VARIANT_COUNT = 48  # of each container; COLORSTRIP_TEST_SEED gives other variants
# Inserting before these would invalidate the offsets in an index.
MEDIA_NODES = (b"mdat", b"movi")
PACKET_NODES = (b"\xa3", b"\xa1", b"00dc")


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except AttributeError, OSError:
        lacking("a file system with Linux extended attributes")


def build_free_box(source, directory):
    """A dashcam's GPS log."""
    log = pack_boxes([Node(b"cprt", b"Pittasoft Co., Ltd."), Node(b"gps ", NMEA * 4)])
    (directory / "own.mp4").write_bytes(source.read_bytes() + pack_boxes([Node(b"free", log)]))
    remux(source, directory / "plain.mp4")


def build_data_track(source, directory):
    """Sony's per-frame `rtmd` track, which FFmpeg exposes as a timecode tag."""
    rng = np.random.default_rng(0)
    with av.open(str(source)) as reader, av.open(str(directory / "own.mp4"), "w") as writer:
        video = writer.add_stream_from_template(reader.streams[0])
        data = writer.add_data_stream("bin_data")
        data.time_base = Fraction(1, 25)
        for index, packet in enumerate(filter(lambda packet: packet.size, reader.demux())):
            packet.stream = video
            sample = av.Packet(bytes(13) + bytes([1, 0, 0, 0, 0]) + rng.bytes(46))
            sample.stream, sample.time_base = data, Fraction(1, 25)
            sample.pts, sample.dts, sample.duration = index, index, 1
            writer.mux([packet, sample])
    own = directory / "own.mp4"
    own.write_bytes(own.read_bytes().replace(b"gpmd", b"rtmd").replace(b"GoPro MET", b"Handler  "))
    with av.open(str(own)) as container:
        timecode = container.streams.data[0].metadata["timecode"]
    remux(source, directory / "plain.mov", {"timecode": timecode})


def create_chapter(uid, seconds, title, *children):
    display = Node(b"\x80", b"", [Node(b"\x85", title)])
    fields = Node(b"\x73\xc4", bytes([uid])), Node(b"\x91", (seconds * 10**9).to_bytes(8))
    return Node(b"\xb6", b"", [*fields, display, *children])


def write_editions(source, directory, own_editions):
    root = read_tree(remux(source, directory / "plain.mkv"))
    chapters = Node(b"\x10\x43\xa7\x70")
    root.find(b"\x18\x53\x80\x67").children.insert(2, chapters)
    for name, editions in (("plain", [[create_chapter(1, 0, b"Act 1")]]), ("own", own_editions)):
        chapters.children = [Node(b"\x45\xb9", b"", atoms) for atoms in editions]
        write_tree(directory / f"{name}.mkv", root)


def build_second_edition(source, directory):
    editions = [[create_chapter(1, 0, b"Act 1")], [create_chapter(2, 0, b"Theatrical")]]
    write_editions(source, directory, editions)


def build_nested_chapter(source, directory):
    nested = create_chapter(2, 1, b"Scene")
    write_editions(source, directory, [[create_chapter(1, 0, b"Act 1", nested)]])


def build_dolby_vision_record(source, directory):
    root = read_tree(shutil.copy(source, directory / "plain.mp4"))
    record = bytes([1, 0]) + struct.pack(">H", 9 << 9 | 3 << 3 | 0b101) + bytes([0x20]) + bytes(19)
    root.find(b"avc1").children.append(Node(b"dvvC", record))
    write_tree(directory / "own.mp4", root)


def build_trailer(source, directory):
    data = remux(source, directory / "plain.ts").read_bytes()
    (directory / "own.ts").write_bytes(data + NMEA * 500)


def build_extended_attribute(source, directory):
    os.utime(shutil.copy(source, directory / "plain.mp4"), (1e9, 1e9))
    set_attribute(shutil.copy(source, directory / "own.mp4"), "user.xdg.tags", b"wedding,keep")


def pack_apple_double(name, value):
    """Pack Finder info and one attribute, as macOS does on a disk without attributes."""
    entry = struct.pack(">IIHB", 160, len(value), 0, len(name) + 1) + name + b"\0"
    table = (bytes(34) + b"ATTR" + bytes(30) + b"\0\1" + entry).ljust(122, b"\0") + value
    return b"\0\5\x16\7" + bytes(20) + b"\0\1" + struct.pack(">III", 9, 38, len(table)) + table


def build_apple_double_file(source, directory):
    os.utime(shutil.copy(source, directory / "plain.mp4"), (1e9, 1e9))
    shutil.copy(source, directory / "own.mp4")
    tags = pack_apple_double(b"com.apple.metadata:_kMDItemUserTags", b"wedding")
    (directory / "._own.mp4").write_bytes(tags)
    (directory / "._plain.mp4").write_bytes(pack_apple_double(b"com.apple.quarantine", b"0083"))


BUILDERS = [
    build_free_box,
    build_data_track,
    build_second_edition,
    build_nested_chapter,
    build_dolby_vision_record,
    build_trailer,
    build_extended_attribute,
    build_apple_double_file,
    *cameras.BUILDERS,
]


@pytest.mark.parametrize("build", BUILDERS)
def test_file_with_hidden_data_stays_and_the_plain_file_can_move(source, videos, list_moves, build):
    build(source, videos)
    [own], [plain] = videos.glob("own.*"), videos.glob("plain.*")
    assert own.name not in list_moves()
    assert list_moves(primary=plain) == []
    assert list_moves(primary=plain, also="metadata,stream") == [own.name]
    assert list_moves(primary=own) == [plain.name]


def test_attributes_that_the_system_writes_do_not_keep_a_copy(source, videos, list_moves):
    primary = shutil.copy(source, videos / "primary.mp4")
    set_attribute(shutil.copy(source, videos / "copy.mp4"), "user.xdg.origin.url", b"https://x")
    assert list_moves(primary=primary) == ["copy.mp4"]


def insert_node(base, target, rng):
    """Add a node with a new or an existing name anywhere in the tree, or lengthen a leaf."""
    root, data = read_tree(base), rng.bytes(rng.integers(25, 200))
    nodes = list(root.walk())
    parent = nodes[rng.integers(len(nodes))]
    if parent.children is None and parent.name not in (*PACKET_NODES, b"ftyp", b"free"):
        parent.payload += data
        return write_tree(target, root)
    parents = [node for node in nodes if node.children is not None]
    parent = parents[rng.integers(len(parents))]
    if base.suffix == ".mkv":
        names = [b"\xec", bytes([rng.integers(0x40, 0x7F)]) + rng.bytes(1)]
    else:
        names = [b"JUNK" if base.suffix == ".avi" else b"free", rng.bytes(4)]
    siblings = parent.children or nodes[1:]
    names.append(siblings[rng.integers(len(siblings))].name)
    has_media = any(node.name in MEDIA_NODES for node in parent.children)
    is_append_only = has_media or parent.payload in MEDIA_NODES or parent is root
    index = len(parent.children) if is_append_only else rng.integers(len(parent.children) + 1)
    parent.children.insert(index, Node(names[rng.integers(3)], data))
    return write_tree(target, root)


def insert_transport_packet(base, target, rng):
    data, payload = base.read_bytes(), rng.bytes(rng.integers(16, 170))
    packets = (
        pack_ts_packet(int(rng.integers(0x1001, 0x1FFF)), payload),
        pack_ts_packet(int(rng.choice([0, 0x11, 0x1000, 0x1FFF])), payload),
        pack_ts_packet(0x1FFF, adaptation_field=bytes([2, len(payload)]) + payload),
    )
    packet_index = rng.integers(3, len(data) // 188)
    target.write_bytes(insert_ts_packet(data, packet_index, packets[rng.integers(3)]))


def insert_random_nal_unit(base, target, rng):
    payload = rng.bytes(rng.integers(25, 200))
    if rng.integers(3):
        unit = bytes([rng.integers(1, 32) | 0x60]) + escape_nal_unit(payload) + b"\x80"
    else:
        unit = pack_sei(int(rng.choice([0, 1, 3, 4, 5, 6, 45, 200])), payload)
    insert_nal_unit(base, target, rng.integers(75), unit)


def append_trailer(base, target, rng):
    target.write_bytes(base.read_bytes() + rng.bytes(int(2 ** rng.uniform(1, 12))))


def add_attribute(base, target, rng):
    name = f"user.{rng.bytes(4).hex()}"
    set_attribute(shutil.copy(base, target), name, rng.bytes(rng.integers(1, 200)))


def write_base_file(source, path):
    if path.suffix in (".avi", ".mpg", ".wmv"):
        codec = {".avi": "mpeg4", ".mpg": "mpeg2video", ".wmv": "wmv2"}[path.suffix]
        return encode_video(path, codec)
    remux(source, path)
    return write_tree(path, read_tree(path)) if path.suffix == ".mkv" else path


@pytest.mark.parametrize(
    ("suffix", "insertions"),
    [
        (".mp4", [insert_node] * 6 + [append_trailer, add_attribute]),
        (".mkv", [insert_node] * 6 + [append_trailer, add_attribute]),
        (".avi", [insert_node] * 6 + [append_trailer, add_attribute]),
        (".ts", [insert_transport_packet] * 3 + [append_trailer]),
        (".mov", [insert_random_nal_unit]),
        (".flv", [append_trailer]),
        (".mpg", [append_trailer]),
        (".wmv", [append_trailer]),
    ],
)
def test_file_with_random_bytes_anywhere_never_moves(
    library, source, videos, list_moves, suffix, insertions
):
    rng = np.random.default_rng([int(os.environ.get("COLORSTRIP_TEST_SEED", 0)), *suffix.encode()])
    primary = write_base_file(source, videos / f"primary{suffix}")
    shutil.copy(primary, videos / f"control{suffix}")
    variant_count = 3 if insertions == [append_trailer] else VARIANT_COUNT
    for index in range(variant_count):
        insertions[index % len(insertions)](primary, videos / f"variant{index}{suffix}", rng)
    assert list_moves(primary=primary) == [f"control{suffix}"]
    assert len(library.match().groups[0].copies) > variant_count * 0.7  # the rest are unreadable


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx265", {"x265-params": "log-level=none", "preset": "ultrafast"}),
        ("a.m2ts", "libx264", {"x264-params": "nal-hrd=cbr:vbv-maxrate=600:vbv-bufsize=600"}),
        ("a.webm", "libvpx-vp9", {"deadline": "realtime"}),
        ("a.mkv", "libsvtav1", {"preset": "12"}),
        ("a.vob", "mpeg2video", {}),
        ("a.flv", "flv", {}),
        ("a.wmv", "wmv2", {}),
        ("a.avi", "mpeg4", {}),
        ("a.h264", "libx264", {}),
    ],
)
def test_every_byte_of_an_ordinary_file_is_explained(tmp_path, name, codec, options):
    inventory = read_inventory(str(encode_video(tmp_path / name, codec, **options)))
    assert (inventory.opaque.find_missing_from(OpaqueData()), inventory.is_damaged) == (
        set(),
        False,
    )


def test_container_without_a_parser_keeps_the_copy(source, videos, get_stay_reason, list_moves):
    primary = shutil.copy(source, videos / "primary.mp4")
    copy = remux(source, videos / "copy.nut")
    assert list_moves(primary=primary) == []
    assert "a stream" in get_stay_reason(copy)


def shorten_edit_list(path, track_index, milliseconds):
    root = read_tree(path)
    edit_list = [node for node in root.walk() if node.name == b"elst"][track_index]
    duration = int.from_bytes(edit_list.payload[8:12]) - milliseconds
    edit_list.payload = edit_list.payload[:8] + duration.to_bytes(4) + edit_list.payload[12:]
    write_tree(path, root)


@pytest.mark.parametrize(("hidden_milliseconds", "is_moved"), [(100, True), (1500, False)])
def test_edit_list_may_hide_only_audio_padding(videos, list_moves, hidden_milliseconds, is_moved):
    samples = np.pad(voice(1, 3), (0, 16 * hidden_milliseconds))
    samples[48_000:] = voice(2, 3)[: 16 * hidden_milliseconds] * (not is_moved)
    frames = film(1, (160, 96), seconds=3)
    primary = write(videos / "primary.mp4", frames, 15, sounds=[voice(1, 3)])
    copy = write(videos / "copy.mp4", frames, 25, sounds=[samples])
    shorten_edit_list(copy, 1, hidden_milliseconds)
    assert list_moves(primary=primary) == ["copy.mp4"] * is_moved
