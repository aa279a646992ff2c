"""Whether a library already has some incoming files. Nothing is stored."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import NamedTuple

from colorstrip.containment.attributes import find_missing_attributes
from colorstrip.containment.location import LocationRules, is_local
from colorstrip.dedupe.grouping import UNPROVEN_TWIN
from colorstrip.dedupe.relatives import Relative, Relatives
from colorstrip.files.identity import (
    digest_file,
    inode_of,
    is_ours,
    is_unchanged,
    levels,
    stored_paths,
    this_host,
)
from colorstrip.files.links import may_be_two_views
from colorstrip.model.errors import ColorstripError, UnreadableError, UsageError
from colorstrip.model.kinds import describe_kinds
from colorstrip.model.records import File, Film
from colorstrip.model.selection import Floor
from colorstrip.quality.contrast import Contrast
from colorstrip.quality.measurements import Video
from colorstrip.results import Arrival, Check, Entry, Match, Problem, Verdict
from colorstrip.runtime.progress import progress_bar
from colorstrip.scan.presence import Absence, Presence
from colorstrip.scan.scratch import is_scanned, scanned_apart
from colorstrip.store.context import Context

_DAMAGED = "it is damaged or incomplete, so not all of it can be read"
_UNAVAILABLE = "that file is missing, offline or on another machine"


def check(
    context: Context,
    paths: Sequence[str],
    against: Sequence[str],
    exclude: Sequence[str],
    floor: Floor,
) -> Check:
    if both := set(stored_paths(paths)) & set(stored_paths(against)):
        raise UsageError(f"{min(both)} cannot be checked against itself; use 'colorstrip report'")
    with ExitStack() as stack:
        incoming, scanned = stack.enter_context(scanned_apart(context, paths, exclude, floor))
        errors, roots = scanned.errors, stored_paths(against)
        if against and not is_scanned(context.store, roots, exclude):
            context, theirs = stack.enter_context(scanned_apart(context, against, exclude, floor))
            errors, roots = errors + theirs.errors, theirs.roots
        elif not next(context.store.file_pages(1), None):
            # Every file would be "new", and a mistyped store must not let them all in.
            raise ColorstripError(
                f"the store {context.store.location} holds no films; scan the library first, or "
                "name its folder with --against"
            )
        sides = set(scanned.roots), set(roots)
        judge = _Judge(replace(context, progress=False), _create_locator(context, *sides))
        files = [f for f in incoming.store.files() if not f.failure and f.size >= floor.size]
        files = [file for file in files if _nearest(file, *sides) != "library"]
        arrivals = []
        with progress_bar(context.progress and len(files) > 1, "Checking", len(files), "") as bar:
            for file in files:
                film = incoming.store.films([file.film])[file.film]
                if film.facts.kind == "video" and film.facts.duration >= floor.seconds:
                    arrivals.append(judge(file, film))
                bar.advance(1)
        errors = errors + [
            Problem(arrival.entry.file.path, arrival.reason)
            for arrival in arrivals
            if arrival.verdict in ("damaged", "unverified")
        ]
        return Check(arrivals, errors)


def _create_locator(
    context: Context, incoming: Collection[str], against: Collection[str]
) -> Callable[[File], File | None]:
    """Return a function that gives a stored file's present record, or None if it does not count.

    Incoming files do not count, or two equal ones would each be held by the other. A file whose
    presence cannot be confirmed is marked offline.
    """
    presence = Presence(context.store, this_host())

    def locate(file: File) -> File | None:
        if not is_ours(file):
            if not (local := _find_at_same_path(file)):
                return None if against else file._replace(offline=True)
            file = local
        if _nearest(file, incoming, against) != ("library" if against else None):
            return None
        status = presence.look(file)
        if isinstance(status, Absence):
            return None if status is Absence.DELETED else file._replace(offline=True)
        return file._replace(offline=False) if is_unchanged(file, status) else None

    return locate


def _find_at_same_path(file: File) -> File | None:
    """Return another host's file as a local one, if this machine has it at the same path.

    That is the case in a container, which has a new host name at each start.
    """
    with suppress(OSError):
        if is_unchanged(file, status := os.lstat(file.path)):
            return file._replace(
                host=this_host(), inode=inode_of(status), changed_ns=status.st_ctime_ns, digest=""
            )
    return None


def _nearest(file: File, incoming: Collection[str], against: Collection[str]) -> str | None:
    """Which side a file is on, where the paths of one may lie inside those of the other."""
    above = [level for level in levels(file.path) if level in incoming or level in against]
    return None if not above else "library" if max(above, key=len) in against else "incoming"


class _Finding(NamedTuple):
    verdict: Verdict
    reason: str
    reference: Entry | None = None  # the library's file that decided it


class _Judge:
    def __init__(self, context: Context, locate: Callable[[File], File | None]) -> None:
        self._context, self._locate = context, locate
        self._locations = LocationRules(context.store)

    def __call__(self, file: File, film: Film) -> Arrival:
        relatives, video = Relatives(self._context), Video(file, film.facts)
        found = relatives.of(file, film, partial(self._locate_outside_trash, file))
        twins = [m for each in found if each.video.file.film == film.id for m in each.matches]
        twins = [self._by_bytes(file, match) for match in twins]
        others = [each for each in found if each.video.file.film != film.id]
        verdict, reason, reference = self._find_verdict(relatives, video, twins, others)
        if (
            verdict == "held"
            and reference
            and (finding := _compare_attributes(reference.file, file))
        ):
            verdict, reason, _ = finding
        described = relatives.contrasts([(each.video, video) for each in others], "none")
        matches = twins + [
            replace(match, edits=contrast.edits, differences=contrast.differences)
            for each, contrast in zip(others, described, strict=True)
            for match in each.matches
        ]
        matches.sort(key=lambda match: reference is None or match.b.file != reference.file)
        return Arrival(Entry(file, film.facts), verdict, reason, matches)

    def _locate_outside_trash(self, incoming: File, stored: File) -> File | None:
        own, shared = map(self._locations.find_transient_locations, (stored.path, incoming.path))
        return None if any(location.is_trash for location in own - shared) else self._locate(stored)

    def _find_verdict(
        self, relatives: Relatives, video: Video, twins: list[Match], others: list[Relative]
    ) -> _Finding:
        """`twins` have the film id of `video`, and `others` share footage with it."""
        if identical := [match.b for match in twins if match.relation == "identical"]:
            return _Finding("held", "it has the same bytes", identical[0])
        if video.facts.damaged:
            return _Finding("damaged", _DAMAGED)
        copies = sorted(
            (relative for relative in others if relative.link.relation == "duplicate"),
            key=lambda relative: (
                abs(relative.video.facts.duration - video.facts.duration) > 0.5,
                -relative.video.file.size,
            ),
        )
        finding = self._weigh(relatives, video, copies) if copies else None
        if finding and finding.verdict in ("held", "damaged"):
            return finding
        for twin in twins:
            if twin.b.file.offline:
                return _create_unverified(twin.b, _UNAVAILABLE)
            if may_be_two_views(video.file, twin.b.file):
                return _create_unverified(twin.b, "they may be one file, seen through two mounts")
        if finding:
            return finding
        if twins:
            return _Finding(
                "version", "some of its bytes differ from the library's copy", twins[0].b
            )
        if others:
            return _Finding("part", "it shares only some footage", others[0].matches[0].b)
        return _Finding("new", "it shares no footage")

    def _by_bytes(self, file: File, match: Match) -> Match:
        """Large files with one film id agree only in the bytes that were sampled."""
        pair = file, match.b.file
        if not (match.b.file.offline or may_be_two_views(*pair)):
            unread = [member for member in pair if not member.digest]
            digests = dict(self._context.pool.run(digest_file, unread))
            if any(isinstance(digest, UnreadableError) for digest in digests.values()):
                match = replace(match, b=replace(match.b, file=pair[1]._replace(offline=True)))
            elif (file.digest or digests[file]) == (pair[1].digest or digests[pair[1]]):
                return replace(match, relation="identical", confidence=1.0)
        return replace(match, relation="duplicate", confidence=UNPROVEN_TWIN)

    def _weigh(self, relatives: Relatives, video: Video, copies: list[Relative]) -> _Finding:
        guesses = relatives.contrasts([(each.video, video) for each in copies], "none")
        unedited = [each for each, guess in zip(copies, guesses, strict=True) if not guess.edits]
        tried: list[tuple[Relative, Contrast]] = []
        for some in batched(unedited or copies, self._context.pool.jobs):
            found = relatives.contrasts(
                [(each.video, video) for each in some], "thorough", "until refuted"
            )
            tried += zip(some, found, strict=True)
            for each, contrast in tried:
                # A stored proof outlasts the file that it was made from.
                if contrast.is_held and not each.video.file.offline:
                    relatives.contrasts([(other.video, video) for other in copies], "quick")
                    reason = "the library is proved to hold all of it"
                    return _Finding("held", reason, Entry(*each.video))
        for relative, contrast in tried:
            if contrast.proof and contrast.proof.damaged[1]:
                return _Finding("damaged", _DAMAGED)
            if cause := _describe_failure(relative.video, contrast):
                return _create_unverified(Entry(*relative.video), cause)
        lesser = [each for each, contrast in tried if _may_hold(video, each.video, contrast)]
        for some in batched(lesser, self._context.pool.jobs):
            found = relatives.contrasts(
                [(video, each.video) for each in some], "thorough", "until refuted"
            )
            for each, contrast in zip(some, found, strict=True):
                if contrast.is_held:
                    reason = "it holds all of the library's copy, and more"
                    return _Finding("better", reason, Entry(*each.video))
        closest, contrast = min(tried, key=lambda pair: len(pair[1].kinds))
        reason = describe_kinds(contrast.kinds) if contrast.kinds else contrast.objection()
        reason = reason.replace("the keeper", "the library's copy")
        return _Finding("version", reason, Entry(*closest.video))


def _create_unverified(reference: Entry, cause: str) -> _Finding:
    reason = f"could not compare it with {reference.file.path}: {cause}"
    return _Finding("unverified", reason, reference)


def _describe_failure(stored: Video, contrast: Contrast) -> str:
    """Return why it is unknown whether `stored` holds the incoming file, or ""."""
    proof = contrast.proof
    if contrast.edits or (proof and proof.differences and not proof.damaged[0]):
        return ""
    if stored.file.offline:
        return _UNAVAILABLE
    if proof and proof.complete:
        return "that file is damaged" if proof.damaged[0] else proof.obstacle
    return contrast.failure or _UNAVAILABLE


def _compare_attributes(stored: File, incoming: File) -> _Finding | None:
    if not (is_local(stored) and is_local(incoming)):
        return None
    try:
        missing = find_missing_attributes(stored.path, incoming.path)
    except OSError as error:
        return _create_unverified(Entry(stored, None), f"reading attributes: {error.strerror}")
    return (
        _Finding("version", f"the library's copy lacks its {missing[0].what}") if missing else None
    )


def _may_hold(incoming: Video, stored: Video, contrast: Contrast) -> bool:
    """Whether the incoming file's differences could all be additions."""
    more_sound = len(incoming.facts.sound) > len(stored.facts.sound)
    additions = {"subtitles", "stream", "metadata", "sound"}
    wider = any(mine.channels > 2 for mine in incoming.facts.sound_formats)
    return contrast.kinds <= additions and ("sound" not in contrast.kinds or more_sound or wider)
