"""Oversized and malformed input is read or refused quickly, and nothing is omitted in silence."""

import io
import struct
import tarfile
import zlib

import pytest

from colorstrip import Library
from colorstrip.cli import run
from tests.cleanup.media import film, write


@pytest.fixture(scope="module")
def video_bytes(tmp_path_factory):
    return write(tmp_path_factory.mktemp("video") / "a.mp4", film(1, (96, 54), 10)).read_bytes()


def scan_directory(directory):
    """Return the number of stored videos, and the reason for each error."""
    with Library(directory / "store.db") as library:
        result = library.scan(directory)
    return result.fingerprinted + result.unchanged, [error.reason for error in result.errors]


def test_tar_member_with_an_overlong_path_is_reported(tmp_path, video_bytes):
    with tarfile.open(tmp_path / "a.tar", "w", format=tarfile.PAX_FORMAT) as archive:
        for name in ("d/" * 40_000 + "v.mp4", "later.mp4"):
            member = tarfile.TarInfo(name)
            member.size = len(video_bytes)
            archive.addfile(member, io.BytesIO(video_bytes))
    video_count, [reason] = scan_directory(tmp_path)
    assert video_count == 1 and "80,005 characters is over the limit" in reason


def test_tar_with_an_oversized_header_is_reported(tmp_path):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = b"L", 8 * 10**9
    (tmp_path / "a.tar").write_bytes(header.tobuf(tarfile.GNU_FORMAT) + bytes(10240))
    assert "damaged" in scan_directory(tmp_path)[1][0]


def pack_gif(side, frame_count):
    descriptor = b"\x2c" + struct.pack("<HHHHB", 0, 0, 1, 1, 0)
    frame = b"\x21\xf9\x04\x04\x14\0\0\0" + descriptor + b"\x02\x02\x44\x01\0"
    screen = struct.pack("<HHBBB", side, side, 0x80, 0, 0) + b"\0\0\0\xff\xff\xff"
    return b"GIF89a" + screen + frame * frame_count + b";"


def pack_png(side, frame_count):
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0),
        b"acTL" + struct.pack(">II", frame_count, 0),
        b"fcTL" + struct.pack(">5I2H2B", 0, side, side, 0, 0, 1, 10, 0, 0),
        b"IDAT" + zlib.compress(bytes((side + 1) * side)),
    ]
    for index in range(1, frame_count):
        chunks.append(b"fcTL" + struct.pack(">5I2H2B", 2 * index - 1, 1, 1, 0, 0, 1, 10, 0, 0))
        chunks.append(b"fdAT" + (2 * index).to_bytes(4) + zlib.compress(bytes(2)))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
        for chunk in (*chunks, b"IEND")
    )


@pytest.mark.parametrize(("name", "pack"), [("a.gif", pack_gif), ("a.png", pack_png)])
def test_animation_with_too_many_pixels_is_refused(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(4000, 3000))
    assert "pixels in one animation" in scan_directory(tmp_path)[1][0]


@pytest.mark.parametrize(
    "text", ["exclude = " + "[" * 5000 + "]" * 5000, "a." * 30_000 + "b = 1"], ids=["array", "key"]
)
def test_deeply_nested_settings_are_refused(tmp_path, capsys, text):
    (tmp_path / "settings.toml").write_text(text)
    assert run(["status", "--config", str(tmp_path / "settings.toml")]) == 2
    assert "nested too deeply" in capsys.readouterr().err
