"""The pairs that searches have suggested, kept so that a report reads only those that matter.

A pair is open until it is found to share nothing, between two films that share nothing with any
other. Most films are like that, and cost a later report nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import batched

from colorstrip.graph.shortlist import MOMENT_HITS, Candidates, FieldSearch, shortlist
from colorstrip.graph.verifier import Pair, ordered
from colorstrip.model.notes import Shortlist
from colorstrip.runtime.progress import progress_bar
from colorstrip.store import Store
from colorstrip.store.notes import Notes
from colorstrip.store.tables import SHORTLISTS, pair_key

OPEN_PAIRS = Notes[float]("open", float, SHORTLISTS.method)  # by pair of films: its best hit
FIELD_CHOICES = Notes[bool]("fields", bool, SHORTLISTS.method)  # those that some shortlist rests on

FILMS_PER_SEARCH = 500
FEW_FILMS = 2000  # past this, listing every film costs little beside what else is read


class OpenPairs:
    def __init__(self, store: Store, search: FieldSearch, progress: bool) -> None:
        self._store, self._search, self._progress = store, search, progress
        self._choice = " ".join(search.fields)
        self._scores: dict[str, Candidates] = defaultdict(dict)  # each pair under both its films
        for key, score in OPEN_PAIRS.read(store).items():
            a, b = key.split(":")
            self._scores[a][b] = self._scores[b][a] = score

    def of(self, film: str) -> Candidates:
        return self._scores.get(film, {})

    def films(self) -> set[str]:
        return set(self._scores)

    def search(self, films: Collection[str] | None) -> None:
        """For these films or for all, and for any that was never searched for: it may hit them."""
        store, other_choices = self._store, set[str]()
        if films is not None and len(films) <= FEW_FILMS:
            self._search_for(films, SHORTLISTS.read(store, films))
        else:
            other_choices = FIELD_CHOICES.read(store).keys() - {self._choice}
        if other_choices or store.note_count(SHORTLISTS.kind) != store.film_count():
            searched, stored = SHORTLISTS.read(store), store.film_ids()
            SHORTLISTS.drop(store, searched.keys() - stored)
            self._search_for(stored, searched)
            FIELD_CHOICES.drop(store, other_choices)

    def search_further(self, film: str, hits: int, known: Collection[str]) -> None:
        """With more hits for each moment, which are not spent on the `known` films."""
        store = self._store
        note = SHORTLISTS.read(store, [film]).get(film, Shortlist(self._search.fields))
        stored = list(store.films([film]).values())
        for found in shortlist(store, stored, [{}] * len(stored), hits, known):
            note = replace(note, candidates=note.candidates | found)
        self._keep({film: replace(note, hits=hits)})

    def add(self, scores: Mapping[Pair, float]) -> None:
        new = {(a, b): score for (a, b), score in scores.items() if score > self.of(a).get(b, 0)}
        OPEN_PAIRS.write(self._store, {pair_key(*pair): score for pair, score in new.items()})
        for (a, b), score in new.items():
            self._scores[a][b] = self._scores[b][a] = score

    def close(self, pairs: Collection[Pair]) -> None:
        OPEN_PAIRS.drop(self._store, [pair_key(*pair) for pair in pairs])

    def _search_for(self, films: Collection[str], searched: Mapping[str, Shortlist]) -> None:
        store, search = self._store, self._search
        new = sorted(f for f in films if f not in searched or searched[f].fields != search.fields)
        FIELD_CHOICES.write(store, {self._choice: True} if new else {})
        with progress_bar(self._progress and bool(new), "Searching", len(new), "") as bar:
            for ids in batched(new, FILMS_PER_SEARCH):
                stored = store.films(ids)
                notes = dict.fromkeys(stored, Shortlist(search.fields))
                if videos := [film for film in stored.values() if film.facts.kind == "video"]:
                    found = shortlist(store, videos, search.neighbours(store, videos))
                    for film, candidates in zip(videos, found, strict=True):
                        notes[film.id] = Shortlist(search.fields, MOMENT_HITS, candidates)
                self._keep(notes)
                bar.advance(len(ids))

    def _keep(self, notes: Mapping[str, Shortlist]) -> None:
        """The pairs go in first, so that a film that counts as searched for has them all."""
        hits = [
            (score, ordered(film, other))
            for film, note in notes.items()
            for other, score in note.candidates.items()
        ]
        self.add({pair: score for score, pair in sorted(hits)})
        SHORTLISTS.write(self._store, notes)
