"""Tables of numbers on a cluster, for score matching and graphs."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import accumulate
from typing import Any, TypeVar

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed
from distributed import Client

from zfree._optional import is_dask
from zfree._runtime import thread_count
from zfree.dask import tasks
from zfree.score.data import Block, Data, split
from zfree.score.table import (
    Names,
    as_table,
    as_weights,
    column_names,
    require_rows,
    require_weight_shape,
)

T = TypeVar("T")


class DaskData(Data):
    """A Dask array, frame or bag of rows. Each pass computes it again, unless it is persisted."""

    def __init__(self, X: Any, sample_weight: Any, n_jobs: int | None) -> None:
        thread_count(n_jobs)
        self.names, parts = column_names(X), tasks.partitions(X)
        shapes = _shapes(X, parts)
        self.rows = sum(shape[0] for shape in shapes)
        filled = [(part, shape) for part, shape in zip(parts, shapes, strict=True) if shape[0]]
        row_shape = (filled[0][1] if filled else shapes[0])[1:]
        require_rows((self.rows, *row_shape))
        (self.columns,) = row_shape
        self._lengths = [shape[0] for _, shape in filled]
        self._arguments = list(
            zip(
                (part for part, _ in filled),
                _weights(sample_weight, self._lengths),
                accumulate(self._lengths, initial=0),
                self._lengths,
                strict=False,
            )
        )
        self._read = partial(_blocks, columns=self.columns, names=self.names, n_jobs=n_jobs or 1)

    def reduce(self, work: Callable[[Iterator[Block]], T], merge: Callable[[T, T], T]) -> T:
        return tasks.total(merge, self._on_partitions(work))

    def map(self, work: Callable[[Block], np.ndarray], shape: tuple[int, ...] = ()) -> da.Array:
        results = tasks.kept(self._on_partitions(partial(_joined, work)))
        return tasks.as_array(results, self._lengths, shape, float)

    def _on_partitions(self, work: Callable[[Iterator[Block]], Any]) -> list[Delayed]:
        run = tasks.task(partial(_on_partition, work, self._read))
        return [run(*arguments) for arguments in self._arguments]


class StreamedData(Data):
    """Rows that only this process can read. Each pass sends them to the workers, block by block."""

    def __init__(self, data: Data, client: Client, n_jobs: int | None) -> None:
        self.rows, self.columns, self.names = data.rows, data.columns, data.names
        self._data, self._client, self._threads = data, client, n_jobs or 1

    def blocks(self) -> Iterator[Block]:
        return self._data.blocks()

    def reduce(self, work: Callable[[Iterator[Block]], T], merge: Callable[[T, T], T]) -> T:
        parts = (iter([block._replace(threads=self._threads)]) for block in self.blocks())
        return reduce(merge, tasks.streamed(self._client, work, parts))


def _shapes(collection: Any, parts: list[Delayed]) -> list[tuple[int, ...]]:
    if isinstance(collection, da.Array) and not np.isnan(collection.shape).any():
        if collection.ndim == 0:
            require_rows(())
        return [(rows, *collection.shape[1:]) for rows in collection.chunks[0]]
    return tasks.compute([delayed(_shape)(part) for part in parts])


def _shape(part: Any) -> tuple[int, ...]:
    return (len(part), *np.shape(part[:1])[1:]) if isinstance(part, list) else part.shape


def _weights(weights: Any, lengths: list[int]) -> list[Any]:
    """The row weights, cut as the rows are."""
    if weights is None or (not is_dask(weights) and np.ndim(weights) == 0):
        return [weights] * len(lengths)
    if not is_dask(weights):
        whole = np.asarray(as_weights(weights, sum(lengths)))
        return np.split(whole, np.cumsum(lengths[:-1]))
    parts = tasks.partitions(weights)
    shapes = _shapes(weights, parts)
    own = [shape[0] for shape in shapes]
    require_weight_shape((sum(own), *max(shapes)[1:]), sum(lengths))
    arrays = [delayed(np.asarray)(part, float) for part in parts]
    return tasks.partitions(tasks.as_array(arrays, own, (), float).rechunk((tuple(lengths),)))


def _on_partition(work: Callable[..., T], read: Callable[..., Any], *arguments: Any) -> T:
    return work(read(*arguments))


def _blocks(
    part: Any, weights: Any, first_row: int, rows: int, columns: int, names: Names, n_jobs: int
) -> Iterator[Block]:
    if isinstance(part, list):
        for row, values in enumerate(part, first_row):
            if not hasattr(values, "__len__") or len(values) != columns:
                raise ValueError(
                    f"X's rows must all have {columns} numbers, but row {row} has not."
                )
    values = np.require(as_table(part, first_row).values, requirements="A")
    if values.shape != (rows, columns):
        raise ValueError(
            f"The partition of X that starts at row {first_row} had the shape {(rows, columns)}, "
            f"but now has {values.shape}. If X is random or changing, pass X.persist()."
        )
    if (weights := as_weights(weights, rows, first_row)) is not None:
        weights = np.require(weights, requirements="A")
    return split(values, weights, first_row, names, thread_count(n_jobs))


def _joined(work: Callable[[Block], np.ndarray], blocks: Iterator[Block]) -> np.ndarray:
    return np.concatenate([work(block) for block in blocks])
