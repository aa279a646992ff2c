"""Names, sizes and times as people read them."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` reads this file, and must not wait for NumPy
    from colorstrip.model.records import SoundFormat

# Control characters, line separators, direction overrides, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with whatever could move a cursor, break a line or fail to encode spelled out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def size(byte_count: float) -> str:
    """Such as `512 B` and `1.4 GB`, in powers of 1000."""
    if byte_count < 1000:
        return f"{byte_count:.0f} B"
    for unit in ("kB", "MB", "GB", "TB", "PB"):  # noqa: B007
        byte_count /= 1000
        if byte_count < 999.95:
            break
    return f"{byte_count:.1f} {unit}"


def clock(seconds: float) -> str:
    """Such as `0:07.5` and `1:02:03.0`."""
    minutes, tenths = divmod(max(round(seconds * 10), 0), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"


def span(times: tuple[float, float]) -> str:
    return f"{clock(times[0])}-{clock(times[1])}"


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as `1 file` and `1,200 copies`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Rounded down, so that only certainty reads `100%`."""
    return f"{int(share * 100 + 1e-6)}%"


def sound_format(form: SoundFormat) -> str:
    """Such as `aac stereo 128 kb/s`."""
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(
        form.channels, f"{form.channels} channels"
    )
    rate = f" {form.bit_rate / 1000:.0f} kb/s" if form.bit_rate and not form.lossless else ""
    return f"{form.codec} {layout}{rate}"
