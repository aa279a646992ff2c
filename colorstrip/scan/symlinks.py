"""The symbolic links that scans have seen, so that their targets are never moved."""

from collections import defaultdict
from collections.abc import Iterable

from colorstrip.files.identity import stored_path, this_host
from colorstrip.scan.presence import place
from colorstrip.store import Store
from colorstrip.store.tables import SYMLINKS


def remember_links(store: Store, links: Iterable[tuple[str, str]]) -> None:
    """Store (link, target) pairs."""
    if seen := {place(this_host(), link): target for link, target in links}:
        known = SYMLINKS.read(store, seen)
        SYMLINKS.write(store, {key: to for key, to in seen.items() if known.get(key) != to})


def links_by_target(store: Store) -> dict[str, list[str]]:
    prefix, links = place(this_host(), ""), defaultdict(list)
    for key, target in SYMLINKS.read(store).items():
        if key.startswith(prefix):
            links[stored_path(target)].append(key.removeprefix(prefix))
    return links
