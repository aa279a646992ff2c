"""Synthetic files with data where cameras put it, following ExifTool's tag tables.

Each builder writes `own.*`, which has the data, and `plain.*`, which lacks it, to `directory`.
`source` is an H.264 MP4 file.
"""

import shutil
import struct

import av

from tests.cleanup.media import film, remux
from tests.containment.editing import (
    Node,
    insert_nal_unit,
    insert_ts_packet,
    pack_sei,
    pack_ts_packet,
    read_tree,
    rewrite_packets,
    write_tree,
)

NMEA = b"$GPRMC,122640.00,A,5130.00000,N,00007.00000,W,30.0,90.0,130920,,,A*00\r\n"
MDPM_UUID = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66")


def encode_video(path, codec, pixel_format="yuv420p", **options):
    frames = film(1, (160, 96), seconds=3)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options, width=160, height=96)
        stream.codec_context.pix_fmt, stream.codec_context.bit_rate = pixel_format, 600_000
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format=pixel_format)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def build_gps_block_in_mdat(source, directory):
    """Novatek dashcams write `freeGPS ` blocks between the samples."""
    root = read_tree(shutil.copy(source, directory / "plain.mp4"))
    root.find(b"mdat").payload += (struct.pack(">I", 4096) + b"freeGPS " + NMEA).ljust(4096, b"\0")
    write_tree(directory / "own.mp4", root)


def build_unregistered_pid(source, directory):
    """Some dashcams write GPS records to PID 0x300, and do not list it in the PMT."""
    data = remux(source, directory / "plain.ts").read_bytes()
    (directory / "own.ts").write_bytes(insert_ts_packet(data, 20, pack_ts_packet(0x300, NMEA)))


def build_mdpm_sei(source, directory):
    """AVCHD camcorders write the date and position to SEI. `plain` has only the first record."""
    first = pack_sei(5, MDPM_UUID + b"MDPM\x01\x18\x02\x20\x19\x07")
    later = pack_sei(5, MDPM_UUID + b"MDPM\x01\xb2\x01\x33\x01\x1e")
    plain = insert_nal_unit(source, directory / "plain.mp4", 0, first)
    insert_nal_unit(plain, directory / "own.mp4", 30, later)


def build_junk_chunk(_source, directory):
    """Pentax, Olympus and Casio cameras write their maker notes to an AVI `JUNK` chunk."""
    root = read_tree(encode_video(directory / "plain.avi", "mpeg4"))
    root.find(b"LIST").children.append(Node(b"JUNK", b"PENTDigital Camera\0Optio RZ18\0" + NMEA))
    write_tree(directory / "own.avi", root)


def build_stream_data_chunk(_source, directory):
    """Canon and Fujifilm cameras write EXIF to an AVI `strd` chunk."""
    root = read_tree(encode_video(directory / "plain.avi", "mpeg4"))
    stream_list = next(node for node in root.walk() if node.payload == b"strl")
    stream_list.children.append(Node(b"strd", b"AVIF\0\0\0\0FUJIFILM\x002009:07:04 10:00:00\0"))
    write_tree(directory / "own.avi", root)


def build_jpeg_app_segment(_source, directory):
    """Motion JPEG cameras write EXIF to an APP1 segment of a frame."""
    original = encode_video(directory.parent / "mjpeg.mov", "mjpeg", "yuvj420p")
    segment = b"\xff\xe1" + struct.pack(">H", 2 + len(NMEA)) + NMEA
    rewrite_packets(original, directory / "plain.mov", lambda _, data: data)
    rewrite_packets(
        original,
        directory / "own.mov",
        lambda index, data: data[:2] + segment + data[2:] if index == 30 else data,
    )


def build_skip_box(source, directory):
    """Canon cameras and 70mai dashcams write their records to a `skip` box."""
    root = read_tree(shutil.copy(source, directory / "plain.mp4"))
    root.find(b"moov").children.append(Node(b"skip", b"\0\0\0\x20CNMNCanon PowerShot SX280 HS"))
    write_tree(directory / "own.mp4", root)


def build_xml_in_meta(source, directory):
    """Sony cameras write their NonRealTimeMeta document to an `xml ` box inside `meta`."""
    root = read_tree(shutil.copy(source, directory / "plain.mp4"))
    document = b'\0\0\0\0<NonRealTimeMeta><Device modelName="ILCE-7S"/></NonRealTimeMeta>'
    root.find(b"meta").children.append(Node(b"xml ", document))
    write_tree(directory / "own.mp4", root)


BUILDERS = [
    build_gps_block_in_mdat,
    build_unregistered_pid,
    build_mdpm_sei,
    build_junk_chunk,
    build_stream_data_chunk,
    build_jpeg_app_segment,
    build_skip_box,
    build_xml_in_meta,
]
