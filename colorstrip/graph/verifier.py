"""Compares pairs of films on every core, once. Files are read only where tracks leave a doubt."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress

from colorstrip.align.leads import Lead
from colorstrip.align.shared import SharedFootage
from colorstrip.files.identity import is_at_hand
from colorstrip.graph.judging import Batch, PairRecord, compare_batch, refine_batch
from colorstrip.graph.judging import Pair as Pair
from colorstrip.model.errors import ColorstripError, UnreadableError
from colorstrip.model.records import File, Film
from colorstrip.runtime.cores import one_thread
from colorstrip.runtime.pool import Pool
from colorstrip.runtime.progress import progress_bar
from colorstrip.store import Store
from colorstrip.store.notes import Notes
from colorstrip.store.tables import REPLACED, SHORTLISTS, pair_key

PAIRS = Notes[PairRecord | None]("pair", PairRecord | None, SHORTLISTS.method)
PAIRS_PER_BATCH = 24
MIN_FOR_WORKERS = 40  # pairs; fewer are done before workers have started
PAIRS_PER_WRITE = 500

_Records = Mapping[Pair, PairRecord | None]


class Verifier:
    def __init__(self, store: Store, pool: Pool, *, remember: bool, progress: bool = False) -> None:
        """Stored verdicts are always used. With `remember`, new ones are stored."""
        self._store, self._pool, self._remember, self._progress = store, pool, remember, progress
        self._records: dict[Pair, PairRecord | None] = {}
        self._recalled: set[Pair] = set()
        self._unsaved: dict[str, PairRecord | None] = {}
        self._turned: dict[Pair, SharedFootage] = {}
        self._tracks: dict[str, bytes] = {}
        self._files: dict[str, File | None] = {}  # by film: one that is at hand
        self._unstored: set[str] = set()
        self._tried: set[Pair] = set()
        self._workers_started = False

    def add(self, file: File, film: Film) -> None:
        """Use this film's track and file, whether or not the store has a film with its id."""
        self._tracks[film.id] = film.track
        if is_at_hand(file):
            self._files[film.id] = file
        stored = self._store.films([film.id]).get(film.id)
        if stored is None or stored.track != film.track:
            self._unstored.add(film.id)

    def __call__(self, a: str, b: str) -> SharedFootage | None:
        if (pair := ordered(a, b)) not in self._records:
            self.verify([pair])
        if (record := self._records[pair]) is None or record.shared is None:
            return None
        if a <= b:
            return record.shared
        if pair not in self._turned:
            self._turned[pair] = record.shared.reversed()
        return self._turned[pair]

    def knows(self, a: str, b: str) -> bool:
        return ordered(a, b) in self._records

    def has_leads(self, a: str, b: str) -> bool:
        """Whether key frames suggest footage in common that only `refine` can prove."""
        return bool((record := self._records.get(ordered(a, b))) and record.leads)

    def may_share(self, a: str, b: str) -> bool:
        """Whether a known verdict has footage in common, or leads to some."""
        return self._records.get(ordered(a, b)) is not None

    def pairs(self) -> list[Pair]:
        return list(self._records)

    def sharing(self) -> list[Pair]:
        """Every pair that is known to share footage."""
        return sorted(pair for pair, record in self._records.items() if record and record.shared)

    def recall(self, pairs: Iterable[Pair]) -> None:
        """Read whatever verdicts the store has on these pairs."""
        wanted = {ordered(*pair) for pair in pairs} - self._recalled
        self._recalled |= wanted
        if wanted := {pair for pair in wanted if pair not in self._records}:
            replaced = () if self._remember else REPLACED.read(self._store, _films(wanted))
            stale = self._unstored.union(replaced)  # a report has swept those out
            keys = [pair_key(*pair) for pair in wanted if stale.isdisjoint(pair)]
            self._records |= _by_pair(PAIRS.read(self._store, keys))

    def verify(self, pairs: Iterable[Pair]) -> None:
        """Have the verdicts on these pairs ready, as far as their tracks give them."""
        self.recall(asked := {ordered(*pair) for pair in pairs})
        wanted = {pair for pair in asked if pair not in self._records}
        self._run("Comparing", len(wanted), self._compare(wanted))

    def refine(self, pairs: Iterable[Pair]) -> None:
        """Verify them. Where the files allow, follow their leads and make their ends exact."""
        asked = {ordered(*pair) for pair in pairs}
        self.verify(asked)
        self._read(asked)

    def suggest(self, leads: Mapping[Pair, list[Lead]]) -> None:
        """For each long film and short one, look where other films say that they meet."""
        self.recall(leads)
        for (long, short), its in leads.items():
            pair = ordered(long, short)
            record = self._records.get(pair) or PairRecord()
            self._records[pair] = replace(record, leads=tuple(its), unread=(True, True))
            self._tried.discard(pair)
        self.refine(leads)

    def postponed(self) -> set[str]:
        """The films whose frames were wanted, and could not be read."""
        return {film for pair in self._tried for film in self._unread(pair)}

    def tracks(self, ids: set[str]) -> dict[str, bytes]:
        stored = self._store.films(ids - self._tracks.keys())
        tracks = {film.id: film.track for film in stored.values()} | self._tracks
        return {film: tracks.get(film, b"") for film in ids}

    def save(self) -> None:
        if self._remember:
            PAIRS.write(self._store, self._unsaved)
        self._unsaved = {}

    def _run(self, title: str, count: int, results: Iterator[_Records]) -> None:
        if not count:
            return
        with progress_bar(self._progress and count > 1, title, count, "") as bar:
            for records in results:
                for pair, record in records.items():
                    self._records[pair] = self._unsaved[pair_key(*pair)] = record
                    self._turned.pop(pair, None)
                bar.advance(len(records))
                if len(self._unsaved) >= PAIRS_PER_WRITE:
                    self.save()

    def _compare(self, pairs: Collection[Pair]) -> Iterator[_Records]:
        jobs = self._pool.jobs
        fewest = min(2 * jobs, MIN_FOR_WORKERS) if self._workers_started else MIN_FOR_WORKERS
        if len(pairs) < fewest or jobs == 1:
            with one_thread():
                yield from map(compare_batch, self._batches(pairs, lambda _: None))
            return
        self._workers_started = True
        batches = self._batches(pairs, lambda _: None)
        for _, records in self._pool.run(compare_batch, batches, patience=math.inf):
            if isinstance(records, UnreadableError):
                raise ColorstripError(f"films could not be compared: {records}; try fewer --jobs")
            yield records

    def _read(self, pairs: Iterable[Pair]) -> None:
        unread = {pair: films for pair in set(pairs) - self._tried if (films := self._unread(pair))}
        if unknown := _films(unread) - self._files.keys():
            self._files |= dict.fromkeys(unknown)
            for file in self._store.files_of(unknown):
                if self._files[file.film] is None and is_at_hand(file):
                    self._files[file.film] = file
        due = [pair for pair, films in unread.items() if any(map(self._files.get, films))]
        self._tried.update(unread)
        self._workers_started |= bool(due)
        # A batch that hangs or crashes its worker stays as the tracks have it.
        done = self._pool.run(refine_batch, self._batches(due, self._files.get))
        results = (each for _, each in done if not isinstance(each, UnreadableError))
        self._run("Looking closer", len(due), results)

    def _unread(self, pair: Pair) -> list[str]:
        record = self._records[pair]
        return list(compress(pair, record.unread)) if record else []

    def _batches(
        self, pairs: Collection[Pair], file_of: Callable[[str], File | None]
    ) -> Iterator[Batch]:
        """Pairs that have a film in common go together, so that it is unpacked once."""
        uses = Counter(film for pair in pairs for film in pair)
        queue = sorted(pairs, key=lambda pair: (max((uses[film], film) for film in pair), pair))
        size = min(PAIRS_PER_BATCH, len(pairs) // (4 * self._pool.jobs) + 1)
        for start in range(0, len(queue), size):
            batch = {pair: self._records.get(pair) for pair in queue[start : start + size]}
            files = {film: file for film in _films(batch) if (file := file_of(film))}
            yield Batch(batch, self.tracks(_films(batch)), files)


def ordered(a: str, b: str) -> Pair:
    return (a, b) if a <= b else (b, a)


def _films(pairs: Iterable[Pair]) -> set[str]:
    return {film for pair in pairs for film in pair}


def _by_pair(notes: Mapping[str, PairRecord | None]) -> dict[Pair, PairRecord | None]:
    return {ordered(*key.split(":")): record for key, record in notes.items()}
