"""The versions of one film, each with its plain copies. Nothing is stored."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from colorstrip.align.segments import common
from colorstrip.align.shared import WHOLE_FILM
from colorstrip.dedupe.relatives import Relative, Relatives
from colorstrip.files.identity import is_ours, this_host
from colorstrip.model.records import File, Film
from colorstrip.quality.contrast import Contrast
from colorstrip.quality.measurements import Video
from colorstrip.results import Entry, Segment, Span, Version, Versions
from colorstrip.scan.presence import Absence, Presence
from colorstrip.store.context import Context

MOSTLY = 0.5  # share of a version that is the film's footage
# A film with more of its own is a longer cut only up to this length, and past it a programme.
LONGER_CUT, LONGEST_ADVERT = 2.5, 125.0  # times the film's length; seconds
SAME_LENGTH = 0.5  # seconds
INCIDENTAL = {"metadata", "stream"}  # kinds that make no other version of a film


def gather_versions(context: Context, file: File, film: Film) -> Versions:
    relatives, asked = Relatives(context), Video(file, film.facts)
    presence = Presence(context.store, this_host())

    def exclude_deleted(file: File) -> File | None:
        return None if is_ours(file) and presence.look(file) is Absence.DELETED else file

    def relatives_of(video: Video, its: Film | None = None) -> list[Relative]:
        its = its or context.store.films([video.file.film])[video.file.film]
        return relatives.of(video.file, its, exclude_deleted)

    found = relatives_of(asked, film)
    members = {each.video.file.film: each for each in found if each.link.shares[1] >= MOSTLY}
    longest = max(LONGER_CUT * film.facts.duration, LONGEST_ADVERT)
    longer = [
        each
        for each in found
        if each.link.shares[0] >= MOSTLY
        and each.link.shares[1] < WHOLE_FILM
        and each.video.facts.duration <= longest
    ]
    # A cut-down does not reach the other cut-downs, but the full film does.
    distant: dict[str, Relative] = {}
    compilations = set()
    for each in longer:
        theirs = relatives_of(each.video)
        if _is_compilation(each, theirs):
            compilations.add(each.video.file.film)
        else:
            members[each.video.file.film] = each
            distant |= {t.video.file.film: t for t in theirs if t.link.shares[1] >= MOSTLY}
    near = {each.video.file.film: each for each in found}
    members |= {other: near[other] for other in distant.keys() & near.keys()}
    members = {other: each for other, each in members.items() if other not in compilations}
    twins = members.pop(film.id, None)
    distant = {other: each for other, each in distant.items() if other not in (*near, film.id)}

    described = relatives.contrasts([(asked, each.video) for each in members.values()], "quick")
    contrast_of = dict(zip(members, described, strict=True))
    plain = [other for other, each in contrast_of.items() if not each.kinds - INCIDENTAL]
    same = [*([twins] if twins else []), *map(members.pop, plain)]
    versions = [Version(Entry(file, film.facts), _entries(same), [], [], [])]
    for head, *copies in _fold(relatives, [*members.values(), *distant.values()], contrast_of):
        contrast = contrast_of.get(head.video.file.film)
        others = [entry for entry in _entries([head, *copies]) if entry.file != head.video.file]
        versions.append(
            Version(
                Entry(*head.video),
                others,
                contrast.edits,
                contrast.differences,
                head.matches[0].segments,
            )
            if contrast
            else Version(Entry(*head.video), others, ["cut"], [], [])
        )
    return Versions(versions)


def _is_compilation(holder: Relative, its_relatives: Sequence[Relative]) -> bool:
    """Whether it shows the film in one piece, and elsewhere another whole film in one piece."""
    ours = _one_piece(holder, lambda segment: segment.b)
    whole = (each for each in its_relatives if each.link.shares[1] >= WHOLE_FILM)
    pieces = filter(None, (_one_piece(each, lambda segment: segment.a) for each in whole))
    return ours is not None and any(common(piece, ours) < SAME_LENGTH for piece in pieces)


def _one_piece(relative: Relative, side: Callable[[Segment], Span]) -> Span | None:
    """Where the shared footage lies, if nothing was cut out of it."""
    segments = relative.matches[0].segments
    shifts, spans = [each.a[0] - each.b[0] for each in segments], list(map(side, segments))
    if not segments or max(shifts) - min(shifts) > SAME_LENGTH:
        return None
    return min(start for start, _ in spans), max(end for _, end in spans)


def _fold(
    relatives: Relatives, members: list[Relative], contrast_of: dict[str, Contrast]
) -> list[list[Relative]]:
    """Lists of plain copies, longest film first, and in each the largest file first."""
    alike = defaultdict(list)
    for each in sorted(members, key=lambda each: (-each.video.file.size, each.video.file)):
        contrast = contrast_of.get(each.video.file.film)
        # An estimate may miss an edit in one copy of two, so only sound parts them here.
        alike[bool(contrast and "sound" in contrast.kinds)].append(each)
    folded, left, verifier = [], list(alike.values()), relatives.lookup.verifier
    while left := [each for each in left if each]:
        heads = [each.pop(0) for each in left]
        pairs = [
            (head.video, other.video)
            for head, others in zip(heads, left, strict=True)
            for other in others
            if abs(head.video.facts.duration - other.video.facts.duration) <= SAME_LENGTH
        ]
        verifier.verify((a.file.film, b.file.film) for a, b in pairs)
        pairs = [(a, b) for a, b in pairs if verifier(a.file.film, b.file.film)]
        pairs = _plain(relatives, [(b, a) for a, b in _plain(relatives, pairs)])
        copies = {copy.file for copy, _ in pairs}
        for head, others in zip(heads, left, strict=True):
            folded.append([head, *(each for each in others if each.video.file in copies)])
            others[:] = [each for each in others if each.video.file not in copies]
    return sorted(
        folded, key=lambda each: (-round(each[0].video.facts.duration), each[0].video.file)
    )


def _plain(relatives: Relatives, pairs: list[tuple[Video, Video]]) -> list[tuple[Video, Video]]:
    found = relatives.contrasts(pairs, "quick")
    return [pair for pair, each in zip(pairs, found, strict=True) if not each.kinds - INCIDENTAL]


def _entries(relatives: Sequence[Relative]) -> list[Entry]:
    return [match.b for each in relatives for match in each.matches]
