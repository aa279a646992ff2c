"""Findings as HTML: the self-contained report, and the parts that the review page shares."""

import base64
import os
from collections.abc import Iterable
from datetime import datetime
from itertools import batched
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from colorstrip.media.encoding import to_png
from colorstrip.model.records import File
from colorstrip.report import words
from colorstrip.report.cards import TITLES, Card, count_findings, make_cards
from colorstrip.report.document import file_label
from colorstrip.report.text import LISTED_RANGES, particulars, summary
from colorstrip.results import Report
from colorstrip.store import Store

# Files in each section that are drawn with pictures. The rest are listed, so that a report of
# any size stays light enough to open.
PICTURED_ROWS = 1500
FILMS_READ_AT_ONCE = 200  # each comes with its track


class Pictures(NamedTuple):
    """`data:` URLs. An imported strip has no thumbnail."""

    thumbnail: str
    strip: str


def report_html(store: Store, report: Report) -> str:
    cards = make_cards(report)
    sections = {
        kind: _split_by_pictures([card for card in cards if card.kind == kind]) for kind in TITLES
    }
    films = {
        row.entry.file.film for drawn, _ in sections.values() for card in drawn for row in card.rows
    }
    return (
        templates()
        .get_template("report.html")
        .render(
            report=report,
            counts=count_findings(report),
            summary=summary(report),
            sections=sections,
            pictures=load_pictures(store, films),
            written=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        )
    )


def templates(*more_packages: str) -> jinja2.Environment:
    """The templates of the report, and those of other packages that build on them."""
    packages = (*more_packages, "colorstrip.report")
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.filters.update(
        size=words.size,
        span=words.span,
        clock=words.clock,
        percent=words.percent,
        count=words.count,
        particulars=particulars,
        label=file_label,
        name=_name,
        folder=folder_label,
    )
    environment.globals.update(TITLES=TITLES, LISTED_RANGES=LISTED_RANGES)
    return environment


def load_pictures(store: Store, film_ids: Iterable[str]) -> dict[str, Pictures]:
    pictures = {}
    for batch in batched(set(film_ids), FILMS_READ_AT_ONCE):
        for film in store.films(batch).values():
            thumbnail = data_url("jpeg", film.thumbnail) if film.thumbnail else ""
            pictures[film.id] = Pictures(thumbnail, data_url("png", to_png(film.strip[None])))
    return pictures


def _split_by_pictures(cards: list[Card]) -> tuple[list[Card], list[Card]]:
    drawn, listed, room = [], [], PICTURED_ROWS
    for card in cards:
        if len(card.rows) <= room:
            drawn.append(card)
            room -= len(card.rows)
        else:
            listed.append(card)
    return drawn, listed


def data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _printable(value: Any) -> Any:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return words.printable(value) if is_plain_text and not value.isprintable() else value


def _name(file: File) -> str:
    return os.path.split(file.path)[1]


def folder_label(file: File) -> str:
    """With the machine, the catalogue id and whether it is offline."""
    return file_label(file._replace(path=os.path.split(file.path)[0]))
