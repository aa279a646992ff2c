"""What every view needs: the session, the request's values, and the templates."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import jinja2
import msgspec
from flask import abort, current_app, request

from colorstrip.model.records import File
from colorstrip.report.cards import relative_cards
from colorstrip.report.page import load_pictures, templates
from colorstrip.results import Entry
from colorstrip.review.media import troubles
from colorstrip.review.names import address, film_of
from colorstrip.review.session import Session
from colorstrip.review.shelf import Shelf

PAGE = 40  # items in one answer; the page asks for more as it is scrolled


class Window(NamedTuple):
    """A part of a list, and where the parts beside it begin, if there are any."""

    keys: list[str]
    earlier: str = ""  # a value for `until`
    later: str = ""  # a value for `from`


def session() -> Session:
    opened: Session = current_app.extensions["session"]
    return opened


def render(template: str, pictured: Iterable[File] = (), **values: Any) -> str:
    pictures = load_pictures(session().store, (file.film for file in pictured))
    return _templates().get_template(template).render(pictures=pictures, **values)


def choice(name: str, choices: Collection[str]) -> str:
    """The value of a parameter. The first of the choices is the default."""
    value = request.args.get(name) or next(iter(choices))
    return value if value in choices else abort(404, f"There is no {name} {value!r}.")


def body[Body](shape: type[Body]) -> Body:
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except msgspec.DecodeError as error:
        abort(400, f"That request makes no sense: {error}.")


def stored_file(wanted: str) -> File:
    files = session().store.files_of([film_of(wanted)])
    found = next((file for file in files if address(file) == wanted), None)
    return found or abort(404, "That file is no longer in the store.")


def stored_entry(wanted: str) -> Entry:
    file = stored_file(wanted)
    return Entry(file, session().store.facts([file.film]).get(file.film))


def shelf_of(kind: str) -> Shelf:
    """Families are matched when they are first asked for."""
    opened = session()
    if kind != "families":
        with opened.findings.lock:
            return opened.findings.shelf(kind)

    def match() -> Shelf:
        report = opened.library.match(opened.scope.paths, families=True, **opened.scope.rules)
        return Shelf((card for card in relative_cards(report) if card.kind == kind), {})

    return opened.answer(kind, "Looking for families", match)


def window(
    keys: Sequence[str],
    wanted: Callable[[str], bool] = lambda key: True,
    at: str | None = None,
    locate: Callable[[str], int] | None = None,
) -> Window:
    """The wanted keys that the request asks for, or else those around `at`.

    Parts are named by keys and not by numbers, so none is skipped when others stop being wanted.
    """

    def place(key: str) -> int:
        if locate:
            return locate(key)
        return keys.index(key) if key in keys else abort(409, "The list has changed.")

    def take(places: range, count: int) -> list[str]:
        return list(islice(filter(wanted, map(keys.__getitem__, places)), count))

    start, until = request.args.get("from"), request.args.get("until")
    middle = place(edge) if (edge := start or until) else place(at) if at and at in keys else 0
    before = take(range(middle - 1, -1, -1), 0 if start else PAGE + 1)
    after = take(range(middle, len(keys)), 0 if until else PAGE + 1)
    return Window(
        before[:PAGE][::-1] + after[:PAGE],
        before[PAGE - 1] if before[PAGE:] else "",
        after[PAGE] if after[PAGE:] else "",
    )


@cache
def _templates() -> jinja2.Environment:
    environment = templates("colorstrip.review")
    environment.filters.update(address=address, troubles=troubles, date=_date)
    return environment


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
