"""Which stored films are worth comparing with a film."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, chain, islice

import numpy as np

from colorstrip.fingerprint.fields import FIELDS, likeness
from colorstrip.fingerprint.moments import is_rhythm, picture_queries
from colorstrip.model.arrays import Ints
from colorstrip.model.records import Film
from colorstrip.store import Store

type Candidates = dict[str, float]  # film id -> how sure the hit is, as a cosine
type Hits = list[tuple[str, float]]

MOMENT_HITS = 12  # for each moment
SURE = 0.97  # cosine from which a hit is compared however many there are
WEAKEST_PICTURE = 0.84  # one unrelated film in a hundred has a moment this close
WEAKEST_RHYTHM = 0.64  # and none in a thousand a rhythm this close
RHYTHM_WORTH = ((WEAKEST_RHYTHM, 0.85), (0.88, 0.99))  # rhythm cosines as picture cosines
RHYTHM_PACK, CLOSE_RHYTHMS = 6, 3  # hits
RHYTHM_LEADS = (0.13, 0.08)  # over the next one, for a film of another length and of the same
SAME_STORY = 0.98  # nine-field likeness that makes a candidate
UNSURE_PER_FILM = 4  # the other hits are rationed: a large library has look-alikes of everything
UNSURE_PER_MINUTE = 2
POOR_PICTURE, POOR_RHYTHM, LONG_SHOTS = 0.68, 0.4, 3
SAME_SECONDS = 0.12
PART_SECONDS = 300.0
CROWD_MEMBER = 0.9  # cosine
CROWDED = 0.7  # share of a moment's hits that are on different films, when many films show it
NO_VOTE = 0.8  # a hit votes with what its cosine has over this
ENOUGH_VOTES, MANY_VOTES = 0.12, 0.4
PACK = 8  # unsure candidates; so many are look-alikes, or copies of which one leads to the rest
STANDS_OUT = 2.5  # times the votes of the first that is beyond those


@dataclass(frozen=True)
class FieldSearch:
    """The kNN clauses on the nine fields."""

    fields: tuple[str, ...] = FIELDS
    k: int = 4
    num_candidates: int | None = None

    def neighbours(self, store: Store, films: Sequence[Film]) -> list[dict[str, float]]:
        """For each film, its neighbours' likeness to it."""
        queries = [{name: film.vectors[name] for name in self.fields} for film in films]
        found = store.near_vectors(queries, self.k, self.num_candidates or min(5 * self.k, 10_000))
        vectors = store.vectors(set().union(*found))
        return [
            {
                other: likeness(film.vectors, vectors[other], self.fields)
                for other in sorted(others)
                if other in vectors
            }
            for film, others in zip(films, found, strict=True)
        ]


def shortlist(
    store: Store,
    films: Sequence[Film],
    neighbours: Sequence[Mapping[str, float]],
    hits: int = MOMENT_HITS,
    known: Collection[str] = (),
) -> list[Candidates]:
    """For each film, the best of its moments' hits and of its nine-field `neighbours`.

    Films that are `known` to be related already do not use up the ration.
    """
    queries = [picture_queries(film.moments) for film in films]
    rhythms = [film.moments[is_rhythm(film.moments)] for film in films]
    by_picture = _near_each(store, [rows for rows, _ in queries], hits, WEAKEST_PICTURE)
    by_rhythm = _near_each(store, rhythms, hits, POOR_RHYTHM)
    facts = store.facts({other for rows in by_rhythm for row in rows for other, _ in row})
    lists = []
    for place, film in enumerate(films):
        (pictures, numbers), seconds = queries[place], film.facts.duration
        found = _same_story(neighbours[place], film.id)
        # Each part of a recording has its own say, or a day's adverts would crowd one another out.
        parts = max(math.ceil(seconds / PART_SECONDS), 1)
        numbered = zip(numbers.tolist(), by_picture[place], strict=True)
        for rows in batched(numbered, len(pictures) // parts + 1):
            found += _by_pictures(rows, hits, film.id).items()
        as_long: Hits = []
        for row in by_rhythm[place]:
            row = [hit for hit in row if hit[0] != film.id and hit[0] in facts]
            same = {id for id, _ in row if abs(facts[id].duration - seconds) < SAME_SECONDS}
            found += _by_rhythm(row, same)
            as_long += [hit for hit in row if hit[0] in same]
        scores = _best_of_each(found)
        ranked = sorted(scores.keys() - {film.id, *known}, key=lambda id: (-scores[id], id))
        ration = UNSURE_PER_FILM + int(UNSURE_PER_MINUTE * seconds / 60)
        sure = sum(scores[other] >= SURE for other in ranked)
        chosen = {other: round(scores[other], 3) for other in ranked[: sure + ration]}
        # Most edits keep a film's length, so with that a poor hit is worth a try.
        unchosen = (hit for hit in as_long if hit[0] not in chosen and hit[0] not in known)
        if not sure and (best := max(unchosen, key=lambda hit: hit[1], default=None)):
            chosen[best[0]] = POOR_PICTURE
        if len(rhythms[place]) > 1:  # each pane has its own
            shots = _long_shots(store, pictures, rhythms[place], {film.id, *known, *chosen})
            chosen |= dict.fromkeys(shots[:LONG_SHOTS], POOR_PICTURE)
        lists.append(chosen)
    return lists


def _near_each(store: Store, queries: list[Ints], hits: int, floor: float) -> list[list[Hits]]:
    """The hits of each film's rows, from one search."""
    found = iter(store.near_moments(np.vstack(queries), hits, floor))
    return [list(islice(found, len(rows))) for rows in queries]


def _best_of_each(hits: Iterable[tuple[str, float]]) -> Candidates:
    return dict(sorted(hits, key=lambda hit: hit[1]))


def _same_story(neighbours: Mapping[str, float], own_id: str) -> Hits:
    """A nearly flat film has only its colours to go by. The likest will lead to any others."""
    alike = [(value, other) for other, value in neighbours.items() if other != own_id]
    value, likest = max(alike, default=(0.0, ""))
    return [(likest, WEAKEST_PICTURE)] if value >= SAME_STORY else []


def _long_shots(store: Store, pictures: Ints, rhythms: Ints, known: Collection[str]) -> list[str]:
    """Best first. A film with panes is likely a repost, so even its poor hits are worth a try."""
    votes: dict[str, float] = defaultdict(float)
    for rows, floor in ((pictures, POOR_PICTURE), (rhythms, POOR_RHYTHM)):
        hits = chain.from_iterable(store.near_moments(rows, 2 * MOMENT_HITS, floor))
        for other, cosine in _best_of_each(hits).items():
            votes[other] += cosine - floor
    return sorted(votes.keys() - known, key=lambda other: (-votes[other], other))


def _by_pictures(rows: Sequence[tuple[int, Hits]], hits: int, own_id: str) -> Candidates:
    """Everything has a look-alike, so an unsure hit counts only with others on the same film.

    Each row comes with the number of its picture. The views of one picture have one vote.
    """
    cosines: dict[str, dict[int, float]] = defaultdict(dict)  # by film, and by our picture
    wanted: set[str] = set()
    crowds: list[Counter[str]] = [Counter()]
    for picture, row in rows:
        best = {other: cosine for other, cosine in reversed(row) if other != own_id}
        for other, cosine in best.items():
            cosines[other][picture] = max(cosine, cosines[other].get(picture, 0))
        if sum(cosine >= CROWD_MEMBER for cosine in best.values()) >= CROWDED * hits:
            crowds[-1].update(best.keys())
        else:
            wanted.update(best)
            crowds += [Counter()] if crowds[-1] else []
    # Each moment of a series' opening hits other episodes. A few of them say all there is to say.
    all_crowds = sum(crowds, Counter()), int(CROWDED * hits)
    for crowd, count in [all_crowds, *((each, 1) for each in crowds)]:
        wanted.update(sorted(crowd, key=lambda other: (-crowd[other], other))[:count])
    closest = {other: max(cosines[other].values()) for other in wanted}
    sure = {other for other in wanted if closest[other] >= SURE}
    votes = {
        other: sum(cosine - NO_VOTE for cosine in cosines[other].values())
        for other in wanted - sure
    }
    return {other: closest[other] for other in (*sure, *_standing_out(votes))}


def _by_rhythm(hits: Hits, as_long: Collection[str]) -> Hits:
    """Films with few cuts share a rhythm by chance. Among many such, a hit must stand out.

    One of another length must lead by more, since few copies change their speed.
    """
    pack = hits[RHYTHM_PACK][1] if len(hits) > RHYTHM_PACK else 0.0
    ahead = [
        hit for hit in hits if hit[1] >= max(pack + RHYTHM_LEADS[hit[0] in as_long], WEAKEST_RHYTHM)
    ]
    # Copies and episodes make a pack of close hits. A few of those lead to the rest.
    close = [hit for hit in hits[:CLOSE_RHYTHMS] if hit[1] >= RHYTHM_WORTH[0][1]]
    return [(id, float(np.interp(cosine, *RHYTHM_WORTH))) for id, cosine in ahead + close]


def _standing_out(votes: dict[str, float]) -> list[str]:
    """Those that are clearly ahead of the pack. In a crowd of copies none is, and one will do."""
    ranked = sorted(votes, key=lambda other: (-votes[other], other))
    least = max(STANDS_OUT * votes[ranked[PACK]] if len(ranked) > PACK else 0, ENOUGH_VOTES)
    ahead = [other for other in ranked[:PACK] if votes[other] >= least]
    return ahead or [other for other in ranked[:1] if votes[other] >= MANY_VOTES]
