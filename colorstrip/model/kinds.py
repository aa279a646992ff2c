"""The ways in which a copy can differ from its keep, by the names that users give to `--also`."""

from collections.abc import Iterable
from typing import Literal, get_args

from colorstrip.model.errors import UsageError

type Edit = Literal["cut", "framing", "mirror", "speed", "grade"]
type DifferenceKind = Literal["footage", "overlay", "sound", "subtitles", "stream", "metadata"]
KINDS: tuple[str, ...] = (*get_args(Edit.__value__), *get_args(DifferenceKind.__value__))

# Each follows "it is" or "it has".
EDIT_WORDS = {
    "cut": "another cut",
    "framing": "framed differently",
    "mirror": "mirrored or turned",
    "speed": "at another speed",
    "grade": "graded differently",
}
DIFFERENCE_WORDS = {
    "footage": "footage",
    "overlay": "a patch of picture",
    "sound": "sound",
    "subtitles": "subtitles",
    "stream": "a stream",
    "metadata": "tags",
}


def choose_kinds(names: str | Iterable[str]) -> frozenset[str]:
    """From names, each of which may be several with commas between."""
    lists = [names] if isinstance(names, str) else names
    chosen = {name.strip().lower() for each in lists for name in each.split(",")}
    if unknown := sorted(chosen - set(KINDS)):
        raise UsageError(f"unknown kind {unknown[0]!r}; choose from {', '.join(KINDS)}")
    return frozenset(chosen)


def describe_kinds(kinds: Iterable[str]) -> str:
    """Such as "it is another cut, and has sound that the keeper lacks"."""
    named = set(kinds)
    edits = " and ".join(words for kind, words in EDIT_WORDS.items() if kind in named)
    own = " and ".join(words for kind, words in DIFFERENCE_WORDS.items() if kind in named)
    parts = [edits and f"is {edits}", own and f"has {own} that the keeper lacks"]
    return "it " + ", and ".join(filter(None, parts))
