"""One card with its players, and the footage and frames that they show."""

from typing import Annotated, Any

import msgspec
from flask import Blueprint, Response, abort, request

from colorstrip.model.records import Facts, File
from colorstrip.quality.alignment import time_map_of
from colorstrip.report.cards import SEEN, Card, Range, Row, timeline_card, versions_card
from colorstrip.report.words import printable
from colorstrip.results import Entry
from colorstrip.review import media
from colorstrip.review.differences import Look, find_difference
from colorstrip.review.facts import compare_facts, proof_verdict
from colorstrip.review.names import address
from colorstrip.review.views.common import body, render, session, shelf_of, stored_entry

_Seconds = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]
_Factor = Annotated[float, msgspec.Meta(ge=-20, le=20)]

routes = Blueprint("details", __name__)


class _Near(msgspec.Struct):
    head: tuple[_Seconds, _Seconds]
    own: tuple[_Seconds, _Seconds]
    transform: Annotated[tuple[_Factor, ...], msgspec.Meta(min_length=6, max_length=6)]


class _LookRequest(msgspec.Struct):
    head: str
    copy: str
    span: tuple[_Seconds, _Seconds]
    near: _Near | None = None
    kind: str = ""


@routes.get("/detail/<any(duplicates, shared, families):kind>/<wanted>")
def finding(kind: str, wanted: str) -> str:
    findings = session().findings
    settled, shelf = findings.settled, shelf_of(kind)
    with findings.lock:
        key = shelf.find(wanted) or abort(404, "That finding is no longer there.")
        card, dissolved = shelf.cards[key], key in shelf.dissolved
    return _detail(card, dissolved, settled)


@routes.get("/detail/library/<wanted>")
def film(wanted: str) -> str:
    return _detail(Card("film", [Row(stored_entry(wanted), "film")]))


@routes.get("/detail/<any(versions, timeline):view>/<wanted>")
def view_of_film(view: str, wanted: str) -> str:
    opened, entry = session(), stored_entry(wanted)
    path, library = entry.file.path, opened.library
    # A stored fingerprint stands in for a file that is away, but not for one that is another now.
    if (reason := media.why_unplayable(entry)) and media.absence(entry.file) in ("", "changed"):
        abort(404, reason)
    if view == "versions":
        doing, make = "Looking for versions", lambda: versions_card(library.versions(path))
    else:
        doing, make = "Making the timeline", lambda: timeline_card(library.timeline(path))
    return _detail(opened.answer((view, wanted), doing, make))


@routes.get("/media/<wanted>")
def original(wanted: str) -> Response:
    return media.send_original(_playable(wanted)[0])


@routes.get("/media/<wanted>/<int:number>")
def preview(wanted: str, number: int) -> Response:
    return media.send_preview(session().decoders, *_playable(wanted), number)


@routes.get("/still/<wanted>")
def still(wanted: str) -> Response:
    return media.send_still(
        session().decoders, *_playable(wanted), request.args.get("time", 0.0, float)
    )


@routes.post("/look")
def look() -> dict[str, Any]:
    """Two frames that show a difference, or that belong together."""
    asked = body(_LookRequest)
    head, copy = (Entry(*_playable(each)) for each in (asked.head, asked.copy))
    near = Range(asked.near.head, asked.near.own, asked.near.transform) if asked.near else None
    job = Look(head, copy, near, asked.span, asked.kind)
    return session().decoders.run(find_difference, job, head.file, copy.file)._asdict()


def _playable(wanted: str) -> tuple[File, Facts]:
    entry = stored_entry(wanted)
    if (reason := media.why_unplayable(entry)) or entry.facts is None:
        abort(404, reason)
    return entry.file, entry.facts


def _detail(card: Card, dissolved: bool = False, settled: int = 0) -> str:
    head = card.rows[0].entry
    return render(
        "detail.html",
        [row.entry.file for row in card.rows],
        card=card,
        dissolved=dissolved,
        settled=settled,
        films=[_for_the_script(card, row) for row in card.rows],
        facts=[compare_facts(head, row.entry, row.copy) for row in card.rows],
        piece_seconds=media.PIECE_SECONDS,
    )


def _for_the_script(card: Card, row: Row) -> dict[str, Any]:
    file, facts, choices = row.entry.file, row.entry.facts, session().findings.choices
    grouped = card.kind == "duplicates"
    # A recording may show one film several times.
    showing = f"@{row.ranges[0].head[0]:.0f}" if row.role == "showing" else ""
    return {
        "id": address(file) + showing,
        "address": address(file),
        "duration": row.duration,
        "size": (facts.width, facts.height) if facts else (16, 9),
        "frameRate": (facts and facts.frame_rate) or 25,
        "sparse": bool(facts and facts.plan == "key"),
        "ranges": [
            each._asdict() | time_map_of(each.head, each.own)._asdict() for each in row.ranges
        ],
        "own": row.own,
        "sights": [
            {"kind": kind, "caption": printable(caption), "at": at, "seen": kind in SEEN}
            for kind, caption, at in row.sights
        ],
        "unplayable": media.why_unplayable(row.entry),
        "remark": printable(row.remark),
        "verdict": row.copy and proof_verdict(row.copy),
        "checkable": bool(row.copy and row.copy.proof == "unchecked" and not row.copy.holder),
        "pinned": bool(row.copy and row.copy.pinned),
        "chosen": grouped and choices.is_chosen(file),
        "going": grouped and choices.is_discarded(file),
    }
