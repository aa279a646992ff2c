"""Derives a version from the code itself, so that nobody can forget to raise a number."""

import hashlib
import re
from functools import cache
from pathlib import Path

EVERY_PACKAGE = ("",)
ROOT = Path(__file__).parents[1]
# Every command computes a version at start-up, and `ast` or `tokenize` would take too long.
# A test checks this pattern against `ast` on every module.
_LEXEME = re.compile(
    rb'\n *"""(?s:.*?)"""'  # a docstring
    rb'|("""(?s:.*?)"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\'[^\'\\\n]*(?:\\.[^\'\\\n]*)*\')'  # a string
    rb"|\n *(?:#.*)?(?=\n)|  +#.*"  # a line without code, or a comment after code
)


def strip_documentation(source: bytes) -> bytes:
    """Remove the docstrings, comments and blank lines from formatted Python source."""
    return _LEXEME.sub(rb"\1", b"\n" + source.replace(b"\r\n", b"\n"))


@cache
def source_digest(packages: tuple[str, ...] = EVERY_PACKAGE) -> str:
    """Return a digest of the code in `packages` and their subpackages, without documentation."""
    digest = hashlib.sha256()
    for package in packages:
        if not (paths := sorted((ROOT / package).rglob("*.py"), key=Path.as_posix)):
            raise ValueError(f"packages names {package!r}, which has no modules in {ROOT}")
        for path in paths:
            digest.update(_hash_module(path))
    return digest.hexdigest()[:12]


@cache
def _hash_module(path: Path) -> bytes:
    return hashlib.sha256(strip_documentation(path.read_bytes())).digest()
