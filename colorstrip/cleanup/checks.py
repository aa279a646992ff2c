"""Whether files are still what the store says. Each failure is a `RefusedError`."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from colorstrip.cleanup.disk import RefusedError, change_time, require_no_links
from colorstrip.containment.attributes import find_missing_attributes
from colorstrip.files.identity import digest_file, is_unchanged
from colorstrip.files.status import is_member, is_on_disk
from colorstrip.model.errors import UnreadableError
from colorstrip.model.notes import Grounds
from colorstrip.model.records import File


class Verified(NamedTuple):
    """A file whose every byte was read."""

    digest: str
    changed_ns: int  # from before it was read


def require_on_disk(file: File, role: str) -> None:
    """Nothing else is moved, or relied on for a move: what a server holds can go at any time."""
    if not is_on_disk(file):
        where = "inside a tar archive" if is_member(file) else "remote"
        raise RefusedError(f"{role} is {where}, and clean-up is only for files on a disk")


def require_in_place(file: File, role: str, changed_ns: int | None = None) -> os.stat_result:
    """The quick check. `role` starts the message: "it" or "its keeper /v/ad.mov"."""
    require_on_disk(file, role)
    path = Path(file.path)
    try:
        status = path.lstat()
    except FileNotFoundError, NotADirectoryError:
        raise RefusedError(f"{role} is gone or offline") from None
    except OSError as error:
        raise RefusedError(f"{role} cannot be reached: {error.strerror}") from error
    require_no_links(path)
    untouched = changed_ns is None or changed_ns == change_time(path)
    if not (stat.S_ISREG(status.st_mode) and is_unchanged(file, status) and untouched):
        raise RefusedError(f"{role} has changed since it was scanned")
    return status


def require_separate(copy: os.stat_result, keeper: os.stat_result) -> None:
    if copy.st_ino and os.path.samestat(copy, keeper):
        raise RefusedError("it and its keeper are one file")


def require_attributes(primary_path: str, copy_path: str, grounds: Grounds) -> None:
    """Attributes are no part of a file's digest, so they are compared just before each step."""
    is_waived = grounds.discarded or "metadata" in grounds.also
    if not is_waived and (missing := find_missing_attributes(primary_path, copy_path)):
        raise RefusedError(f"the kept file lacks its {missing[0].what}")


def keeper_role(keeper: File) -> str:
    return f"its keeper {keeper.path}"


def verify_files(files: tuple[File, ...]) -> list[Verified | str]:
    """For a worker: a keeper, then the copies that rely on it. Each gets a refusal or passes."""
    results: list[Verified | str] = []
    for file in files:
        role = "it" if results else keeper_role(file)
        try:
            require_in_place(file, role)
            changed_ns = change_time(Path(file.path))
            digest = digest_file(file)
            if file.digest not in ("", digest):
                raise RefusedError(f"{role} has changed since it was scanned")
            results.append(Verified(digest, changed_ns))
        except (UnreadableError, OSError) as error:
            results.append(f"{role} failed its check: {error}")
        except RefusedError as refusal:
            results.append(str(refusal))
    return results


def require_verified(results: list[Verified | str] | UnreadableError, place: int) -> Verified:
    """One file's part of what `verify_files` gave."""
    if isinstance(results, UnreadableError):
        raise RefusedError(f"it or its keeper failed its check: {results}")
    if isinstance(result := results[place], str):
        raise RefusedError(result)
    return result
