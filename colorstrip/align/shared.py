"""What two films share, and the relation that makes them."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self

from colorstrip.align.footage import Footage
from colorstrip.align.segments import length, merge, reverse, total, without
from colorstrip.results import Evidence, Segment, Span

WHOLE_FILM = 0.8  # share from which a film counts as being in another
MIN_COPY = 0.55  # share of a duplicate that is shared, even with what recurs counted in
SURE_COPY = 0.8  # confidence under which two films are never grouped, and are listed as a clip
UNMIXED_LOOK = 0.72  # a blend cannot look this much like each of its two films
# An overlay leaves the motion alone, and fast action leaves no ghost. Other footage that is mixed
# in spoils the motion, and leaves a ghost by which the pictures fall short.
CLEAN_MOTION, FAINTEST_MIX = 0.8, 0.014
LONGEST_CARD, ALL_OF_IT = 5.0, 0.95  # seconds of a held picture, added to this share of a film
SHORTEST_OVERLAP = 0.7  # seconds
SHORTEST_DIFFERENCE = 0.7  # seconds; less is a rounding at a cut or at the end
# Share of each film that, between one opening and one ending, makes them two episodes.
EPISODE_BODY = 0.12
# So many breaks of so many seconds, if they fill this share, make a recording that holds a film.
MIN_BREAKS, SHORTEST_BREAK, BREAKS_SHARE = 3, 15.0, 0.1


class SharedSpans(NamedTuple):
    """One of two films."""

    shown: list[Span]  # where it is not black or a flat card
    shared: list[Span]

    def seconds(self, aside: list[Span]) -> tuple[float, float]:
        """How long the shared footage is and how long the film is, blanks and `aside` left out."""
        counted = without(self.shown, aside) if aside else self.shown
        whole = total(counted)
        return whole - total(without(counted, self.shared)), whole

    def own(self) -> list[Span]:
        """The footage that the other film lacks."""
        lacking = without(self.shown, self.shared)
        return [span for span in lacking if length(span) >= SHORTEST_DIFFERENCE]


class Link(NamedTuple):
    relation: Literal["duplicate", "clip", "overlap"]
    shares: tuple[float, float]  # of a and of b that the other shows


@dataclass(frozen=True)
class SharedFootage:
    """Only made for films that share footage."""

    segments: list[Segment]
    shown: tuple[list[Span], list[Span]]
    exact: bool = True  # or else key frames alone have placed some end
    cards: tuple[float, float] = (0.0, 0.0)  # seconds for which each holds a picture of its own

    @classmethod
    def of(cls, segments: list[Segment], a: Footage, b: Footage, exact: bool = True) -> Self:
        in_a, in_b = [each.a for each in segments], [each.b for each in segments]
        cards = round(total(without(a.held, in_a)), 3), round(total(without(b.held, in_b)), 3)
        return cls(segments, (a.shown, b.shown), exact, cards)

    @property
    def a(self) -> SharedSpans:
        return SharedSpans(self.shown[0], merge(segment.a for segment in self.segments))

    @property
    def b(self) -> SharedSpans:
        return SharedSpans(self.shown[1], merge(segment.b for segment in self.segments))

    @property
    def confidence(self) -> float:
        """The mean over the shared footage, so that one sure second does not vouch for the rest."""
        seconds = [length(segment.a) + 1e-6 for segment in self.segments]
        each = [segment.evidence.confidence for segment in self.segments]
        return round(math.sumprod(seconds, each) / sum(seconds), 3)

    @property
    def fills(self) -> tuple[float, float]:
        return max(self.segments, key=lambda each: length(each.a)).fills

    @property
    def is_still(self) -> bool:
        return all(each.evidence.still for each in self.segments)

    @property
    def is_plain(self) -> bool:
        """Whether pictures like these can make a duplicate. Two songs may show one cover."""
        longest = max(self.segments, key=lambda each: length(each.a)).evidence
        return _is_unmixed(longest) and not (self.is_still or longest.backward)

    def reversed(self) -> SharedFootage:
        return SharedFootage(reverse(self.segments), self.shown[::-1], self.exact, self.cards[::-1])

    def link(self, recurring_a: list[Span], recurring_b: list[Span]) -> Link | None:
        """The relation, or None where the two share nothing but what recurs everywhere."""
        a, b = self.a, self.b
        (in_a, of_a), (in_b, of_b) = a.seconds(recurring_a), b.seconds(recurring_b)
        if max(of_a, of_b) < SHORTEST_OVERLAP:  # both are made of such stretches alone
            (in_a, of_a), (in_b, of_b) = a.seconds([]), b.seconds([])
        # A film with an end card or a pause added is still that film.
        if in_a >= ALL_OF_IT * of_a:
            of_b = max(of_b - min(self.cards[1], LONGEST_CARD), in_b)
        elif in_b >= ALL_OF_IT * of_b:
            of_a = max(of_a - min(self.cards[0], LONGEST_CARD), in_a)
        shares = in_a / (of_a or 1), in_b / (of_b or 1)
        shares = shares[0] * self.fills[0], shares[1] * self.fills[1]
        if _has_own_body(a) and _has_own_body(b):
            return Link("overlap", shares) if min(in_a, in_b) >= SHORTEST_OVERLAP else None
        mostly_shared = all(total(side.shared) >= MIN_COPY * total(side.shown) for side in (a, b))
        whole = min(shares) >= WHOLE_FILM and _has_breaks(a) == _has_breaks(b)
        if whole and mostly_shared and self.confidence >= SURE_COPY and self.is_plain:
            return Link("duplicate", shares)
        if max(shares) >= WHOLE_FILM:
            return Link("clip", shares)
        return Link("overlap", shares) if min(in_a, in_b) >= SHORTEST_OVERLAP else None


def is_whole(link: Link | None) -> bool:
    """Whether each film shows about all of the other."""
    return link is not None and link.relation != "overlap" and min(link.shares) >= WHOLE_FILM


def _is_unmixed(evidence: Evidence) -> bool:
    ghostly = (1 - evidence.picture) * evidence.ghost >= FAINTEST_MIX
    mixed = evidence.picture < UNMIXED_LOOK or (ghostly and evidence.motion < CLEAN_MOTION)
    return evidence.sparse or not mixed


def _has_own_body(side: SharedSpans) -> bool:
    """Whether one stretch between two shared ones is a good part of the film."""
    least = max(EPISODE_BODY * total(side.shown), 2 * SHORTEST_DIFFERENCE)
    return any(seconds >= least for seconds in _insertions(side))


def _has_breaks(side: SharedSpans) -> bool:
    breaks = [seconds for seconds in _insertions(side) if seconds >= SHORTEST_BREAK]
    return len(breaks) >= MIN_BREAKS and sum(breaks) >= BREAKS_SHARE * total(side.shown)


def _insertions(side: SharedSpans) -> list[float]:
    """The seconds of footage between each shared stretch and the next."""
    gaps = [(earlier[1], later[0]) for earlier, later in pairwise(side.shared)]
    return [length(gap) - total(without([gap], side.shown)) for gap in gaps]
