"""Making decisions, listing them, and taking them back."""

from bisect import bisect_left
from typing import Literal

import msgspec
from flask import Blueprint, abort, request

from colorstrip.model.records import File
from colorstrip.report.document import file_label
from colorstrip.review.names import short_digest, with_words
from colorstrip.review.views.common import body, choice, render, session, stored_file, window
from colorstrip.store.decisions import Decision

FAR_FUTURE = 1e11  # seconds since 1970

routes = Blueprint("deciding", __name__)


class _Asked(msgspec.Struct):
    action: Literal["keep", "discard", "spare", "distinct"]
    file: str
    other: str = ""


@routes.post("/decisions")
def decide() -> dict[str, int]:
    asked, opened = body(_Asked), session()
    file = stored_file(asked.file)
    if asked.action != "distinct":
        actions = {"keep": opened.keep, "discard": opened.discard, "spare": opened.spare}
        return {"number": actions[asked.action](file)}
    if asked.other == asked.file:
        abort(400, "Name two different files.")
    return {"number": opened.distinct(file, stored_file(asked.other))}


@routes.post("/undo/<int:number>")
def undo(number: int) -> dict[str, int]:
    return {"number": session().undo(number)}


@routes.post("/take-back/<key>")
def take_back(key: str) -> dict[str, int]:
    decision = _decisions().get(key) or abort(404, "That decision is no longer there.")
    return {"number": session().take_back(decision)}


@routes.get("/list/decisions")
def decisions() -> str:
    made, holds = _decisions(), with_words(request.args.get("q", ""))
    kind, keys = choice("show", ("all", "keep", "discard", "distinct", "protect")), sorted(made)

    def wanted(key: str) -> bool:
        return kind in ("all", made[key].kind) and holds(map(" ".join, made[key].places))

    part = window(keys, wanted, locate=lambda key: bisect_left(keys, key))
    films = {film for key in part.keys for film in made[key].films}
    stored = {file[:2]: file for file in session().store.files_of(films)}
    lines = [
        (key, made[key], [_shown(each, stored) for each in made[key].places]) for key in part.keys
    ]
    return render("decisions.html", stored.values(), lines=lines, part=part)


def _decisions() -> dict[str, Decision]:
    """By keys that sort the newest first, so that a list can go on from one that has gone."""
    return {
        f"{FAR_FUTURE - (each.when or 0):016.3f}-{short_digest((each.kind, each.key))}": each
        for each in session().library.decisions()
    }


def _shown(place: tuple[str, str], stored: dict[tuple[str, str], File]) -> tuple[str, File | None]:
    host, path = place
    file = stored.get(place)
    return file_label(file or File(host, path, "", 0, 0)) if host else path, file
