"""What `--hardware` says of a scan."""

from collections import Counter


def describe_decoders(films: Counter[str]) -> str:
    """`films` counts by the kind of GPU decoder, with "" for software."""
    if not films:
        return "no file needed decoding, so no hardware decoder was tried"
    if not any(films):
        return "found no hardware decoder that works on these files, and decoded them in software"
    uses = (f"{kind or 'software'} for {number:,}" for kind, number in films.most_common())
    return f"decoders used: {', '.join(uses)} of {films.total():,} files"
