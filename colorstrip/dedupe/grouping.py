"""From sets of duplicates to clusters, in which each member is verified against the keep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from colorstrip.align.confidence import weigh
from colorstrip.align.shared import SURE_COPY, WHOLE_FILM
from colorstrip.containment.location import LocationRules
from colorstrip.files.identity import is_at_hand, is_under
from colorstrip.graph.match_graph import MatchGraph
from colorstrip.graph.verifier import Verifier
from colorstrip.model.records import File
from colorstrip.model.selection import KeepRule
from colorstrip.quality.measurements import Measurements, Video, with_damage
from colorstrip.quality.ranking import best_of_each
from colorstrip.results import Entry, Group, Relation
from colorstrip.scan.contents import body
from colorstrip.store import Store
from colorstrip.store.decisions import Choices

MOST_OF_THE_KEEP = 0.7
UNPROVEN_TWIN = 0.99  # confidence in two files that agree in every byte sampled


@dataclass(frozen=True)
class Cluster:
    """A group before its copies are described. A film without copies has one too."""

    keep: Entry
    reason: str
    others: list[Entry]
    overruled: frozenset[File] = frozenset()  # those that lost by the user's word, and not on merit

    @property
    def files(self) -> list[File]:
        return [entry.file for entry in (self.keep, *self.others)]

    def entry_of(self, film: str) -> Entry:
        return next(each for each in (self.keep, *self.others) if each.file.film == film)


class Grouper:
    def __init__(
        self,
        store: Store,
        graph: MatchGraph,
        verifier: Verifier,
        measurements: Measurements,
        prefer: Sequence[str],
        least: float,
    ) -> None:
        """`prefer` holds stored paths, best first. From a confidence of `least`, a copy joins."""
        self._graph, self._verifier, self._measurements = graph, verifier, measurements
        self._prefer, self._least = prefer, least
        self.choices, self.locations = Choices(store), LocationRules(store, prefer)
        self._favourites: dict[File, tuple[float, str]] = {}  # with its rank, and the rule

    def favour(self, groups: Iterable[Group], rule: KeepRule) -> None:
        """From now on, a rule chooses the keep among the plain copies in each of these groups."""
        for group in groups:
            plain = [c.entry for c in group.copies if not (c.kinds or c.pinned)]
            for file, facts in ((each.file, each.facts) for each in (group.keep, *plain)):
                if facts and not facts.damaged:
                    measure = file.size if rule in ("smallest", "largest") else file.modified_ns
                    sign = 1 if rule in ("smallest", "oldest") else -1
                    self._favourites[file] = sign * measure, rule

    def cluster(self, sets: Iterable[Sequence[Entry]]) -> list[Cluster]:
        """Those that are no copy of a set's best file go on to form clusters of their own."""
        clusters = []
        left = [self.in_order(entries) for entries in sets]
        while left:
            clusters += [Cluster(entries[0], "", []) for entries in left if len(entries) == 1]
            left = [entries for entries in left if len(entries) > 1]
            keeps = self._choose_keeps(left)
            pairs = [
                (films[keep.file.film], twins)
                for (keep, _, _), films in zip(keeps, map(by_film, left), strict=True)
                for film, twins in films.items()
                if film != keep.file.film
            ]
            self._verifier.verify((a[0].file.film, b[0].file.film) for a, b in pairs)
            self.settle_doubts(pairs)
            for (keep, reason, overruled), entries in zip(keeps, left, strict=True):
                rest = [entry for entry in entries if entry.file != keep.file]
                copies = self._exclude_distinct(
                    [
                        entry
                        for entry in rest
                        if self._is_copy(keep, entry)
                        and not self.choices.is_distinct(entry.file, [keep.file])
                    ]
                )
                clusters.append(Cluster(keep, reason, copies, overruled))
                grouped = {entry.file for entry in copies}
                entries[:] = [entry for entry in rest if entry.file not in grouped]
            left = [entries for entries in left if entries]
        return clusters

    def settle_doubts(self, pairs: Iterable[tuple[Sequence[Entry], Sequence[Entry]]]) -> None:
        """Of pairs of films, each given by its files. Sound settles a still picture, which songs
        and slides may share. Frames settle the gaps in a match."""
        doubts, silent = [], {}
        for first, second in pairs:
            films = first[0].file.film, second[0].file.film
            gaps = self._graph.has_gaps(*films)
            if gaps or self._graph.is_doubtful(*films):
                a, b = video_of(first), video_of(second)
                doubts += [(a, b, gaps)] if a and b else []
                # With no sound to differ in, a still film is its picture, if its motion agrees too.
                shared = self._verifier(*films)
                if a and b and shared and shared.is_still and not (a.facts.sound or b.facts.sound):
                    evidence = shared.segments[0].evidence
                    if weigh(replace(evidence, still=False)).confidence >= SURE_COPY:
                        silent[films] = True
        self._graph.settle(self._measurements.found_alike(doubts) | silent)

    def in_order(self, entries: Iterable[Entry]) -> list[Entry]:
        """By film, and of identical files the one to keep first."""
        films = by_film(sorted(entries, key=lambda entry: (entry.file.film, entry.file[:2])))
        return [
            entry
            for twins in films.values()
            for entry in (sorted(twins, key=self.locations.rank_identical) if twins[1:] else twins)
        ]

    def _choose_keeps(
        self, sets: Sequence[Sequence[Entry]]
    ) -> list[tuple[Entry, str, frozenset[File]]]:
        """For each set its keep, why that won, and the files that the user's word ruled out."""
        wishes = list(map(self._list_candidates, sets))
        films = [by_film(candidates) for candidates, _, _ in wishes]
        damaged = self._measurements.damaged(
            film for each in films if len(each) > 1 for film in each
        )
        fields = [
            [
                with_damage(video) if film in damaged else video
                for film, twins in each.items()
                if (video := video_of(twins))
            ]
            for each in films
        ]
        contested = [videos for videos in fields if len(videos) > 1]
        winners = iter(best_of_each(contested, self._measurements, self._graph.recurring))
        keeps = []
        for (candidates, reason, overruled), twins, videos in zip(
            wishes, films, fields, strict=True
        ):
            identical, reasons = twins[candidates[0].file.film], []
            if len(videos) > 1:
                best, measured = next(winners)
                identical, reasons = twins[best.file.film], [measured]
            if len(identical) > 1:
                reasons.append(self.locations.describe_tie_break(*identical[:2]))
            keeps.append((identical[0], reason or "; ".join(reasons), overruled))
        return keeps

    def _list_candidates(
        self, entries: Sequence[Entry]
    ) -> tuple[list[Entry], str, frozenset[File]]:
        """Return the entries that may be the primary, why, and those that the user ruled out."""
        chosen = [
            (choice, entry) for entry in entries if (choice := self.choices.chosen(entry.file))
        ]
        if chosen:
            eligible, reason = list(entries), "you chose it"
            candidates = [max(chosen, key=lambda pair: pair[0])[1]]
        else:
            eligible = self.locations.exclude_transient(entries)
            candidates, reason = self._apply_preferences(eligible)
            if len(eligible) == 1:
                reason = "it is the only copy outside trash, temporary and hidden locations"
        overruled = {entry.file for entry in eligible} - {entry.file for entry in candidates}
        return candidates, reason, frozenset(overruled)

    def _apply_preferences(self, entries: list[Entry]) -> tuple[list[Entry], str]:
        kept = [entry for entry in entries if not self.choices.is_discarded(entry.file)] or entries
        reason = "you discarded the rest" if len(kept) == 1 else ""
        for path in self._prefer:
            under = [entry for entry in kept if is_under(entry.file.path, path)]
            if 0 < len(under) < len(kept):
                kept, reason = under, "it is under a preferred path"
                break
        if len(plain := [entry for entry in kept if entry.file in self._favourites]) > 1:
            first = min(plain, key=lambda entry: self._favourites[entry.file])
            return [first], f"it is the {self._favourites[first.file][1]} of the plain copies"
        return kept, reason

    def _exclude_distinct(self, copies: list[Entry]) -> list[Entry]:
        """Of copies that were marked as distinct from each other, admit the one that ranks best.

        That is the one that was in the group before another file became its primary.
        """
        while True:
            files = [entry.file for entry in copies]
            conflicting = [e for e in copies if self.choices.is_distinct(e.file, files)]
            if not conflicting:
                return copies
            [(best, _, _)] = self._choose_keeps([conflicting])
            copies = [e for e in copies if not self.choices.is_distinct(e.file, [best.file])]

    def _is_copy(self, keep: Entry, entry: Entry) -> bool:
        films = keep.file.film, entry.file.film
        if films[0] == films[1]:
            is_video = entry.facts is not None and entry.facts.kind == "video"
            return are_identical(keep.file, entry.file) or is_video
        link, sure = self._graph.link(*films), self._graph.confidence(*films) >= self._least
        if not (sure and link):
            return False
        # The keep's end card or pause must not part a copy from the others, whose duplicate it is.
        held = link.shares[1] >= WHOLE_FILM and link.shares[0] >= MOST_OF_THE_KEEP
        shared = self._verifier(*films)
        plain = (
            shared is not None
            and shared.is_plain
            and shared.confidence >= SURE_COPY
            and shared.fills == (1, 1)
        )
        return link.relation == "duplicate" or (held and plain and link.shares[0] < WHOLE_FILM)


def by_film(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    films: dict[str, list[Entry]] = {}
    for entry in entries:
        films.setdefault(entry.file.film, []).append(entry)
    return films


def video_of(twins: Sequence[Entry]) -> Video | None:
    """One film's files, under the first that can be opened if any can."""
    at_hand = (entry for entry in twins if not twins[1:] or is_at_hand(entry.file))
    entry = next(at_hand, twins[0])
    return Video(entry.file, entry.facts) if entry.facts else None


def twin_relation(a: File, b: File) -> tuple[Relation, float]:
    """What two files with one film id are to each other, and how surely."""
    return ("identical", 1.0) if are_identical(a, b) else ("duplicate", UNPROVEN_TWIN)


def are_identical(a: File, b: File) -> bool:
    return a.film == b.film and (a.digest == b.digest != "" or body(a) == body(b))
