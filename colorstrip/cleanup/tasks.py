"""The steps of clean-up that the library offers."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from colorstrip.cleanup import restoring
from colorstrip.cleanup.journal import Journal
from colorstrip.cleanup.moving import apply_plan
from colorstrip.cleanup.plan import Rules, make_plan
from colorstrip.cleanup.preflight import require_known_quarantines, require_protected_paths
from colorstrip.cleanup.results import Outcome, Resolution
from colorstrip.dedupe.report import Request, make_report
from colorstrip.files.identity import NO_HOST, PathLike, host_of, stored_path, this_host
from colorstrip.files.sources import exists
from colorstrip.model.errors import ColorstripError, UsageError
from colorstrip.model.records import File
from colorstrip.results import ScanResult
from colorstrip.scan.tasks import recheck
from colorstrip.store.context import Context
from colorstrip.store.decisions import Protection
from colorstrip.store.machines import say_passed_over
from colorstrip.store.protocol import Store
from colorstrip.store.tables import PROTECTED


def resolve(
    context: Context,
    request: Request,
    rules: Rules,
    scanned: ScanResult | None,
    apply: bool,
    on_start: Callable[[Resolution], None] | None,
    expect: str | None = None,
) -> Resolution:
    store = context.store
    if apply:
        require_protected_paths(store)
        restoring.settle(store)
    plan = make_plan(
        store, make_report(context, request).groups, replace(rules, preferred_paths=request.prefer)
    )
    plan.errors += scanned.errors if scanned else []
    if not apply:
        return plan
    if expect not in (None, plan.digest):
        raise ColorstripError("the plan has changed since it was shown, so nothing was moved")
    require_protected_paths(store)  # again, since the proofs may have taken hours
    require_known_quarantines(store, plan, scanned.quarantines if scanned else ())
    return apply_plan(context, plan, on_start)


def undo(context: Context, run: str | None, everything: bool) -> Outcome:
    if run is not None and everything:
        raise UsageError("name one run or ask for all of them, not both")
    outcome = restoring.undo(context.store, run, everything)
    known = context.store.facts({entry.file.film for entry in outcome.done})
    files = [entry.file for entry in outcome.done if entry.file.film in known]
    context.store.put_files(files)
    recheck(context, files)
    return outcome


def protect(store: Store, paths: Sequence[str], remove: bool) -> list[str]:
    protected = {path: stored_path(path) for path in Protection(store).paths}  # as spelled today
    for path in paths:
        if not remove:
            require_known(store, path)
        elif path not in {*protected, *protected.values()}:
            raise ColorstripError(f"{path} is not a protected path; see 'colorstrip protect'")
    if remove:
        PROTECTED.drop(store, [old for old, now in protected.items() if {old, now} & set(paths)])
    else:
        PROTECTED.write(store, dict.fromkeys(paths, True))
    return Protection(store).paths


def require_known(store: Store, path: str) -> None:
    """A mistyped path would guard nothing. One on an unplugged drive is fine."""
    if not exists(path) and not store.files(None, path):
        raise ColorstripError(f"{path} does not exist; check the path")


def stored_file(store: Store, path: PathLike, host: str | None) -> File:
    """A file in quarantine goes by either of its paths."""
    where = stored_path(path) if host in (None, NO_HOST, this_host()) else os.fspath(path)
    host = host or host_of(where)
    for file in store.files(host, where):
        if file.path == where:
            return file
    for entry in reversed(Journal(store).standing()):
        if entry.file.host == host and where in (entry.file.path, str(entry.path)):
            return entry.file
    say_passed_over((file for file in store.files(None, where) if file.path == where), "file")
    raise ColorstripError(f"{where} is not in the store; scan it first")
