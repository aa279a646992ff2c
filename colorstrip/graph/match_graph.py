"""Which films are copies of one another, and which others may share footage.

Films that are duplicates, directly or through others, form a set. Only enough pairs are compared
to join a set together, so a thousand copies cost about a thousand comparisons.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain

from colorstrip.align.segments import common, length
from colorstrip.align.shared import WHOLE_FILM, Link, SharedFootage, is_whole
from colorstrip.graph.candidates import OpenPairs
from colorstrip.graph.recurring import find_recurring
from colorstrip.graph.sets import DuplicateSets
from colorstrip.graph.shortlist import MOMENT_HITS, SURE
from colorstrip.graph.verifier import Pair, Verifier
from colorstrip.results import Span
from colorstrip.store import Store
from colorstrip.store.notes import Notes
from colorstrip.store.tables import SHORTLISTS

# By film: its stretches that many unrelated films show.
RECURRING = Notes[list[Span]]("recurring", list[Span], SHORTLISTS.method)

LIKELY_COPY = 0.9  # score from which films of about one length are compared as copies
SIMILAR_LENGTH = 0.75  # the shorter over the longer
DOUBTFUL, CONFIRMED = 0.9, 0.95  # confidence in a pair by its tracks, and once its files agree
MOSTLY, LIKELY, IN_STEP_SECONDS = 0.5, 0.75, 0.3  # for a pair whose gaps are worth a look
JOINING_ROUNDS = 3
HITS_PER_RELATIVE = 3  # of each moment's hits that one known relative may take up
CROWDED = 0.75  # share of its hits that relatives may take before a film asks for more
MAX_HITS = 10_000


class MatchGraph:
    """It holds only the films that are asked about, and those around them."""

    def __init__(
        self,
        store: Store,
        verifier: Verifier,
        pairs: OpenPairs,
        videos_among: Callable[[set[str]], dict[str, float]],
    ) -> None:
        """`videos_among` gives the length of each of some films that is a video, and counts."""
        self._store, self._verifier, self._open = store, verifier, pairs
        self._videos_among = videos_among
        self._met: set[str] = set()
        self._seconds: dict[str, float] = {}  # by video
        self._hits: dict[str, int] = {}  # by video in a crowd: how many its moments asked for
        self._stand_ins: dict[str, str] = {}  # by set: the film that is compared for it
        self._confirmed: set[Pair] = set()
        self._refuted: set[Pair] = set()
        self._links: dict[Pair, tuple[SharedFootage, Link | None]] = {}
        self.sets = DuplicateSets()
        self.recurring: dict[str, list[Span]] = {}
        self.candidates: dict[Pair, float] = {}

    def include(self, films: Iterable[str]) -> None:
        """Take in these films, with all that is known to share footage with them."""
        new, known = set(films) - self._met, len(self.candidates)
        while new:
            self._met |= new
            self._seconds |= (videos := self._videos_among(new))
            pairs = [(film, other) for film in videos for other in self._open.of(film)]
            self._verifier.recall(pairs)
            for film in videos:
                self._propose(film, self._open.of(film))
            new = {other for film, other in pairs if self._verifier.may_share(film, other)}
            new -= self._met
        if len(self.candidates) > known:
            self._join_known()

    def join_copies(self, films: Collection[str]) -> None:
        """Compare the evident copies of these films, and as few pairs of them as will do."""
        self._surround(films)
        untried = [
            pair
            for pair, score in self.candidates.items()
            if score >= LIKELY_COPY and not self._verifier.knows(*pair) and self._as_long(*pair)
        ]
        for _ in range(JOINING_ROUNDS):
            if not (pairs := self._likeliest_copies(untried)):
                break
            self._verifier.verify(pairs)
            self._join_known()

    def link(self, a: str, b: str) -> Link | None:
        if (verdict := self._verifier(a, b)) is None or (min(a, b), max(a, b)) in self._refuted:
            return None
        if (a, b) not in self._links or self._links[a, b][0] is not verdict:
            aside = (self.recurring.get(film, []) for film in (a, b))
            self._links[a, b] = verdict, verdict.link(*aside)
        if (link := self._links[a, b][1]) and (min(a, b), max(a, b)) in self._confirmed:
            return link._replace(relation="duplicate")
        return link

    def confidence(self, a: str, b: str) -> float:
        measured = verdict.confidence if (verdict := self._verifier(a, b)) else 0.0
        return max(measured, CONFIRMED * ((min(a, b), max(a, b)) in self._confirmed))

    def is_doubtful(self, a: str, b: str) -> bool:
        """Whether they look the same from end to end, but too little moves in them for proof."""
        link = self.link(a, b) if self._verifier.knows(a, b) else None
        verdict = self._verifier(a, b) if is_whole(link) else None
        return verdict is not None and (
            verdict.is_still or (verdict.is_plain and verdict.confidence < DOUBTFUL)
        )

    def has_gaps(self, a: str, b: str) -> bool:
        """Whether they run in step from end to end, but for stretches that fast action may hide."""
        if not (self._verifier.knows(a, b) and (link := self.link(a, b))):
            return False
        verdict, seconds = self._verifier(a, b), [self._seconds[film] for film in (a, b)]
        assert verdict
        ends = [seconds, *(end for s in verdict.segments for end in zip(s.a, s.b, strict=True))]
        in_step = all(abs(first - second) <= IN_STEP_SECONDS for first, second in ends)
        mostly = min(link.shares) >= MOSTLY and verdict.confidence >= LIKELY and verdict.is_plain
        return link.relation != "duplicate" and in_step and mostly

    def settle(self, alike: Mapping[Pair, bool]) -> None:
        """By their files: alike pairs are duplicates, and still ones that differ are unrelated."""
        for pair, same in alike.items():
            if same:
                self._confirmed.add(pair)
                self.sets.join(*pair)
            elif (verdict := self._verifier(*pair)) and verdict.is_still:
                self._refuted.add(pair)

    def connect(
        self, films: Collection[str], stand_ins: Callable[[list[list[str]]], list[str]]
    ) -> list[Pair]:
        """Compare the sets of these films with their candidates, until nothing new follows.

        `stand_ins` names one member of each set, to be compared for all. The result is the
        candidates that may share footage, whichever member of its set stands for each.
        """
        self._conclude()
        while True:
            wanted = self._surround(films)
            candidates = {
                pair: score
                for pair, score in self.candidates.items()
                if not wanted.isdisjoint(pair)
            }
            names = {self.sets(film) for pair in candidates for film in pair}
            several = [name for name in sorted(names) if len(self.sets.members(name)) > 1]
            self._stand_ins = dict(
                zip(several, stand_ins(list(map(self.sets.members, several))), strict=True)
            )
            best: dict[Pair, tuple[float, Pair]] = {}
            for pair, score in candidates.items():
                first, second = sorted(map(self._stand_in, pair))
                if first != second:
                    best[first, second] = max((score, pair), best.get((first, second), (0, pair)))
            self._verifier.verify(best)
            # A copy may open with an ident that its stand-in lacks, and so idents are told.
            self._verifier.verify(
                pair
                for both, (score, pair) in best.items()
                if score >= SURE and not (self._verifier(*both) or self._verifier.has_leads(*both))
            )
            if not self._conclude():
                return [
                    pair
                    for pair, score in candidates.items()
                    if score >= SURE or not self.are_unrelated(*pair)
                ]

    def are_unrelated(self, a: str, b: str) -> bool:
        """Whether the sets of two films were compared, and share nothing."""
        first, second = self._stand_in(a), self._stand_in(b)
        return (
            first != second
            and self._verifier.knows(first, second)
            and not self._verifier(first, second)
            and not self._verifier.has_leads(first, second)
        )

    def _stand_in(self, film: str) -> str:
        return self._stand_ins.get(self.sets(film), film)

    def _conclude(self) -> bool:
        """Draw the conclusions from all verdicts so far. True if there is more to compare."""
        recurring = find_recurring(self._sharing(), self.sets)
        changed = recurring != self.recurring
        if changed:
            self.recurring, self._links = recurring, {}
        count = len(self.candidates)
        changed |= self._join_known()
        self._look_past_crowds()
        self._follow_clips()
        return changed or len(self.candidates) > count

    def save(self, asked: Collection[str]) -> None:
        """Keep the pairs that matter; and what recurs, for `find`, which sees only a few films."""
        verifier, notes = self._verifier, self.recurring
        linked = [pair for pair in verifier.pairs() if verifier.may_share(*pair)]
        self._open.add({pair: self.candidates.get(pair, SURE) for pair in linked})
        in_company = set(chain.from_iterable(linked))
        self._open.close(
            [
                pair
                for pair in self.candidates
                if verifier.knows(*pair) and in_company.isdisjoint(pair)
            ]
        )
        stored = RECURRING.read(self._store)
        RECURRING.write(
            self._store, {f: each for f, each in notes.items() if stored.get(f) != each}
        )
        stale = stored.keys() - notes.keys()
        RECURRING.drop(self._store, [film for film in stale if film in self._met or film in asked])

    def is_video(self, film: str) -> bool:
        return film in self._seconds

    def _surround(self, films: Collection[str]) -> set[str]:
        """Take in the candidates of these films and of their copies. Gives the films and copies."""
        wanted: set[str] = set()
        new = {film for film in films if self._open.of(film)}
        while new:
            self.include(new.union(*map(self._open.of, new)))
            wanted |= new
            new = {other for film in new for other in self.sets.members(film)} - wanted
        return wanted

    def _propose(self, film: str, candidates: dict[str, float]) -> None:
        for other, score in candidates.items():
            if other != film and other in self._seconds:
                pair = (film, other) if film < other else (other, film)
                self.candidates[pair] = max(score, self.candidates.get(pair, 0))

    def _sharing(self) -> Iterator[tuple[str, str, SharedFootage]]:
        for a, b in self._verifier.sharing():
            if self.is_video(a) and self.is_video(b) and (verdict := self._verifier(a, b)):
                yield a, b, verdict

    def _join_known(self) -> bool:
        joined = False
        for a, b, _ in self._sharing():
            self.candidates.setdefault((a, b), SURE)
            if self.sets(a) != self.sets(b) and (link := self.link(a, b)):
                joined |= link.relation == "duplicate" and self.sets.join(a, b)
        return joined

    def _as_long(self, a: str, b: str) -> float:
        """The shorter film's length over the longer's, or 0 if they cannot be duplicates."""
        shorter, longer = sorted(self._seconds[film] for film in (a, b))
        return shorter / longer if shorter >= SIMILAR_LENGTH * longer else 0.0

    def _likeliest_copies(self, pairs: list[Pair]) -> list[Pair]:
        """Each set's best of `pairs`, among the sets that it has not been compared with."""
        if not pairs:
            return []
        concerned = set(map(self.sets, chain.from_iterable(pairs)))
        films = set(chain.from_iterable(map(self.sets.members, concerned)))
        compared = {
            frozenset(map(self.sets, (a, b)))
            for (a, b), score in self.candidates.items()
            if a in films and b in films and score >= LIKELY_COPY and self._verifier.knows(a, b)
        }
        best: dict[str, tuple[float, Pair]] = {}
        for pair in pairs:
            if len(sets := frozenset(map(self.sets, pair))) == 2 and sets not in compared:
                offer = self.candidates[pair] + 0.1 * self._as_long(*pair), pair
                for name in sets:
                    best[name] = max(offer, best.get(name, offer))
        return [pair for _, pair in best.values()]

    def _clips(self) -> Iterator[tuple[str, str, SharedFootage]]:
        """(whole, clip, their verdict) for every known clip."""
        for a, b, _ in self._sharing():
            if (link := self.link(a, b)) and link.relation == "clip":
                whole, clip = (a, b) if link.shares[1] >= WHOLE_FILM else (b, a)
                if verdict := self._verifier(whole, clip):
                    yield whole, clip, verdict

    def _look_past_crowds(self) -> None:
        """A film's copies, and the recordings that hold it, fill its hits and hide other films."""
        holders = {(self.sets(clip), whole) for whole, clip, _ in self._clips()}
        crowds = Counter(name for name, _ in holders)
        crowds.update(self.sets(film) for film in self._seconds if self.sets(film) != film)
        crowds = Counter({name: n for name, n in crowds.items() if n >= CROWDED * MOMENT_HITS})
        unknown = {film for name in crowds for film in self.sets.members(name)} - self._hits.keys()
        self._hits |= dict.fromkeys(unknown, MOMENT_HITS)
        self._hits |= {f: note.hits for f, note in SHORTLISTS.read(self._store, unknown).items()}
        for name, crowd in crowds.items():
            members = self.sets.members(name)
            film = min(members, key=lambda id: (-self._hits[id], id))
            asked = self._hits[film]
            room = CROWDED * asked / (1 if asked == MOMENT_HITS else HITS_PER_RELATIVE)
            if crowd >= room and asked < MAX_HITS:
                self._hits[film] = hits = min(2 * HITS_PER_RELATIVE * (crowd + 1), MAX_HITS)
                self._open.search_further(film, hits, set(members))
                self.include(self._open.of(film))
                self._verifier.recall((film, other) for other in self._open.of(film))
                self._propose(film, self._open.of(film))

    def _follow_clips(self) -> None:
        """Where two films share a stretch, a clip of one that lies in it is in the other too."""
        clips: dict[str, list[tuple[str, Span]]] = defaultdict(list)
        for whole, clip, verdict in self._clips():
            clips[whole] += [(clip, segment.a) for segment in verdict.segments]
        for a, b, verdict in self._sharing():
            if self.sets(a) != self.sets(b):
                for film, other, side in ((a, b, verdict.a), (b, a, verdict.b)):
                    self._propose(other, dict.fromkeys(_inside(clips[film], side.shared), SURE))


def _inside(clips: Iterable[tuple[str, Span]], spans: list[Span]) -> list[str]:
    return [
        clip
        for clip, place in clips
        if any(
            common(place, span) >= WHOLE_FILM * max(map(length, (place, span))) for span in spans
        )
    ]
