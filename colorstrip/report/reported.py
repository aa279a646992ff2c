"""Which findings an earlier `report --new` has told.

A told member of a group has a note that names the group, so that neither another choice of `keep`
nor a renamed file makes old news new.
"""

import json
from dataclasses import replace
from hashlib import blake2b
from itertools import product

from colorstrip.dedupe.report import Request
from colorstrip.dedupe.requests import checked_report
from colorstrip.files.identity import this_host
from colorstrip.model.notes import News
from colorstrip.model.records import File
from colorstrip.results import Group, Match, Problem, Report
from colorstrip.store import Store
from colorstrip.store.context import Context
from colorstrip.store.decisions import all_decisions
from colorstrip.store.tables import NEWS, REPORTED

MAX_STAND_INS = 30  # copies of a group under which a match may have been told


def news(context: Context, request: Request, errors: list[Problem]) -> Report:
    """What has not been told. If nothing has changed since all was, no report is made."""
    store, asked = context.store, _key(ascii(request), this_host())
    state = _key(store.revision(), ascii(all_decisions(store)))
    last = NEWS.read(store, [asked]).get(asked)
    is_old = last is not None and last.state == state and _are_told(store, last.findings)
    found = Report([], [], [], []) if is_old else checked_report(context, request)
    report = unreported(store, replace(found, errors=errors))
    findings = [*map(_member_keys, report.groups), *([_match_key(each)] for each in report.matches)]
    if found.settled and (now := News(state, findings)) != last and store.film_count():
        NEWS.write(store, {asked: now})
    return report


def unreported(store: Store, report: Report) -> Report:
    """The report without what was told. A group with a new copy is cut down to its new copies."""
    copies_of = {
        group.keep.file: {e.file.film for e in group.entries[:MAX_STAND_INS]}
        for group in report.groups
    }
    aliases = [_match_aliases(match, copies_of) for match in report.matches]
    told = REPORTED.read(store, [*_keys(report), *(key for keys in aliases for key in keys)])
    groups = []
    for group in report.groups:
        name = _group_name(told, group.keep.file)
        copies = [c for c in group.copies if not name or _group_name(told, c.entry.file) != name]
        if copies:
            groups.append(replace(group, copies=copies))
    matches = [
        match
        for match, keys in zip(report.matches, aliases, strict=True)
        if told.keys().isdisjoint(keys)
    ]
    involved = {entry.file.film for match in matches for entry in (match.a, match.b)}
    return Report(
        sorted(groups, key=lambda group: -group.reclaimable_bytes),
        matches,
        [coverage for coverage in report.coverage if coverage.entry.file.film in involved],
        [problem for problem in report.errors if _problem_key(problem) not in told],
        report.settled,
    )


def mark_reported(store: Store, report: Report) -> None:
    told = REPORTED.read(store, [key for g in report.groups for key in _aliases(g.keep.file)])
    notes = dict.fromkeys(_keys(report), "")
    for group in report.groups:
        name = _group_name(told, group.keep.file) or _aliases(group.keep.file)[0]
        notes |= dict.fromkeys(_member_keys(group), name)
    if notes:
        REPORTED.write(store, notes)


def _are_told(store: Store, findings: list[list[str]]) -> bool:
    told = REPORTED.read(store, [key for keys in findings for key in keys])
    return all(keys[0] in told and len(set(map(told.get, keys))) == 1 for keys in findings)


def _keys(report: Report) -> list[str]:
    return [
        *(key for group in report.groups for key in _member_keys(group)),
        *map(_match_key, report.matches),
        *map(_problem_key, report.errors),
    ]


def _member_keys(group: Group) -> list[str]:
    files = [group.keep.file, *(copy.entry.file for copy in group.copies)]
    return [key for file in files for key in _aliases(file)]


def _group_name(told: dict[str, str], file: File) -> str:
    return next((told[key] for key in _aliases(file) if key in told), "")


def _aliases(file: File) -> list[str]:
    """A file is the same one while it keeps its content and either its path or its inode."""
    by_path = _key("path", file.film, file.host, file.path)
    if not file.inode:
        return [by_path]
    return [by_path, _key("inode", file.film, file.host, file.inode, file.modified_ns)]


def _match_key(match: Match) -> str:
    return _key(match.relation, *sorted((match.a.file.film, match.b.file.film)))


def _match_aliases(match: Match, copies_of: dict[File, set[str]]) -> list[str]:
    """Its key as it would be had either side's group another keep."""
    a, b = (copies_of.get(entry.file, {entry.file.film}) for entry in (match.a, match.b))
    return [_key(match.relation, *sorted(films)) for films in product(a, b)]


def _problem_key(problem: Problem) -> str:
    return _key("error", this_host(), *problem)


def _key(*parts: str | int) -> str:
    return blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()
