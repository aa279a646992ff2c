"""What the server and its client report, as one line that names the cause."""

import ssl
from collections.abc import Mapping
from typing import Any

import elasticsearch

from colorstrip.store.elastic.address import API_KEY, CA_FILE, PASSWORD, TIMEOUT, USER

BUSY = (429, 502, 503, 504)  # statuses that ask for another try
NO_SHARD = (
    "an index has no working shard; the usual cause is that the server's disk is nearly full "
    "(by default, over 90%), and the other is a lost node; see GET _cluster/allocation/explain"
)
_NO_SHARD_SIGNS = ("unavailable_shards", "no_shard_available", "missing shards")
_NOT_ELASTICSEARCH = "what answers is not Elasticsearch 8 or 9; check the port and the path prefix"


class Refusal(Exception):
    """An error that came inside a successful response: of one item, one search or one shard."""

    def __init__(self, status: int, error: Any) -> None:
        super().__init__(status, error)
        self.status = status
        self.error = error


def refusal_of(error: Exception) -> Refusal | None:
    if isinstance(error, elasticsearch.ApiError):
        body = error.body
        return Refusal(error.meta.status, body.get("error") if isinstance(body, Mapping) else None)
    return error if isinstance(error, Refusal) else None


def may_pass(error: Exception) -> bool:
    """Whether the same request may work in a moment."""
    refusal = refusal_of(error)
    if refusal is None:
        return False
    # A lost node takes searches in progress with it, and its replicas take over.
    lost = any(kind in str(refusal.error) for kind in ("node_", "search_context_missing"))
    return lost or (refusal.status in BUSY and "read-only" not in str(refusal.error))


def is_too_large(error: Exception) -> bool:
    refusal = refusal_of(error)
    return refusal is not None and refusal.status == 413


def cause_of(error: Exception) -> str:
    if isinstance(error, elasticsearch.UnsupportedProductError):
        return _NOT_ELASTICSEARCH
    if refusal := refusal_of(error):
        return _refused(refusal)
    if isinstance(error, elasticsearch.ConnectionTimeout):
        return f"the server did not answer in time; check its load, or raise {TIMEOUT}"
    if not isinstance(error, elasticsearch.ConnectionError):
        return _NOT_ELASTICSEARCH
    root = _root(error)
    if isinstance(root, ssl.SSLCertVerificationError):
        return (
            f"the server's certificate is not trusted ({root.verify_message}); "
            f"set {CA_FILE} to its CA's certificate, and use a host name that it lists"
        )
    if isinstance(error, elasticsearch.SSLError):
        return f"TLS failed ({root}); if the server has none, use http://"
    return f"cannot reach the server ({root}); check that it runs, and whether it needs https://"


def _refused(refusal: Refusal) -> str:
    kind, reason = _innermost(refusal.error)
    if refusal.status == 401:
        return f"the server wants a valid login; check {API_KEY}, or {USER} and {PASSWORD}"
    if refusal.status == 413:
        return (
            "one record is larger than the server or its proxy accepts (HTTP 413); raise that "
            "limit, which in nginx is client_max_body_size, to 20 MB"
        )
    if "flood-stage" in reason:
        return "the server's disk is nearly full, so the store is read-only; free some space there"
    if any(sign in str(refusal.error) for sign in _NO_SHARD_SIGNS):
        return NO_SHARD
    if kind == "cluster_block_exception" and refusal.status != 503:
        return f"the store is read-only ({reason}); lift the block"
    if kind == "security_exception":
        return f"this login lacks a privilege: {reason}"
    if kind:
        return f"the server reported {kind}: {reason}"
    if refusal.status in BUSY:
        return f"the server is down or overloaded (HTTP {refusal.status}); try again later"
    return f"the request was refused (HTTP {refusal.status}); check the URL and its path prefix"


def _innermost(error: Any) -> tuple[str, str]:
    """The type and reason of an error object's root cause."""
    if not isinstance(error, Mapping):
        return "", ""
    root = (error.get("root_cause") or [error])[0]
    return str(root.get("type", "")), str(root.get("reason", ""))


def _root(error: BaseException) -> BaseException:
    while inner := next(iter(getattr(error, "errors", ())), None) or error.__context__:
        error = inner
    return error
