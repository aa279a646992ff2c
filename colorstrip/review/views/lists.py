"""The lists of findings, of files that were not read, and of the library."""

from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import Any

from flask import Blueprint, request

from colorstrip.library import Library
from colorstrip.model.records import File
from colorstrip.report.cards import Card
from colorstrip.report.document import file_label
from colorstrip.results import Entry
from colorstrip.review.names import address, film_of, natural, with_words
from colorstrip.review.shelf import ORDERS
from colorstrip.review.views.common import PAGE, Window, choice, render, session, shelf_of, window
from colorstrip.search.query import MAX_HITS
from colorstrip.search.results import METHODS, ONLY_THE_NEAREST, SAME_SHOT, Hit
from colorstrip.store.decisions import Choices

FILTERS: dict[str, Callable[[Card, Choices], bool]] = {
    "all": lambda card, _: True,
    "undecided": lambda card, choices: not is_decided(card, choices),
    "reclaimable": lambda card, _: card.reclaimable_bytes > 0,
    "versions": lambda card, _: any(row.stays for row in card.rows),
    "identical": lambda card, _: any(row.role == "identical" for row in card.rows),
    "clip": lambda card, _: any(row.role == "clip" for row in card.rows),
    "overlap": lambda card, _: any(row.role == "overlap" for row in card.rows),
}
MAX_CHANGED = 500  # cards that are sent again for a list that is on screen

routes = Blueprint("lists", __name__)


@routes.get("/list/<any(duplicates, shared, families):kind>")
def cards(kind: str) -> str:
    """With `since`, only those that have changed after that revision."""
    shelf, findings = shelf_of(kind), session().findings
    shows, holds = FILTERS[choice("show", FILTERS)], with_words(request.args.get("q", ""))
    with findings.lock:
        choices, revision = findings.choices, findings.revision
        at = shelf.find(request.args["item"]) if request.args.get("item") else None

        def wanted(key: str) -> bool:
            card = shelf.cards[key]
            listed = key == at or (key not in shelf.dissolved and shows(card, choices))
            return listed and holds(file_label(row.entry.file) for row in card.rows)

        if (since := request.args.get("since", type=int)) is None:
            part = window(shelf.in_order(choice("order", ORDERS)), wanted, at)
        else:
            changed = [key for key, when in shelf.changed.items() if when > since]
            part = Window(changed[-MAX_CHANGED:])
        items = [(key, shelf.cards[key], key in shelf.dissolved) for key in part.keys]
    return render(
        "cards.html",
        [card.rows[0].entry.file for _, card, _ in items],
        items=[(*item, is_decided(item[1], choices)) for item in items],
        part=part,
        at=at,
        revision=revision,
    )


def is_decided(card: Card, choices: Choices) -> bool:
    files = (row.entry.file for row in card.rows if card.kind == "duplicates")
    return any(choices.is_chosen(file) or choices.is_discarded(file) for file in files)


@routes.get("/list/errors")
def errors() -> str:
    holds, found = with_words(request.args.get("q", "")), session().findings.report.errors
    problems = {str(n): each for n, each in enumerate(sorted(found, key=lambda p: natural(p.path)))}
    part = window(list(problems), lambda key: holds(problems[key]))
    return render("errors.html", problems=[problems[key] for key in part.keys], part=part)


@routes.route("/list/library", methods=["GET", "POST"])
def library() -> str:
    """All files, or those nearest to `color` or to the picture in the body."""
    opened, holds = session(), with_words(request.args.get("q", ""))
    hits, unsure = _search()
    if hits is None:
        order = choice("order", ("name", "size", "color"))
        files = _ordered_files(opened.library, order, opened.findings.epoch)
    else:
        files = {key: hit.entry.file for key, hit in hits.items()}
    at = request.args.get("item", "")
    if at and at not in files:  # it may have been renamed
        at = next((key for key in files if film_of(key) == film_of(at)), "")
    part = window(list(files), lambda key: holds([file_label(files[key])]), at)
    shown = [files[key] for key in part.keys]
    facts = opened.store.facts({file.film for file in shown})
    tiles = [
        (key, Entry(file, facts.get(file.film)), hits and hits[key])
        for key, file in zip(part.keys, shown, strict=True)
    ]
    warning = ONLY_THE_NEAREST if unsure else ""
    return render("tiles.html", shown, tiles=tiles, part=part, at=at, warning=warning)


def _search() -> tuple[dict[str, Hit] | None, bool]:
    """The hits by address, and whether none of them is sure to be the picture's film."""
    opened, color, picture = session(), request.args.get("color"), request.get_data()
    by, mask = choice("by", METHODS), request.args.get("crop")
    if request.method == "POST":
        limit = PAGE if by in ("frame", "shape") else MAX_HITS  # these open each film's track
        terms: dict[str, Any] = {"image": picture, "by": by, "mask": mask, "limit": limit}
    elif color:
        terms = {"color": color, "limit": MAX_HITS}
    else:
        return None, False
    question = sha256(picture).digest(), color, by, mask
    hits: list[Hit] = opened.answer(question, "Searching", lambda: opened.library.search(**terms))
    if by_frame := terms.get("by") == "frame":  # a time means something only in the film itself
        hits = [hit if hit.score >= SAME_SHOT else hit._replace(time=None) for hit in hits]
    unsure = by_frame and all(hit.score < SAME_SHOT for hit in hits)
    return {address(hit.entry.file): hit for hit in hits}, unsure


@lru_cache(3)
def _ordered_files(opened: Library, order: str, epoch: int) -> dict[str, File]:
    files = [file for file in opened.store.files() if not file.failure]
    files.sort(key=lambda file: natural(file.path))
    if order == "size":
        files.sort(key=lambda file: -file.size)
    elif order == "color":
        films = opened.order_by_color(list({file.film for file in files}))
        places = {film: place for place, film in enumerate(films)}
        files.sort(key=lambda file: places.get(file.film, len(places)))
    return {address(file): file for file in files}
