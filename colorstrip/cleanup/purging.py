"""Deletes from quarantine: the only code that ever deletes a video."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from colorstrip.cleanup import checks
from colorstrip.cleanup.checks import Verified, keeper_role, require_in_place, require_verified
from colorstrip.cleanup.disk import RefusedError, explain, remove_empty_quarantine, sync_path
from colorstrip.cleanup.journal import Journal, Quarantined
from colorstrip.cleanup.restoring import require_in_quarantine, settle
from colorstrip.cleanup.results import Outcome
from colorstrip.containment.location import LocationRules
from colorstrip.files.identity import this_host
from colorstrip.files.kinds import QUARANTINE
from colorstrip.model.errors import UnreadableError, UsageError
from colorstrip.model.kinds import describe_kinds
from colorstrip.model.notes import VERIFIER_VERSION
from colorstrip.model.records import File
from colorstrip.quality.afresh import prove_afresh
from colorstrip.results import Entry, Problem
from colorstrip.runtime.progress import progress_bar
from colorstrip.store.context import Context
from colorstrip.store.decisions import Choices, Protection

DAY_SECONDS = 86_400
UNDO = "'colorstrip undo' puts it back"


class Purge:
    def __init__(self, context: Context, dry_run: bool = False, prove_all: bool = False) -> None:
        """With `prove_all`, even what was proved against this very keeper is proved again."""
        store = self._store = context.store
        self._context, self._dry_run, self._prove_all = context, dry_run, prove_all
        self._journal, self._locations = Journal(store), LocationRules(store)
        self._ownership = self._locations.ownership
        self._entries = self._journal.standing() if dry_run else settle(store)
        self._moved_from = {(entry.file.path, entry.file.film): entry for entry in self._entries}
        self._relying_on: dict[tuple[str, str], dict[str, Quarantined]] = {}
        self._outcome = Outcome()
        for entry in self._entries:
            self._rely(entry)

    def run(self, older_than_days: float) -> Outcome:
        if not 0 <= older_than_days < math.inf:
            raise UsageError("the age must be a number of days, 0 or more")
        self._journal.say_what_others_hold()
        latest, due = time.time() - older_than_days * DAY_SECONDS, []
        for entry in self._entries:
            if entry.when <= latest:
                try:
                    if not self._dry_run:
                        require_in_quarantine(self._journal, entry)
                    keeper = self._find_keeper(entry)
                    self._require_unwanted(entry, keeper)
                    due.append((entry, keeper))
                except (RefusedError, OSError) as error:
                    self._refuse(entry, explain(error))
        by_keeper: dict[File, list[Quarantined]] = {}
        for entry, keeper in self._proved(due):
            by_keeper.setdefault(keeper, []).append(entry)
        jobs = [(keeper, *map(_in_quarantine, entries)) for keeper, entries in by_keeper.items()]
        for (keeper, *_), results in self._context.pool.run(checks.verify_files, jobs):
            for place, entry in enumerate(by_keeper[keeper], 1):
                try:
                    self._delete(
                        entry,
                        keeper,
                        require_verified(results, 0),
                        require_verified(results, place),
                    )
                except (RefusedError, OSError) as error:
                    self._refuse(entry, explain(error))
        self._outcome.done.sort(key=lambda entry: entry.when)
        return self._outcome

    def _proved(self, due: list[tuple[Quarantined, File]]) -> Iterator[tuple[Quarantined, File]]:
        """Those whose keeper, as it is now, is known to hold all of them or all that is wanted."""
        unproved, choices = {}, Choices(self._store)
        for entry, keeper in due:
            grounds, identical = entry.grounds, entry.file.digest == keeper.digest != ""
            same_keeper = keeper.digest == entry.keeper.digest != ""
            is_current = grounds.checked and grounds.verifier_version >= VERIFIER_VERSION
            known = is_current and same_keeper and not self._prove_all
            if identical or known or grounds.discarded or choices.is_discarded(entry.file):
                yield entry, keeper
            else:
                unproved[keeper, _in_quarantine(entry)] = entry
        work = sum(keeper.size + copy.size for keeper, copy in unproved)
        with progress_bar(self._context.progress and work > 0, "Checking copies", work, "B") as bar:
            for (keeper, copy), proof in self._context.pool.run(prove_afresh, list(unproved)):
                bar.advance(keeper.size + copy.size)
                entry = unproved[keeper, copy]
                if isinstance(proof, UnreadableError):
                    self._refuse(
                        entry, f"it could not be compared with {keeper_role(keeper)}: {proof}"
                    )
                    continue
                unnamed = {*proof.edits, *(each.kind for each in proof.differences)} - set(
                    entry.grounds.also
                )
                objection = proof.objection(entry.grounds.keep_chosen or choices.is_chosen(keeper))
                if objection or unnamed:
                    reason = objection or describe_kinds(unnamed)
                    self._refuse(entry, f"{reason}; {UNDO}, and 'colorstrip discard' lets it go")
                else:
                    file = entry.file._replace(digest=entry.file.digest or proof.digests[1])
                    yield (
                        replace(entry, file=file),
                        keeper._replace(digest=keeper.digest or proof.digests[0]),
                    )

    def _find_keeper(self, entry: Quarantined) -> File:
        """The keeper where it is now, or the better copy that it has since made way for."""
        keeper, seen = entry.keeper, {entry.key}
        while True:
            for candidate in sorted(self._places_of(keeper), key=self._count_transient_locations):
                try:
                    require_in_place(candidate, "")
                except RefusedError:
                    continue
                return candidate
            later = self._moved_from.get((keeper.path, keeper.film))
            if later is None or later.key in seen:
                require_in_place(keeper, keeper_role(keeper))
                raise RefusedError(f"{keeper_role(keeper)} is not to be found")
            seen.add(later.key)
            keeper = later.keeper

    def _count_transient_locations(self, file: File) -> int:
        return len(self._locations.find_transient_locations(file.path))

    def _places_of(self, keeper: File) -> Iterator[File]:
        if QUARANTINE not in PurePath(keeper.path).parts:
            yield keeper
        for file in sorted(self._store.files_of([keeper.film])):
            if keeper.digest:  # every byte is then compared with it
                file = file._replace(digest=keeper.digest)
            usable = file.host == this_host() and QUARANTINE not in PurePath(file.path).parts
            if usable and (keeper.digest or file.modified_ns == keeper.modified_ns):
                yield file

    def _require_unwanted(self, entry: Quarantined, keeper: File) -> None:
        """The user may have had second thoughts, and an older version moved what it should not."""
        file, protection, choices = entry.file, Protection(self._store), Choices(self._store)
        if protection.covers(str(entry.path)) or protection.names(file.path):
            raise RefusedError(f"its path is now protected; {UNDO}")
        if choices.is_distinct(file, [entry.keeper, keeper]):
            raise RefusedError(f"it was marked as not a duplicate; {UNDO}")
        if choices.is_chosen(file) and (choices.chosen(file) or ()) >= (
            choices.chosen(keeper) or ()
        ):
            raise RefusedError(f"it was chosen as the one to keep; {UNDO}")
        if entry.grounds.discarded and not choices.is_discarded(file):
            raise RefusedError(f"it is no longer discarded; {UNDO}")
        if not choices.is_discarded(file):
            checks.require_attributes(keeper.path, str(entry.path), entry.grounds)
        if entry.grounds.linked:
            return
        facts = self._store.facts([file.film, keeper.film])
        reason = self._locations.describe_transience(keeper.path, file.path)
        is_preferred = entry.grounds.primary_preferred and keeper.path == entry.keeper.path
        if not (reason or is_preferred or choices.is_discarded(file)):
            primary = Entry(keeper, facts.get(keeper.film))
            reason = self._locations.describe_displacement(primary, file.path, str(entry.path))
        if reason:
            raise RefusedError(f"{reason}; {UNDO}")
        duration = min((film_facts.duration for film_facts in facts.values()), default=0)
        if owner := self._ownership.owner(file.path, duration):
            raise RefusedError(f"it is {owner}; {UNDO}")
        if self._ownership.other_parts(file.path):
            raise RefusedError(f"it is one of a set of parts, of which the rest stay; {UNDO}")

    def _delete(self, entry: Quarantined, keeper: File, kept: Verified, copied: Verified) -> None:
        self._require_unwanted(entry, keeper)  # again, since the checks may have taken hours
        checks.require_separate(
            require_in_place(_in_quarantine(entry), "it", copied.changed_ns),
            require_in_place(keeper, keeper_role(keeper), kept.changed_ns),
        )
        if not self._dry_run:
            # The primary may be a recent copy that is still only in the page cache.
            sync_path(Path(keeper.path))
            sync_path(Path(keeper.path).parent)
            # What was moved in favour of this file depends on its keeper from now on.
            orphans = self._relying_on.pop((entry.file.path, entry.file.film), {}).values()
            heirs = [
                replace(orphan, keeper=keeper, grounds=replace(orphan.grounds, checked=False))
                for orphan in orphans
                if orphan.path.exists()
            ]
            self._journal.write([*heirs, replace(entry, deleting=True)])
            for heir in heirs:
                self._rely(heir)
            entry.path.unlink()
        self._outcome.done.append(entry)
        if not self._dry_run:
            self._journal.strike(entry)
            remove_empty_quarantine(entry.path)

    def _refuse(self, entry: Quarantined, reason: str) -> None:
        self._outcome.errors.append(Problem(str(entry.path), reason))

    def _rely(self, entry: Quarantined) -> None:
        self._relying_on.setdefault((entry.keeper.path, entry.keeper.film), {})[entry.key] = entry


def _in_quarantine(entry: Quarantined) -> File:
    return entry.file._replace(path=str(entry.path))
