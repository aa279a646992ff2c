"""The matches of one film, which need not be in the store. Nothing is written."""

from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise

from colorstrip.align.family import family_confidence
from colorstrip.align.leads import LONGEST_SHORT, SHORTEST_LONG
from colorstrip.align.segments import merge
from colorstrip.align.shared import Link, SharedFootage, is_whole
from colorstrip.dedupe.grouping import twin_relation, video_of
from colorstrip.dedupe.showings import RECORDING, best_explained, seconds_of
from colorstrip.fingerprint.fields import likeness, similarities
from colorstrip.graph.match_graph import (
    CONFIRMED,
    HITS_PER_RELATIVE,
    MAX_HITS,
    RECURRING,
    SIMILAR_LENGTH,
)
from colorstrip.graph.recurring import find_recurring
from colorstrip.graph.sets import DuplicateSets
from colorstrip.graph.shortlist import MOMENT_HITS, Candidates, FieldSearch, shortlist
from colorstrip.graph.verifier import PAIRS, Verifier, ordered
from colorstrip.model.records import Facts, File, Film
from colorstrip.quality.measurements import Measurements, Video
from colorstrip.results import Entry, Match, Relation, Segment, Span
from colorstrip.store import Store
from colorstrip.store.context import Context
from colorstrip.store.decisions import Choices
from colorstrip.store.tables import REPLACED, SHORTLISTS, pair_key

WEAKEST_FAMILY = 0.5  # likeness under which two colour stories have nothing in common
MAX_RIVALS = 8
RANKS = {"identical": 0, "duplicate": 1, "clip": 2, "overlap": 3, "family": 4}


class Lookup:
    def __init__(self, context: Context) -> None:
        self._store = context.store
        self.verifier = Verifier(context.store, context.pool, remember=False)
        self.measurements = Measurements(context, self.verifier, remember=False)

    def matches(
        self, file: File, film: Film, search: FieldSearch, wanted: int
    ) -> tuple[list[Match], dict[str, Link]]:
        """Best first, and the links by film. It looks far enough to find `wanted` links."""
        store, verifier = self._store, self.verifier
        [neighbours] = search.neighbours(store, [film])
        hits = min(max(MOMENT_HITS, HITS_PER_RELATIVE * wanted), MAX_HITS)
        candidates = shortlist(store, [film], [neighbours], hits)[0] if film.track else {}
        verifier.add(file, film)
        candidates = _with_their_copies(store, verifier, film.id, candidates)
        files: dict[str, list[File]] = defaultdict(list)
        for other in store.files_of({film.id, *neighbours, *candidates}):
            if other[:2] != file[:2]:
                files[other.film].append(other)
        facts = {id: each for id, each in store.facts(files).items() if each.kind != "image"}

        videos = [id for id in candidates if id in facts and facts[id].kind == "video"]
        verifier.refine((film.id, other) for other in videos)
        verdicts = {other: verdict for other in videos if (verdict := verifier(film.id, other))}
        links = _links(store, verifier, film.id, verdicts, facts)
        stills = {
            other: video
            for other, verdict in verdicts.items()
            if verdict.is_still and is_whole(links[other])
            if (video := video_of([Entry(each, facts[other]) for each in files[other]]))
        }
        same_sound = self._same_sound(Video(file, film.facts), stills)
        for id, same in same_sound.items():
            links[id] = Link("duplicate", (1.0, 1.0)) if same else None

        matches, choices = [], Choices(store)
        for id, stored in store.films(facts).items():
            verified = "strip" not in (film.facts.kind, facts[id].kind)
            if not (
                id == film.id
                or links.get(id)
                or likeness(film.vectors, stored.vectors, search.fields) >= WEAKEST_FAMILY
            ):
                continue
            for other in files[id]:
                relation: Relation = "family"
                segments: list[Segment] = []
                if id == film.id:
                    relation, confidence = twin_relation(file, other)
                elif link := links.get(id):
                    relation, confidence = link.relation, verdicts[id].confidence
                    confidence = max(confidence, CONFIRMED * (id in same_sound))
                    segments = verdicts[id].segments
                else:
                    confidence = family_confidence(film, stored, search.fields)
                if not choices.is_distinct(file, [other]):
                    entries = Entry(file, film.facts), Entry(other, facts[id])
                    similarity = similarities(film.vectors, stored.vectors)
                    matches.append(
                        Match(*entries, relation, confidence, segments, similarity, verified)
                    )
        matches = sorted(best_explained(matches, self._rivals(matches)), key=_rank)
        return matches, {other: link for other, link in links.items() if link}

    def _same_sound(self, asked: Video, stills: dict[str, Video]) -> dict[str, bool]:
        """For those of these films whose sound could be compared."""
        found = self.measurements.found_alike((asked, video, False) for video in stills.values())
        pairs = {other: ordered(asked.file.film, other) for other in stills}
        return {other: found[pair] for other, pair in pairs.items() if pair in found}

    def _rivals(self, matches: list[Match]) -> list[Match]:
        """Between the recordings that show the film and its short relatives, such as a cut-down."""
        shared = {m.b.file.film: m for m in matches if m.relation in ("clip", "overlap")}.values()
        shorts = [m.b for m in shared if seconds_of(m.b) <= LONGEST_SHORT][:MAX_RIVALS]
        pairs = {
            (m.b.file.film, short.file.film): (m.b, short)
            for m in shared
            if seconds_of(m.b) >= max(RECORDING * seconds_of(m.a), SHORTEST_LONG)
            for short in shorts
        }
        self.verifier.refine(pairs)
        return [
            Match(*entries, "overlap", verdict.confidence, verdict.segments)
            for pair, entries in pairs.items()
            if (verdict := self.verifier(*pair))
        ]


def _with_their_copies(
    store: Store, verifier: Verifier, query: str, candidates: Candidates
) -> Candidates:
    """A much edited copy may be hit by another copy alone, as a report has found."""
    verifier.verify((query, other) for other in candidates)
    sharing = [other for other in candidates if verifier(query, other)]
    further = {
        pair_key(film, other): other
        for film, note in SHORTLISTS.read(store, sharing).items()
        for other in note.candidates
        if other != query and other not in candidates
    }
    known = PAIRS.read(store, further).items()
    return {
        further[key]: 0.0
        for key, each in known
        if each and each.shared and _are_copies(each.shared)
    } | candidates


def _are_copies(shared: SharedFootage) -> bool:
    return (link := shared.link([], [])) is not None and link.relation == "duplicate"


def stored_recurring(store: Store, films: Collection[str]) -> dict[str, list[Span]]:
    """What the last report found to recur in each of these films."""
    notes, stale = RECURRING.read(store, films), REPLACED.read(store, films)
    return {film: [] if film in stale else notes.get(film, []) for film in films}


def _links(
    store: Store,
    verifier: Verifier,
    query: str,
    verdicts: dict[str, SharedFootage],
    facts: dict[str, Facts],
) -> dict[str, Link | None]:
    recurring = stored_recurring(store, [query, *verdicts])
    sharing = [(query, other, verdict) for other, verdict in verdicts.items()]
    sets = DuplicateSets()
    # Several copies of one other film do not make a stretch recur, so tell copies apart first.
    if suspects := find_recurring(sharing, sets).keys() - {query}:
        by_length = sorted(suspects, key=lambda film: (facts[film].duration, film))
        for shorter, longer in pairwise(by_length):
            if facts[shorter].duration >= SIMILAR_LENGTH * facts[longer].duration:
                verdict = verifier(shorter, longer)
                if verdict and _are_copies(verdict):
                    sets.join(shorter, longer)
        for film, spans in find_recurring(sharing, sets).items():
            recurring[film] = merge(recurring[film] + spans)
    return {
        other: each.link(recurring[query], recurring[other]) for other, each in verdicts.items()
    }


def _rank(match: Match) -> tuple[object, ...]:
    alike = sum(match.similarity.values())
    return RANKS[match.relation], -match.confidence, -alike, match.b.file[:2]
