"""Carries out a plan.

There is no lock, which two machines could not share anyway. Each move is followed by a look at
the keeper instead, and taken back if that has gone. Of two runs that move each other's keeper,
at least one therefore yields.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from colorstrip.cleanup import checks
from colorstrip.cleanup.checks import Verified, keeper_role, require_in_place, require_verified
from colorstrip.cleanup.disk import (
    RefusedError,
    change_time,
    explain,
    is_one_folder,
    require_no_links,
)
from colorstrip.cleanup.journal import Journal, Quarantined, new_run
from colorstrip.cleanup.restoring import put_back, tidy
from colorstrip.cleanup.results import Move, Resolution
from colorstrip.cleanup.sidecars import copy_sidecar
from colorstrip.files.identity import inode_of
from colorstrip.files.spelling import fold
from colorstrip.results import Problem
from colorstrip.runtime.progress import progress_bar
from colorstrip.scan.writer import drop_files
from colorstrip.store.context import Context
from colorstrip.store.decisions import Protection
from colorstrip.store.machines import remember_machine
from colorstrip.store.protocol import Store


def apply_plan(
    context: Context, plan: Resolution, on_start: Callable[[Resolution], None] | None = None
) -> Resolution:
    """A file that cannot be moved is listed in `errors`, and the rest go on.

    `on_start` is given the result while it is still empty, so that a caller can list the moves
    that were made even if the run then fails.
    """
    done = replace(plan, moves=[], errors=list(plan.errors), run=new_run())
    if on_start:
        on_start(done)
    if plan.moves:
        remember_machine(context.store)
    by_keeper: dict[str, list[Move]] = {}
    for move in plan.moves:
        by_keeper.setdefault(move.keep.file.path, []).append(move)
    jobs = [
        (max((m.keep.file for m in moves), key=lambda file: file.digest), *(m.file for m in moves))
        for moves in by_keeper.values()
    ]
    work = sum(file.size for files in jobs for file in files)
    with progress_bar(context.progress and bool(jobs), "Moving", work, "B") as bar:
        for files, results in context.pool.run(checks.verify_files, jobs):
            keeper = None
            for place, move in enumerate(by_keeper[files[0].path], 1):
                try:
                    keeper = keeper or require_verified(results, 0)
                    keeper = _move(
                        context.store, move, keeper, require_verified(results, place), done
                    )
                except (RefusedError, OSError) as error:
                    done.errors.append(Problem(move.file.path, explain(error)))
            bar.advance(sum(file.size for file in files))
    moved = {move.file for move in done.moves}
    done.moves = [move for move in plan.moves if move.file in moved]
    return done


def _move(store: Store, move: Move, kept: Verified, copied: Verified, done: Resolution) -> Verified:
    """Gives the keeper's state afterwards, which a new link changes."""
    file, keeper = (
        move.file._replace(digest=copied.digest),
        move.keep.file._replace(digest=kept.digest),
    )
    source = Path(file.path)
    if Protection(store).covers(file.path):
        raise RefusedError("it is protected")
    same_name = fold(source.name) == fold(Path(keeper.path).name)
    if same_name and _is_second_view(source, Path(keeper.path)):
        raise RefusedError("it is its keeper, seen through another mount")
    keeper = keeper._replace(inode=inode_of(require_in_place(keeper, keeper_role(keeper))))
    checks.require_attributes(keeper.path, file.path, move.grounds)
    sidecars = [sidecar for sidecar in move.sidecars if not Path(sidecar.target).exists()]
    entry, journal = (
        Quarantined(done.run, time.time(), file, keeper, sidecars, move.grounds),
        Journal(store),
    )
    journal.write([entry])
    try:
        require_no_links(entry.path)
        entry.path.parent.mkdir(parents=True, exist_ok=True)
        for sidecar in move.sidecars:
            copy_sidecar(sidecar)
        checks.require_separate(
            require_in_place(file, "it", copied.changed_ns),
            require_in_place(keeper, keeper_role(keeper), kept.changed_ns),
        )
        if move.grounds.linked:
            _exchange_for_link(entry)
            kept = kept._replace(changed_ns=change_time(source))
        else:
            source.rename(entry.path)
        _require_still_there(entry)
    except BaseException:
        # A share may report failure for a rename that it carried out, so go by what is there.
        if entry.path.exists():
            put_back(entry)
        if source.exists():
            tidy(entry)
            journal.strike(entry)
        raise
    done.moves.append(move)
    journal.write([entry])  # a run beside this one may have struck it as never begun
    if move.grounds.linked:
        store.put_files([keeper._replace(path=file.path, catalogue_id=file.catalogue_id)])
    else:
        drop_files(store, [file])
    return kept


def _exchange_for_link(entry: Quarantined) -> None:
    """The copy's path names the film at every instant."""
    os.link(entry.file.path, entry.path)
    os.link(entry.keeper.path, entry.link_draft)
    entry.link_draft.replace(entry.file.path)


def _is_second_view(copy: Path, keeper: Path) -> bool:
    return copy.parent != keeper.parent and is_one_folder(copy.parent, keeper.parent)


def _require_still_there(entry: Quarantined) -> None:
    require_in_place(entry.keeper, keeper_role(entry.keeper))
    try:
        with Path(entry.keeper.path).open("rb") as keeper:  # a share may answer `stat` from memory
            keeper.read(1)
    except OSError as error:
        raise RefusedError(f"{keeper_role(entry.keeper)} went away with it") from error
