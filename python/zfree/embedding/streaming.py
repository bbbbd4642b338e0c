"""Inference over files of any size, in constant memory."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from zfree._optional import import_extra
from zfree._runtime import progress_bar
from zfree.embedding.inference import Inference
from zfree.text.batch import Batch, batches_of
from zfree.text.reading import Rows


def embedded(
    inference: Inference, source: Iterable[Rows], client: Any = None
) -> Iterator[dict[str, Any]]:
    """Blocks with the columns "id" and "vector". Default ids count from 1."""
    waiting: deque[Sequence[Any]] = deque()  # the ids of the batches that are being inferred
    done = unknown = 0
    first_unknown = None
    if client is None:
        results = map(inference.infer, _batches(source, waiting))
    else:
        cluster = import_extra("zfree.dask.inference", "dask")
        results = cluster.infer_each(inference, _batches(source, waiting), client)
    with progress_bar("Inferring", None, "texts") as progress:
        for vectors, known in results:
            ids = waiting.popleft()
            if unknown == 0 and not known.all():
                first_unknown = ids[int(known.argmin())]
            done, unknown = done + len(ids), unknown + len(ids) - known.sum()
            if progress is not None:
                progress(len(ids))
            yield {"id": ids, "vector": vectors}
    if unknown:
        warnings.warn(
            f"{unknown:,} of {done:,} texts are empty or have no known word (the first has the id "
            f"{first_unknown!r}). Their vectors are zeros.",
            stacklevel=2,
        )


def _batches(source: Iterable[Rows], waiting: deque[Sequence[Any]]) -> Iterator[Batch]:
    count = 0
    for rows in source:
        start = count
        for batch in batches_of(rows.texts, count):
            end = count + batch.size
            numbers = range(count + 1, end + 1)
            waiting.append(numbers if rows.ids is None else rows.ids[count - start : end - start])
            count = end
            yield batch
