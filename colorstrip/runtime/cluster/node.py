"""A node's side: one Ray task, which hands its job to a pool of one process.

So a job runs as it does on one machine, and a decoder that hangs or crashes is ended there.
"""

import pickle

from colorstrip.model.errors import UnreadableError
from colorstrip.runtime.pool import Pool
from colorstrip.runtime.source import source_digest
from colorstrip.runtime.worker import portable

# Another version reads these, so their values must stay as they are.
REFUSED, RETURNED, RAISED = "refused", "returned", "raised"

_pool = Pool(1)  # Ray uses a worker for many tasks, and this process lasts as long


def run_job(version: str, job: bytes, patience: float | None) -> tuple[str, bytes]:
    """`job` is a pickled function and item. It is not even read if the code here is other code."""
    if version != source_digest():
        return REFUSED, b""
    try:
        [(_, result)] = _pool.run(call, [job], patience=patience)
    except Exception as error:
        return RAISED, pickle.dumps(portable(error))
    if isinstance(result, UnreadableError):
        return RETURNED, pickle.dumps(result)
    return RETURNED, result


def call(job: bytes) -> bytes:
    """Bytes in and out, so that Ray's worker imports nothing that the job needs."""
    function, item = pickle.loads(job)
    return pickle.dumps(function(item), pickle.HIGHEST_PROTOCOL)
