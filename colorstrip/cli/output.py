"""Where results and messages go, and the exit status that follows them."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import typer

from colorstrip.files.urls import redact
from colorstrip.model.errors import ColorstripError, UsageError
from colorstrip.report.words import printable

if TYPE_CHECKING:
    from colorstrip.model.arrays import Pixels

# The binary files that `-o` may replace: PNG and gzip. Any other may be a video or a store.
REPLACEABLE_SIGNATURES = (b"\x89PNG", b"\x1f\x8b")
# A file with such a name would hold text, which is never what was meant.
UNWRITTEN_SUFFIXES = (".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf", ".xlsx")


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    WRONG_USAGE = 2
    SOME_FILES_FAILED = 3
    DUPLICATES_FOUND = 4
    INTERRUPTED = 130


def say(message: str) -> None:
    """One line on standard error."""
    print(printable(redact(message)), file=sys.stderr)


def finish(problems: Sequence[tuple[str, str]], status: Status | None = None) -> None:
    """List (path, reason) pairs on standard error. Exit with `status`, or 3 if there are any."""
    for path, reason in problems:
        say(f"{path}: {reason}")
    if status or problems:
        raise typer.Exit(status or Status.SOME_FILES_FAILED)


def emit(form: str, destination: str | None, document: Any, lines: Iterable[str]) -> None:
    """Write a result: `document` if the form is JSON, and otherwise `lines`."""
    if form == "json":
        write_json(destination, document)
    else:
        write_lines(destination, lines)


def write_json(destination: str | None, document: Any) -> None:
    # Indenting is several times slower, and only helps a person who reads along.
    indent = 2 if destination is None and sys.stdout.isatty() else None
    with writing(destination) as stream:
        stream.write(json.dumps(document, indent=indent, allow_nan=False).encode() + b"\n")


def write_png(destination: str | None, picture: Pixels) -> None:
    from colorstrip.media.encoding import to_png

    with writing(destination) as stream:
        stream.write(to_png(picture))


def write_lines(destination: str | None, lines: Iterable[str]) -> None:
    """Each line stays one line, and nothing in it can command a terminal."""
    encoding = sys.stdout.encoding if destination is None else "utf-8"
    with writing(destination) as stream:
        for line in lines:
            stream.write(f"{printable(line)}\n".encode(encoding, "backslashreplace"))


@contextmanager
def writing(destination: str | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that is replaced only when the body ends without an error."""
    if destination is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_destination(destination)  # again: the run itself may have made a store there
    try:
        if _is_device(destination):
            with Path(destination).open("ab") as stream:
                yield stream
        else:
            with _replacing(Path(destination).resolve()) as stream:
                yield stream
    except OSError as error:
        raise ColorstripError(f"cannot write {destination}: {error.strerror or error}") from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".colorstrip-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_device(destination: str) -> bool:
    """A pipe, a terminal or the like, which can be written but not replaced."""
    path = Path(destination)
    own_stream = destination.startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
    return own_stream or (path.exists() and not path.is_file())


def check_destination(destination: str | None) -> str | None:
    """Refuse a hopeless or harmful `-o` before the work starts. `-` is standard output."""
    if destination is None or destination == "-":
        return None
    if not destination:
        raise UsageError("the name after -o is empty")
    path = Path(destination := os.path.expanduser(destination))  # noqa: PTH111
    if path.suffix.lower() in UNWRITTEN_SUFFIXES:
        raise UsageError(f"cannot write {path.suffix} files; --help lists the formats")
    if path.is_dir():
        raise ColorstripError(f"cannot write {destination}: it is a folder; name a file")
    if _is_device(destination):
        return destination
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise ColorstripError(f"cannot write {destination}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise ColorstripError(f"cannot write {destination}: the folder is read-only")
    if path.is_file():
        with path.open("rb") as existing:
            start = existing.read(4096)
        if b"\0" in start and not start.startswith(REPLACEABLE_SIGNATURES):
            raise ColorstripError(
                f"will not replace {destination}: it may be a video or a store; name another file"
            )
    return destination
