"""Which of a store's machines this one is.

A machine keeps the name that it had when it first wrote to the store. The store knows it again by
its system and hardware, so the name holds on another network and for every user.
"""

import logging
import os
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from colorstrip.files import machine
from colorstrip.files.identity import NO_HOST, is_ours, this_host
from colorstrip.files.status import is_on_disk, is_unchanged, short_digest
from colorstrip.model.errors import ColorstripError, StoreError, UsageError
from colorstrip.model.records import File
from colorstrip.store.notes import Notes
from colorstrip.store.protocol import Store
from colorstrip.store.relocation import relocate
from colorstrip.store.tables import JOURNAL, ROOTS

SAMPLED_FILES = 50  # of a name's files, to see whether they are on this machine
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sighting:
    """A machine that wrote under `name`. One that was given its name shows nothing else."""

    name: str
    network_name: str = ""
    system: str = ""
    hardware: str = ""

    @property
    def key(self) -> str:
        return short_digest(*astuple(self)[1:] if self.network_name else [self.name])


MACHINES = Notes[Sighting]("machine", Sighting)


def recognise_machine(store: Store) -> None:
    """Settles `this_host`. It writes only if the store has this machine under several names."""
    if machine.given_name():
        return
    me, seen = _as_seen_now(), list(MACHINES.read(store).values())
    names = _names_by_marks(me, seen) or _names_by_files(store, me, seen)
    # A process has one name, so a second store that it opens follows the first.
    if not machine.settled_name():
        machine.settle_name(names[0] if names else _new_name(store, me, seen))
    for name in names:
        if name != this_host():
            with suppress(StoreError):  # a store that is read-only can still be read
                _take_over(store, name)


def remember_machine(store: Store) -> None:
    """Call it with any write of this machine's paths."""
    me = Sighting(this_host()) if machine.given_name() else _as_seen_now()
    if MACHINES.read(store, [me.key]) != {me.key: me}:
        MACHINES.write(store, {me.key: me})


def adopt(store: Store, name: str) -> int:
    """Makes all that is stored under a name this machine's. Returns the number of its files."""
    if name in (this_host(), NO_HOST):
        raise UsageError(f"this machine is {this_host()}; name the one that it was before")
    if name not in _stored_names(store) and not store.files(name):
        raise ColorstripError(f"the store holds nothing of {name}; 'colorstrip status' lists names")
    return _take_over(store, name)


def elsewhere(files: Iterable[File]) -> dict[str, int]:
    """How many of these each other machine has."""
    return dict(sorted(Counter(file.host for file in files if not is_ours(file)).items()))


def say_passed_over(files: Iterable[File], what: str) -> None:
    """Of the entries that a command would have acted on, had they been this machine's."""
    for host, number in elsewhere(files).items():
        entries = f"{number:,} {what}{'s' * (number > 1)}"
        _log.warning("passed over %s of another machine, %s; %s", entries, host, _advice(host))


def say_seen_under(store: Store, hosts: set[str]) -> None:
    """A scan has met files that these names have at the same paths."""
    for host in sorted(hosts - {each.name for each in MACHINES.read(store).values()}):
        _log.warning("the store has some of these files under %s too; %s", host, _advice(host))


def _advice(host: str) -> str:
    return f"if that is this machine's old name, run: colorstrip adopt {shlex.quote(host)}"


def _as_seen_now() -> Sighting:
    return Sighting(this_host(), machine.network_name(), *machine.marks())


def _names_by_marks(me: Sighting, seen: list[Sighting]) -> list[str]:
    """Clones share a system, so the hardware or the network's name must agree too."""
    alike = [each for each in seen if each.network_name and each.system == me.system]
    by_hardware = {each.name for each in alike if each.hardware == me.hardware != ""}
    return sorted(
        by_hardware or {each.name for each in alike if each.network_name == me.network_name}
    )


def _names_by_files(store: Store, me: Sighting, seen: list[Sighting]) -> list[str]:
    """For a store from before machines were known again, and a machine that has few marks.

    In a store that others can reach, the same files may be a share or a clone's disk.
    """
    if not _is_private(store):
        return []
    others = {s.name for s in seen if not s.network_name or s.system != me.system or s.hardware}
    stored = _stored_names(store)
    former = sorted(n for n in stored - others - {me.network_name} if _files_are_here(store, n))
    return [me.network_name] * (me.network_name in stored) + former


def _new_name(store: Store, me: Sighting, seen: list[Sighting]) -> str:
    """Two machines that share a store may both be called MacBook-Pro."""
    namesakes = [each for each in seen if each.name == me.network_name and each.network_name]
    differs = me.hardware and all(each.hardware not in ("", me.hardware) for each in namesakes)
    if (
        namesakes
        and differs
        and not (_is_private(store) or _files_are_here(store, me.network_name))
    ):
        return f"{me.network_name}-{me.hardware[:6]}"
    return me.network_name


def _take_over(store: Store, name: str) -> int:
    files, new = store.files(name), this_host()
    relocate(store, files, lambda place: (new, place[1]) if place[0] == name else place)
    MACHINES.drop(store, [key for key, each in MACHINES.read(store).items() if each.name == name])
    remember_machine(store)
    return len(files)


def _stored_names(store: Store) -> set[str]:
    """Of the machines that have scanned a folder or moved a file."""
    names = {key.partition(":")[0] for key in ROOTS.read(store)}
    return names | {entry.file.host for entry in JOURNAL.read(store).values()}


def _is_private(store: Store) -> bool:
    """Whether it lies on this machine's system disk, where no other machine uses it."""
    with suppress(OSError):
        own = (Path(folder).stat().st_dev for folder in (os.sep, tempfile.gettempdir()))
        return Path(store.location).stat().st_dev in own
    return False


def _files_are_here(store: Store, name: str) -> bool:
    """Most of those whose paths exist here are the very files, and not copies of them."""
    files = [file for file in store.files(name) if is_on_disk(file)]
    found = [_is_here(file) for file in files[:: len(files) // SAMPLED_FILES + 1]]
    return found.count(True) > found.count(False)


def _is_here(file: File) -> bool | None:
    try:
        status = Path(file.path).stat()
    except OSError:
        return None
    number = file.inode.partition(":")[2]  # the device's own changes from mount to mount
    same = number == str(status.st_ino) and file.changed_ns == status.st_ctime_ns
    return same and is_unchanged(file, status)
