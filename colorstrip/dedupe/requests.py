"""Checks what a caller asks of a report or a lookup, and that the files it names are there."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from colorstrip.dedupe.report import Request, make_report
from colorstrip.fingerprint.fields import choose_fields
from colorstrip.graph.shortlist import FieldSearch
from colorstrip.model.errors import UsageError
from colorstrip.model.records import File
from colorstrip.results import Report
from colorstrip.scan.tasks import recheck
from colorstrip.store.context import Context

MAX_NEIGHBOURS = 10_000  # Elasticsearch's limit, kept on every store so that they agree


def refined(
    request: Request,
    families: bool,
    min_confidence: float | None,
    fields: Sequence[str] | None,
    thorough: bool,
) -> Request:
    return replace(
        request,
        families=families,
        min_confidence=checked_confidence(min_confidence),
        fields=choose_fields(fields),
        effort="thorough" if thorough else "quick",
    )


def checked_report(context: Context, request: Request) -> Report:
    """Of paths that were just scanned. A copy outside them may have been deleted since it was."""
    report = make_report(context, request)
    if request.roots and recheck(context, _files(report), request.roots):
        return make_report(context, request)
    return report


def field_search(fields: Sequence[str] | None, k: int, num_candidates: int | None) -> FieldSearch:
    if not 1 <= k <= (k if num_candidates is None else num_candidates) <= MAX_NEIGHBOURS:
        raise UsageError(f"k must be from 1 to num-candidates, and that at most {MAX_NEIGHBOURS}")
    return FieldSearch(choose_fields(fields), k, num_candidates)


def page_of(limit: int, offset: int) -> slice:
    if limit < 1 or offset < 0:
        raise UsageError("the limit must be at least 1, and the offset at least 0")
    return slice(offset, offset + limit)


def checked_confidence(confidence: float | None) -> float | None:
    if confidence is not None and not 0 <= confidence <= 1:
        raise UsageError("a confidence runs from 0 to 1")
    return confidence


def listed(patterns: str | Iterable[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def _files(report: Report) -> list[File]:
    entries = [entry for match in report.matches for entry in (match.a, match.b)]
    for group in report.groups:
        entries += group.entries
    return list({entry.file for entry in entries})
