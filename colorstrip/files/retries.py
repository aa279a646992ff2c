"""Requests to a server: tried again while the cause may pass, and failing only in our own words.

What a server or its client says of a failure may quote credentials, so none of it is repeated.
"""

import errno
import random
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import NamedTuple

from colorstrip.runtime.worker import BEAT_SECONDS, beat

PAUSES = (0.2, 0.6, 2.0, 5.0)  # seconds before each further try, on average
PERSISTENCE = 30.0  # seconds of failing after which a request is not tried again
SECONDS_TO_ANSWER = 120.0

_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_PASSING_CODES = ("RequestTimeout", "SlowDown")  # S3 sends the first with status 400
_CODE = re.compile(r"(?:[A-Z][a-z]+){1,6}")  # such as InvalidAccessKeyId; no key looks like it
_NO_ANSWER = re.compile(r"Connect|Timeout|Payload|Incomplete|Streaming|EOF|gaierror|error_temp")

_failing: set[str] = set()  # origins that get one try, so that a dead server costs little time


class Cause(NamedTuple):
    number: int  # as in `errno`
    words: str
    may_pass: bool = False


class RefusedRequestError(Exception):
    """A failure in our own words, which no further try would change."""


def in_background[Answer](work: Callable[[], Answer]) -> Future[Answer]:
    """Unlike an executor's thread, one that hangs here does not hold up the program's end."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def awaited[Answer](future: Future[Answer]) -> Answer:
    """A slow server is no hung decoder, so the pool is told that the job lives."""
    while not wait([future], BEAT_SECONDS).done:
        beat()
    return future.result()


def attempt[Answer](origin: str, request: Callable[[], Answer], timed: bool = True) -> Answer:
    """Raises `OSError`. Call it `in_background`."""
    pauses, first_failure = iter(() if origin in _failing else PAUSES), None
    while True:
        try:
            answer = in_background(request).result(SECONDS_TO_ANSWER if timed else None)
        except MemoryError:
            raise
        except Exception as error:
            cause = _cause_of(error)
        else:
            _failing.discard(origin)
            return answer
        first_failure = first_failure or time.monotonic()
        pause = next(pauses, None) if time.monotonic() - first_failure < PERSISTENCE else None
        if pause is None or not cause.may_pass:
            if cause.number == errno.EHOSTUNREACH:
                _failing.add(origin)
            raise OSError(cause.number, cause.words)
        time.sleep(pause * random.uniform(0.5, 1.5))


def _cause_of(error: BaseException) -> Cause:
    """fsspec calls any failure of a web server "not found", so what lies behind it counts."""
    chain = list(_chain(error))
    kinds = " ".join(kind.__name__ for each in chain for kind in type(each).__mro__)
    if isinstance(error, RefusedRequestError):
        return Cause(errno.EIO, str(error))
    if "Credential" in kinds or "ProfileNotFound" in kinds:
        return Cause(errno.EACCES, "no usable credentials were found in the environment")
    if "Certificate" in kinds or "CertVerification" in kinds:
        return Cause(errno.EIO, "the server's certificate is not trusted")
    if _NO_ANSWER.search(kinds):
        return Cause(errno.EHOSTUNREACH, "the server does not answer", may_pass=True)
    if cause := next(filter(None, map(_by_status, chain)), None):
        return cause
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Cause(errno.ENOENT, "there is nothing at that URL")
    if isinstance(error, PermissionError) or re.search("Authentication|error_perm", kinds):
        return Cause(errno.EACCES, "access was denied")
    failed = f"the request failed with {type(chain[-1]).__name__}"
    return Cause(errno.EIO, failed, may_pass=isinstance(error, OSError))


def _by_status(error: BaseException) -> Cause | None:
    """Of aiohttp's, Azure's and Google's errors, and of botocore's with their `response`."""
    status, code = None, ""
    for name in ("status", "status_code", "code"):
        status = status or getattr(error, name, None)
    if isinstance(response := getattr(error, "response", None), dict):
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        code = str(response.get("Error", {}).get("Code"))
    if not isinstance(status, int) or status < 300:
        return None
    said = f"HTTP {status}" + (f" {code}" if _CODE.fullmatch(code) else "")
    if status in (404, 410):
        return Cause(errno.ENOENT, "there is nothing at that URL")
    if status in (401, 403):
        return Cause(errno.EACCES, f"access was denied ({said})")
    may_pass = status in _PASSING_STATUSES or code in _PASSING_CODES
    return Cause(errno.EIO, f"the server answered {said}", may_pass)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
