"""The plan, carrying it out, and putting files back. Nothing here deletes a file."""

from collections.abc import Sequence
from itertools import groupby

import msgspec
from flask import Blueprint, abort, request

from colorstrip.cleanup.results import Move, Resolution, Stay
from colorstrip.model.kinds import choose_kinds
from colorstrip.report.document import file_label
from colorstrip.results import Problem
from colorstrip.review.names import with_words
from colorstrip.review.views.common import body, choice, render, session, stored_file, window

routes = Blueprint("cleaning", __name__)


class _Approved(msgspec.Struct):
    digest: str
    also: list[str] = []


@routes.get("/plan")
def summary() -> str:
    stamp = session().stamp
    return render("plan.html", plan=_plan(), stamp=stamp)


@routes.get("/list/plan")
def plan_lines() -> str:
    plan, holds = _plan(), with_words(request.args.get("q", ""))
    if request.args.get("digest") not in (None, plan.digest):
        abort(409, "The plan has changed.")
    sections: dict[str, Sequence[Move | Stay | Problem]] = {
        "moves": plan.moves,
        "stays": plan.stays,
        "errors": plan.errors,
    }
    show = choice("show", ("all", *sections))
    lines = {
        f"{name}-{number}": line
        for name, section in sections.items()
        if show in ("all", name)
        for number, line in enumerate(section)
    }
    part = window(list(lines), lambda key: holds(_texts(lines[key])))
    shown = [(key.partition("-")[0], lines[key]) for key in part.keys]
    files = [line.file for _, line in shown if not isinstance(line, Problem)]
    return render("plan_lines.html", files, lines=shown, part=part)


@routes.post("/apply")
def apply() -> dict[str, int]:
    approved = body(_Approved)
    return {"task": session().apply(choose_kinds(approved.also), approved.digest)}


@routes.get("/quarantine")
def quarantine() -> str:
    held = sorted(session().library.quarantine(), key=lambda entry: entry.run, reverse=True)
    runs = [(run, list(entries)) for run, entries in groupby(held, lambda entry: entry.run)]
    return render("quarantine.html", runs=runs)


@routes.post("/put-back/<run>")
def put_back(run: str) -> dict[str, int]:
    return {"task": session().put_back(run)}


@routes.post("/prove/<wanted>")
def prove(wanted: str) -> dict[str, int]:
    return {"task": session().prove(stored_file(wanted))}


def _plan() -> Resolution:
    return session().plan(choose_kinds(request.args.get("also") or ()))


def _texts(line: Move | Stay | Problem) -> list[str]:
    if isinstance(line, Problem):
        return list(line)
    keep = line.keep.file if isinstance(line, Move) else line.keep
    return [file_label(line.file), file_label(keep)]
