"""The four indices of a store, each behind an alias: naming, creating and recognising them."""

import json
from functools import cache, partial
from pathlib import Path
from typing import Any

from elasticsearch import BadRequestError

from colorstrip.store.elastic.connection import Connection
from colorstrip.store.elastic.failures import NO_SHARD
from colorstrip.store.protocol import FORMAT_VERSION

MAPPINGS_VERSION = 1  # in the names of the indices; the format of their records is in `_meta`
ROLES = ("moments", "files", "notes", "films")


@cache
def definition(role: str) -> dict[str, Any]:
    package = Path(__file__).parents[2]
    folder = package / "es_mappings"
    if not folder.is_dir():  # in a checkout it lies beside the package
        folder = package.parent / "es_mappings"
    body: dict[str, Any] = json.loads((folder / f"{role}.json").read_bytes())
    return body


def alias_name(store: str, role: str) -> str:
    return store if role == "films" else f"{store}.{role}"


def index_name(store: str, role: str) -> str:
    return f"{alias_name(store, role)}-v{MAPPINGS_VERSION}"


class Indices:
    """A store that does not exist reads as empty, and its first write creates it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._exist = self._marked = False
        self.exist()  # so that a wrong URL, login or index shows before any work is done

    def exist(self) -> bool:
        self._exist = self._exist or not _yet_to_create(self._connection)
        return self._exist

    def readable(self, role: str) -> str | None:
        return alias_name(self._connection.address.index, role) if self.exist() else None

    def writable(self, role: str) -> str:
        if not self._exist:
            for missing in _yet_to_create(self._connection):
                self._connection.attempt(partial(_create, self._connection, missing))
            self._exist = True
        if not self._marked:
            self._connection.attempt(partial(_mark_format, self._connection))
            self._marked = True
        return alias_name(self._connection.address.index, role)


def _yet_to_create(connection: Connection) -> list[str]:
    """The roles without an index. Fails if anything that exists is not ours, or is lost."""
    store = connection.address.index
    missing = _missing(connection)
    anything = {"size": 1, "_source": False, "sort": "_doc"}
    used = missing and any(
        connection.search(alias_name(store, role), anything).get("hits")
        for role in ROLES
        if role not in missing
    )
    # Looked at again, because another machine may have finished the store and begun to fill it.
    if used and (missing := _missing(connection)):
        raise connection.error(
            f"the index {index_name(store, missing[0])} is gone; restore it from a snapshot, "
            "or import a backup under another name"
        )
    return missing


def _missing(connection: Connection) -> list[str]:
    store = connection.address.index
    names = [name(store, role) for role in ROLES for name in (alias_name, index_name)]
    existing = connection.attempt(
        partial(connection.client.indices.get, index=names, ignore_unavailable=True)
    ).body
    for name, index in existing.items():
        if not _mark(index):
            raise connection.error(
                f"the index {name} was not made by colorstrip; choose another name in the URL"
            )
    return [role for role in ROLES if not _is_there(connection, existing, role)]


def _is_there(connection: Connection, existing: dict[str, Any], role: str) -> bool:
    store = connection.address.index
    alias = alias_name(store, role)
    behind = [name for name, index in existing.items() if alias in (name, *index["aliases"])]
    if not behind:
        if (name := index_name(store, role)) in existing:
            raise connection.error(f"the index {name} has lost its alias {alias}; add it again")
        return False
    mark = _mark(existing[behind[0]])
    if len(behind) > 1 or behind[0] == alias or mark.get("role") != role:
        raise connection.error(
            f"{alias} is not the alias of one {role} index; choose another name in the URL"
        )
    if mark.get("version") not in range(1, FORMAT_VERSION + 1):
        raise connection.error(
            f"the store has format {mark.get('version')}, and this colorstrip reads up to "
            f"{FORMAT_VERSION}; use the version of colorstrip that made it"
        )
    return True


def _create(connection: Connection, role: str, tuned: bool = True) -> None:
    store = connection.address.index
    aliases: dict[str, Any] = {alias_name(store, role): {}}
    try:
        answer = connection.client.indices.create(
            index=index_name(store, role),
            aliases=aliases,
            mappings=definition(role)["mappings"],
            settings=definition(role)["settings"] if tuned else None,
        )
    except BadRequestError as error:
        if (
            tuned and "serverless" in str(error.body).lower()
        ):  # it sees to replicas and merges itself
            _create(connection, role, tuned=False)
        elif error.error != "resource_already_exists_exception":  # another machine was first
            raise
    else:
        if answer["acknowledged"] and not answer["shards_acknowledged"]:
            raise connection.error(NO_SHARD)


def _mark_format(connection: Connection) -> None:
    """Each index on its own, and any mixture of the two numbers opens."""
    for role in ROLES:
        alias = alias_name(connection.address.index, role)
        for index in connection.client.indices.get(index=alias).body.values():
            mappings = definition(role)["mappings"]
            known = index["mappings"]["properties"]
            added = {name: its for name, its in mappings["properties"].items() if name not in known}
            if added or _mark(index)["version"] < FORMAT_VERSION:
                connection.client.indices.put_mapping(
                    index=alias, meta=mappings["_meta"], properties=added
                )


def _mark(index: dict[str, Any]) -> dict[str, Any]:
    mark = index["mappings"].get("_meta", {}).get("colorstrip")
    return mark if isinstance(mark, dict) else {}
