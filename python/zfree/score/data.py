"""Rows to be read more than once, a block at a time: from memory, from disk, or on a cluster."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from zfree._optional import import_extra, is_dask
from zfree._runtime import progress_bar, thread_count
from zfree.score.table import Names, as_table, as_weights

T = TypeVar("T")

BLOCK_VALUES = 1 << 22  # so that a block's temporary copies take tens of megabytes


class Block(NamedTuple):
    values: np.ndarray  # native float32 or float64, in any layout
    weights: np.ndarray | None
    first_row: int
    names: Names
    threads: int

    def weight(self) -> float:
        return len(self.values) if self.weights is None else float(self.weights.sum())

    def part(self, rows: slice) -> "Block":
        weights = None if self.weights is None else np.ascontiguousarray(self.weights[rows])
        first_row = self.first_row + (rows.start or 0)
        return Block(self.values[rows], weights, first_row, self.names, self.threads)

    def counted(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The values and weights of the rows whose weight is not zero."""
        if self.weights is None or self.weights.all():
            return self.values, self.weights
        kept = self.weights > 0
        return self.values[kept], self.weights[kept]


def split(
    values: np.ndarray, weights: np.ndarray | None, first_row: int, names: Names, threads: int
) -> Iterator[Block]:
    """Views of ``values``. A type that the kernels cannot read is converted, block by block."""
    step = max(1024, BLOCK_VALUES // values.shape[1])
    for start in range(0, len(values), step):
        block = values[start : start + step]
        if block.dtype not in (np.float32, np.float64):
            block = block.astype(float)
        own = None if weights is None else weights[start : start + step]
        yield Block(block, own, first_row + start, names, threads)


class Data:
    """A table in one or more partitions."""

    rows: int
    columns: int
    names: list[str] | None

    def blocks(self) -> Iterator[Block]:
        raise NotImplementedError

    def reduce(self, work: Callable[[Iterator[Block]], T], merge: Callable[[T, T], T]) -> T:
        """Run ``work`` on each partition's blocks, and merge the results in order."""
        with progress_bar("Score matching", self.rows, "rows") as progress:

            def reported() -> Iterator[Block]:
                for block in self.blocks():
                    yield block
                    if progress is not None:
                        progress(len(block.values))

            return work(reported())

    def map(self, work: Callable[[Block], np.ndarray], shape: tuple[int, ...] = ()) -> Any:
        """An array with ``work``'s result, of this shape, for each row."""
        results = np.empty((self.rows, *shape))
        for block in self.blocks():
            results[block.first_row : block.first_row + len(block.values)] = work(block)
        return results


class ArrayData(Data):
    def __init__(self, X: Any, sample_weight: Any, n_jobs: int | None) -> None:
        self._values, self.names = as_table(X)
        self.rows, self.columns = self._values.shape
        self._weights = as_weights(sample_weight, self.rows)
        self._threads = thread_count(n_jobs)

    def blocks(self) -> Iterator[Block]:
        return split(self._values, self._weights, 0, self.names, self._threads)


def as_data(X: Any, sample_weight: Any = None, n_jobs: int | None = None) -> Data:
    if isinstance(X, Data):
        return X
    if is_dask(X):
        return import_extra("zfree.dask.score", "dask").DaskData(X, sample_weight, n_jobs)
    return ArrayData(X, sample_weight, n_jobs)
