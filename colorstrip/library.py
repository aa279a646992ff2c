"""The Python API. Each command of the CLI is a method here."""

import weakref
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime, time
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from colorstrip.cleanup import tasks as cleanup
from colorstrip.cleanup.journal import Journal, Quarantined
from colorstrip.cleanup.listing import file_rows
from colorstrip.cleanup.purging import Purge
from colorstrip.cleanup.requests import make_request, make_rules, scan_and_prove, scan_and_resolve
from colorstrip.cleanup.results import Outcome, Resolution
from colorstrip.dedupe import requests
from colorstrip.dedupe.report import make_report
from colorstrip.dedupe.requests import listed
from colorstrip.files.identity import PathLike, Paths, spelled_paths, stored_paths
from colorstrip.model.errors import UsageError
from colorstrip.model.records import File, Film
from colorstrip.model.selection import Floor, KeepRule
from colorstrip.report import reported, table
from colorstrip.report.notebook import FileRows, Results, shown
from colorstrip.results import (
    Check,
    Explanation,
    Match,
    Report,
    ScanResult,
    Shown,
    Timeline,
    Versions,
)
from colorstrip.runtime.pool import Pool
from colorstrip.scan import holdings
from colorstrip.scan.holdings import Forgotten, StoreStatus
from colorstrip.scan.importing import import_files
from colorstrip.scan.intake import Options
from colorstrip.scan.tasks import film_by_name, fingerprint_file, scan_paths
from colorstrip.search.results import Hit, Method, Metric, Swatch
from colorstrip.store import Store, decisions, machines, open_store
from colorstrip.store.backup import Transferred, export_store
from colorstrip.store.context import Context
from colorstrip.store.decisions import Decision

if TYPE_CHECKING:
    from colorstrip.media.images import Mask, Source


class Library:
    """A store of fingerprints, and everything that can be done with it.

    Methods import what only they need, which keeps the start of a command short.
    """

    def __init__(
        self,
        store: PathLike | None = None,
        *,
        jobs: int | None = None,
        cluster: str | None = None,
        progress: bool = False,
        tables: bool = True,
    ) -> None:
        """Open a file path or an Elasticsearch URL; by default, the user's own store.

        `jobs` caps the workers, and `cluster` is the address of a Ray cluster to run them on.
        `progress` draws bars on standard error. `tables` prepares results for a notebook.
        """
        with ExitStack() as opened:
            pool = local = opened.enter_context(closing(Pool(jobs)))
            self.store: Store = opened.enter_context(closing(open_store(store)))
            machines.recognise_machine(self.store)
            if cluster is not None:
                from colorstrip.runtime.cluster.pool import ClusterPool

                pool = opened.enter_context(ClusterPool(cluster, jobs))
            self._opened = opened.pop_all()
        self.jobs, self._tables = jobs, tables
        self._context = Context(self.store, pool, progress)
        # Only the machine that moves or deletes a file can vouch for its bytes.
        self._here = Context(self.store, local, progress)
        weakref.finalize(self, local.close)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def scan(
        self,
        paths: Paths = (),
        *,
        dry_run: bool = False,
        exact: bool = False,
        exclude: Iterable[str] = (),
        images: bool = False,
        manifest: PathLike | None = None,
        retry: bool = False,
        hardware: bool = False,
        min_size: int | str = 0,
        min_duration: float = 0,
    ) -> ScanResult:
        """Fingerprint what is new or changed under `paths`, and let go of what was deleted.

        With no paths it takes the manifest's files, or else looks again at this machine's stored
        files. `retry` decodes files that failed before. A file that cannot be read is in `errors`.
        """
        options = Options(exact, retry, hardware, Floor.of(min_size, min_duration))
        return scan_paths(self._context, paths, options, exclude, images, manifest, dry_run)

    def fingerprint(self, path: PathLike, *, exact: bool = False) -> tuple[File, Film]:
        """One file's fingerprint, from the store if it is there. Nothing is stored.

        A stored file that is offline is answered for too. A picture is taken to be a strip image.
        """
        return fingerprint_file(self._context, path, exact)

    def status(self) -> StoreStatus:
        return holdings.take_stock(self.store)

    def forget(
        self,
        paths: Paths = (),
        *,
        host: str | None = None,
        offline: bool = False,
        unreadable: bool = False,
        missing: bool = False,
        dry_run: bool = False,
    ) -> Forgotten:
        """Drop entries and their fingerprints. No file is touched, and decisions are kept.

        An entry goes if it is under one of `paths`, on `host` (by default this machine), and of
        one of the kinds asked for. `missing` takes every file that is not there now.
        """
        return holdings.forget(self.store, paths, host, offline, unreadable, missing, dry_run)

    def adopt(self, name: str) -> int:
        """Take over all that this machine stored under an old name. Returns how many files."""
        return machines.adopt(self.store, name)

    def export(self, stream: BinaryIO) -> Transferred:
        """Write the whole store to an open binary file, as JSON Lines."""
        return export_store(self.store, stream, self._context.progress)

    def import_files(
        self,
        sources: PathLike | Iterable[PathLike | BinaryIO] = (),
        *,
        manifest: PathLike | None = None,
    ) -> Transferred:
        """Add exports (paths or open binary files), strip images, and folders of strip images.

        Nothing is written until every export has been read to its end without a fault. An imported
        record replaces a stored one with the same key. With no sources, take the manifest's files.
        """
        return import_files(self._context, sources, manifest)

    def report(
        self,
        paths: Paths = (),
        *,
        new: bool = False,
        families: bool = False,
        min_confidence: float | None = None,
        fields: Sequence[str] | None = None,
        prefer: Paths = (),
        exact: bool = False,
        exclude: Sequence[str] = (),
        retry: bool = False,
        hardware: bool = False,
        thorough: bool = False,
        keep: KeepRule = "best",
        min_size: int | str = 0,
        min_duration: float = 0,
    ) -> Report:
        """Scan the paths, then report all that involves a file under them, or the whole store.

        `new` leaves out what was passed to `mark_told`. The rest is as in `scan` and `match`.
        """
        paths, floor = spelled_paths(paths), Floor.of(min_size, min_duration)
        request = make_request(self.store, paths, prefer, keep, floor)
        request = requests.refined(request, families, min_confidence, fields, thorough)
        scanned = scan_paths(
            self._context, paths, Options(exact, retry, hardware, floor), listed(exclude)
        )
        request = replace(request, roots=scanned.roots)
        if new:
            report = reported.news(self._context, request, scanned.errors)
        else:
            report = replace(requests.checked_report(self._context, request), errors=scanned.errors)
        return self._shown(report, table.report_rows)

    def mark_told(self, report: Report) -> None:
        """Leave these findings out of later `new` reports. Call it once they are delivered."""
        reported.mark_reported(self.store, report)

    def html(self, report: Report | Versions) -> str:
        """A report, or a film's versions, as one page that needs no other file."""
        from colorstrip.report.page import report_html
        from colorstrip.report.versions_page import versions_html

        if isinstance(report, Versions):
            return versions_html(self._context, report)
        return report_html(self.store, report)

    def match(
        self,
        paths: Paths = (),
        *,
        families: bool = False,
        min_confidence: float | None = None,
        fields: Sequence[str] | None = None,
        prefer: Paths = (),
        thorough: bool = False,
        keep: KeepRule = "best",
        min_size: int | str = 0,
        min_duration: float = 0,
    ) -> Report:
        """All that involves a stored file under `paths`, or the whole store. Nothing is scanned.

        `thorough` reads every copy and its keep for a proof, as `resolve` does.
        """
        request = make_request(self.store, paths, prefer, keep, Floor.of(min_size, min_duration))
        request = requests.refined(request, families, min_confidence, fields, thorough)
        return self._shown(make_report(self._context, request), table.report_rows)

    def files(
        self,
        paths: Paths = (),
        *,
        prefer: Paths = (),
        exclude: Iterable[str] = (),
        keep: KeepRule = "best",
        min_size: int | str = 0,
        min_duration: float = 0,
    ) -> FileRows:
        """One row for each file under `paths`, which are scanned first, or in the whole store.

        Copies are proved, as in `resolve`. The rows are read from the store as they are iterated.
        """
        from colorstrip.report.listing import file_records

        paths = spelled_paths(paths)
        request = make_request(self.store, paths, prefer, keep, Floor.of(min_size, min_duration))
        request, errors = scan_and_prove(self._context, request, paths, listed(exclude))
        return self._shown(FileRows(partial(file_rows, self.store, request), errors), file_records)

    def check(
        self,
        paths: Paths,
        *,
        against: Paths = (),
        exclude: str | Iterable[str] = (),
        min_size: int | str = 0,
        min_duration: float = 0,
    ) -> Check:
        """Whether the store, or the files under `against`, already hold these. Stores nothing."""
        from colorstrip.dedupe.checking import check
        from colorstrip.report.answers import check_rows

        if not (named := spelled_paths(paths)):
            raise UsageError("name a file or folder to check")
        floor = Floor.of(min_size, min_duration)
        found = check(self._context, named, spelled_paths(against), listed(exclude), floor)
        return self._shown(found, check_rows)

    def versions(self, video: PathLike) -> Versions:
        """The versions of a film, which is named by a path or a catalogue id. Stores nothing."""
        from colorstrip.dedupe.versions import gather_versions
        from colorstrip.report.answers import versions_rows

        found = gather_versions(self._context, *film_by_name(self._context, video))
        return self._shown(found, versions_rows)

    def timeline(self, video: PathLike, *, start: str | datetime | time | None = None) -> Timeline:
        """What from the store is in a recording, in order. `start` is when it began."""
        from colorstrip.dedupe.timeline import make_timeline
        from colorstrip.report.timelines import parse_start, timeline_rows

        began = parse_start(start) if isinstance(start, str) else start
        found = make_timeline(self._context, *film_by_name(self._context, video))
        return self._shown(replace(found, start=began), timeline_rows)

    def find(
        self,
        video: PathLike,
        *,
        fields: Sequence[str] | None = None,
        k: int = 20,
        num_candidates: int | None = None,
        limit: int = 20,
        offset: int = 0,
        min_confidence: float | None = None,
    ) -> Results[Match]:
        """One film's matches, best first, families included. `a` is that film in each.

        `fields`, `k` and `num_candidates` set the kNN search on the nine fields.
        """
        from colorstrip.dedupe.relatives import find

        least = requests.checked_confidence(min_confidence) or 0
        search = requests.field_search(fields, k, num_candidates)
        page = requests.page_of(limit, offset)
        matches = find(self._context, *self.fingerprint(video), search, page, least)
        return self._shown(Results(matches), table.match_rows)

    def explain(self, a: PathLike, b: PathLike) -> Explanation:
        """Why two films match, or why they do not. Neither has to be in the store."""
        from colorstrip.dedupe.explanation import explain

        return explain(self._context, self.fingerprint(a), self.fingerprint(b))

    def search(
        self,
        image: Source | None = None,
        *,
        by: Method | None = None,
        color: str | None = None,
        mask: Mask | None = None,
        bins: int | None = None,
        layout: bool = False,
        metric: Metric | None = None,
        limit: int = 10,
    ) -> Results[Hit]:
        """The files most like a picture or a colour, best first.

        A picture is a path, the bytes of a file, a Pillow image or an array.
        `by` is "frame" unless told. `mask` chooses the part of the picture that counts: a picture,
        or (x, y, width, height). `bins` goes with "histogram", `layout` with "colors", and `metric`
        with "mean" or a `color`.
        """
        from colorstrip.search.query import search

        hits = search(self._context, image, by, color, mask, bins, layout, metric, limit)
        return self._shown(Results(hits), table.hit_rows)

    def palette(self, path: PathLike) -> list[Swatch]:
        """The main colours of a video or a picture, largest share first. Stores nothing."""
        from colorstrip.search.main_colours import main_colours

        return main_colours(self._context, path)

    def order_by_color(self, film_ids: Collection[str]) -> list[str]:
        """These films by mean colour: round the hue circle from red, and then the greys."""
        from colorstrip.search.colours import order_by_colour

        return order_by_colour(self.store, film_ids)

    def resolve(
        self,
        paths: Paths = (),
        *,
        apply: bool = False,
        prefer: Paths = (),
        exclude: str | Iterable[str] = (),
        also: str | Iterable[str] = (),
        versions: bool = False,
        identical_only: bool = False,
        link: bool = False,
        min_confidence: float | None = None,
        keep: KeepRule = "best",
        min_size: int | str = 0,
        min_duration: float = 0,
        on_start: Callable[[Resolution], None] | None = None,
        expect: str | None = None,
    ) -> Resolution:
        """Plan which copies under `paths`, or anywhere, would go. `apply` moves them to quarantine.

        The paths are scanned first. `also` names kinds of edit and difference that may go too, and
        `versions` means all of them. `link` leaves a hard link where an identical file was.
        `on_start` is given the result before the first move; it grows, even if the run then fails.
        With `expect`, the `digest` of a plan that was shown, `apply` raises if the plan is another.
        """
        paths, exclude = spelled_paths(paths), listed(exclude)
        request = make_request(self.store, paths, prefer, keep, Floor.of(min_size, min_duration))
        rules = make_rules(
            request.roots, exclude, also, versions, identical_only, link, min_confidence
        )
        return scan_and_resolve(self._here, request, paths, exclude, rules, apply, on_start, expect)

    def undo(self, run: str | None = None, *, everything: bool = False) -> Outcome:
        """Put back what one `resolve` moved: by default the last. Nothing is overwritten."""
        return cleanup.undo(self._here, run, everything)

    def purge(self, older_than: float, *, dry_run: bool = False, exact: bool = False) -> Outcome:
        """Delete for good what has been in quarantine this many days, if its keeper still holds it.

        `exact` proves every copy again, where by default unchanged bytes are enough.
        """
        return Purge(self._here, dry_run, exact).run(older_than)

    def quarantine(self) -> list[Quarantined]:
        """What this machine has moved and not yet put back or deleted, oldest first."""
        return Journal(self.store).listed()

    def protect(self, paths: Paths = (), *, remove: bool = False) -> list[str]:
        """Forbid moving anything under these paths, or allow it again. Returns all that are."""
        return cleanup.protect(self.store, stored_paths(paths), remove)

    def mark_distinct(
        self,
        path_a: PathLike,
        path_b: PathLike,
        host_a: str | None = None,
        host_b: str | None = None,
        distinct: bool = True,
    ) -> None:
        """Say that two stored files are not duplicates, or take that back."""
        a = cleanup.stored_file(self.store, path_a, host_a)
        b = cleanup.stored_file(self.store, path_b, host_b)
        if a == b:
            raise UsageError("name two different files")
        decisions.mark_distinct(self.store, a, b, distinct)

    def mark_keep(self, path: PathLike, host: str | None = None, keep: bool = True) -> None:
        """Make a stored file the keep of its group, or take that back. The latest choice wins."""
        decisions.mark_keep(self.store, cleanup.stored_file(self.store, path, host), keep)

    def discard(self, path: PathLike, host: str | None = None, *, remove: bool = False) -> None:
        """Let a stored copy go, whatever it has of its own, or take that back."""
        decisions.mark_discard(self.store, cleanup.stored_file(self.store, path, host), not remove)

    def decisions(self) -> list[Decision]:
        """Every keep, distinction, discard and protected path."""
        return decisions.list_decisions(self.store)

    def _shown[Result: Shown](
        self, result: Result, rows: Callable[[Result], Iterable[dict[str, Any]]]
    ) -> Result:
        return shown(self.store if self._tables else None, result, rows)
