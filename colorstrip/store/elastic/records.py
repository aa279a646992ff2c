"""Reading and writing the documents of one store, by the role of their index."""

from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched

from colorstrip.store.elastic.connection import MAX_HITS, Connection, Json
from colorstrip.store.elastic.indices import Indices

EVERYTHING: Json = {"match_all": {}}


def columns(*names: str) -> Json:
    """Ask for doc values alone, so that the server decompresses no document."""
    return {"stored_fields": "_none_", "docvalue_fields": list(names)}


class Records:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._indices = Indices(connection)

    def write(self, role: str, documents: Iterable[tuple[str, Json]], refresh: bool = True) -> None:
        if unique := dict(documents):  # a retry may change their order, so the last is chosen here
            self._connection.write(self._indices.writable(role), unique.items(), refresh)

    def delete(self, role: str, ids: Iterable[str]) -> None:
        if alias := self._indices.readable(role):
            self._connection.delete(alias, ids)

    def read(self, role: str, query: Json, wanted: Json) -> list[Json]:
        alias = self._indices.readable(role)
        return self._connection.read(alias, query, wanted) if alias else []

    def pages(self, role: str, size: int) -> Iterator[list[Json]]:
        alias = self._indices.readable(role)
        return self._connection.pages(alias, {}, size) if alias else iter(())

    def with_terms(self, role: str, field: str, terms: Iterable[str], wanted: Json) -> list[Json]:
        """Every document that has one of the terms."""

        def read(some: Sequence[str]) -> list[Json]:
            return self.read(role, {"terms": {field: some}}, wanted)

        return list(self._in_parts(terms, MAX_HITS, read))

    def by_id(self, role: str, ids: Iterable[str], wanted: Json, at_once: int) -> Iterator[Json]:
        def read(some: Sequence[str]) -> list[Json]:
            alias = self._indices.readable(role)
            body = {"query": {"ids": {"values": some}}, "size": len(some), "sort": "_doc"}
            return self._connection.hits(alias, body | wanted) if alias else []

        return self._in_parts(ids, at_once, read)

    def aggregate(self, role: str, aggregations: Json) -> Json:
        if not (alias := self._indices.readable(role)):
            return {}
        found: Json = self._connection.search(alias, {"size": 0, "aggs": aggregations})
        return dict(found["aggregations"])

    def counts(self, role: str, field: str) -> Iterator[tuple[str, int]]:
        """Each value of a field, and how many documents have it."""
        page: Json = {"size": MAX_HITS, "sources": [{field: {"terms": {"field": field}}}]}
        while found := self.aggregate(role, {"page": {"composite": page}}).get("page"):
            yield from ((each["key"][field], each["doc_count"]) for each in found["buckets"])
            if len(found["buckets"]) < MAX_HITS:
                return
            page["after"] = found["after_key"]

    def count(self, role: str, query: Json) -> int:
        alias = self._indices.readable(role)
        return self._connection.count(alias, query) if alias else 0

    def first(self, role: str, query: Json) -> list[Json]:
        """Any one hit, if there is one."""
        alias, body = self._indices.readable(role), {"query": query, "size": 1, "sort": "_doc"}
        return self._connection.hits(alias, body) if alias else []

    def search_each(self, role: str, bodies: Iterable[Json]) -> Iterable[list[Json]]:
        alias = self._indices.readable(role)
        return self._connection.search_each(alias, bodies) if alias else [[] for _ in bodies]

    def _in_parts(
        self, keys: Iterable[str], at_once: int, read: Callable[[Sequence[str]], list[Json]]
    ) -> Iterator[Json]:
        for some in batched(dict.fromkeys(keys), at_once):
            for hits in self._connection.size_limit.in_parts(some, read):
                yield from hits


def packed_parts(hits: Iterable[Mapping[str, Json]], name: str) -> dict[str, bytes]:
    """By film id, one binary column of hits that were asked for `columns("id", name)`."""
    return {hit["fields"]["id"][0]: b64decode(hit["fields"][name][0]) for hit in hits}
