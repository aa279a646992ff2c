"""Text files as editors and spreadsheets save them."""

from pathlib import Path

ENCODINGS = ["utf-8", "windows-1252"]  # in this order, for a file without a byte-order mark


def read_text(path: Path, max_megabytes: int) -> str:
    """Raises `ValueError` for a larger file."""
    from bs4.dammit import UnicodeDammit

    with path.open("rb") as file:
        content = file.read(max_megabytes * 10**6 + 1)
    if len(content) > max_megabytes * 10**6:
        raise ValueError(f"it is over the limit of {max_megabytes} MB")
    return (content and UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup) or ""
