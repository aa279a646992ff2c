"""One row for each stored file, with what a default clean-up would make of it.

Working that out takes a report. Its outcome is stored, so that listing an unchanged library again
reads only a page of files at a time.
"""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from colorstrip.cleanup.plan import Rules, make_plan
from colorstrip.dedupe.report import Request, make_report
from colorstrip.files.identity import is_at_hand, is_ours, levels, this_host
from colorstrip.model.records import Facts, File
from colorstrip.results import FileRow
from colorstrip.scan.presence import place
from colorstrip.store.context import Context
from colorstrip.store.decisions import all_decisions
from colorstrip.store.notes import Notes
from colorstrip.store.protocol import Store
from colorstrip.store.tables import MATCHING, SYMLINKS

FILES_AT_ONCE = 2000
_STATE = "state"  # a key that is no place: its note has, as its `note`, a digest of what was listed


class Standing(NamedTuple):
    """A file's place in its group."""

    group: int
    keep: File | None = None  # for a redundant file, the one that holds it
    redundant: bool = False
    relation: str = ""
    confidence: float | None = None
    kinds: str = ""
    note: str = ""


STANDINGS = Notes[Standing](
    "standing",
    Standing,
    (
        *MATCHING,
        "graph",
        "media",
        "containment",
        "quality",
        "dedupe",
        "cleanup",
        "files",
    ),
)


def settle_standings(context: Context, request: Request) -> None:
    store, state = context.store, _state(context.store, request)
    if (known := STANDINGS.read(store, [_STATE])) and known[_STATE].note == state:
        return
    groups = make_report(context, request).groups
    plan = make_plan(store, groups, Rules(request.roots))
    moves = {move.file[:2]: move for move in plan.moves}
    reasons = {stay.file[:2]: stay.reason for stay in plan.stays}
    standings = {}
    for number, group in enumerate(groups, 1):
        keep = group.keep.file
        standings[place(*keep[:2])] = Standing(number, keep, relation="keep", note=group.reason)
        for copy in group.copies:
            where = copy.entry.file[:2]
            standings[place(*where)] = Standing(
                number,
                moves[where].keep.file if where in moves else keep,
                where in moves,
                copy.relation,
                copy.confidence,
                ",".join(copy.kinds),
                reasons.get(where, ""),
            )
    for kind in store.note_kinds():
        if kind.startswith(STANDINGS.name):
            store.drop_notes(kind, [_STATE])
            store.drop_notes(kind, list(store.notes(kind)))
    STANDINGS.write(store, standings)
    # What could not be read just now may be settled by the next run. An empty store is not made.
    unread = any(
        copy.reclaimable
        and not copy.proved_redundant
        and _are_online(group.keep.file, copy.entry.file)
        for group in groups
        for copy in group.copies
    )
    if not (unread or plan.errors) and next(store.file_pages(1), None):
        STANDINGS.write(store, {_STATE: Standing(0, note=state)})


def _are_online(*files: File) -> bool:
    return all(is_ours(file) and not file.offline for file in files)


def file_rows(store: Store, request: Request) -> Iterator[FileRow]:
    roots, floor = set(request.roots), request.floor
    for page in store.file_pages(FILES_AT_ONCE):
        if roots:
            page = [f for f in page if is_ours(f) and roots.intersection(levels(f.path))]
        facts = store.facts({file.film for file in page})
        standings = STANDINGS.read(store, [place(*file[:2]) for file in page])
        for file in page:
            known = facts.get(file.film)
            if file.size >= floor.size and not (known and known.duration < floor.seconds):
                yield _row(file, known, standings.get(place(*file[:2])))


def _row(file: File, facts: Facts | None, standing: Standing | None) -> FileRow:
    keep = standing and standing.keep
    return FileRow(
        path=file.path,
        id=file.catalogue_id or None,
        group=standing.group if standing else None,
        keep=keep.path if keep else None,
        redundant=bool(
            standing and standing.redundant and keep and is_at_hand(keep) and is_at_hand(file)
        ),
        relation=standing.relation if standing else None,
        confidence=standing.confidence if standing else None,
        kinds=(standing and standing.kinds) or None,
        note=file.failure or (standing and standing.note) or None,
        size=file.size,
        duration=round(facts.duration, 3) if facts else None,
        width=facts.width if facts else None,
        height=facts.height if facts else None,
        frame_rate=round(facts.frame_rate, 3) if facts else None,
        codec=facts.codec if facts else None,
        hdr=facts.hdr if facts else None,
        sound_tracks=len(facts.sound) if facts else None,
        subtitle_tracks=len(facts.subtitles) if facts else None,
        captured=(facts and facts.captured) or None,
        place=(facts and facts.place) or None,
        camera=(facts and facts.camera) or None,
        damaged=facts.damaged if facts else None,
        host=file.host,
        offline=file.offline,
        film=file.film,
    )


def _state(store: Store, request: Request) -> str:
    """A digest of all that the standings rest on. The order of the files does not count."""
    decisions = all_decisions(store), sorted(SYMLINKS.read(store).items())
    files = sum(_number(file) for page in store.file_pages(FILES_AT_ONCE) for file in page)
    return f"{_number((this_host(), request, decisions, files)):x}"


def _number(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(value).encode(), digest_size=16).digest())
