"""Writes many new films without a search or a refresh in between.

Each refresh closes a segment, and each merge of segments builds their graphs again. A shard that
nobody searches stops refreshing, after its `search.idle.after`, and so builds a few large
graphs once.
"""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched, chain

from colorstrip.model.records import Film
from colorstrip.store.elastic.documents import film_document, moment_documents
from colorstrip.store.elastic.records import Records

FILMS_PER_BATCH = 100
HELD_BACK = 2  # batches, of which one is full
WRITERS = 2  # of moments; each takes a core of the server, and fills a segment of its own


def load_all_but_last(records: Records, films: Iterable[Film]) -> list[Film]:
    """Gives those that are left, enough to reach every shard. Writing them makes all visible."""
    unsent: deque[tuple[Film, ...]] = deque()
    sent: deque[tuple[Future[None], tuple[Film, ...]]] = deque()

    def finish(moments: Future[None], batch: tuple[Film, ...]) -> None:
        moments.result()
        records.write("films", ((film.id, film_document(film)) for film in batch), refresh=False)

    # Moments go in beside the films of an earlier batch.
    with ThreadPoolExecutor(WRITERS) as threads:
        for newest in batched(films, FILMS_PER_BATCH):
            unsent.append(newest)
            if len(unsent) > HELD_BACK:
                batch = unsent.popleft()
                moments = chain.from_iterable(map(moment_documents, batch))
                sent.append((threads.submit(records.write, "moments", moments, False), batch))
            if len(sent) > WRITERS:
                finish(*sent.popleft())
        for last in sent:
            finish(*last)
    return list(chain.from_iterable(unsent))
