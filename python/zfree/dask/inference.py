"""Inference on a cluster. The network goes to each worker once, without the documents' vectors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from distributed import Client

from zfree.dask import tasks
from zfree.embedding.fitted import KeyedRows
from zfree.embedding.inference import Inference
from zfree.text.batch import Batch

Inferred = tuple[np.ndarray, np.ndarray]  # The vectors, and whether each text has a known word.


def infer(inference: Inference, collection: Any) -> tuple[da.Array, np.ndarray]:
    """The vectors stay on the workers, in a chunk for each partition."""
    parts, work = tasks.text_partitions(collection), partial(_infer, _for_workers(inference))
    results, known = tasks.in_partitions(work, parts, _known)
    shape, lengths = (inference.fitted.network.design.vector_size,), list(map(len, known))
    vectors = tasks.as_array(
        [delayed(getitem)(result, 0) for result in results], lengths, shape, np.float32
    )
    return vectors, np.concatenate(known)


def infer_each(
    inference: Inference, batches: Iterable[Batch], client: Client
) -> Iterator[Inferred]:
    return tasks.streamed(client, _for_workers(inference).infer, batches)


def _for_workers(inference: Inference) -> Inference:
    """Dask runs a task on each of a worker's threads, so by default a task starts no more."""
    paragraphs = inference.fitted.paragraphs
    assert paragraphs is not None
    none = KeyedRows([], np.array(paragraphs.documents.rows[:0]))
    fitted = replace(inference.fitted, paragraphs=replace(paragraphs, documents=none, tags=none))
    return replace(
        inference, fitted=fitted, n_jobs=1 if inference.n_jobs is None else inference.n_jobs
    )


def _infer(inference: Inference, partition: Any, first_row: int) -> Inferred:
    return inference.infer(partition, first_row=first_row)


def _known(inferred: Inferred) -> np.ndarray:
    return inferred[1]
