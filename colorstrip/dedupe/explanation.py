"""The verdict on two films, in words."""

from colorstrip.align.compare import Comparison, compare
from colorstrip.align.family import FAMILY, family_confidence
from colorstrip.align.footage import Footage
from colorstrip.align.shared import WHOLE_FILM, Link
from colorstrip.dedupe.grouping import twin_relation
from colorstrip.dedupe.lookup import stored_recurring
from colorstrip.dedupe.relatives import Relatives
from colorstrip.fingerprint.fields import similarities
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.graph.verifier import Verifier
from colorstrip.model.records import File, Film
from colorstrip.results import Entry, Explanation, Relation
from colorstrip.runtime.cores import one_thread
from colorstrip.store import Store
from colorstrip.store.context import Context
from colorstrip.store.decisions import Choices

MAX_REJECTED = 3
NO_EVIDENCE = "They share only a stretch that many unrelated films have, or one too brief to count."
SOME_MOTION = 0.4  # seconds


def explain(context: Context, first: tuple[File, Film], second: tuple[File, Film]) -> Explanation:
    relatives = Relatives(context)
    verifier = relatives.lookup.verifier
    for file, film in (first, second):
        verifier.add(file, film)
    return relatives.with_differences([_verdict(context.store, verifier, first, second)])[0]


def _verdict(
    store: Store, verifier: Verifier, first: tuple[File, Film], second: tuple[File, Film]
) -> Explanation:
    (file_a, a), (file_b, b) = first, second
    confidence = family_confidence(a, b)
    relation: Relation | None = "family" if confidence >= FAMILY else None
    found = Comparison([], [])
    if a.id == b.id and twin_relation(file_a, file_b)[0] == "identical":
        relation, confidence, reason = "identical", 1.0, "They have the same bytes."
    elif not (a.track and b.track):
        reason = "A strip image has no track, so shared footage cannot be proven."
    else:
        verifier.refine([(a.id, b.id)])
        if verdict := verifier(a.id, b.id):
            found, reason = Comparison(verdict.segments, []), NO_EVIDENCE
            recurring = stored_recurring(store, [a.id, b.id])
            if link := verdict.link(recurring[a.id], recurring[b.id]):
                relation, confidence = link.relation, verdict.confidence
                reason = _why(link, bool(recurring[a.id] or recurring[b.id]))
        else:
            footage = Footage(unpack_track(a.track)), Footage(unpack_track(b.track))
            with one_thread():
                found = Comparison([], compare(*footage).rejected[:MAX_REJECTED])
            reason = _why_not(found, footage)
    if Choices(store).is_distinct(file_a, [file_b]):
        reason += " They were marked as not duplicates, so reports leave the pair out."
    return Explanation(
        Entry(file_a, a.facts),
        Entry(file_b, b.facts),
        relation,
        confidence if relation else 0.0,
        reason,
        found.segments,
        found.rejected,
        similarities(a.vectors, b.vectors),
        (a.strip, b.strip),
    )


def _why(link: Link, has_ident: bool) -> str:
    shares = f"{link.shares[0]:.0%} of A and {link.shares[1]:.0%} of B is shared footage"
    aside = ", leaving aside what recurs in many films" if has_ident else ""
    if link.relation == "clip" and min(link.shares) >= WHOLE_FILM:
        return (
            f"{shares}{aside}, but one is reversed, blended or broken up, or the match is unsure."
        )
    if link.relation == "overlap" and max(link.shares) >= WHOLE_FILM:
        return f"{shares}{aside}, but each has a body of its own between the shared parts."
    return f"{shares}{aside}. From {WHOLE_FILM:.0%}, a film counts as being in the other."


def _why_not(found: Comparison, footage: tuple[Footage, Footage]) -> str:
    for name, film in zip("AB", footage, strict=True):
        if not film.shown:
            return f"{name} is black or one flat colour throughout, which is no evidence."
    if not found.rejected:
        return "No picture of one is found in the other, also when mirrored, turned or cropped."
    if max(each.evidence.moving_seconds for each in found.rejected) < SOME_MOTION:
        return "Some pictures look alike, but too little moves in them to prove the same footage."
    return "Some pictures look alike, but they move differently, as two takes of one scene do."
