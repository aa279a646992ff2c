"""For each of some films, the stored ones that are likeliest to be of its family."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import batched

from colorstrip.align.family import family_confidence
from colorstrip.fingerprint.fields import TONES, similarities
from colorstrip.graph.shortlist import FieldSearch
from colorstrip.store import Store

NEIGHBOURS = 16  # copies come first among them
WEIGHED = 8  # of the neighbours, by each measure
FILMS_PER_READ = 50


def relatives_by_look(
    store: Store,
    films: Sequence[str],
    fields: tuple[str, ...],
    alike: Mapping[str, set[str]],
    keeps_of: Callable[[set[str]], dict[str, str]],
) -> Iterator[tuple[str, list[tuple[float, str, dict[str, float]]]]]:
    """Each film, and (confidence, keep, similarity) for its relatives, best first.

    `alike` has those that share a picture with it. `keeps_of` gives the keep of each video.
    """
    for batch in batched(films, FILMS_PER_READ):
        asking = list(store.films(batch).values())
        found = [
            FieldSearch(each, NEIGHBOURS).neighbours(store, asking) for each in (fields, (TONES,))
        ]
        keeps = keeps_of({other for kind in found for neighbours in kind for other in neighbours})
        wanted = []
        for film, *kinds in zip(asking, *found, strict=True):
            near = set(alike.get(film.id, ()))
            for neighbours in kinds:
                ranked = sorted(neighbours.keys() & keeps, key=lambda id: (-neighbours[id], id))
                near.update([*dict.fromkeys(map(keeps.__getitem__, ranked))][: WEIGHED + 1])
            wanted.append(near - {film.id})
        others = store.films(set().union(*wanted))
        for film, near in zip(asking, wanted, strict=True):
            weighed = [
                (
                    family_confidence(film, other, fields),
                    other.id,
                    similarities(film.vectors, other.vectors),
                )
                for other in map(others.__getitem__, near & others.keys())
            ]
            yield film.id, sorted(weighed, key=lambda each: (-each[0], each[1]))
