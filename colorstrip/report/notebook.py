"""Results as a notebook shows them: a short table with thumbnails, and rows for pandas."""

import base64
from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import islice
from typing import Any

from colorstrip.report.words import printable
from colorstrip.results import FileRow, Problem, Shown
from colorstrip.store import Store

SHOWN_ROWS = 12
SHOWN_COLUMNS = (
    *(
        "group",
        "verdict",
        "relation",
        "confidence",
        "score",
        "time",
        "start",
        "end",
        "path",
        "other",
        "redundant",
    ),
    *("description", "edits", "differences", "note"),
)


class Results[Item](list[Item], Shown):
    """A plain list, but for how it is shown."""


class FileRows(Shown):
    """Reads the store anew, a page at a time, whenever it is iterated."""

    def __init__(self, read: Callable[[], Iterator[FileRow]], errors: list[Problem]) -> None:
        self._read, self.errors = read, errors

    def __iter__(self) -> Iterator[FileRow]:
        return self._read()


def shown[Result: Shown](
    store: Store | None, result: Result, rows: Callable[[Result], Iterable[dict[str, Any]]]
) -> Result:
    """`rows` gives its flat records. One with a `film` gets that film's thumbnail.

    Without a store it gets no table.
    """
    vars(result).update(_rows=rows)
    if store is None:
        return result
    first = list(islice(rows(result), SHOWN_ROWS + 1))
    films = store.films({row["film"] for row in first if "film" in row})
    pictures = {id: base64.b64encode(film.thumbnail).decode() for id, film in films.items()}
    columns = [name for name in SHOWN_COLUMNS if any(row.get(name) for row in first)]
    lines = [f"<tr><th></th>{''.join(f'<th>{name}</th>' for name in columns)}</tr>"]
    for row in first[:SHOWN_ROWS]:
        picture = pictures.get(row.get("film", ""))
        image = (
            f'<img height="40" alt="" src="data:image/jpeg;base64,{picture}">' if picture else ""
        )
        cells = "".join(f'<td style="text-align:left">{_text(row.get(n))}</td>' for n in columns)
        lines.append(f"<tr><td>{image}</td>{cells}</tr>")
    more = "<p>There are more; <code>.rows()</code> gives them all.</p>" * (len(first) > SHOWN_ROWS)
    table = f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>{more}'
    vars(result).update(_table=table if first else "<p>Nothing was found.</p>")
    return result


def _text(value: object) -> str:
    return "" if value is None else escape(printable(str(value)))
