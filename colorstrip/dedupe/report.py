"""One report. Data flows once: shortlist, verify, group and rank, describe, and relate."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from colorstrip.align.confidence import PROVEN
from colorstrip.align.family import FAMILY
from colorstrip.align.leads import LONGEST_SHORT, SHORTEST_LONG, Lead, leads_through
from colorstrip.align.shared import SharedSpans
from colorstrip.dedupe.catalogue import Catalogue
from colorstrip.dedupe.coverage import compilations
from colorstrip.dedupe.describing import Describer
from colorstrip.dedupe.families import relatives_by_look
from colorstrip.dedupe.grouping import Cluster, Grouper
from colorstrip.dedupe.showings import best_explained
from colorstrip.files.identity import is_ours, levels
from colorstrip.fingerprint.fields import FIELDS
from colorstrip.graph.candidates import FIELD_CHOICES, OPEN_PAIRS, OpenPairs
from colorstrip.graph.match_graph import MOSTLY, RECURRING, MatchGraph
from colorstrip.graph.shortlist import FieldSearch
from colorstrip.graph.verifier import PAIRS, Pair, Verifier
from colorstrip.model.records import File
from colorstrip.model.selection import Floor, KeepRule
from colorstrip.quality.contrast import Effort
from colorstrip.quality.measurements import (
    ALIKE,
    COMPARISONS,
    DAMAGED,
    PROOFS,
    Measurements,
    Video,
)
from colorstrip.quality.ranking import likeliest_best
from colorstrip.results import Entry, Group, Match, Report
from colorstrip.store.context import Context
from colorstrip.store.tables import NEWS, SHORTLISTS, sweep

COMPUTED = (
    *(SHORTLISTS, FIELD_CHOICES, OPEN_PAIRS, PAIRS, RECURRING),
    *(COMPARISONS, PROOFS, DAMAGED, ALIKE, NEWS),
)
RELATIVES_PER_FILM = 3  # so that a report grows with the number of files


@dataclass(frozen=True)
class Request:
    roots: Sequence[str] = ()  # stored paths; none means the whole store
    families: bool = False
    min_confidence: float | None = None
    fields: tuple[str, ...] = FIELDS
    prefer: Sequence[str] = ()
    effort: Effort = "quick"
    keep: KeepRule = "best"
    floor: Floor = field(default_factory=Floor)


def make_report(context: Context, request: Request) -> Report:
    sweep(context.store, COMPUTED)
    verifier = Verifier(context.store, context.pool, remember=True, progress=context.progress)
    try:
        return _Reporter(context, request, verifier).report()
    finally:  # finished work is kept, also after Ctrl-C
        verifier.save()


class _Reporter:
    def __init__(self, context: Context, request: Request, verifier: Verifier) -> None:
        store = self._store = context.store
        self._request, self._verifier = request, verifier
        self._catalogue = Catalogue(store, request.floor)
        self._open = OpenPairs(store, FieldSearch(request.fields), context.progress)
        self._graph = MatchGraph(store, verifier, self._open, self._catalogue.videos_among)
        self._least = PROVEN if request.min_confidence is None else request.min_confidence
        self._measurements = Measurements(context, verifier)
        self._grouper = Grouper(
            store, self._graph, verifier, self._measurements, request.prefer, self._least
        )
        self._roots = set(request.roots)
        self._asked = self._search()
        self._cluster_of: dict[str, Cluster] = {}

    def report(self) -> Report:
        graph = self._graph
        graph.join_copies(self._asked)
        leads = graph.connect(self._asked, self._likeliest_keeps)
        doubtful = [pair for pair in leads if graph.is_doubtful(*pair) or graph.has_gaps(*pair)]
        self._grouper.settle_doubts(
            (self._catalogue.entries(a), self._catalogue.entries(b)) for a, b in doubtful
        )
        groups = self._groups({other for film in self._asked for other in graph.sets.members(film)})
        self._cluster(film for pair in leads for film in pair)
        pairs = {(a, b) for pair in leads for a, b in [sorted(map(self._keep_of, pair))] if a != b}
        self._verifier.verify(pairs)
        self._verifier.refine(
            pair for pair in pairs if graph.link(*pair) or self._verifier.has_leads(*pair)
        )
        self._follow_copies(leads)
        pairs |= self._through_copies(leads)
        matches, sides = [], []
        for match, pair_sides in self._matches(sorted(pairs)):
            matches.append(match)
            sides += pair_sides
        matches = best_explained(matches)
        if self._request.families:
            matches += self._families(matches)
        matches.sort(key=lambda m: (m.relation, m.a.file[:2], m.b.file[:2]))
        coverage = compilations(side for side in sides if self._is_asked(side[0]))
        graph.save(self._asked)
        waiting = self._verifier.postponed() | self._measurements.postponed
        files = (file for film in waiting for file in self._catalogue.files(film))
        settled = not any(is_ours(file) and not file.offline for file in files)
        return Report(groups, matches, coverage, [], settled)

    def _search(self) -> set[str]:
        """Gives the films to report on. Of a whole store, only those that may have a relative."""
        store, catalogue = self._store, self._catalogue
        if self._request.roots:
            asked = catalogue.films_under(self._request.roots)
            self._open.search(catalogue.decoded(asked))
            return asked
        self._open.search(None)
        films = store.film_ids() if self._request.families else self._open.films()
        return catalogue.with_files(films.union(store.repeated_films(), RECURRING.read(store)))

    def _groups(self, films: set[str]) -> list[Group]:
        """Sets are ranked again if a proof finds damage in a keep, or the user has a rule."""
        describer = Describer(
            self._grouper, self._graph, self._verifier, self._measurements, self._request.effort
        )

        def ranked() -> list[Group]:
            self._cluster_of.clear()
            return describer.describe([c for c in self._cluster(films) if self._involves(c.files)])

        known = self._measurements.damaged(filter(self._has_copies, films))
        groups = ranked()
        if not self._measurements.damaged(group.keep.file.film for group in groups) <= known:
            groups = ranked()
        if self._request.keep != "best":
            self._grouper.favour(groups, self._request.keep)
            groups = ranked()
        return groups

    def _follow_copies(self, pairs: list[Pair]) -> None:
        """A short film may miss every key frame of a keep, and hit one of its copy's."""
        verifier, missed = self._verifier, []
        pairs = [pair for pair in pairs if not all(self._keep_of(film) == film for film in pair)]
        pairs = [pair for pair in pairs if self._keep_of(pair[0]) != self._keep_of(pair[1])]
        for pair in pairs:
            short, copy = sorted(pair, key=lambda film: self._catalogue.facts(film).duration)
            apart = (
                self._catalogue.facts(short).duration <= LONGEST_SHORT
                and self._catalogue.facts(copy).duration > SHORTEST_LONG
            )
            if apart and not verifier(self._keep_of(copy), self._keep_of(short)):
                missed.append((copy, short))
        verifier.refine(missed)
        leads: dict[Pair, list[Lead]] = defaultdict(list)
        for copy, short in missed:
            keep, seconds = self._keep_of(copy), self._catalogue.facts(short).duration
            if copy != keep and (shown := verifier(copy, short)) and (same := verifier(copy, keep)):
                leads[keep, self._keep_of(short)] += leads_through(
                    shown.segments, same.segments, seconds
                )
        verifier.suggest(leads)

    def _through_copies(self, leads: list[Pair]) -> set[Pair]:
        """Where two keeps show nothing of each other, the surest link between their copies."""
        graph, best = self._graph, {}
        links = {pair: graph.link(*pair) for pair in leads if self._verifier.knows(*pair)}
        # Less than that is more likely an ident that was added to both copies.
        known = [pair for pair, link in links.items() if link and max(link.shares) >= MOSTLY]
        for pair in sorted(known, key=lambda pair: (graph.confidence(*pair), pair)):
            first, second = sorted(map(self._keep_of, pair))
            if first != second and not self._verifier(first, second):
                best[first, second] = pair
        self._verifier.refine(best.values())
        return set(best.values())

    def _likeliest_keeps(self, sets: list[list[str]]) -> list[str]:
        videos = (
            [Video(self._catalogue.files(film)[0], self._catalogue.facts(film)) for film in members]
            for members in sets
        )
        return [likeliest_best(each)[0].file.film for each in videos]

    def _has_copies(self, film: str) -> bool:
        return len(self._catalogue.files(film)) > 1 or len(self._graph.sets.members(film)) > 1

    def _keep_of(self, film: str) -> str:
        return self._cluster_of[film].keep.file.film if film in self._cluster_of else film

    def _cluster(self, films: Iterable[str]) -> list[Cluster]:
        """The clusters of those of these films' sets that have none yet."""
        new = {
            self._graph.sets(film)
            for film in films
            if film not in self._cluster_of and self._has_copies(film)
        }
        sets = [self._graph.sets.members(name) for name in sorted(new)]
        self._catalogue.load_facts(film for members in sets for film in members)
        clusters = self._grouper.cluster(
            [entry for film in members for entry in self._catalogue.entries(film)]
            for members in sets
        )
        for cluster in reversed(clusters):
            self._cluster_of |= {file.film: cluster for file in cluster.files}
        return clusters

    def _cluster_with(self, film: str) -> Cluster:
        alone = Cluster(self._catalogue.entries(film)[0], "", [])
        return self._cluster_of.get(film, alone)

    def _may_pair(self, a: Cluster, b: Cluster) -> bool:
        if a.keep.file == b.keep.file or not (self._involves(a.files) or self._involves(b.files)):
            return False
        return not any(self._grouper.choices.is_distinct(file, b.files) for file in a.files)

    def _matches(
        self, pairs: list[Pair]
    ) -> Iterator[tuple[Match, list[tuple[Entry, SharedSpans]]]]:
        links = {pair: link for pair in pairs if (link := self._graph.link(*pair))}
        for pair, link in links.items():
            # The one that holds the other comes first.
            first, second = pair if link.shares[0] <= link.shares[1] else pair[::-1]
            a, b, verdict = (
                self._cluster_with(first),
                self._cluster_with(second),
                self._verifier(first, second),
            )
            if not verdict or verdict.confidence < self._least or not self._may_pair(a, b):
                continue
            # Duplicates are in two groups only when someone parted some of their copies.
            relation = "clip" if link.relation == "duplicate" else link.relation
            ours, theirs = a.entry_of(first), b.entry_of(second)
            match = Match(ours, theirs, relation, verdict.confidence, verdict.segments)
            yield match, [(ours, verdict.a), (theirs, verdict.b)]

    def _families(self, matches: list[Match]) -> list[Match]:
        least = FAMILY if self._request.min_confidence is None else self._request.min_confidence
        taken = {frozenset(self._keep_of(each.file.film) for each in (m.a, m.b)) for m in matches}
        keeps = sorted(set(self._keeps_of(self._asked).values()))
        lists = SHORTLISTS.read(self._store, self._asked)
        keep_of = self._keeps_of(set(lists).union(*(note.candidates for note in lists.values())))
        alike: dict[str, set[str]] = defaultdict(set)
        for film in lists.keys() & keep_of.keys():
            for other in lists[film].candidates.keys() & keep_of.keys():
                alike[keep_of[film]].add(keep_of[other])
                alike[keep_of[other]].add(keep_of[film])
        families = []
        for film, relatives in relatives_by_look(
            self._store, keeps, self._request.fields, alike, self._keeps_of
        ):
            new = [each for each in relatives if frozenset((film, each[1])) not in taken]
            chosen = [each for each in new[:RELATIVES_PER_FILM] if each[0] >= least]
            for confidence, keep, similarity in chosen:
                if self._may_pair(a := self._cluster_with(film), b := self._cluster_with(keep)):
                    families.append(Match(a.keep, b.keep, "family", confidence, [], similarity))
        return list({frozenset((m.a.file, m.b.file)): m for m in reversed(families)}.values())

    def _keeps_of(self, films: set[str]) -> dict[str, str]:
        self._graph.include(films)
        self._cluster(videos := list(filter(self._graph.is_video, films)))
        return {film: self._keep_of(film) for film in videos}

    def _is_asked(self, entry: Entry) -> bool:
        return self._involves(self._cluster_with(entry.file.film).files)

    def _involves(self, files: Iterable[File]) -> bool:
        return not self._roots or any(
            is_ours(file) and not self._roots.isdisjoint(levels(file.path)) for file in files
        )
