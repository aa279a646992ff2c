"""Requests to the server: retried, checked item by item, and failing only as `StoreError`."""

import os
import ssl
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import batched
from typing import Any

from elasticsearch import ApiError, Elasticsearch, ElasticsearchWarning, TransportError, helpers

from colorstrip.files.trust import tls_context
from colorstrip.model.errors import StoreError
from colorstrip.store.elastic.address import CA_FILE, TIMEOUT, Address, number_from_environment
from colorstrip.store.elastic.failures import BUSY, Refusal, cause_of, is_too_large, may_pass
from colorstrip.store.elastic.limits import BYTES_PER_REQUEST, SizeLimit, TooLargeError

type Json = dict[str, Any]

SECONDS_TO_ANSWER = 120
RETRIES = 7
FIRST_PAUSE = 0.25  # seconds; doubled each time, so that the retries span half a minute
MAX_HITS = 10_000  # the server's limit on a page, and on the candidates of a kNN clause
SHARD_WAIT = "5s"  # of one write for its shard; the retries wait longer
VIEW_LASTS = "10m"  # between two pages; whoever reads them may be slow
FIRST_PAGE = 1000  # an answer smaller than this takes one request and no point in time
SEARCHES_PER_REQUEST = 100
DOCUMENTS_PER_REQUEST = 10_000
LONGEST_MESSAGE = 500  # characters; the server's reason may quote a whole document

_FAILURES = (ApiError, TransportError, Refusal)
_CHECKED = ("timed_out", "_shards.failed", "_shards.failures", "pit_id", "aggregations")
_READ = ("hits.total", "hits.hits._id", "hits.hits._source", "hits.hits.fields", "hits.hits.sort")
# "status" is in every response, so that filtering drops none and they stay in step.
_FOUND = ("status", "error", *_CHECKED, "hits.hits.fields")

# A server without security says so in every response, which is no business of a report.
warnings.filterwarnings("ignore", category=ElasticsearchWarning, module=r"colorstrip\.")


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.size_limit = SizeLimit()
        options: Json = {"ssl_context": _trust()} if address.location.startswith("https") else {}
        if address.authorization:
            options["headers"] = {"Authorization": address.authorization}
        try:
            self.client = Elasticsearch(
                address.nodes,
                request_timeout=number_from_environment(TIMEOUT, SECONDS_TO_ANSWER, least=1),
                retry_on_status=(),  # the client would retry without a pause
                retry_on_timeout=len(address.nodes) > 1,
                max_retries=len(address.nodes),
                **options,
            )
        except ValueError as error:
            raise self.error(f"the URL cannot be used ({error})") from None

    def error(self, cause: str, kind: type[StoreError] = StoreError) -> StoreError:
        line = " ".join(self.address.hide_secrets(cause).split())[:LONGEST_MESSAGE]
        return kind(f"{self.address.location}: {line}")

    def attempt[T](self, request: Callable[[], T], retries: int | None = None) -> T:
        """Run a request that may be repeated, waiting while the server is busy."""
        pauses = _pauses(RETRIES if retries is None else retries)
        while True:
            try:
                return request()
            except _FAILURES as error:
                if not may_pass(error) or (pause := next(pauses, None)) is None:
                    kind = TooLargeError if is_too_large(error) else StoreError
                    raise self.error(cause_of(error), kind) from None
                time.sleep(pause)

    def write(self, alias: str, documents: Iterable[tuple[str, Json]], refresh: bool) -> None:
        """Add or replace documents, given with ids that differ. A `refresh` makes them visible."""
        self._bulk(alias, ({"_id": key, "_source": source} for key, source in documents), refresh)

    def delete(self, alias: str, ids: Iterable[str]) -> None:
        self._bulk(alias, ({"_op_type": "delete", "_id": key} for key in ids), refresh=True)

    def search(self, alias: str, body: Json) -> Json:
        return self.attempt(partial(self._search, body, index=alias))

    def hits(self, alias: str, body: Json) -> list[Json]:
        return _hits(self.search(alias, body))

    def count(self, alias: str, query: Json) -> int:
        body = {"query": query, "size": 0, "track_total_hits": True}
        return int(self.search(alias, body)["hits"]["total"]["value"])

    def read(self, alias: str, query: Json, wanted: Json) -> list[Json]:
        """Every hit of a query, however many, as of one instant."""
        return self.attempt(partial(self._read, alias, {"query": query, **wanted}))

    def search_each(self, alias: str, bodies: Iterable[Json]) -> Iterator[list[Json]]:
        """The hits of each search, in order."""

        def search(some: Sequence[Json]) -> list[list[Json]]:
            return self.attempt(partial(self._search_each, alias, some))

        for batch in batched(bodies, SEARCHES_PER_REQUEST):
            for answers in self.size_limit.in_parts(batch, search):
                yield from answers

    def _bulk(self, alias: str, actions: Iterable[Json], refresh: bool) -> None:
        def send(some: Sequence[Json]) -> None:
            for done, item in helpers.streaming_bulk(
                self.client,
                some,
                index=alias,
                require_alias=True,  # or a deleted index would come back with guessed mappings
                refresh=refresh,
                timeout=SHARD_WAIT,
                filter_path="items.*.status,items.*.error",
                chunk_size=DOCUMENTS_PER_REQUEST,
                max_chunk_bytes=BYTES_PER_REQUEST,
                raise_on_error=False,
                retry_on_status=BUSY,
                max_retries=RETRIES,
                initial_backoff=FIRST_PAUSE,
            ):
                (result,) = item.values()
                if not done and "error" in result:  # without one, there was nothing to delete
                    raise Refusal(result["status"], result["error"])

        # The helper retries, item by item.
        list(
            self.size_limit.in_parts(
                list(actions), lambda some: self.attempt(partial(send, some), retries=0)
            )
        )

    def _search(self, body: Json, **target: Any) -> Json:
        response = self.client.search(
            body={"track_total_hits": False, **body},
            allow_partial_search_results=False,
            filter_path=[*_CHECKED, *_READ],
            **target,
        )
        return _complete(response.body)

    def _read(self, alias: str, body: Json) -> list[Json]:
        hits = _hits(self._search({**body, "size": FIRST_PAGE, "sort": "_doc"}, index=alias))
        if len(hits) < FIRST_PAGE:
            return hits
        return [hit for page in self.pages(alias, body, MAX_HITS) for hit in page]

    def pages(self, alias: str, body: Json, size: int) -> Iterator[list[Json]]:
        """Every hit, so many at a time, as of one instant."""
        begin = partial(self.client.open_point_in_time, index=alias, keep_alive=VIEW_LASTS)
        view, body = self.attempt(begin)["id"], {**body, "size": size, "sort": "_shard_doc"}
        try:
            while True:
                body["pit"] = {"id": view, "keep_alive": VIEW_LASTS}
                response = self.attempt(partial(self._search, body))
                view, page = response["pit_id"], _hits(response)
                if page:
                    yield page
                if len(page) < size:
                    return
                body["search_after"] = page[-1]["sort"]
        finally:
            with suppress(*_FAILURES):  # it expires by itself
                self.client.close_point_in_time(id=view)

    def _search_each(self, alias: str, bodies: Sequence[Json]) -> list[list[Json]]:
        header = {"allow_partial_search_results": False}
        answer = self.client.msearch(
            index=alias,
            searches=[part for body in bodies for part in (header, body)],
            filter_path=[f"responses.{path}" for path in _FOUND],
        )
        return [_hits(_complete(response)) for response in answer["responses"]]


def _complete(response: Json) -> Json:
    """A part of an answer must never pass for the whole: it would read as "no duplicates"."""
    if "error" in response:
        raise Refusal(response["status"], response["error"])
    if response["timed_out"]:
        raise Refusal(408, {"type": "a time-out", "reason": "a search did not finish"})
    shards: Mapping[str, Any] = response["_shards"]
    if shards["failed"]:
        unknown = {"reason": {"type": "a failed shard", "reason": "check the cluster's health"}}
        raise Refusal(503, (shards.get("failures") or [unknown])[0]["reason"])
    return response


def _hits(response: Json) -> list[Json]:
    hits: list[Json] = response.get("hits", {}).get("hits", [])
    return hits


def _pauses(count: int) -> Iterator[float]:
    return (FIRST_PAUSE * 2**number for number in range(count))


def _trust() -> ssl.SSLContext:
    """The CA file if one is named, else the usual certificates."""
    path = os.path.expanduser(os.environ.get(CA_FILE, ""))  # noqa: PTH111 (Path("") is ".")
    try:
        context = tls_context(path)
    except OSError as error:
        raise StoreError(
            f"{CA_FILE}: no PEM certificate can be read from {path}: {error}"
        ) from None
    # The CA that Elasticsearch generates does not pass the strict check.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
