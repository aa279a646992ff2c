"""The bytes that the players ask for: a stored file itself, or a preview or still made from it."""

import io
import os
import queue
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO, cast

import cv2
from flask import Response, abort, request
from werkzeug.wsgi import wrap_file

from colorstrip.files.identity import is_ours, is_unchanged, reading, stored_path
from colorstrip.files.sources import open_bytes, status_now
from colorstrip.files.status import is_on_disk, is_regular
from colorstrip.files.urls import is_url
from colorstrip.media.picture import Shrinker
from colorstrip.media.preview import Piece, frames_from, make_preview
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Facts, File
from colorstrip.results import Entry
from colorstrip.runtime.pool import Pool

PIECE_SECONDS = 10  # short enough to start soon after a seek
CACHED_RESULTS = 48
SLOW_RANGE_BYTES = 4 << 20
DECODERS = 2  # one for each player
ABSENCES = {
    "offline": "It is offline.",
    "missing": "It is no longer there.",
    "changed": "It has changed since the scan.",
}


class Decoders:
    """Workers of their own, since a decoder that crashes must not take the page with it."""

    def __init__(self) -> None:
        self._pools = [Pool(1) for _ in range(DECODERS)]
        self._idle: queue.LifoQueue[Pool] = queue.LifoQueue()
        for pool in self._pools:
            self._idle.put(pool)
        self.remembered = lru_cache(CACHED_RESULTS)(self.run)

    def close(self) -> None:
        for pool in self._pools:
            pool.close()

    def run[Job, Result](self, function: Callable[[Job], Result], job: Job, *files: File) -> Result:
        """`files` are those that the job opens."""
        pool = self._idle.get()
        try:
            [(_, result)] = pool.run(_read_for, [(function, job, files)])
        finally:
            self._idle.put(pool)
        if isinstance(result, UnreadableError):
            raise result
        return cast(Result, result)


def _read_for(task: tuple[Callable[[Any], Any], Any, tuple[File, ...]]) -> Any:
    function, job, files = task
    with reading(*files):
        return function(job)


def absence(file: File) -> str:
    """One of `ABSENCES`, or nothing if the file is as it was scanned or cannot be looked at."""
    if not is_ours(file) or is_url(file.path):
        return "offline" if file.offline else ""
    try:
        status = status_now(file)
    except OSError:
        return "offline" if file.offline else "missing"
    replaced = not is_regular(status) or (is_on_disk(file) and stored_path(file.path) != file.path)
    return "changed" if replaced or not is_unchanged(file, status) else ""


def troubles(entry: Entry) -> list[str]:
    """In a word each, what is amiss with a file. An imported strip does not need its file."""
    facts = entry.facts
    away = "" if facts and facts.kind == "strip" else absence(entry.file)
    return list(filter(None, (away, "damaged" if facts and facts.damaged else "")))


def why_unplayable(entry: Entry) -> str:
    """Nothing, if the file is a video that is here and still as it was scanned."""
    if entry.facts is None:
        return "It cannot be decoded."
    if entry.facts.kind != "video":
        return "It is a picture, not a video."
    if not is_ours(entry.file):
        return f"It is on {entry.file.host}."
    return ABSENCES.get(absence(entry.file), "")


def send_original(file: File) -> Response:
    return _send(open_bytes(file.path), slow=is_url(file.path))


def send_preview(decoders: Decoders, file: File, facts: Facts, number: int) -> Response:
    if (start := number * PIECE_SECONDS) > facts.duration:
        abort(404, "The film ends before that.")
    seconds = min(PIECE_SECONDS, facts.duration - start)
    piece = Piece(file.path, start, seconds, (facts.width, facts.height))
    return _send(io.BytesIO(decoders.remembered(make_preview, piece, file)))


def send_still(decoders: Decoders, file: File, facts: Facts, time: float) -> Response:
    still = Piece(file.path, max(0, min(time, facts.duration)), 0, (facts.width, facts.height))
    return Response(decoders.run(_take_still, still, file), mimetype="image/png")


def _take_still(still: Piece) -> bytes:
    """At full size and without loss, because people judge sharpness by it."""
    _, frame = next(frames_from(still.path, still.start))
    return cv2.imencode(".png", Shrinker(*still.size)(frame)[..., ::-1])[1].tobytes()


def _send(source: BinaryIO, slow: bool = False) -> Response:
    """With ranges, so that players can seek. Browsers tell the real container from its bytes.

    Flask's own ranges would hold a thread for as long as a paused player leaves its request open;
    given the bare file, the server feeds it from its event loop. A `slow` source would hold
    that loop up, so it is read here, and no more of it at a time than a player soon needs.
    """
    size = source.seek(0, os.SEEK_END)
    span = request.range.range_for_length(size) if request.range else (0, size)
    if span is None:
        source.close()
        return Response(status=416, headers={"Content-Range": f"bytes */{size}"})
    start, stop = span
    if slow and request.range:
        stop = min(stop, start + SLOW_RANGE_BYTES)
    source.seek(start)
    response = Response(
        _chunks(source, stop - start) if slow else wrap_file(request.environ, source),
        headers={"Accept-Ranges": "bytes", "Content-Length": str(stop - start)},
        mimetype="video/mp4",
        direct_passthrough=True,
    )
    if request.range:
        response.status_code = 206
        response.headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    return response


def _chunks(source: BinaryIO, left: int) -> Iterator[bytes]:
    with source:
        while left and (chunk := source.read(min(left, SLOW_RANGE_BYTES // 16))):
            left -= len(chunk)
            yield chunk
