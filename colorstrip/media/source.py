"""The one file that FFmpeg may read."""

import os

from colorstrip.files.sources import open_source
from colorstrip.runtime.worker import beat

MAX_PASSES = 3  # over a file's bytes; a demuxer that reads more is going round in circles


class Source:
    """Reading through Python tells a failing disk from a bad file, as FFmpeg's codes do not.

    After a system error it plays dead, and keeps the error in `fault`.
    """

    name = ""  # so that the content decides the format, and never the suffix

    def __init__(self, path: str) -> None:
        self._file = open_source(path)
        self.size, self.expect = self._file.size, self._file.expect
        self.fault: OSError | None = None
        self._position = self._bytes_read = 0

    def read(self, count: int) -> bytes:
        if self.fault:
            return b""
        try:
            self._file.seek(self._position)
            data = self._file.read(count)
        except OSError as error:
            self.fault = error
            return b""
        self._position += len(data)
        self._bytes_read += len(data)
        if data and self._bytes_read <= MAX_PASSES * self.size:
            beat()
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        target = offset + (0, self._position, self.size)[whence]
        if not 0 <= target < 1 << 62:
            return -1
        self._position = target
        return target

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._file.close()
