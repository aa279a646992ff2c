"""Signs that the library is not as the store knows it. Either stops a run before any move."""

from collections.abc import Iterable
from pathlib import Path

from colorstrip.cleanup.journal import Journal
from colorstrip.cleanup.results import Resolution
from colorstrip.files.identity import stored_path, this_host
from colorstrip.files.kinds import QUARANTINE
from colorstrip.files.sources import exists
from colorstrip.files.urls import is_url
from colorstrip.model.errors import ColorstripError
from colorstrip.store.decisions import Protection
from colorstrip.store.protocol import Store


def require_protected_paths(store: Store) -> None:
    """A folder that was renamed has lost its protection, and nobody meant that."""
    for path in Protection(store).paths:
        if not (is_url(path) or exists(path)) and all(
            f.host == this_host() for f in store.files(None, path)
        ):
            raise ColorstripError(
                f"the protected path {path} is gone, so nothing was moved; connect its drive, or "
                "protect its new name and take the old one back with 'colorstrip protect --remove'"
            )


def require_known_quarantines(store: Store, plan: Resolution, met: Iterable[str]) -> None:
    """What lies in an unknown quarantine may rely on a file that this plan moves."""
    files = (file for move in plan.moves for file in (move.file, move.keep.file))
    folders = {*map(Path, met), *(Path(file.path).with_name(QUARANTINE) for file in files)}
    entries = Journal(store).of_every_machine()
    ours = {entry.path.parent for entry in entries if entry.file.host == this_host()}
    ours = {Path(stored_path(folder)) for folder in ours}  # as the disk spells them now
    elsewhere = {entry.run for entry in entries if entry.file.host != this_host()}
    for folder in sorted(folders):
        for held in folder.glob("*/[!.]*"):
            if held.parent not in ours and held.parent.name not in elsewhere:
                raise ColorstripError(
                    f"this store does not know the quarantine {held.parent}, so nothing was moved; "
                    "use the store that made it, give its folder its old name, or move its files "
                    "up two levels"
                )
