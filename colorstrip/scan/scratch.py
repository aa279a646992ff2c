"""A scan that leaves the user's store as it was."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import batched
from pathlib import Path

from colorstrip.files.identity import host_of, is_at_hand, is_unchanged, stored_paths
from colorstrip.files.walk import Walk
from colorstrip.model.selection import Floor
from colorstrip.results import ScanResult
from colorstrip.scan.inside import remembered, videos_in
from colorstrip.scan.intake import Options
from colorstrip.scan.jobs import sieve_for
from colorstrip.scan.tasks import scan_paths
from colorstrip.store import Store, open_store
from colorstrip.store.context import Context

FILMS_AT_ONCE = 200


@contextmanager
def scanned_apart(
    context: Context, paths: Sequence[str], exclude: Iterable[str], floor: Floor
) -> Iterator[tuple[Context, ScanResult]]:
    """A temporary store with the files under `paths`. Stored fingerprints are used again."""
    with (
        tempfile.TemporaryDirectory(prefix="colorstrip-") as folder,
        closing(open_store(Path(folder, "store.db"))) as scratch,
    ):
        for root in stored_paths(paths):
            known = filter(is_at_hand, context.store.files(host_of(root), root))
            for files in batched(known, FILMS_AT_ONCE):
                scratch.put_films(list(context.store.films({f.film for f in files}).values()))
                scratch.put_files(files)
        apart = replace(context, store=scratch)
        yield apart, scan_paths(apart, paths, Options(floor=floor), exclude)


def is_scanned(store: Store, roots: Sequence[str], exclude: Iterable[str]) -> bool:
    """Whether the store has every video under these stored paths as it is now."""
    known = {file.path: file for root in roots for file in store.files(host_of(root), root)}
    walk = Walk(roots, exclude, sieve_for(images=False))
    found = [each for root in roots for each in walk.files(root, known)]
    contents = remembered(store, walk.unopened, walk.sieve)
    if any(each.path not in contents for each in walk.unopened):
        return False
    found += [video for e in walk.unopened for video in videos_in(walk, e, contents[e.path])]
    current = all(path in known and is_unchanged(known[path], status) for path, status in found)
    return bool(known) and current and set(walk.roots) == set(roots)  # no link leads elsewhere
