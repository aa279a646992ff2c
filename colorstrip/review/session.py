"""All that a running page can do to the library: decide, rescan, plan, move and put back."""

import threading
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from colorstrip.cleanup.results import Resolution
from colorstrip.files.identity import is_at_hand, is_ours
from colorstrip.library import Library
from colorstrip.model.errors import ColorstripError
from colorstrip.model.records import File
from colorstrip.report.words import count, size
from colorstrip.results import Problem, Report
from colorstrip.review.findings import Findings
from colorstrip.review.media import Decoders
from colorstrip.review.scope import Scope
from colorstrip.review.tasks import Stopped, Tasks
from colorstrip.runtime.progress import watching
from colorstrip.scan.writer import our_files
from colorstrip.store import decisions
from colorstrip.store.decisions import Change, Decision


class Done(NamedTuple):
    message: str
    problems: Sequence[Problem] = ()


class Session:
    """A decision is saved at once and gives its number. Slow actions give that of their task."""

    def __init__(self, library: Library, scope: Scope) -> None:
        self.library, self.scope, self.store = library, scope, library.store
        self.findings = Findings(library, scope)
        self.tasks, self.decoders = Tasks(), Decoders()
        self._deciding = threading.Lock()
        self._moving = threading.Lock()
        self._made: dict[int, tuple[Collection[File], list[Change]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for part in (self.tasks, self.findings, self.decoders):
            part.close()

    @property
    def stamp(self) -> str:
        """Changes whenever an earlier answer may no longer hold."""
        return f"{self.findings.epoch}.{len(self._made)}"

    def answer[Result](self, question: Hashable, doing: str, work: Callable[[], Result]) -> Result:
        return self.tasks.answer((self.stamp, question), doing, work)

    def keep(self, file: File) -> int:
        _require_as_scanned(file)
        return self._decide([file], lambda: decisions.mark_keep(self.store, file))

    def discard(self, file: File) -> int:
        _require_as_scanned(file)
        return self._decide([file], lambda: decisions.mark_discard(self.store, file))

    def spare(self, file: File) -> int:
        return self._decide([file], lambda: decisions.mark_discard(self.store, file, False))

    def distinct(self, a: File, b: File) -> int:
        return self._decide([a, b], lambda: decisions.mark_distinct(self.store, a, b))

    def take_back(self, decision: Decision) -> int:
        files = self.store.files_of(decision.films)
        for host, path in decision.places if decision.films else ():
            files += self.store.files(host, path)
        return self._decide(files, lambda: decisions.take_back(self.store, decision))

    def undo(self, number: int) -> int:
        if number not in self._made:
            raise ColorstripError("there is no such decision to undo")
        files, changes = self._made[number]
        return self._decide(files, lambda: decisions.revert(self.store, changes))

    def rescan(self) -> int:
        def work() -> Done:
            before = self._inventory()
            self.findings.refill(self.scope.rescan)
            return Done(_what_changed(before, self._inventory()))

        return self.tasks.start("Scanning", work)

    def prove(self, file: File) -> int:
        def work() -> Done:
            if not is_at_hand(file):
                raise ColorstripError("that file cannot be read from here")
            self.library.match([file.path], thorough=True, **self.scope.rules)
            self.findings.notice([file])
            return Done("Checked.")

        return self.tasks.start("Checking copies", work)

    def plan(self, also: frozenset[str]) -> Resolution:
        def work() -> Resolution:
            plan = self._resolve(also)
            self.findings.notice(None)  # so that the groups show its proofs
            return plan

        return self.answer(("plan", also), "Making the plan", work)

    def apply(self, also: frozenset[str], digest: str) -> int:
        """Only if `resolve` still comes to the plan that had this digest."""

        def work() -> Done:
            begun: list[Resolution] = []
            try:
                done, how = self._resolve(also, digest, begun.append), "Moved"
            except Stopped:
                done, how = begun[0] if begun else Resolution(), "Stopped after moving"
            moved = f"{count(len(done.moves), 'file')} ({size(done.size)})"
            unread = set(self.findings.report.errors)  # they have a tab of their own
            problems = [each for each in done.errors if each not in unread]
            return Done(f"{how} {moved} to quarantine.", problems)

        return self._move("Checking the plan", work)

    def put_back(self, run: str) -> int:
        def work() -> Done:
            outcome = self.library.undo(run)
            return Done(f"Put back {count(len(outcome.done), 'file')}.", outcome.errors)

        return self._move("Putting files back", work)

    def _decide(self, files: Collection[File], write: Callable[[], list[Change]]) -> int:
        with self._deciding:
            if self._moving.locked():
                raise ColorstripError("files are being moved; decide when that has finished")
            changes = write()
            self._made[number := self.findings.notice(files)] = files, changes
            return number

    def _move(self, doing: str, work: Callable[[], Done]) -> int:
        def move_and_refill() -> Done:
            try:
                return work()
            finally:
                self._moving.release()
                with watching(lambda _: None):  # the page must show what happened, even after Stop
                    self.findings.refill(self._rematch)

        with self._deciding:
            if not self._moving.acquire(blocking=False):
                raise ColorstripError("files are being moved already")
            return self.tasks.start(doing, move_and_refill)

    def _resolve(
        self,
        also: frozenset[str],
        digest: str | None = None,
        on_start: Callable[[Resolution], None] | None = None,
    ) -> Resolution:
        return self.library.resolve(
            self.scope.paths,
            also=also,
            apply=digest is not None,
            expect=digest,
            on_start=on_start,
            **self.scope.rules,
            **self.scope.plan_rules,
        )

    def _rematch(self, library: Library) -> Report:
        found = library.match(self.scope.paths, **self.scope.rules)
        return replace(found, errors=self.findings.report.errors)

    def _inventory(self) -> dict[str, tuple[str, bool]]:
        return {file.path: (file.film, file.offline) for file in our_files(self.store)}


def _require_as_scanned(file: File) -> None:
    if is_ours(file) and not (file.offline or is_at_hand(file)):
        raise ColorstripError("that file has been moved or changed; rescan first")


def _what_changed(before: dict[str, tuple[str, bool]], after: dict[str, tuple[str, bool]]) -> str:
    changed = [path for path in before.keys() & after.keys() if before[path] != after[path]]
    numbers = {
        "new": len(after.keys() - before.keys()),
        "gone": len(before.keys() - after.keys()),
        "changed": len(changed),
    }
    news = ", ".join(f"{number:,} {what}" for what, number in numbers.items() if number)
    return f"Up to date: {news}." if news else "Up to date: no file has changed."
