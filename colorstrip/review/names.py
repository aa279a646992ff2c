"""How the page names files in addresses, finds them by words, and puts them in order."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from hashlib import blake2b

from colorstrip.model.records import File

# Letters whose stroke or ligature Unicode does not take apart.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "\u2019": "'"}
)
_NUMBER = re.compile("[0-9]+")


def address(file: File) -> str:
    """Names a stored file in a URL. No request ever carries a path."""
    return f"{file.film}-{short_digest(file[:2])}"


def film_of(wanted: str) -> str:
    return wanted.rpartition("-")[0]


def short_digest(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def fold(text: str) -> str:
    """Without case and accents, and the same however its letters were composed."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(each for each in letters if not unicodedata.combining(each)).translate(_PLAIN)


def with_words(search: str) -> Callable[[Iterable[str]], bool]:
    """A test of whether each word of a search is in one of some texts."""
    words = fold(search).split()

    def holds(texts: Iterable[str]) -> bool:
        text = fold("\n".join(texts)) if words else ""
        return all(word in text for word in words)

    return holds


def natural(path: str) -> str:
    """A sort key by which "Ep 2" comes before "Ep 10", and a folder's files stay together."""

    def by_length(number: re.Match[str]) -> str:
        digits = number[0].lstrip("0")
        return f"{len(digits):03}{digits}"

    return _NUMBER.sub(by_length, fold(path)).replace("/", "\0").replace("\\", "\0")
