"""One scan: sets what is on disk against what is stored."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain

from colorstrip.files.identity import NO_HOST, host_of, is_unchanged, levels, this_host
from colorstrip.files.kinds import IMAGE_SUFFIXES, kind_of
from colorstrip.files.sources import (
    ask_servers,
    assuming,
    exists,
    require_support,
)
from colorstrip.files.status import Stamp, Status
from colorstrip.files.urls import is_url
from colorstrip.files.walk import Found, Walk
from colorstrip.model.records import File
from colorstrip.results import Problem, ScanResult
from colorstrip.runtime.progress import progress_bar
from colorstrip.scan import roots
from colorstrip.scan.inside import look_inside
from colorstrip.scan.intake import Intake, Options
from colorstrip.scan.jobs import as_listed, claimed_seconds
from colorstrip.scan.outdated import outdated_films
from colorstrip.scan.pending import Pending
from colorstrip.scan.presence import Absence, Presence, place
from colorstrip.scan.symlinks import remember_links
from colorstrip.scan.writer import FEW_ROOTS, ScanWriter, our_files
from colorstrip.store.context import Context
from colorstrip.store.machines import remember_machine
from colorstrip.store.tables import UNDIGESTED


class Scanner:
    """Call `walk` or `check`, and then `finish`."""

    def __init__(
        self,
        context: Context,
        options: Options,
        named: Iterable[str] = (),
        catalogue: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> None:
        store, self._context = context.store, context
        self.changed = False  # whether any record was added, altered or dropped
        self._store, self._options, self._catalogue = store, options, catalogue or {}
        self._dry_run, self._progress = dry_run, context.progress
        self._host = this_host()
        self._named = sorted(set(named))
        self._writer = ScanWriter(store, dry_run)
        self._presence = Presence(store, self._host, self._named)
        self._known: dict[str, File] = {}
        self._lookups = 0
        self._roots: list[str] = []
        self._quarantines: list[str] = []
        self._pending: list[Pending] = []
        self._settled: list[tuple[File, Status]] = []  # those that may be made again
        self._missing: list[tuple[File, Absence]] = []
        self._problems: list[Problem] = []
        self._unchanged = self._left_out = 0
        self._outdated = outdated_films(store, remember=not dry_run)
        self._takes_pictures = True
        prefixes = place(self._host, ""), place(NO_HOST, "")
        self._unproven = {
            key.removeprefix(prefix)
            for key in UNDIGESTED.read(store)
            for prefix in prefixes
            if key.startswith(prefix)
        }

    def walk(self, walk: Walk) -> None:
        known, self._takes_pictures = self._known, walk.sieve.suffixes >= IMAGE_SUFFIXES
        # The usual file is unchanged, and this loop is most of what a nightly scan costs.
        plain = not (self._options.exact or self._catalogue or self._unproven or self._outdated)
        with progress_bar(self._progress, "Listing", None, " files") as bar:
            for path, status in chain.from_iterable(self._found(walk)):
                file = known.get(path)
                if isinstance(status, Stamp):
                    self._presence.answers[path] = status
                    self._consider(path, status, file)
                elif (
                    plain
                    and file is not None
                    and file.changed_ns == status.st_ctime_ns
                    and file.modified_ns == status.st_mtime_ns
                    and file.size == status.st_size
                    and not (file.failure or file.offline)
                ):
                    self._unchanged += 1
                else:
                    self._consider(path, status, file)
                if self._progress:
                    bar.advance(1)
        self._presence.silent = walk.silent
        self._presence.answers |= {each.path: each.status for each in walk.unopened}
        self._problems += walk.problems
        self._quarantines = walk.quarantines
        if not self._named:
            absent = (path for path in self._catalogue if not (path in walk.found or exists(path)))
            self._problems += [
                Problem(path, "the manifest names it, but it is not there") for path in absent
            ]
        self._roots = roots.outermost(walk.roots)
        unseen = [file for path, file in known.items() if path not in walk.found]
        if self._lookups > FEW_ROOTS:
            tops = set(self._roots)
            unseen = [file for file in unseen if not tops.isdisjoint(levels(file.path))]
        self._missing += [(file, Absence.DELETED) for file in unseen if walk.excludes(file.path)]
        self.check(file for file in unseen if not walk.excludes(file.path))
        if not self._dry_run:
            roots.remember_roots(self._store, self._roots, walk.found)
            remember_links(self._store, walk.links)
        known.clear()

    def check(self, files: Iterable[File]) -> None:
        """Look for these stored files one by one."""
        self._presence.prepare(files := list(files))
        for file in files:
            if isinstance(found := self._presence.look(file), Absence):
                self._missing.append((file, found))
            else:
                self._consider(file.path, found, file)

    def finish(self) -> ScanResult:
        pool = self._context.pool
        self._leave_out_small()
        self._refine()
        self._spare_strips()
        removed, offline = self._let_go()
        if not self._dry_run and (self._pending or self._unchanged):
            remember_machine(self._store)
        total = sum(each.status.st_size for each in self._pending)
        try:
            with (
                progress_bar(self._progress and total > 0, "Looking", total, "B") as bar,
            ):
                intake = Intake(self._store, self._writer, self._presence, pool, self._options)
                intake.take(self._pending, bar)
        except KeyboardInterrupt:
            self._writer.save()
            raise
        self._clear_unproven()
        self._writer.expire()
        self.changed |= bool(self._pending or removed)
        return ScanResult(
            intake.fingerprinted,
            self._unchanged + intake.reused,
            sorted({*self._problems, *intake.problems}),
            removed,
            offline,
            self._roots,
            self._quarantines,
            self._left_out,
        )

    def _found(self, walk: Walk) -> Iterator[Found]:
        """The files of each root, and last those inside what the walk left unopened."""
        for root in walk.roots:
            require_support(root)
        with assuming(ask_servers(filter(is_url, walk.roots))):
            for root in self._named:
                self._problems += roots.require_root(self._store, root)
            for root in walk.roots:
                self._load(root)
                yield walk.files(root, self._known)
        yield look_inside(self._context, walk, remember=not self._dry_run)

    def _load(self, root: str) -> None:
        self._lookups += 1
        if self._lookups <= FEW_ROOTS:
            self._known.update({f.path: f for f in self._store.files(host_of(root), root)})
        elif self._lookups == FEW_ROOTS + 1:
            self._known.update({file.path: file for file in our_files(self._store)})

    def _consider(self, path: str, status: Status, file: File | None) -> None:
        catalogue_id = self._catalogue.get(path, file.catalogue_id if file else "")
        if (
            file is None
            or not is_unchanged(file, status)
            or file.changed_ns != status.st_ctime_ns
            or (file.failure and self._options.retry)
            or (path in self._unproven and not file.digest)
        ):
            is_video = file is None and not self._takes_pictures
            self._pending.append(Pending(path, status, file, catalogue_id, is_video))
            return
        if (now := file._replace(offline=False, catalogue_id=catalogue_id)) != file:
            self._writer.put(now)
            self.changed = True
        if file.failure:
            self._problems.append(Problem(path, file.failure))
        else:
            self._unchanged += 1
            if self._options.exact or file.film in self._outdated:
                self._settled.append((now, status))

    def _leave_out_small(self) -> None:
        """Of new files. A stored one is kept up to date, and only findings leave it out."""
        floor = self._options.floor
        kept = [each for each in self._pending if each.before or each.status.st_size >= floor.size]
        new = [each.listed for each in kept if not each.before] if floor.seconds else []
        short = {
            path
            for (path, _), seconds in self._context.pool.run(
                partial(as_listed, claimed_seconds), new
            )
            if isinstance(seconds, float) and 0 < seconds < floor.seconds
        }
        self._left_out = len(self._pending) - len(kept) + len(short)
        self._pending = [each for each in kept if each.path not in short]

    def _refine(self) -> None:
        """Decodes again what an older method made, and in an exact scan what was made fast."""
        if not self._settled:
            return
        facts = self._store.facts({file.film for file, _ in self._settled})
        for file, status in self._settled:
            if self._options.wants_decoding(facts.get(file.film)):
                self._unchanged -= 1
                self._pending.append(Pending(file.path, status, file, file.catalogue_id))

    def _spare_strips(self) -> None:
        """An imported strip does not need its file, and only `import` reads that again."""
        files = [file for file, _ in self._missing] + [p.before for p in self._pending if p.before]
        pictures = {file.film for file in files if kind_of(file.path) != "video"}
        facts = self._store.facts(pictures) if pictures else {}
        strips = {film for film, known in facts.items() if known.kind == "strip"}
        self._missing = [each for each in self._missing if each[0].film not in strips]
        self._pending = [p for p in self._pending if not (p.before and p.before.film in strips)]

    def _let_go(self) -> tuple[int, int]:
        """Drop deleted files and mark offline ones."""
        removed = offline = 0
        for file, absence in self._missing:
            if absence is Absence.DELETED:
                removed += 1
                self._writer.drop(file)
                continue
            offline += 1
            if not file.offline:
                self._writer.put(file._replace(offline=True))
                self.changed = True
        self._writer.save()
        return removed, offline

    def _clear_unproven(self) -> None:
        done = [place(host_of(p.path), p.path) for p in self._pending if p.path in self._unproven]
        if done and not self._dry_run:
            UNDIGESTED.drop(self._store, done)
