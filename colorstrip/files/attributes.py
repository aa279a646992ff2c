"""Reads the data that a file system keeps beside a file's bytes."""

import errno
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from colorstrip.files.paths import name_of

RESOURCE_FORK, FINDER_INFO = "com.apple.ResourceFork", "com.apple.FinderInfo"
_UNSUPPORTED = (errno.ENOTSUP, errno.ENOSYS)
_APPLE_DOUBLE_MAGIC = b"\0\5\x16\7"
_RESOURCE_FORK_ENTRY, _FINDER_INFO_ENTRY = 2, 9
_SYSTEM_ENTRIES = (3, 7, 8, *range(10, 16))  # the name, dates and flags on the first file system
_FIRST_SERVER_ENTRY = 1 << 31  # from here on, a file server's own ids
_FINDER_INFO_SIZE = 32
_BLANK_FORK = b"This resource fork intentionally left blank"

if sys.platform == "win32":

    def read_native_attributes(path: str) -> dict[str, bytes]:
        """Return the alternate data streams of a file, by name."""
        import ctypes

        class StreamData(ctypes.Structure):
            _fields_ = (("size", ctypes.c_int64), ("name", ctypes.c_wchar * 296))

        kernel32, stream = ctypes.WinDLL("kernel32", use_last_error=True), StreamData()
        kernel32.FindFirstStreamW.restype = ctypes.c_void_p
        handle = ctypes.c_void_p(kernel32.FindFirstStreamW(path, 0, ctypes.byref(stream), 0))
        if handle.value == ctypes.c_void_p(-1).value:
            # These codes mean "end of file", "not supported" and "invalid parameter".
            if (code := ctypes.get_last_error()) in (38, 50, 87):
                return {}
            raise ctypes.WinError(code)
        names = [stream.name]
        while kernel32.FindNextStreamW(handle, ctypes.byref(stream)):
            names.append(stream.name)
        kernel32.FindClose(handle)
        return {
            name.split(":")[1]: Path(path + name).read_bytes()
            for name in names
            if name != "::$DATA"
        }

else:

    def read_native_attributes(path: str) -> dict[str, bytes]:
        """Return the extended attributes of a file, by name. On macOS they include its fork."""
        import xattr

        attributes = xattr.xattr(os.fsencode(path))
        try:
            return {name: attributes.get(name) for name in attributes.list()}
        except OSError as error:
            # Some rclone mounts give EIO for a file, and "not supported" only for a directory.
            is_ambiguous = error.errno == errno.EIO
            if error.errno in _UNSUPPORTED or (is_ambiguous and _is_unsupported(Path(path).parent)):
                return {}
            raise OSError(error.errno, error.strerror, path) from error

    def _is_unsupported(directory: Path) -> bool:
        import xattr

        try:
            xattr.listxattr(os.fsencode(directory))
        except OSError as error:
            return error.errno in _UNSUPPORTED
        return False


def read_attributes(path: str) -> dict[str, bytes]:
    """Return the native attributes of a file, and those in its AppleDouble files.

    macOS writes an AppleDouble file where a disk has no attributes, and so does a Synology NAS.
    """
    attributes, directory, name = read_native_attributes(path), Path(path).parent, name_of(path)
    companions = f"._{name}", f"@eaDir/{name}@SynoEAStream", f"@eaDir/{name}@SynoResource"
    for companion in companions:
        try:
            data = (directory / companion).read_bytes()
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL):
                continue
            raise
        try:
            attributes |= _parse_apple_double(data)
        except ValueError, struct.error:
            attributes["AppleDouble file"] = data
    return attributes


def _parse_apple_double(data: bytes) -> Iterator[tuple[str, bytes]]:
    if not data.startswith(_APPLE_DOUBLE_MAGIC):
        raise ValueError("not an AppleDouble file")
    for index in range(int.from_bytes(data[24:26])):
        entry_id, start, size = struct.unpack_from(">III", data, 26 + 12 * index)
        entry = data[start : start + size]
        if entry_id == _RESOURCE_FORK_ENTRY:
            yield RESOURCE_FORK, b"" if _BLANK_FORK in entry[:64] else entry
        elif entry_id == _FINDER_INFO_ENTRY:
            yield FINDER_INFO, entry[:_FINDER_INFO_SIZE]
            yield from _parse_attribute_table(data, start + _FINDER_INFO_SIZE + 2, start + size)
        elif entry and entry_id not in _SYSTEM_ENTRIES and entry_id < _FIRST_SERVER_ENTRY:
            yield f"AppleDouble entry {entry_id}", entry


def _parse_attribute_table(data: bytes, start: int, end: int) -> Iterator[tuple[str, bytes]]:
    if not any(data[start:end]):
        return
    if not data.startswith(b"ATTR", start):
        raise ValueError("unknown data after the Finder info")
    offset = start + 36
    for _ in range(int.from_bytes(data[offset - 2 : offset])):
        value_start, value_size, name_size = struct.unpack_from(">IIxxB", data, offset)
        name = data[offset + 11 : offset + 11 + name_size].rstrip(b"\0")
        yield name.decode(errors="replace"), data[value_start : value_start + value_size]
        offset += (11 + name_size + 3) // 4 * 4
