"""Checks what a caller says about which copies stay, and makes the scan that goes before a plan."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from colorstrip.cleanup import tasks
from colorstrip.cleanup.listing import settle_standings
from colorstrip.cleanup.plan import SURE_ENOUGH, Rules
from colorstrip.cleanup.results import Resolution
from colorstrip.dedupe.report import Request
from colorstrip.dedupe.requests import checked_confidence
from colorstrip.files.identity import Paths, stored_paths
from colorstrip.files.walk import Exclusions
from colorstrip.model.errors import UsageError
from colorstrip.model.kinds import KINDS, choose_kinds
from colorstrip.model.selection import Floor, KeepRule, check_keep_rule
from colorstrip.results import Problem, ScanResult
from colorstrip.scan.intake import Options
from colorstrip.scan.tasks import scan_paths
from colorstrip.store.context import Context
from colorstrip.store.protocol import Store


def make_request(
    store: Store, paths: Paths, prefer: Paths, keep: KeepRule, floor: Floor
) -> Request:
    for path in (preferred := stored_paths(prefer)):
        tasks.require_known(store, path)
    return Request(stored_paths(paths), prefer=preferred, keep=check_keep_rule(keep), floor=floor)


def make_rules(
    roots: Sequence[str],
    exclude: Sequence[str],
    also: str | Iterable[str],
    versions: bool,
    identical_only: bool,
    link: bool,
    min_confidence: float | None,
) -> Rules:
    sure_enough = checked_confidence(min_confidence)
    kinds = frozenset(KINDS) if versions else choose_kinds(also)
    if kinds and (identical_only or link):
        raise UsageError("--identical-only and --link take no further kinds")
    sure_enough = SURE_ENOUGH if sure_enough is None else sure_enough
    return Rules(roots, Exclusions(exclude), kinds, identical_only, link, sure_enough)


def scan_and_resolve(
    context: Context,
    request: Request,
    paths: Sequence[str],
    exclude: Sequence[str],
    rules: Rules,
    apply: bool,
    on_start: Callable[[Resolution], None] | None,
    expect: str | None,
) -> Resolution:
    request = replace(request, effort="none" if rules.identical_only or rules.link else "thorough")
    scanned = _scan(context, request, paths, exclude)
    return tasks.resolve(context, request, rules, scanned, apply, on_start, expect)


def scan_and_prove(
    context: Context, request: Request, paths: Sequence[str], exclude: Iterable[str]
) -> tuple[Request, list[Problem]]:
    """Gives the request that `listing.file_rows` can now answer, and what could not be read."""
    scanned = _scan(context, request, paths, exclude)
    request = replace(request, effort="thorough", roots=scanned.roots if scanned else request.roots)
    settle_standings(context, request)
    return request, scanned.errors if scanned else []


def _scan(
    context: Context, request: Request, paths: Sequence[str], exclude: Iterable[str]
) -> ScanResult | None:
    return scan_paths(context, paths, Options(floor=request.floor), exclude) if paths else None
