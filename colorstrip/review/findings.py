"""The findings that the page lists, brought up to date in the background as the user decides."""

import gc
import logging
import math
import threading
from collections.abc import Callable, Collection
from dataclasses import replace

from colorstrip.library import Library
from colorstrip.model.errors import ColorstripError
from colorstrip.model.notes import Place
from colorstrip.model.records import File
from colorstrip.report.cards import group_card, relative_cards
from colorstrip.results import Report
from colorstrip.review.scope import Scope, match_apart
from colorstrip.review.shelf import Shelf
from colorstrip.runtime.pool import Pool
from colorstrip.store.decisions import Choices

RETRY_SECONDS = 3.0
_log = logging.getLogger(__name__)


class Findings:
    """Hold `lock` while reading a shelf. Nothing slow happens under it."""

    report: Report
    choices: Choices

    def __init__(self, library: Library, scope: Scope) -> None:
        self.library, self.scope = library, scope
        self.lock = threading.Condition()
        self.epoch = 0  # rises when the shelves are filled anew, in a new order
        self.revision = 0  # rises with any change to them
        self.settled = 0  # how many of the notices they take account of
        self.fault = ""  # why the rest could not be settled
        self._notices: list[Collection[File] | None] = []
        self._closed = False
        self._pool = Pool(1)
        self.refill(scope.report)
        threading.Thread(target=self._follow_notices, daemon=True).start()

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.lock.notify()
        self._pool.close()

    @property
    def noticed(self) -> int:
        return len(self._notices)

    def notice(self, files: Collection[File] | None) -> int:
        """Have these files matched again, or all. It is done once `settled` is the result."""
        with self.lock:
            self._notices.append(files)
            self.lock.notify()
            return self.noticed

    def refill(self, make: Callable[[Library], Report]) -> None:
        """What is decided while the report is being made is settled afterwards."""
        noticed, report = self.noticed, make(self.library)
        keys: dict[Place, str] = {}
        groups, choices = Shelf(map(group_card, report.groups), keys), Choices(self.library.store)
        with self.lock:
            self._keys, self._groups = keys, groups
            self._shared: Shelf | None = None
            self.epoch += 1
            self._publish(report, choices, noticed)
        # A full collection would walk every card, and hold up a decision for a quarter of a second.
        gc.unfreeze()
        gc.collect()
        gc.freeze()

    def shelf(self, kind: str) -> Shelf:
        if kind == "duplicates":
            return self._groups
        if self._shared is None:
            self._shared = Shelf(relative_cards(self.report), self._keys)
        elif self._shared_at < self.revision:
            self._shared.update(relative_cards(self.report), None, self.revision)
        self._shared_at: int = self.revision
        return self._shared

    def _publish(self, report: Report, choices: Choices, settled: int) -> None:
        self.report, self.choices, self.settled, self.fault = report, choices, settled, ""
        self.reclaimable_bytes = sum(card.reclaimable_bytes for card in self._groups.cards.values())
        self.revision += 1
        self.lock.notify()

    def _follow_notices(self) -> None:
        while True:
            with self.lock:
                self.lock.wait_for(lambda: self._closed or self.settled < self.noticed)
            try:
                if self._closed:
                    return
                self._settle()
            except Exception as error:
                if not (self._closed or self.fault or isinstance(error, ColorstripError)):
                    _log.exception("the groups could not be brought up to date")
                with self.lock:
                    self.fault = str(error)
                    self.lock.wait(RETRY_SECONDS)

    def _settle(self) -> None:
        """Matches only around the decisions, where they lie within the paths."""
        with self.lock:
            epoch, noticed, notices = self.epoch, self.noticed, self._notices[self.settled :]
            old, files = self.report, {file for each in notices for file in each or ()}
            for key in {self._keys[file[:2]] for file in files if file[:2] in self._keys}:
                files.update(row.entry.file for row in self._groups.cards[key].rows)
        films: set[str] | None = None
        if None in notices or not all(map(self.scope.holds, files)):
            report = fresh = replace(self._match(self.scope.paths), errors=old.errors)
        else:
            fresh, films = self._match_around(files, old)
            report = _merged(old, fresh, films)
        cards, choices = list(map(group_card, fresh.groups)), Choices(self.library.store)
        with self.lock:
            if epoch == self.epoch:
                self._groups.update(cards, films, self.revision + 1)
                for key in {self._keys[file[:2]] for file in files if file[:2] in self._keys}:
                    self._groups.changed[key] = self.revision + 1  # if only in its decisions
                self._publish(report, choices, noticed)

    def _match_around(self, files: set[File], old: Report) -> tuple[Report, set[str]]:
        """Also the films that share footage with these, as their coverage may change."""
        decided = {file.film for file in files}

        def sharing(report: Report) -> set[File]:
            pairs = ((match.a.file, match.b.file) for match in report.matches)
            near = (pair for pair in pairs if pair[0].film in decided or pair[1].film in decided)
            return {file for pair in near for file in pair if self.scope.holds(file)}

        fresh, asked, wanted = Report([], [], [], []), set[File](), files | sharing(old)
        while wanted - asked:
            asked |= wanted
            fresh = self._match([file.path for file in asked])
            wanted = sharing(fresh)
        grouped = (entry.file for group in fresh.groups for entry in group.entries)
        return fresh, {file.film for file in (*asked, *grouped)}

    def _match(self, paths: Collection[str]) -> Report:
        job = self.scope, list(paths), self.library.jobs
        [(_, report)] = self._pool.run(match_apart, [job], patience=math.inf)
        if isinstance(report, ColorstripError):
            raise report
        return report


def _merged(old: Report, fresh: Report, films: set[str]) -> Report:
    """`fresh` has all that involves these films."""
    covered = films | {item.entry.file.film for item in fresh.coverage}
    return Report(
        [group for group in old.groups if group.keep.file.film not in films] + fresh.groups,
        [m for m in old.matches if films.isdisjoint((m.a.file.film, m.b.file.film))]
        + [m for m in fresh.matches if not films.isdisjoint((m.a.file.film, m.b.file.film))],
        [item for item in old.coverage if item.entry.file.film not in covered] + fresh.coverage,
        old.errors,
    )
