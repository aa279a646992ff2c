"""Findings as JSON values. Scripts depend on these keys, so they may only be added to."""

from collections.abc import Sequence
from typing import Any

from colorstrip.files.identity import is_ours
from colorstrip.model.records import File
from colorstrip.report.words import sound_format
from colorstrip.results import Copy, Difference, Entry, Group, Match, Problem, Report, Segment, Span

SCHEMA = 1


def file_keys(file: File, role: str = "") -> dict[str, Any]:
    """`path`, with `host`, `id` and `offline` where they apply.

    Under a role such as `keep`, the keys are `keep`, `keep_host`, `keep_id` and `keep_offline`.
    """
    prefix = f"{role}_" if role else ""
    keys: dict[str, Any] = {role or "path": file.path}
    if not is_ours(file):
        keys[f"{prefix}host"] = file.host
    if file.catalogue_id:
        keys[f"{prefix}id"] = file.catalogue_id
    if file.offline:
        keys[f"{prefix}offline"] = True
    return keys


def file_label(file: File) -> str:
    """The same for a person: `nas:/v/ad.mov [A-17] (offline)`."""
    host = "" if is_ours(file) else f"{file.host}:"
    catalogue_id = f" [{file.catalogue_id}]" if file.catalogue_id else ""
    return f"{host}{file.path}{catalogue_id}{' (offline)' if file.offline else ''}"


def report_document(report: Report) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "groups": [_group(group) for group in report.groups],
        "matches": [
            file_keys(match.a.file, "a") | file_keys(match.b.file, "b") | _verdict(match)
            for match in report.matches
        ],
        "coverage": [
            file_keys(coverage.entry.file)
            | {
                "share": round(float(coverage.share), 4),
                "found_nowhere_else": [span_pair(span) for span in coverage.found_nowhere_else],
            }
            for coverage in report.coverage
        ],
        "errors": problem_list(report.errors),
    }


def find_document(matches: list[Match]) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "matches": list(map(match_keys, matches)),
    }


def match_keys(match: Match) -> dict[str, Any]:
    """Of `b`, for one of several matches that have the same `a`."""
    return file_keys(match.b.file) | _verdict(match) | contrast_keys(match.edits, match.differences)


def contrast_keys(edits: Sequence[str], differences: Sequence[Difference]) -> dict[str, Any]:
    return {"edits": list(edits), "differences": list(map(difference_keys, differences))}


def capture_keys(entry: Entry, prefix: str = "") -> dict[str, Any]:
    """When, where and with what it was filmed, and its sound, as far as the file says."""
    if (facts := entry.facts) is None:
        return {}
    keys = {
        "captured": facts.captured,
        "place": facts.place,
        "camera": facts.camera,
        "sound": list(map(sound_format, facts.sound_formats)),
    }
    return {prefix + key: value for key, value in keys.items() if value}


def problem_list(problems: list[Problem]) -> list[dict[str, str]]:
    return [{"path": problem.path, "reason": problem.reason} for problem in problems]


def segment_keys(segment: Segment) -> dict[str, Any]:
    return (
        {
            "a": span_pair(segment.a),
            "b": span_pair(segment.b),
            "transform": [round(float(value), 4) for value in segment.transform],
            "evidence": _rounded(vars(segment.evidence)),
        }
        | ({"fills": list(segment.fills)} if min(segment.fills) < 1 else {})
        | ({"unchecked": list(map(span_pair, segment.unchecked))} if segment.unchecked else {})
    )


def span_pair(span: Span) -> list[float]:
    return [round(float(span[0]), 3), round(float(span[1]), 3)]


def _group(group: Group) -> dict[str, Any]:
    return file_keys(group.keep.file, "keep") | {
        "keep_size": group.keep.file.size,
        "reason": group.reason,
        "reclaimable_bytes": group.reclaimable_bytes,
        "proved_bytes": group.proved_bytes,
        **capture_keys(group.keep, "keep_"),
        "copies": [_copy(copy) for copy in group.copies],
    }


def _copy(copy: Copy) -> dict[str, Any]:
    return {
        **file_keys(copy.entry.file),
        "relation": copy.relation,
        "confidence": round(float(copy.confidence), 4),
        "size": copy.entry.file.size,
        "reclaimable": copy.reclaimable,
        **({"stays": copy.stays} if copy.stays else {}),
        "proof": copy.proof,
        **(file_keys(copy.holder.entry.file, "held_by") if copy.holder else {}),
        **capture_keys(copy.entry),
        **contrast_keys(copy.edits, copy.differences),
        "segments": [segment_keys(segment) for segment in copy.segments],
    }


def difference_keys(difference: Difference) -> dict[str, Any]:
    keys = {
        "kind": difference.kind,
        "at": difference.at and span_pair(difference.at),
        "what": difference.what,
    }
    return {key: value for key, value in keys.items() if value}


def _verdict(match: Match) -> dict[str, Any]:
    return {
        "relation": match.relation,
        "confidence": round(float(match.confidence), 4),
        "verified": match.verified,
        "segments": [segment_keys(segment) for segment in match.segments],
    } | ({"similarity": _rounded(match.similarity)} if match.similarity else {})


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {
        name: value if isinstance(value, int) else round(float(value), 4)
        for name, value in values.items()
    }
