"""An inverted-file index from Faiss, for stores too large to search exactly.

Rows are sorted into lists of a fixed mean length around k-means centres, and a graph over the
centres finds the lists to read. A query therefore costs about the same at any size. A crowd of
near-identical rows only makes its own list long, where in a graph of rows it would trap searches.
"""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from colorstrip.model.arrays import Floats, Ints
from colorstrip.store.embedded.exact import Hits
from colorstrip.store.embedded.spaces import Rows, Space

faiss: Any = import_module("faiss")  # its type stubs leave out much that it has

ROWS_PER_LIST = 256
SAMPLED_ROW = 10  # one row in so many trains the centres
TRAINING_ROUNDS = 5
GRAPH_LINKS = 32
MIN_GRAPH_EFFORT = 24  # centres held while walking the graph

# Lists read for each query. A few queries, as from one film or one screenshot, can afford more.
MIN_PROBES = 16
MAX_PROBES = 128
PROBES_PER_CALL = 16_000


class InvertedIndex:
    """Each row is labelled with its film's serial."""

    def __init__(self, space: Space, index: Any, mapping: object = None) -> None:
        self._space = space
        self._index = index
        self._mapping = mapping  # the memory that a mapped index points into

    @classmethod
    def trained(cls, space: Space, batches: Iterable[Rows]) -> Self:
        """An empty index with centres that suit these rows."""
        sample: Floats = np.concatenate([rows.values[::SAMPLED_ROW].copy() for rows in batches])
        size = sample.shape[1]
        lists = max(len(sample) * SAMPLED_ROW // ROWS_PER_LIST, 1)
        metric = faiss.METRIC_INNER_PRODUCT if space.is_moments else faiss.METRIC_L2
        centres = faiss.IndexHNSWFlat(size, GRAPH_LINKS, metric)
        centres.hnsw.efSearch = MIN_GRAPH_EFFORT
        clustering = faiss.Clustering(size, lists)
        clustering.niter = TRAINING_ROUNDS
        clustering.spherical = space.is_moments
        clustering.min_points_per_centroid = 1
        clustering.train(sample, centres)
        # Moments are kept whole, so their scores are exact.
        kinds = faiss.ScalarQuantizer
        kind = kinds.QT_8bit_direct_signed if space.is_moments else kinds.QT_fp16
        index = faiss.IndexIVFScalarQuantizer(centres, size, lists, kind, metric, False)
        index.is_trained = True
        return cls(space, index)

    @classmethod
    def mapped(cls, space: Space, path: Path) -> Self:
        """An index that can only be searched, of which only the lists in use are read."""
        # Python opens the file, because Faiss cannot open every name.
        mapping = np.memmap(path, np.uint8, "r")
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(mapping), mapping.size)
        return cls(space, faiss.read_index(reader), mapping)

    def editable(self) -> Self:
        if self._mapping is None:
            return self
        return type(self)(self._space, faiss.deserialize_index(self._mapping))

    def write(self, stream: BinaryIO) -> None:
        stream.write(faiss.serialize_index(self._index).data)

    def add(self, rows: Rows) -> None:
        self._index.add_with_ids(rows.values, rows.serials)

    def remove(self, serials: Ints) -> None:
        self._index.remove_ids(serials)

    def search(self, queries: Floats, k: int, candidates: int, without: Ints) -> Hits:
        """The `k` best of at least about `candidates` rows, leaving out some serials."""
        probes = min(max(PROBES_PER_CALL // len(queries), MIN_PROBES), MAX_PROBES)
        probes = max(probes, 2 * max(candidates, k) // ROWS_PER_LIST)
        graph = faiss.SearchParametersHNSW(efSearch=max(probes, MIN_GRAPH_EFFORT))
        unwanted = faiss.IDSelectorBatch(without)
        wanted = faiss.IDSelectorNot(unwanted) if len(without) else None
        choices = faiss.SearchParametersIVF(nprobe=probes, quantizer_params=graph, sel=wanted)
        scores, serials = self._index.search(queries, k, params=choices)
        scores = scores if self._space.is_moments else -scores
        hits = Hits(np.arange(len(queries)).repeat(k), serials.ravel(), scores.ravel())
        return hits.where(hits.found >= 0)
