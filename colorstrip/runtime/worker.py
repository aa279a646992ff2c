"""The child's side: reads pickled calls from standard input and answers on standard output."""

import os
import pickle
import queue
import threading
import time
from typing import Any, BinaryIO

from colorstrip.runtime.cores import cap_threads

BEAT_SECONDS = 0.25
READY, BEAT, RETURNED, RAISED = range(4)

_answers: BinaryIO | None = None
_last_beat = _done = 0.0


def beat(done: float | None = None) -> None:
    """Tell the pool that the item is getting on, and which share of it is done, if known.

    Cheap enough to call for every packet. Outside a worker it does nothing.
    """
    global _last_beat, _done
    if done is not None:
        _done = done
    if _answers is not None and (now := time.monotonic()) - _last_beat > BEAT_SECONDS:
        _last_beat = now
        _send(BEAT, _done)


def serve() -> None:
    global _answers, _done
    _answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get in among the answers
    # On Windows, loading a library waits for any read of standard input to end.
    questions = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    cap_threads(1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(questions, calls), daemon=True).start()
    _send(READY, None)
    while True:
        try:
            function, item = pickle.loads(calls.get())
            _done = 0.0
            _send(RETURNED, function(item))
        except Exception as error:
            _send(RAISED, portable(error))


def _listen(questions: BinaryIO, calls: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent ends, however it ends, and takes this process with it."""
    try:
        while True:
            calls.put(pickle.load(questions))
    finally:
        os._exit(0)


def _send(kind: int, value: Any) -> None:
    assert _answers is not None
    message = pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL)
    try:
        _answers.write(message)
        _answers.flush()
    except OSError:
        os._exit(0)


def portable(error: Exception) -> Exception:
    """The error with its traceback as a note, or a stand-in if it does not survive pickling."""
    import traceback

    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(repr(error))
    copy.add_note(f"In a worker:\n{trace}")
    return copy
