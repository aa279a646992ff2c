"""The results of `check` and `versions` as JSON, as lines and as rows."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from colorstrip.align.segments import length, total, without
from colorstrip.report import words
from colorstrip.report.document import (
    SCHEMA,
    contrast_keys,
    file_keys,
    file_label,
    match_keys,
    problem_list,
    segment_keys,
)
from colorstrip.report.table import entry_row
from colorstrip.report.text import difference_words, how_it_differs, particulars
from colorstrip.results import Check, Difference, Version, Versions

AT_AN_END = 0.5  # seconds
LISTED_PHRASES = 5
_SHAPES = {"16:9": 16 / 9, "4:3": 4 / 3, "1:1": 1.0, "4:5": 0.8, "9:16": 9 / 16}


def check_document(check: Check) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "files": [
            file_keys(each.entry.file)
            | {"verdict": each.verdict, "reason": each.reason, "of": list(map(match_keys, each.of))}
            for each in check.files
        ],
        "errors": problem_list(check.errors),
    }


def check_lines(check: Check) -> Iterator[str]:
    for each in check.files:
        yield f"{each.verdict:<8} {file_label(each.entry.file)}" + f": {each.reason}" * bool(
            each.of
        )
        for match in each.of:
            remarks = how_it_differs(match.edits, match.differences)
            remark = f" (the incoming file: {'; '.join(remarks)})" if remarks else ""
            yield f"{'':9}{match.relation:<9}  {file_label(match.b.file)}{remark}"
    verdicts = Counter(each.verdict for each in check.files)
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in verdicts.most_common())
    yield f"{words.count(len(check.files), 'file')} checked{': ' if counts else ''}{counts}."


def check_rows(check: Check) -> Iterator[dict[str, Any]]:
    """One for each incoming file and stored file that share footage, or else for the file alone."""
    for each in check.files:
        row = entry_row(each.entry) | {"verdict": each.verdict, "note": each.reason}
        for match in each.of:
            yield (
                row
                | file_keys(match.b.file, "other")
                | {
                    "relation": match.relation,
                    "confidence": match.confidence,
                    "edits": "; ".join(match.edits),
                    "differences": "; ".join(map(difference_words, match.differences)),
                }
            )
        if not each.of:
            yield row


def versions_document(found: Versions) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "versions": [
            file_keys(each.entry.file)
            | {"description": describe_version(found, each)}
            | {"copies": [file_keys(copy.file) for copy in each.copies]}
            | contrast_keys(each.edits, each.differences)
            | {"segments": list(map(segment_keys, each.segments))}
            for each in found.versions
        ],
    }


def versions_lines(found: Versions) -> Iterator[str]:
    for number, each in enumerate(found.versions, 1):
        yield f"{number:>2}. {file_label(each.entry.file)}: {describe_version(found, each)}"
        yield f"    {', '.join(particulars(each.entry))}"
        yield from (f"    copy  {file_label(copy.file)}" for copy in each.copies)
    yield versions_summary(found)


def versions_summary(found: Versions) -> str:
    copies = words.count(sum(len(each.copies) for each in found.versions), "copy", "copies")
    return f"{words.count(len(found.versions), 'version')}, with {copies}."


def versions_rows(found: Versions) -> Iterator[dict[str, Any]]:
    for number, each in enumerate(found.versions, 1):
        row = {"group": number, "description": describe_version(found, each)}
        yield entry_row(each.entry) | row | {"relation": "version"}
        yield from (entry_row(copy) | row | {"relation": "copy"} for copy in each.copies)


def describe_version(found: Versions, version: Version) -> str:
    """In a few words, how it differs from the film that was asked about."""
    asked, own = found.versions[0].entry.facts, version.entry.facts
    if version is found.versions[0] or not (asked and own):
        return "the film that you asked about"
    if not version.segments:
        return f"a {own.duration:.0f} s cut of other parts of the same film"
    shape = next(
        (n for n, ratio in _SHAPES.items() if abs(own.width / own.height / ratio - 1) < 0.02), ""
    )
    reshaped = shape and abs(own.width * asked.height / (own.height * asked.width) - 1) > 0.02
    shorter = own.duration < asked.duration - AT_AN_END
    edits = {
        "cut": f"a {own.duration:.0f} s cut-down" if shorter else "another cut",
        "framing": f"reframed to {shape}" if reshaped else "reframed",
        "mirror": "mirrored or turned",
        "speed": "at another speed",
        "grade": "graded differently",
    }
    phrases = [edits[edit] for edit in version.edits]
    phrases += (describe_difference(found, version, each) for each in _telling(version.differences))
    phrases = list(dict.fromkeys(phrases))
    more = len(phrases) - LISTED_PHRASES
    return ", ".join(phrases[:LISTED_PHRASES]) + f" and {more} more" * (more > 0)


def _telling(differences: list[Difference]) -> list[Difference]:
    """Without tags, and without the sound that comes with footage of its own."""
    footage = [each.at for each in differences if each.kind == "footage" and each.at]
    telling = [
        each
        for each in differences
        if each.kind != "metadata"
        and not (
            each.kind == "sound"
            and each.at
            and footage
            and total(without([each.at], footage)) < 2 * AT_AN_END
        )
    ]
    return telling or differences


def describe_difference(found: Versions, version: Version, difference: Difference) -> str:
    asked, own, at = found.versions[0].entry.facts, version.entry.facts, difference.at
    assert asked and own
    if difference.kind in ("sound", "subtitles"):
        mine, theirs = (getattr(facts, difference.kind) for facts in (own, asked))
        languages = ", ".join(sorted(set(mine) - {*theirs, "", "und"}))
        brief = (
            at and length(at) < own.duration / 4 and not languages and "cut" not in version.edits
        )
        where = f" at {words.span(at)}" if at and brief else ""
        return f"{'other ' * bool(theirs)}{difference.kind}{where}" + f" ({languages})" * bool(
            languages
        )
    if not at:
        return f"its own {difference_words(difference)}"
    opens, closes = at[0] < AT_AN_END, at[1] > own.duration - AT_AN_END
    if difference.kind == "overlay":
        return "other text or graphics " + (
            "throughout" if opens and closes else f"at {words.span(at)}"
        )
    added = own.duration > asked.duration + length(at) / 2
    if opens != closes:
        end = "opening" if opens else "ending"
        return f"{'an added' if added else 'another'} {end} of {length(at):.1f} s"
    return f"other footage at {words.span(at)}"
