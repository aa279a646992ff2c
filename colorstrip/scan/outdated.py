"""The fingerprints that an older method made. They go on matching until their file is at hand."""

from colorstrip.fingerprint import METHOD, is_outdated
from colorstrip.store import Store
from colorstrip.store.tables import OUTDATED

_LISTED = f"method {METHOD}"  # a key that is no film's: the list is complete for this method


def outdated_films(store: Store, remember: bool) -> set[str]:
    """Only the first scan after an upgrade reads the facts of every film."""
    films = set(OUTDATED.read(store))
    if _LISTED not in films:
        stored = store.facts(store.film_ids())
        films = {film for film, facts in stored.items() if is_outdated(facts)}
        if remember and stored:
            OUTDATED.write(store, dict.fromkeys(films, True))
            OUTDATED.write(store, {_LISTED: True})
    return films - {_LISTED}
