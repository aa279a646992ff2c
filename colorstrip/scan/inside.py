"""Looks inside tars, and at objects whose name does not tell what they are, once a version."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched

from colorstrip.files import kinds
from colorstrip.files.archives import MAX_NAME_LENGTH, Member, NotATarError
from colorstrip.files.identity import host_of
from colorstrip.files.kinds import Sieve
from colorstrip.files.paths import is_under, name_of
from colorstrip.files.sources import assuming, members_of
from colorstrip.files.status import short_digest, version_of
from colorstrip.files.walk import Found, Unopened, Walk
from colorstrip.model.errors import UnreadableError
from colorstrip.results import Problem
from colorstrip.scan.presence import place
from colorstrip.store.context import Context
from colorstrip.store.notes import Notes
from colorstrip.store.protocol import Store

FILES_AT_ONCE = 1000


@dataclass(frozen=True)
class Contents:
    version: str  # of the file, and of what was looked for
    is_video: bool = False
    members: list[Member] = field(default_factory=list)  # those that a scan takes
    fault: str = ""
    is_foreign: bool = False  # it is only named like a tar


CONTENTS = Notes[Contents]("contents", Contents)  # by place


def look_inside(context: Context, walk: Walk, remember: bool) -> Found:
    """What the walk left unopened adds to its files."""
    for some in batched(walk.unopened, FILES_AT_ONCE):
        known, new = remembered(context.store, some, walk.sieve), {}
        due = [each for each in some if each.path not in known]
        try:
            for each, found in context.pool.run(partial(_inspect, walk.sieve), due):
                if isinstance(found, UnreadableError):
                    walk.problems.append(Problem(each.path, str(found)))
                    walk.silent.add(each.path)
                else:
                    known[each.path] = new[_key(each)] = found
        finally:
            CONTENTS.write(context.store, new if remember else {})
        for each in some:
            if each.path in known:
                yield from videos_in(walk, each, known[each.path])


def remembered(store: Store, files: Sequence[Unopened], sieve: Sieve) -> dict[str, Contents]:
    """By path, for those that have not changed."""
    notes = CONTENTS.read(store, map(_key, files))
    found = ((each, notes.get(_key(each))) for each in files)
    return {e.path: note for e, note in found if note and note.version == _version(e, sieve)}


def videos_in(walk: Walk, file: Unopened, contents: Contents) -> Found:
    is_named = is_under(file.root, file.path)
    if contents.fault and (is_named or not contents.is_foreign):
        walk.problems.append(Problem(file.path, contents.fault))
    if contents.is_video and file.path not in walk.found:
        walk.found.add(file.path)
        yield file.path, file.status
    top = file.root if is_named else file.path
    for member in contents.members:
        if is_under(path := member.path_in(file.path), top) and walk.admits(path, top):
            walk.found.add(path)
            yield path, member.stamp_in(file.path, file.status)


def _inspect(sieve: Sieve, file: Unopened) -> Contents:
    version = _version(file, sieve)
    try:
        with assuming({file.path: file.status}):
            if not kinds.is_archive(file.path):
                return Contents(version, sieve.takes(name_of(file.path), file.path))
            taken: dict[str, Member] = {}
            try:
                for member in members_of(file.path):
                    taken.pop(member.name, None)  # a later one of the same name replaces it
                    path = member.path_in(file.path)
                    with assuming({path: member.stamp_in(file.path, file.status)}):
                        if sieve.takes(name_of(path), path):
                            taken[member.name] = member
            except ValueError as error:
                is_foreign = isinstance(error, NotATarError)
                return Contents(version, False, list(taken.values()), str(error), is_foreign)
            return Contents(version, False, list(taken.values()))
    except OSError as error:
        raise UnreadableError.from_system(error) from error


def _key(file: Unopened) -> str:
    return place(host_of(file.path), file.path)


def _version(file: Unopened, sieve: Sieve) -> str:
    changed = file.status.st_ctime_ns
    return short_digest(
        version_of(file.path, file.status), changed, MAX_NAME_LENGTH, *sorted(sieve.suffixes)
    )
