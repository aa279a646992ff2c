"""Findings as flat rows, and rows as CSV."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from colorstrip.report import words
from colorstrip.report.document import file_keys
from colorstrip.report.text import coverage_sentence, difference_words
from colorstrip.results import Entry, Match, Report, Segment, Span

COLUMNS = (
    *("group", "relation", "confidence", "path", "other", "ranges", "other_ranges"),
    *("differences", "size", "reclaimable_bytes", "width", "height", "duration", "note"),
    *("host", "id", "offline", "other_host", "other_id", "other_offline"),
    *("proof", "edits", "captured", "place", "sound"),
)
_FACTS = ("size", "width", "height", "duration", "host", "id", "offline")
FIND_COLUMNS = (
    "relation",
    "confidence",
    "path",
    "ranges",
    "other_ranges",
    "edits",
    "differences",
    *_FACTS,
)
CHECK_COLUMNS = (
    *("path", "verdict", "note", "other", "relation", "confidence", "edits", "differences"),
    *(*_FACTS[:4], "other_host", "other_id", "other_offline"),
)
VERSION_COLUMNS = ("group", "relation", "path", "description", *_FACTS)
FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(stream: BinaryIO, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """UTF-8 with a byte order mark, without which Excel garbles names."""
    text = codecs.getwriter("utf-8-sig")(stream)
    csv.writer(text).writerow(columns)
    # Quoting all text keeps a name in one cell where the spreadsheet also splits at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def match_rows(matches: Iterable[Match]) -> Iterator[dict[str, Any]]:
    for match in matches:
        yield _pair(match.b, match.a, match.segments) | {
            "relation": match.relation,
            "confidence": round(float(match.confidence), 4),
            "edits": "; ".join(match.edits),
            "differences": "; ".join(map(difference_words, match.differences)),
            "note": "" if match.verified else "unverified",
        }


def hit_rows(hits: Iterable[tuple[Entry, float, float | None]]) -> Iterator[dict[str, Any]]:
    for entry, score, time in hits:
        yield entry_row(entry) | {"score": round(score, 4), "time": time and round(time, 3)}


def report_rows(report: Report) -> Iterator[dict[str, Any]]:
    for number, group in enumerate(report.groups, 1):
        yield entry_row(group.keep) | {"group": number, "relation": "keep", "note": group.reason}
        for copy in group.copies:
            yield _pair(copy.entry, group.keep, copy.segments) | {
                "group": number,
                "relation": copy.relation,
                "confidence": round(float(copy.confidence), 4),
                "differences": "; ".join(map(difference_words, copy.differences)),
                "note": copy.stays,
                "proof": copy.proof,
                "edits": "; ".join(copy.edits),
                "reclaimable_bytes": copy.entry.file.size if copy.reclaimable else 0,
            }
    yield from match_rows(report.matches)
    for coverage in report.coverage:
        yield entry_row(coverage.entry) | {
            "relation": "coverage",
            "note": coverage_sentence(coverage),
        }
    for problem in report.errors:
        yield {"relation": "error", "path": problem.path, "note": problem.reason}


def entry_row(entry: Entry) -> dict[str, Any]:
    row = file_keys(entry.file) | {"size": entry.file.size, "film": entry.file.film}
    if facts := entry.facts:
        row |= {"width": facts.width, "height": facts.height, "duration": round(facts.duration, 3)}
        row |= {"captured": facts.captured, "place": facts.place}
        row["sound"] = "; ".join(map(words.sound_format, facts.sound_formats))
    return row


def _pair(entry: Entry, other: Entry, segments: list[Segment]) -> dict[str, Any]:
    """`other` is side `a` of the segments."""
    return {
        **entry_row(entry),
        **file_keys(other.file, "other"),
        "ranges": _ranges([segment.b for segment in segments]),
        "other_ranges": _ranges([segment.a for segment in segments]),
    }


def _ranges(spans: list[Span]) -> str:
    return "; ".join(map(words.span, spans))


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = words.printable(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
