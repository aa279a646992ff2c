"""The few things that clean-up does to a file system."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

from colorstrip.files.walk import QUARANTINE


class RefusedError(Exception):
    """One file must be left as it is. The message says why."""


def explain(error: RefusedError | OSError) -> str:
    if isinstance(error, RefusedError):
        return str(error)
    if error.errno == errno.EXDEV:
        return "its quarantine would be on another file system"
    return error.strerror or str(error)


def quarantine_path(path: str, run: str) -> Path:
    """Beside the file: on its own file system, and behind the same permissions."""
    return Path(path).parent / QUARANTINE / run / Path(path).name


def require_no_links(path: Path) -> None:
    if Path(os.path.realpath(path)) != path:
        raise RefusedError(f"{path} leads through a symbolic link to another place")


if sys.platform == "win32":

    def change_time(path: Path) -> int:
        """When anything about a file last changed. Here `st_ctime` is when it was made."""
        import ctypes
        import msvcrt

        basic_info = (ctypes.c_int64 * 5)()  # four times, of which this is the last, and flags
        with path.open("rb") as file:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            ask = ctypes.windll.kernel32.GetFileInformationByHandleEx
            if not ask(handle, 0, basic_info, ctypes.sizeof(basic_info)):
                raise ctypes.WinError()
        return int(basic_info[3])

else:

    def change_time(path: Path) -> int:
        return path.lstat().st_ctime_ns


def sync_path(path: Path) -> None:
    """Flush a file's data, or a directory's entries, to the storage device."""
    if os.name == "nt" and (path.is_dir() or not os.access(path, os.W_OK)):
        return  # Windows flushes only a file that is open for writing
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # there `fsync` leaves the data in the drive's cache
            import fcntl

            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY, errno.EROFS):
            raise  # the other codes say that the file system has nothing to flush
    finally:
        os.close(descriptor)


def remove_empty_quarantine(quarantined: Path) -> None:
    with suppress(OSError):
        quarantined.parent.rmdir()
    with suppress(OSError):
        quarantined.parent.parent.rmdir()


def rename_to_new(source: Path, target: Path) -> None:
    """Renames, or raises `FileExistsError`. It never overwrites and never copies."""
    try:
        os.link(source, target)  # unlike a rename, this fails when the name is taken
    except FileExistsError:
        # A run that ended just after the link leaves two names for one file.
        status = source.lstat()
        if status.st_nlink < 2 or not os.path.samestat(status, target.lstat()):
            raise
    except OSError:  # FAT and many network shares have no hard links
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        source.rename(target)
        return
    source.unlink(missing_ok=True)


def is_one_folder(a: Path, b: Path) -> bool:
    """Whether what is made in `a` appears in `b`. Two mounts of a share agree on little else."""
    marker = f".colorstrip-{os.urandom(6).hex()}.tmp"
    (a / marker).touch(exist_ok=False)
    try:
        return (b / marker).exists()
    finally:
        (a / marker).unlink()
