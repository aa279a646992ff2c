"""The rows of `files` in each format, written as they come."""

import json
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, BinaryIO, get_args, get_type_hints

from colorstrip.model.errors import ColorstripError
from colorstrip.report import words
from colorstrip.report.document import SCHEMA
from colorstrip.results import FileRow

ROWS_AT_ONCE = 5000


def file_records(rows: Iterable[FileRow]) -> Iterator[dict[str, Any]]:
    return (row._asdict() for row in rows)


def file_lines(rows: Iterable[FileRow]) -> Iterator[str]:
    files = redundant = space = 0
    for row in rows:
        role = (
            "redundant"
            if row.redundant
            else "keep"
            if row.relation == "keep"
            else "stays" * bool(row.group)
        )
        length = "" if row.duration is None else words.clock(row.duration)
        yield f"{row.group or '':>5}  {role:<9} {words.size(row.size):>9} {length:>9}  {row.path}"
        files, redundant, space = (
            files + 1,
            redundant + row.redundant,
            space + row.redundant * row.size,
        )
    yield f"{words.count(files, 'file')}; {redundant:,} redundant ({words.size(space)})."


def write_json_rows(stream: BinaryIO, rows: Iterable[FileRow], as_lines: bool) -> None:
    stream.write(b"" if as_lines else b'{"schema": %d, "files": [\n' % SCHEMA)
    for number, record in enumerate(file_records(rows)):
        stream.write(b"," * (number > 0 and not as_lines) + json.dumps(record).encode() + b"\n")
    stream.write(b"" if as_lines else b"]}\n")


def require_parquet() -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise ColorstripError(
            'Parquet needs an extra; in colorstrip\'s folder, run: pip install ".[parquet]"'
        ) from error
    return pyarrow


def write_parquet(stream: BinaryIO, rows: Iterable[FileRow]) -> None:
    arrow = require_parquet()
    types = {str: arrow.string(), int: arrow.int64(), float: arrow.float64(), bool: arrow.bool_()}
    hints = get_type_hints(FileRow).items()
    schema = arrow.schema([(name, types[(*get_args(hint), hint)[0]]) for name, hint in hints])
    with arrow.parquet.ParquetWriter(stream, schema) as writer:
        for some in batched(rows, ROWS_AT_ONCE):
            columns = [list(map(_as_utf8, column)) for column in zip(*some, strict=True)]
            writer.write_table(arrow.table(columns, schema=schema))


def _as_utf8(value: Any) -> Any:
    return value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value
