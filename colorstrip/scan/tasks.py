"""The scans that the library offers: of paths, of stored files, and of one file."""

import logging
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from colorstrip.files.identity import (
    PathLike,
    Paths,
    digest_file,
    host_of,
    identify,
    is_at_hand,
    is_ours,
    is_unchanged,
    levels,
    spelled_paths,
    stored_path,
    stored_paths,
)
from colorstrip.files.kinds import kind_of
from colorstrip.files.manifest import read_manifest
from colorstrip.files.paths import spelled_path
from colorstrip.files.sources import assuming, exists, require_support, status_now, status_of
from colorstrip.files.urls import is_url
from colorstrip.files.walk import Walk
from colorstrip.model.errors import ColorstripError, UnreadableError
from colorstrip.model.records import File, Film
from colorstrip.results import ScanResult
from colorstrip.runtime.progress import progress_bar
from colorstrip.scan.contents import SampleGroup, body
from colorstrip.scan.intake import MAX_THREADS, Options
from colorstrip.scan.jobs import Job, make_film, sieve_for
from colorstrip.scan.roots import respell_roots
from colorstrip.scan.scanner import Scanner
from colorstrip.scan.writer import files_with_samples, our_files
from colorstrip.store import Store
from colorstrip.store.context import Context

_log = logging.getLogger(__name__)


def scan_paths(
    context: Context,
    paths: Paths,
    options: Options,
    exclude: Iterable[str] = (),
    images: bool = False,
    manifest: PathLike | None = None,
    dry_run: bool = False,
) -> ScanResult:
    paths = spelled_paths(paths)
    catalogue = {} if manifest is None else read_manifest(manifest)
    named = stored_paths(paths)
    if not dry_run:
        respell_roots(context.store, named or list(catalogue))
    scanner = Scanner(context, options, named, catalogue, dry_run)
    if named or catalogue:
        walk = Walk(named or catalogue, exclude, sieve_for(images))
        walk.links += [
            (str(Path(stored_path(Path(path).parent), Path(path).name)), target)
            for path, target in zip(paths, named, strict=True)
            if Path(path).is_symlink() and not Path(path).is_dir()
        ]
        scanner.walk(walk)
        _say_what_was_not_read(walk)
    else:
        scanner.check(our_files(context.store))
    return scanner.finish()


def _say_what_was_not_read(walk: Walk) -> None:
    if first := walk.passed_over[:1]:
        others = len(walk.passed_over) - 1
        more = f", and {others:,} more of the named files" if others else ""
        _log.warning("passed over what is not a video: %r%s", *first, more)
    elif not (walk.found or walk.problems):
        _log.warning(
            "found no video in %r%s", walk.roots[0], " or the other paths" * (len(walk.roots) > 1)
        )


def recheck(context: Context, files: Iterable[File], listed: Collection[str] = ()) -> bool:
    """Bring these stored files up to date. Returns whether any was not as the store had it.

    A server is not asked again about what lies under the roots that a scan has just `listed`.
    """
    scanner, roots = Scanner(context, Options()), set(listed)
    ours = {file for file in files if is_ours(file)}
    scanner.check(f for f in ours if not is_url(f.path) or roots.isdisjoint(levels(f.path)))
    scanner.finish()
    return scanner.changed


def fingerprint_file(context: Context, path: PathLike, exact: bool = False) -> tuple[File, Film]:
    where = stored_path(path)
    try:
        file, proven = _recognise(context.store, where)
        film = context.store.films([file.film]).get(file.film) if proven else None
        if film and (file.offline or not Options(exact).wants_decoding(film.facts)):
            return file, film
        return file, _decode(context, file, exact)
    except UnreadableError as error:
        raise UnreadableError(f"{where}: {error}", error.passing) from error


def film_by_name(context: Context, name: PathLike) -> tuple[File, Film]:
    """The video at a path, or else the stored one with that catalogue id."""
    store, where = context.store, stored_path(name)
    if store.files(host_of(where), where) or exists(where):
        file, film = fingerprint_file(context, name)
    elif files := [file for file in store.files_with_id(os.fspath(name)) if not file.failure]:
        file = max(files, key=lambda file: (is_at_hand(file), file.size))
        film = store.films([file.film])[file.film]
    else:
        raise ColorstripError(
            f"{spelled_path(name)} is neither a file nor a catalogue id in the store"
        )
    if film.facts.kind != "video":
        raise ColorstripError(f"{file.path} is a picture, and has no footage to compare")
    return file, film


def _recognise(store: Store, path: str) -> tuple[File, bool]:
    """A file's record, and whether a film stored under its id is known to be of its bytes."""
    stored = next((f for f in store.files(host_of(path), path) if f.path == path), None)
    try:
        status = status_now(stored) if stored else status_of(path)
    except OSError as error:
        if stored and not stored.failure:
            return stored._replace(offline=True), True
        require_support(path)
        raise UnreadableError(f"{error.strerror}; check the path", passing=True) from error
    if stored and is_unchanged(stored, status) and stored.changed_ns == status.st_ctime_ns:
        return stored._replace(offline=False), True
    with assuming({path: status}):
        file = identify(path)._replace(catalogue_id=stored.catalogue_id if stored else "")
    others, gone = files_with_samples(store, [file.film])
    # Only this file is read: a lookup must not wait for another to be read whole.
    group = SampleGroup(file.film, [file], away=others, former=gone)
    group.learn_from_links()
    group.learn({body(each): digest_file(each) for each in group.to_digest()})
    [content] = group.contents()
    return content.files[0], not content.fresh


def _decode(context: Context, file: File, exact: bool) -> Film:
    kind = "strip" if kind_of(file.path) == "image" else "video"
    with progress_bar(context.progress, "Fingerprinting", file.size, "B") as bar:
        [(_, film)] = context.pool.run(
            make_film,
            [Job(file, kind, exact, min(context.pool.jobs, MAX_THREADS))],
            on_tick=lambda running: bar.show(sum(done for _, done in running) * file.size),
        )
    if isinstance(film, UnreadableError):
        raise film
    return film
