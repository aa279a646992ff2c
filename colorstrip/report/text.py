"""Findings as lines for a person."""

from collections.abc import Iterator, Sequence

from colorstrip.model.kinds import EDIT_WORDS
from colorstrip.report import words
from colorstrip.report.document import file_label
from colorstrip.results import (
    Copy,
    Coverage,
    Difference,
    Entry,
    Group,
    Match,
    Report,
    Segment,
    Span,
)

LISTED_RANGES = 6  # a cut-down may have dozens; the other formats hold them all


def report_lines(report: Report) -> Iterator[str]:
    for number, group in enumerate(report.groups, 1):
        yield from _group_lines(number, group)
        yield ""
    for match in sorted(report.matches, key=lambda match: match.relation == "family"):
        yield from _match_lines(match)
        yield ""
    for coverage in report.coverage:
        yield f"Found elsewhere: {file_label(coverage.entry.file)}"
        yield f"  {coverage_sentence(coverage)}"
        yield ""
    yield summary(report)


def error_lines(report: Report) -> Iterator[str]:
    for problem in report.errors:
        yield f"Not read: {problem.path}: {problem.reason}"


def find_lines(matches: list[Match]) -> Iterator[str]:
    for match in matches:
        unverified = "" if match.verified else " (unverified: a strip has no footage to compare)"
        verdict = f"{match.relation:<9} {words.percent(match.confidence):>4}"
        yield f"{verdict}  {file_label(match.b.file)}{unverified}"
        lines = how_it_differs(match.edits, match.differences)
        lines += _range_lines(match.segments, "query", "match")
        yield from (f"{'':16}{line}" for line in lines)
    if not matches:
        yield "No matches."


def summary(report: Report) -> str:
    """Such as `2 groups with 3 copies, 1.2 GB to reclaim; 1 clip.`"""
    if report.groups:
        copies = words.count(sum(len(group.copies) for group in report.groups), "copy", "copies")
        space = words.size(sum(group.reclaimable_bytes for group in report.groups))
        parts = [f"{words.count(len(report.groups), 'group')} with {copies}, {space} to reclaim"]
        if unchecked := sum(
            group.reclaimable_bytes - group.proved_bytes for group in report.groups
        ):
            parts[0] += f" ({words.size(unchecked)} of it not yet checked)"
    else:
        parts = ["No duplicates"]
    for relation, noun, plural in (
        ("clip", "clip", ""),
        ("overlap", "overlap", ""),
        ("family", "family match", "family matches"),
    ):
        if number := sum(match.relation == relation for match in report.matches):
            parts.append(words.count(number, noun, plural))
    if report.errors:
        parts.append(f"{words.count(len(report.errors), 'file')} not read")
    return "; ".join(parts) + "."


def particulars(entry: Entry) -> list[str]:
    """What tells copies apart at a glance: picture, length, bytes, sound and capture."""
    facts, size = entry.facts, words.size(entry.file.size)
    if facts is None:
        return ["not decodable", size]
    if facts.kind == "strip":
        return ["imported strip"]
    parts = [f"{facts.width}x{facts.height}", facts.codec, "HDR" if facts.hdr else ""]
    parts += [words.clock(facts.duration) if facts.kind == "video" else "", size]
    parts += dict.fromkeys(map(words.sound_format, facts.sound_formats))
    parts += [
        facts.captured[:10] and f"dated {facts.captured[:10]}",
        facts.place and f"at {facts.place}",
        facts.camera,
    ]
    return [part for part in (*parts, "damaged" if facts.damaged else "") if part]


def copy_remark(copy: Copy) -> str:
    """What is known of a copy beside its keep, in words that claim no more than was seen."""
    parts = how_it_differs(copy.edits, copy.differences)
    if copy.holder:
        parts.append(f"{file_label(copy.holder.entry.file)} holds all of it")
    elif copy.stays:
        parts.append(copy.stays)
    elif copy.proof == "unchecked":
        doubts = [each.time_map.span(at) for each in copy.segments for at in each.unchecked]
        parts.append("not yet checked" + _unchecked(doubts, "; unchecked, as a file is offline: "))
    elif not parts and copy.relation != "identical":
        parts.append("the keep is proved to hold all of it")
    return "; ".join(parts)


def how_it_differs(edits: Sequence[str], differences: Sequence[Difference]) -> list[str]:
    own = list(map(difference_words, differences[:LISTED_RANGES]))
    own += [f"{len(differences) - LISTED_RANGES} more"] * (len(differences) > LISTED_RANGES)
    parts = ", ".join(EDIT_WORDS[edit] for edit in edits), own and f"has its own {', '.join(own)}"
    return [part for part in parts if part]


def difference_words(difference: Difference) -> str:
    return (difference.what or difference.kind) + (
        f" at {words.span(difference.at)}" if difference.at else ""
    )


def coverage_sentence(coverage: Coverage) -> str:
    ranges = ", ".join(map(words.span, coverage.found_nowhere_else))
    rest = f"found nowhere else: {ranges}" if ranges else "it holds nothing of its own"
    return f"{words.percent(coverage.share)} is found elsewhere; {rest}"


def _group_lines(number: int, group: Group) -> Iterator[str]:
    yield f"Group {number}: {words.size(group.reclaimable_bytes)} to reclaim"
    yield from _entry_lines("keep", group.keep, group.reason)
    for copy in group.copies:
        verdict = f"{copy.relation} {words.percent(copy.confidence):>4}"
        yield from _entry_lines(verdict, copy.entry, copy_remark(copy))


def _entry_lines(role: str, entry: Entry, remark: str) -> Iterator[str]:
    yield f"  {role:<14}  {file_label(entry.file)}"
    yield f"{'':18}{', '.join(particulars(entry))}{'; ' if remark else ''}{remark}"


def _match_lines(match: Match) -> Iterator[str]:
    names = ("whole", "clip") if match.relation == "clip" else ("a", "b")
    unverified = "" if match.verified else ", unverified"
    yield f"{match.relation.capitalize()}: {words.percent(match.confidence)}{unverified}"
    for name, entry in zip(names, (match.a, match.b), strict=True):
        yield f"  {name:<{len(names[0])}}  {file_label(entry.file)}"
    yield from (f"  {line}" for line in _range_lines(match.segments, *names))


def _range_lines(segments: list[Segment], a: str, b: str) -> Iterator[str]:
    for segment in segments[:LISTED_RANGES]:
        yield f"{a} {words.span(segment.a)} = {b} {words.span(segment.b)}" + _unchecked(
            segment.unchecked, f"; unchecked in {a}: "
        )
    if len(segments) > LISTED_RANGES:
        yield f"and {words.count(len(segments) - LISTED_RANGES, 'more range')}"


def _unchecked(spans: Sequence[Span], opening: str) -> str:
    more = ", ..." * (len(spans) > LISTED_RANGES)
    return opening + ", ".join(map(words.span, spans[:LISTED_RANGES])) + more if spans else ""
