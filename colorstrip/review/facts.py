"""Two files' facts side by side, with the better of each pair marked."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from colorstrip.containment.parameters import has_better_encoding
from colorstrip.model.records import Facts
from colorstrip.quality.merits import SAME_LENGTH_SECONDS, SMOOTHER
from colorstrip.report import words
from colorstrip.report.page import folder_label
from colorstrip.results import Copy, Entry

CLEARLY_MORE = 1.1  # times the pixels or bits


class Line(NamedTuple):
    name: str
    texts: tuple[str, str]
    better: int = 0  # 1 for the first file, -1 for the second

    @property
    def differs(self) -> bool:
        return self.texts[0] != self.texts[1]


def compare_facts(a: Entry, b: Entry, copy: Copy | None) -> list[Line]:
    """`copy` is what is known of `b` as a copy of `a`. Lines that say nothing are left out."""
    lines = list(_film_lines(a, b, copy))
    lines.append(Line("Size", (words.size(a.file.size), words.size(b.file.size))))
    lines.append(Line("Modified", (_date(a), _date(b))))
    lines.append(Line("Folder", (folder_label(a.file), folder_label(b.file))))
    return [line for line in lines if any(line.texts)]


def proof_verdict(copy: Copy) -> tuple[str, str]:
    """Its class for the page, and a few words."""
    if copy.proved_redundant:
        return "proved", "Proved: it can go"
    if copy.proof == "refuted":
        return "stays", "Not all in the keep: it stays"
    if copy.proof == "proved":
        return "stays", "Proved, but it stays"
    if not copy.reclaimable:
        return "stays", "Not proved: it stays"
    return "unchecked", "Not yet proved"


def _film_lines(a: Entry, b: Entry, copy: Copy | None) -> Iterator[Line]:
    if not (a.facts and b.facts and a.facts.kind == b.facts.kind == "video"):
        return
    x, y = a.facts, b.facts

    def line(name: str, text: Callable[[Facts], str], better: int) -> Line:
        return Line(name, (text(x), text(y)), better)

    # More pixels or bits are no merit in a copy that was measured to hold nothing more.
    overruled = bool(copy and (copy.stays or (copy.checked and copy.checked.better)))
    least = -1 if copy is None or overruled else 0
    pixels = _lead(x.width * x.height, y.width * y.height)
    yield line("Picture", _picture, max(pixels or x.hdr - y.hdr, least))
    rates = _lead(x.frame_rate, y.frame_rate, SMOOTHER)
    yield line("Frame rate", lambda each: f"{each.frame_rate:.5g} fps", max(rates, least))
    bits = [8 * each.file.size / max(facts.duration, 0.01) for each, facts in ((a, x), (b, y))]
    texts = [f"{rate / 1e6:.1f} Mb/s" if rate >= 1e6 else f"{rate / 1e3:.0f} kb/s" for rate in bits]
    more_bits = _lead(bits[0], bits[1]) * (x.codec == y.codec)
    yield Line("Bit rate", (texts[0], texts[1]), max(more_bits, least))
    gap = x.duration - y.duration
    longer = (gap > SAME_LENGTH_SECONDS) - (gap < -SAME_LENGTH_SECONDS)
    is_merit = copy is not None and "speed" not in copy.edits
    yield line("Length", lambda each: words.clock(each.duration), longer * is_merit)
    yield line("Sound", _sound, _lead(len(x.sound), len(y.sound), 1) or _better_sound(x, y))
    yield line("Subtitles", _subtitles, _lead(len(x.subtitles), len(y.subtitles), 1))
    more = (set(x.extras) > set(y.extras)) - (set(x.extras) < set(y.extras))
    yield line("Also holds", lambda each: ", ".join(each.extras), more)
    tags = [sum(map(bool, (each.place, each.camera))) for each in (x, y)]
    yield line("Captured", _capture, _lead(tags[0], tags[1], 1))
    if x.damaged or y.damaged:
        yield line(
            "State", lambda each: "damaged" if each.damaged else "whole", y.damaged - x.damaged
        )


def _lead(first: float, second: float, clearly: float = CLEARLY_MORE) -> int:
    return (first > clearly * second) - (second > clearly * first)


def _better_sound(a: Facts, b: Facts) -> int:
    if not (a.sound_formats and b.sound_formats):
        return 0
    x, y = a.sound_formats[0], b.sound_formats[0]
    return _lead(x.channels, y.channels) or has_better_encoding(x, y) - has_better_encoding(y, x)


def _picture(facts: Facts) -> str:
    return f"{facts.width}x{facts.height} {facts.codec}{' HDR' * facts.hdr}"


def _sound(facts: Facts) -> str:
    formats = list(map(words.sound_format, facts.sound_formats)) or ["a track"] * len(facts.sound)
    languages = (f" ({tag})" if tag not in ("", "und") else "" for tag in facts.sound)
    return ", ".join(map("".join, zip(formats, languages, strict=False)))


def _subtitles(facts: Facts) -> str:
    return ", ".join(language or "untagged" for language in facts.subtitles)


def _capture(facts: Facts) -> str:
    return ", ".join(filter(None, (facts.captured[:10], facts.camera, facts.place)))


def _date(entry: Entry) -> str:
    """Some systems refuse to convert a time before 1970, which a file may well carry."""
    since = timedelta(microseconds=entry.file.modified_ns // 1000)
    zone = datetime.now().astimezone().utcoffset() or timedelta()
    return f"{datetime(1970, 1, 1) + since + zone:%Y-%m-%d}"
