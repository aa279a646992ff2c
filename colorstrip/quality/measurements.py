"""Has pairs of copies measured and proved on every core, each pair once."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from colorstrip.files.identity import is_at_hand, reading
from colorstrip.graph.verifier import MIN_FOR_WORKERS, Verifier
from colorstrip.media.plan import CHEAP_PIXELS
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Facts, File
from colorstrip.quality.alignment import Alignment, align_films
from colorstrip.quality.comparison import ComparisonJob, compare_quality
from colorstrip.quality.merits import BY_TRACKS, QualityComparison
from colorstrip.quality.proof import Depth, Proof, ProofJob
from colorstrip.runtime.progress import progress_bar
from colorstrip.store.context import Context
from colorstrip.store.notes import Notes
from colorstrip.store.tables import MATCHING, pair_key

_METHOD = (*MATCHING, "graph", "media", "containment", "quality")
COMPARISONS = Notes[QualityComparison]("quality", QualityComparison, _METHOD)  # by pair of films
PROOFS = Notes[Proof]("proof", Proof, _METHOD)  # by the keep's film and the copy's
DAMAGED = Notes[bool]("damaged", bool, _METHOD)  # by film: a proof found what the scan did not
ALIKE = Notes[bool]("alike", bool, _METHOD)  # by pair of films: their files settled a doubt
SECONDS_BETWEEN_SAVES = 10.0  # so that long work outlasts a run that is killed
MAX_THREADS = 4  # for each of a proof's two decoders


class Video(NamedTuple):
    """A film, under one of its files that can be opened if any can."""

    file: File
    facts: Facts


class Measurements:
    def __init__(self, context: Context, verifier: Verifier, remember: bool = True) -> None:
        """Stored results are always used. Without `remember`, no new one is stored."""
        self._context, self._verifier, self._remember = context, verifier, remember
        self._comparisons: dict[str, QualityComparison] = {}
        self._proofs: dict[str, Proof] = {}
        self._failures: dict[str, str] = {}  # by proof: a cause that may pass by the next run
        self._tried: set[str] = set()
        self.postponed: set[str] = set()  # films of the doubts that could not be settled just now

    def alignment(self, a: Video, b: Video) -> Alignment | None:
        """None if they share no footage."""
        shared = self._verifier(a.file.film, b.file.film)
        return align_films(shared.segments, a.facts, b.facts) if shared else None

    def compare(self, pairs: Iterable[tuple[Video, Video]], reach: int) -> None:
        """Have `comparison` ready for those of these pairs that share footage."""
        store = self._context.store
        wanted = {
            pair_key(a.file.film, b.file.film): (a, b) if a.file.film < b.file.film else (b, a)
            for a, b in pairs
        }
        self._verifier.refine((a.file.film, b.file.film) for a, b in wanted.values())
        self._comparisons |= COMPARISONS.read(store, wanted.keys() - self._comparisons.keys())
        due = []
        for key, (a, b) in wanted.items():
            known = self._comparisons.get(key)
            if known and (known.reach >= reach or key in self._tried):
                continue
            at_hand = reach > BY_TRACKS and is_at_hand(a.file) and is_at_hand(b.file)
            if (at_hand or not known) and (alignment := self.alignment(a, b)):
                due.append((a, b, alignment, reach if at_hand else BY_TRACKS))

        def jobs() -> Iterator[ComparisonJob]:
            for a, b, alignment, how_far in due:
                packed = self._verifier.tracks({a.file.film, b.file.film})
                tracks = packed[a.file.film], packed[b.file.film]
                yield ComparisonJob(
                    (a.file, b.file), (a.facts, b.facts), tracks, alignment, how_far
                )

        new = {}
        # A few comparisons of tracks are done before a worker has started.
        here = reach == BY_TRACKS and len(due) < MIN_FOR_WORKERS
        done = (
            ((job, compare_quality(job)) for job in jobs())
            if here
            else self._context.pool.run(compare_quality, jobs())
        )
        with progress_bar(self._context.progress and len(due) > 1, "Ranking", len(due), "") as bar:
            try:
                for job, found in done:
                    key = pair_key(*(file.film for file in job.files))
                    if isinstance(found, UnreadableError):
                        self._tried.add(key)
                        found = compare_quality(job._replace(reach=BY_TRACKS))
                    self._comparisons[key] = new[key] = found
                    bar.advance(1)
            finally:
                self._write(COMPARISONS, new)

    def comparison(self, a: Video, b: Video) -> QualityComparison | None:
        found = self._comparisons.get(pair_key(a.file.film, b.file.film))
        return found if found is None or a.file.film < b.file.film else found.reversed()

    def found_alike(
        self, doubts: Iterable[tuple[Video, Video, bool]]
    ) -> dict[tuple[str, str], bool]:
        """By pair of films, in order of id: whether their frames or sound are the same, if known.

        A doubt is two films, and whether it is the frames that are in question.
        """
        store = self._context.store
        wanted = {
            pair_key(a.file.film, b.file.film): (a, b, by_frames)
            for a, b, by_frames in doubts
            if (
                is_quick(a.facts) and is_quick(b.facts)
                if by_frames
                else a.facts.sound and b.facts.sound
            )
        }
        known = ALIKE.read(store, wanted)
        jobs = [
            (a, b, None if by_frames else self.alignment(a, b))
            for key, (a, b, by_frames) in wanted.items()
            if key not in known and is_at_hand(a.file) and is_at_hand(b.file)
        ]
        for (first, second, _), found in self._context.pool.run(_are_alike, jobs):
            if not (isinstance(found, UnreadableError) and found.passing):
                key = pair_key(first.file.film, second.file.film)
                known[key] = found is True
                self._write(ALIKE, {key: known[key]})
        self.postponed.update(film for key in wanted.keys() - known for film in key.split(":"))
        return {(key.partition(":")[0], key.partition(":")[2]): same for key, same in known.items()}

    def damaged(self, films: Iterable[str]) -> set[str]:
        return set(DAMAGED.read(self._context.store, films))

    def prove(self, requests: Sequence[tuple[Video, Video, Depth | None]]) -> None:
        """Have `proof` ready for each keep and copy. With no depth, only a stored one is used."""
        keys = {_key(keep, copy) for keep, copy, _ in requests}
        self._proofs |= PROOFS.read(self._context.store, keys - self._proofs.keys())
        jobs = {}
        for keep, copy, depth in requests:
            key, known = _key(keep, copy), self.proof(keep, copy)
            if depth is None or key in self._failures or (known and _suffices(known, depth)):
                continue
            alignment, comparison = self.alignment(keep, copy), self.comparison(keep, copy)
            if alignment and comparison and is_at_hand(keep.file) and is_at_hand(copy.file):
                stale = None if known else self._proofs.get(key)
                jobs[key] = ProofJob(
                    keep.file,
                    copy.file,
                    (keep.facts, copy.facts),
                    alignment,
                    comparison.looks.a.moments,
                    depth,
                    previous=stale if stale and stale.complete else None,
                )
        self._run_proofs(sorted(jobs.values(), key=_work, reverse=True))

    def proof(self, keep: Video, copy: Video) -> Proof | None:
        found = self._proofs.get(_key(keep, copy))
        return found if found and found.is_of(keep.file, copy.file) else None

    def failure(self, keep: Video, copy: Video) -> str:
        return self._failures.get(_key(keep, copy), "")

    def _write(self, notes: Notes[Any], values: Mapping[str, Any]) -> None:
        if self._remember:
            notes.write(self._context.store, values)

    def _run_proofs(self, jobs: list[ProofJob]) -> None:
        pool = self._context.pool
        threads = min(max(pool.jobs // max(len(jobs), 1), 1), MAX_THREADS)
        new: dict[str, Proof] = {}
        saved = time.monotonic()
        with progress_bar(
            self._context.progress and bool(jobs), "Checking copies", sum(map(_work, jobs)), "B"
        ) as bar:
            try:
                for job, found in pool.run(
                    _prove,
                    (job._replace(threads=threads) for job in jobs),
                    on_tick=lambda running: bar.show(
                        sum(_work(job) * done for job, done in running)
                    ),
                ):
                    bar.advance(_work(job))
                    key = f"{job.keep.film}:{job.copy.film}"
                    if isinstance(found, UnreadableError):
                        self._failures[key] = str(found)
                        continue
                    self._proofs[key] = new[key] = found
                    files = zip((job.keep, job.copy), found.damaged, strict=True)
                    self._write(DAMAGED, {file.film: True for file, damaged in files if damaged})
                    if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                        self._write(PROOFS, new)
                        new, saved = {}, time.monotonic()
            finally:
                self._write(PROOFS, new)


def is_quick(facts: Facts) -> bool:
    """Whether the film decodes in seconds."""
    return facts.duration * facts.frame_rate * facts.width * facts.height <= CHEAP_PIXELS


def with_damage(video: Video) -> Video:
    return video._replace(facts=replace(video.facts, damaged=True))


def _prove(job: ProofJob) -> Proof:
    from colorstrip.quality.proving import prove  # only workers load the decoders and OpenCV

    return prove(job)


def _are_alike(job: tuple[Video, Video, Alignment | None]) -> bool:
    from colorstrip.quality.glance import suspect_spans
    from colorstrip.quality.proving import sound_alike

    a, b, alignment = job
    with reading(a.file, b.file):
        if alignment:
            return sound_alike(a.file, b.file, alignment)
        return not suspect_spans((a.file.path, b.file.path), (a.facts, b.facts))


def _suffices(proof: Proof, depth: Depth) -> bool:
    enough = {"tracks": True, "glance": proof.glanced, "until refuted": bool(proof.differences)}
    return proof.complete or enough.get(depth, False)


def _key(keep: Video, copy: Video) -> str:
    return f"{keep.file.film}:{copy.file.film}"


def _work(job: ProofJob) -> int:
    return job.keep.size + job.copy.size
