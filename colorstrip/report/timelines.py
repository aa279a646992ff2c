"""A timeline as JSON, lines, rows and an edit list."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from pathlib import PurePath
from typing import Any

from colorstrip.files.urls import is_url
from colorstrip.model.errors import ColorstripError, UsageError
from colorstrip.report import words
from colorstrip.report.document import SCHEMA, file_keys, file_label, span_pair
from colorstrip.report.table import entry_row
from colorstrip.results import Showing, Span, Timeline

COLUMNS = (
    "start",
    "end",
    "clock",
    "path",
    "source_start",
    "source_end",
    "confidence",
    "id",
    "host",
)
ADAPTERS = {"edl": "cmx_3600", "otio": "otio_json"}
EDL_RATES = (24, 25, 30, 50, 60)


def parse_start(text: str) -> datetime | time:
    is_time = ":" in text[:3]
    try:
        return (
            time.fromisoformat(text if text[2] == ":" else f"0{text}")
            if is_time
            else datetime.fromisoformat(text)
        )
    except (ValueError, IndexError) as error:
        raise UsageError(f"{text!r} is not a time; write 18:00 or 2027-01-02T18:00:00") from error


def timeline_document(timeline: Timeline) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        **file_keys(timeline.recording.file),
        "entries": [
            {"at": span_pair(each.at), **file_keys(each.entry.file)}
            | {"source": span_pair(each.source), "confidence": each.confidence}
            | ({"clock": [_clock(timeline, end) for end in each.at]} if timeline.start else {})
            for each in timeline.entries
        ],
        "unmatched": list(map(span_pair, timeline.unmatched)),
        "dense": timeline.dense,
    }


def timeline_lines(timeline: Timeline) -> Iterator[str]:
    for at, showing in _in_order(timeline):
        when = f"{_clock(timeline, at[0])}  " * bool(timeline.start) + f"{words.span(at):<19}"
        if showing:
            what = f"{file_label(showing.entry.file)}, {words.span(showing.source)}"
            yield f"{when} {words.percent(showing.confidence):>4}  {what}"
        else:
            yield f"{when}       unmatched"
    yield f"{words.count(len(timeline.entries), 'stretch', 'stretches')} from the library."
    if not timeline.dense:
        yield "The recording is not at hand, so short films may be missing from this list."


def timeline_rows(timeline: Timeline) -> Iterator[dict[str, Any]]:
    """An unmatched stretch has no path."""
    for at, showing in _in_order(timeline):
        row: dict[str, Any] = dict(zip(("start", "end"), span_pair(at), strict=True))
        row["clock"] = _clock(timeline, at[0])
        if showing:
            row |= zip(("source_start", "source_end"), span_pair(showing.source), strict=True)
            row |= entry_row(showing.entry) | {"confidence": showing.confidence}
        yield row


def require_edit_lists() -> Any:
    try:
        import opentimelineio
    except ImportError as error:
        raise ColorstripError(
            'edit lists need an extra; in colorstrip\'s folder, run: pip install ".[edl]"'
        ) from error
    return opentimelineio


def edit_list(timeline: Timeline, form: str) -> str:
    """The library's films at their places, with gaps for what is unmatched."""
    otio, facts = require_edit_lists(), timeline.recording.facts
    rate = min(EDL_RATES, key=lambda each: abs(each - (facts.frame_rate if facts else 25)))

    def frames(first: int, count: int) -> Any:
        return otio.opentime.TimeRange(
            *(otio.opentime.RationalTime(n, rate) for n in (first, count))
        )

    track, done = otio.schema.Track(), 0
    for showing in timeline.entries:
        first, last = (round(end * rate) for end in showing.at)
        if first > done:
            track.append(otio.schema.Gap(source_range=frames(0, first - done)))
        path = PurePath(url := showing.entry.file.path)
        local = path.as_uri() if path.is_absolute() else ""
        track.append(
            otio.schema.Clip(
                words.printable(path.name),
                otio.schema.ExternalReference(url if is_url(url) else local),
                frames(max(round(showing.source[0] * rate), 0), last - first),
            )
        )
        done = last
    name = words.printable(PurePath(timeline.recording.file.path).name)
    return str(otio.adapters.write_to_string(otio.schema.Timeline(name, [track]), ADAPTERS[form]))


def _in_order(timeline: Timeline) -> list[tuple[Span, Showing | None]]:
    stretches: list[tuple[Span, Showing | None]] = [(each.at, each) for each in timeline.entries]
    return sorted(
        [*stretches, *((span, None) for span in timeline.unmatched)], key=lambda each: each[0]
    )


def _clock(timeline: Timeline, seconds: float) -> str | None:
    if timeline.start is None:
        return None
    if isinstance(timeline.start, datetime):
        return (timeline.start + timedelta(seconds=round(seconds))).isoformat()
    return (
        (datetime.combine(datetime.min, timeline.start) + timedelta(seconds=round(seconds)))
        .timetz()
        .isoformat()
    )
