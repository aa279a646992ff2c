"""Takes strip images into a store."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from colorstrip.files.identity import ID_LENGTH, identify, this_host
from colorstrip.files.kinds import IMAGE_SUFFIXES, Sieve, suffix_of
from colorstrip.files.walk import Walk
from colorstrip.model.errors import ColorstripError, UnreadableError
from colorstrip.model.records import File, Film
from colorstrip.results import Problem, ScanResult
from colorstrip.runtime.pool import Pool
from colorstrip.scan.jobs import Job, make_film
from colorstrip.scan.writer import ScanWriter
from colorstrip.store import Store


def import_strips(
    store: Store, paths: Iterable[str], ids: Mapping[str, str], pool: Pool
) -> ScanResult:
    """A folder gives all the pictures below it. One that is no strip leaves no record."""
    named = set(paths)
    if missing := sorted(path for path in named if not Path(path).exists()):
        raise ColorstripError(f"cannot import {missing[0]}: there is no such file or folder")
    walk = Walk(named, (), Sieve(IMAGE_SUFFIXES))
    found = [path for root in walk.roots for path, _ in walk.files(root, ())]
    pictures = [path for path in found if path in named or suffix_of(path) in IMAGE_SUFFIXES]
    known = {file.path: file for file in store.files(this_host())}
    writer, problems = ScanWriter(store), walk.problems
    fingerprinted = unchanged = 0
    for path, outcome in pool.run(_read, pictures):
        if isinstance(outcome, UnreadableError):
            problems.append(Problem(path, str(outcome)))
            continue
        file, film = outcome
        before = known.get(path)
        if before and before.film == film.id:
            unchanged += 1
        else:
            fingerprinted += 1
            writer.add_film(film)
        catalogue_id = ids.get(path, before.catalogue_id if before else "")
        writer.put(file._replace(host=this_host(), catalogue_id=catalogue_id), before)
        writer.save_if_due()
    writer.save()
    return ScanResult(fingerprinted, unchanged, sorted(problems))


def _read(path: str) -> tuple[File, Film]:
    file = identify(path)
    # The same bytes may also be scanned as a picture, which is another film. Without a digest,
    # two strips are never taken for identical files.
    film_id = hashlib.sha256(f"strip {file.film}".encode()).hexdigest()[:ID_LENGTH]
    file = file._replace(film=film_id, digest="")
    return file, make_film(Job(file, "strip"))
