"""Has the server add up what a store holds."""

from colorstrip.files.urls import origin_of
from colorstrip.store.elastic import documents
from colorstrip.store.elastic.connection import MAX_HITS, Json
from colorstrip.store.elastic.records import EVERYTHING, Records, columns, packed_parts
from colorstrip.store.protocol import Census

_OF_FILES = {
    "hosts": {"terms": {"field": "host", "size": MAX_HITS}},
    "bytes": {"sum": {"field": "size"}},
    "offline": {"filter": {"term": {"offline": True}}},
}
_OF_FILMS = {
    "videos": {
        "filter": {"term": {"kind": "video"}},
        "aggs": {"seconds": {"sum": {"field": "duration"}}},
    }
}
# Documents of format 1 say only in their facts whether they are damaged.
_NOT_KNOWN_WHOLE = {"bool": {"must_not": {"term": {"damaged": False}}}}


def take_census(records: Records) -> Census:
    if not (files := records.aggregate("files", _OF_FILES)):
        return Census({}, 0, 0, [], 0, 0.0, set())
    hosts = {each["key"]: each["doc_count"] for each in files["hosts"]["buckets"] if each["key"]}
    suspects = records.read("films", _NOT_KNOWN_WHOLE, columns("id", "packed.facts"))
    facts = packed_parts(suspects, "packed.facts")
    return Census(
        hosts | _origins(records),
        round(files["bytes"]["value"]),
        files["offline"]["doc_count"],
        documents.files_from(records.read("files", {"exists": {"field": "failure"}}, {})),
        records.count("films", EVERYTHING),
        records.aggregate("films", _OF_FILMS)["videos"]["seconds"]["value"],
        {film for film, packed in facts.items() if documents.facts_from(packed).damaged},
    )


def _origins(records: Records) -> dict[str, int]:
    """How many files each bucket or server has."""
    counts: dict[str, int] = {}
    counted: list[Json] = []
    remote = {"term": {"host": ""}}
    while hits := records.first("files", {"bool": {"filter": remote, "must_not": counted}}):
        origin = origin_of(hits[0]["_source"]["path"])
        own = [{"prefix": {"path": f"{origin}/"}}, {"term": {"path": origin}}]
        counts[origin] = records.count("files", {"bool": {"should": own}})
        counted += own
    return counts
