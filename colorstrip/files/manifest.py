"""A catalogue's own ids, from a table as a spreadsheet saves it."""

import csv
import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from colorstrip.files.identity import from_home, stored_path
from colorstrip.files.paths import spelled_path
from colorstrip.files.sources import exists
from colorstrip.files.text import read_text
from colorstrip.files.urls import is_url
from colorstrip.model.errors import ColorstripError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # rows; a title or notes may stand above the header
MAX_MEGABYTES = 500  # a million rows take a fifth of this


def read_manifest(path: str | os.PathLike[str]) -> dict[str, str]:
    """Each file's id, by its stored path. A relative path starts at the manifest's folder."""
    path = from_home(path)
    folder = Path(path).absolute().parent
    ids: dict[str, str] = {}
    try:
        for line, name, catalogue_id in _rows(read_text(Path(path), MAX_MEGABYTES)):
            if ids.setdefault(file := _locate(name, folder), catalogue_id) != catalogue_id:
                raise ValueError(
                    f"line {line} gives {spelled_path(name)} the id {catalogue_id!r}, "
                    f"but an earlier line gave it {ids[file]!r}"
                )
        if ids and not any(map(exists, ids)):
            raise ValueError(f"none of its paths is there, such as {next(iter(ids))}")
    except (OSError, ValueError, csv.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise ColorstripError(f"cannot use the manifest {os.fspath(path)}: {reason}") from error
    return ids


def _rows(text: str) -> Iterator[tuple[int, str, str]]:
    """Line number, path and id. The delimiter is the one with which the header can be read."""
    for delimiter in DELIMITERS:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for row in islice(reader, HEADER_WITHIN):
            header = [cell.strip().casefold() for cell in row]
            if "path" not in header or "id" not in header:
                continue
            if header.count("path") > 1 or header.count("id") > 1:
                raise ValueError("it has more than one 'path' or 'id' column")
            for row in reader:
                if len(row) > len(header) and "".join(row[len(header) :]).strip():
                    raise ValueError(
                        f"line {reader.line_num} has more cells than the header; "
                        f"put quotes around a value that holds {delimiter!r}"
                    )
                cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
                if breaks := (cells.get("path", "") + cells.get("id", "")).count("\n"):
                    raise ValueError(
                        f"line {reader.line_num - breaks} opens a quote and leaves it open"
                    )
                if cells.get("path") and cells.get("id"):
                    yield reader.line_num, cells["path"], cells["id"]
            return
    raise ValueError("it has no 'path' and 'id' columns; save it as CSV with those headings")


def _locate(name: str, folder: Path) -> str:
    """The first reading of `name` that exists: as written, from Windows, or from where we run."""
    if is_url(name):
        return stored_path(name)
    readings = [folder / from_home(name), folder / name.replace("\\", "/"), Path(name)]
    return stored_path(next((path for path in readings if exists(str(path))), readings[0]))
