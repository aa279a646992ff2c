"""Takes in new and changed files: identifies them, and decodes only what the store lacks."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

from colorstrip.files.identity import digest_file, host_of, identify, inode_of, is_unchanged
from colorstrip.files.kinds import kind_of
from colorstrip.fingerprint import is_outdated
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Facts, File, Film
from colorstrip.model.selection import Floor
from colorstrip.results import Problem
from colorstrip.runtime.pool import Pool, WorkerLostError
from colorstrip.runtime.progress import Bar
from colorstrip.scan.contents import Content, SampleGroup, body, sample_id
from colorstrip.scan.decoders import describe_decoders
from colorstrip.scan.jobs import Job, as_listed, make_film
from colorstrip.scan.pending import Pending, as_seen_here, in_batches
from colorstrip.scan.presence import Absence, Presence, device_of, place
from colorstrip.scan.writer import ScanWriter, files_with_samples
from colorstrip.store import Store
from colorstrip.store.machines import say_seen_under
from colorstrip.store.tables import STRIKES, UNDIGESTED

BATCH_FILES = 1000  # identified together, so that the store is asked once for all of them
FILES_PER_WORKER = 250  # in a batch at least, so that few workers idle at its end
MAX_THREADS = 4  # for one file; each holds frames of its own

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    exact: bool = False
    retry: bool = False
    hardware: bool = False
    floor: Floor = field(default_factory=Floor)

    def wants_decoding(self, stored: Facts | None) -> bool:
        if stored is None or is_outdated(stored):
            return True
        return self.exact and stored.kind == "video" and stored.plan != "every"


class Intake:
    def __init__(
        self, store: Store, writer: ScanWriter, presence: Presence, pool: Pool, options: Options
    ) -> None:
        self.fingerprinted = self.reused = 0
        self.problems: list[Problem] = []
        self._store, self._writer, self._presence = store, writer, presence
        self._pool, self._options = pool, options
        self._pending: dict[str, Pending] = {}
        self._bar = Bar()
        self._decoders: Counter[str] = Counter()
        self._seen_under: set[str] = set()  # other machines that have a new file at the same path

    def take(self, pending: Sequence[Pending], bar: Bar) -> None:
        self._bar = bar
        for batch in in_batches(pending, max(BATCH_FILES, FILES_PER_WORKER * self._pool.jobs)):
            self._pending = {each.path: each for each in batch}
            groups = self._gather(self._identify())
            self._prove(groups)
            self._fingerprint([content for group in groups for content in group.contents()])
            self._writer.save()
        if pending and self._options.hardware:
            _log.warning("%s", describe_decoders(self._decoders))
        if self._seen_under:
            say_seen_under(self._store, self._seen_under)

    def _identify(self) -> list[File]:
        files = []
        listed = (each.listed for each in self._pending.values())
        for (path, _), file in self._pool.run(partial(as_listed, identify), listed):
            self._bar.show(doing="Looking")
            if isinstance(file, File):
                file = as_seen_here(file, self._pending[path].catalogue_id)
            if isinstance(file, UnreadableError):
                self._postpone(path, file)
            else:
                files.append(file)
        return sorted(files)

    def _gather(self, files: list[File]) -> list[SampleGroup]:
        """Each new file with the stored ones that may hold the same bytes."""
        groups = {file.film: SampleGroup(file.film) for file in files}
        for file in files:
            groups[file.film].new.append(file)
        stored, last_known = files_with_samples(self._store, list(groups))
        for file in last_known:
            groups[sample_id(file.film)].former.append(file)
        for file in stored:
            self._place(file, groups[sample_id(file.film)])
        return list(groups.values())

    def _place(self, file: File, group: SampleGroup) -> None:
        """Looks for a stored file wherever it is: a move may start outside the scanned paths."""
        if file.host != host_of(file.path):
            group.away.append(file)
            if any((f.path, f.modified_ns) == (file.path, file.modified_ns) for f in group.new):
                self._seen_under.add(file.host)
        elif file.path in self._pending:
            group.former.append(file)
        elif not isinstance(found := self._presence.look(file), Absence) and is_unchanged(
            file, found
        ):
            now = file._replace(inode=inode_of(found), offline=False)
            group.here.append(now)
            self._update(now, file)
        elif found is Absence.OFFLINE or (
            found is Absence.DOUBTFUL and not _moved(file, group.new)
        ):
            group.away.append(file)
            self._update(file._replace(offline=True), file)
        else:
            group.former.append(file)
            self._writer.drop(file)

    def _prove(self, groups: list[SampleGroup]) -> None:
        for group in groups:
            group.learn_from_links()
        digests, failures = {}, {}
        for file, digest in self._pool.run(
            digest_file,
            [file for group in groups for file in group.to_digest()],
            on_tick=lambda _: self._bar.show(doing="Comparing bytes"),
        ):
            if isinstance(digest, UnreadableError):
                failures[body(file)] = digest
            else:
                digests[body(file)] = digest
        for group in groups:
            for file in group.new:
                if body(file) in failures:
                    self._postpone(file.path, failures[body(file)])
            group.new = [file for file in group.new if body(file) not in failures]
            before = list(group.here)
            group.learn(digests)
            for now, file in zip(group.here, before, strict=True):
                self._update(now, file)
            if any(file.digest for file in group.new):
                for file in group.here + group.away:
                    if not file.digest:
                        self._writer.note(UNDIGESTED, place(file.host, file.path), file.film)

    def _fingerprint(self, contents: list[Content]) -> None:
        stored = self._store.facts([content.files[0].film for content in contents])
        due = {}
        for content in contents:
            film_id = content.files[0].film
            if not content.fresh and not self._options.wants_decoding(stored.get(film_id)):
                self.reused += len(content.files)
                self._keep(content)
            elif content.failure and not self._options.retry:
                self._keep(content, content.failure)
            else:
                due[film_id] = content
        for job, film in self._pool.run(
            make_film,
            self._jobs([content.files[0] for content in due.values()], stored),
            on_tick=self._tick,
        ):
            self._settle(due[job.file.film], film, job.file.film in stored)
            self._writer.save_if_due()

    def _jobs(self, files: list[File], stored: dict[str, Facts]) -> Iterator[Job]:
        """Largest first. A file that is most of the work left gets the cores that would idle."""
        files.sort(key=lambda file: file.size)
        options, cores = self._options, self._pool.jobs
        left = accumulate(file.size for file in files)
        for file, work in reversed(list(zip(files, left, strict=True))):
            threads = min(max(cores * file.size // max(work, 1), 1), MAX_THREADS)
            exact = options.exact or (
                file.film in stored
                and stored[file.film].plan == "every"
                and is_outdated(stored[file.film])
            )
            kind = "video" if self._pending[file.path].is_video else kind_of(file.path)
            yield Job(file, kind, exact, threads, options.hardware)

    def _tick(self, running: list[tuple[Job, float]]) -> None:
        self._bar.show(sum(job.file.size * done for job, done in running), "Fingerprinting")
        self._writer.save_if_due()

    def _settle(self, content: Content, film: Film | UnreadableError, stored: bool) -> None:
        film_id = content.files[0].film
        refining = stored and not content.fresh
        if isinstance(film, Film):
            self.fingerprinted += 1
            self._decoders[film.decoder] += 1
            self.reused += len(content.files) - 1
            self._writer.add_film(film)
            self._keep(content)
        elif refining or (film.passing and not self._strikes_out(film_id, film)):
            for file in content.files:
                self._postpone(file.path, film)
            return
        else:
            self._keep(content, str(film))
        if stored or content.supersedes:
            self._writer.supersede(film_id)

    def _strikes_out(self, film_id: str, error: UnreadableError) -> bool:
        """One hang may be a share that dropped. A second on the same bytes is the file's fault."""
        if not isinstance(error, WorkerLostError):
            return False
        self._writer.note(STRIKES, film_id, str(error))
        return bool(STRIKES.read(self._store, [film_id]))

    def _keep(self, content: Content, failure: str = "") -> None:
        for file in content.files:
            self._writer.put(file._replace(failure=failure), self._pending[file.path].before)
            self._bar.advance(self._pending[file.path].status.st_size)
            if failure:
                self.problems.append(Problem(file.path, failure))

    def _postpone(self, path: str, error: UnreadableError) -> None:
        """Nothing is remembered against the file, but a record of older content must go."""
        _, status, before, *_ = self._pending[path]
        self.problems.append(Problem(path, str(error)))
        self._bar.advance(status.st_size)
        if before and not is_unchanged(before, status):
            self._writer.drop(before)

    def _update(self, now: File, before: File) -> None:
        if now != before:
            self._writer.put(now)


def _moved(missing: File, new: list[File]) -> bool:
    """A move keeps the date, and within one drive the inode too."""
    return any(
        file.modified_ns == missing.modified_ns
        and (file.inode == missing.inode or device_of(file) != device_of(missing))
        for file in new
    )
