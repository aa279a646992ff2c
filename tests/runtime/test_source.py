import ast
import io
import tokenize

import pytest

from colorstrip.runtime.source import ROOT, source_digest, strip_documentation

MODULE = b'''"""Module."""

LIMIT = 3  # frames


def count_frames(text):
    """Count them."""
    # A comment.
    return text.count("  # ") + LIMIT
'''


def list_tokens(source, skip_documentation=False):
    """Return the text of each token of code, by Python's own parser and tokenizer."""
    docstring_lines = set()
    for node in ast.walk(ast.parse(source)) if skip_documentation else ():
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            docstring_lines.update(range(node.body[0].lineno, node.body[0].end_lineno + 1))
    return [
        token.string
        for token in tokenize.tokenize(io.BytesIO(source).readline)
        if token.string.strip()
        and token.start[0] not in docstring_lines
        and not (skip_documentation and token.type == tokenize.COMMENT)
    ]


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        (b"Module.", b"Another\nmodule.", True),
        (b'    """Count them."""\n', b"", True),
        (b"  # frames", b"", True),
        (b"    # A comment.\n", b"\n    # It's \"quoted.\n    # Twice.\n", True),
        (b"\n", b"\r\n", True),
        (b"= 3", b"= 4", False),
        (b'"  # "', b'"  # x"', False),
    ],
)
def test_only_an_edit_of_code_changes_the_stripped_source(old, new, is_same):
    assert (strip_documentation(MODULE.replace(old, new)) == strip_documentation(MODULE)) == is_same


def test_stripping_removes_exactly_the_documentation_of_every_module():
    for path in ROOT.rglob("*.py"):
        source = path.read_bytes()
        assert list_tokens(strip_documentation(source)) == list_tokens(source, True), path


def test_unknown_package_is_an_error():
    with pytest.raises(ValueError, match="'renamed'"):
        source_digest(("renamed",))
