"""The few shapes of task graph that everything here is made of."""

import pickle
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

import cloudpickle
import dask
import dask.array as da
import dask.bag as db
import numpy as np
from dask.delayed import Delayed, delayed
from dask.utils import funcname
from distributed import Client, Future

T = TypeVar("T")

_FAN_IN = 8
_PRINTED_LIST = re.compile(r"""\[(['"].*['"])?\]""", re.DOTALL)


class Parcel:
    """An object that travels as bytes, and is opened once on each worker that uses it.

    So Dask neither searches it for keys, nor pickles the kernels that it has cached, nor leaves
    its arrays unaligned in a network buffer.
    """

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self._packed,)

    @cached_property
    def content(self) -> Any:
        return pickle.loads(self._packed)


class Failure(NamedTuple):
    """Bad input, as a task's result. The first in row order is raised, as on one machine."""

    error: Exception


def shared(content: object) -> Delayed:
    """A Parcel for many tasks. It is in the graph, so that it outlives any worker."""
    return delayed(Parcel)(cloudpickle.dumps(content))


def call(function: Parcel, *arguments: Any) -> Any:
    """The function's result, or the first Failure among its arguments, or its own."""
    for argument in arguments:
        if isinstance(argument, Failure):
            return argument
    try:
        return function.content(*arguments)
    except (ValueError, ArithmeticError) as error:
        return Failure(error)


def task(function: Callable[..., Any]) -> Callable[..., Delayed]:
    """Like ``dask.delayed``, with the function in a Parcel and its errors as Failures."""
    parcel, name = shared(function), funcname(function).strip("_")
    return lambda *arguments: delayed(call)(parcel, *arguments, dask_key_name=f"{name}-{uuid4()}")


def total(merge: Callable[[T, T], T], results: Sequence[Delayed]) -> T:
    """Merge neighbouring results in a tree, and fetch its root."""
    merge_all = task(partial(_merge_all, merge))
    while len(results) > 1:
        results = [merge_all(*results[i : i + _FAN_IN]) for i in range(0, len(results), _FAN_IN)]
    return checked(*compute(results))


def _merge_all(merge: Callable[[T, T], T], *results: T) -> T:
    return reduce(merge, results)


def partitions(collection: Any) -> list[Delayed]:
    """The parts of a bag, a series, a frame or an array, each with whole rows."""
    if isinstance(collection, da.Array):
        if np.isnan(collection.shape[1:]).any():
            collection = collection.copy().compute_chunk_sizes()
        whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
        return list(whole_rows.to_delayed().ravel())
    if isinstance(collection, db.Bag):
        return collection.map_partitions(list).to_delayed()  # A partition may be an iterator.
    if not hasattr(type(collection), "to_dask_array"):
        raise ValueError(
            f"Expected a Dask array, bag, series or frame, not a {type(collection).__name__}."
        )
    return collection.to_delayed()


def text_partitions(collection: Any) -> list[Delayed]:
    if not hasattr(type(collection), "to_dask_array"):
        return partitions(collection)
    if collection.ndim == 2 and len(collection.columns) != 1:
        raise ValueError(
            "Pass the column of a Dask frame that holds the texts, as frame[name]. Its columns "
            f"are: {', '.join(map(str, collection.columns[:20]))}."
        )
    return list(map(task(_not_printed_lists), partitions(collection)))


def _not_printed_lists(column: Any) -> Any:
    texts = np.ravel(column.dropna().iloc[:20]).tolist()
    printed = [isinstance(text, str) and bool(_PRINTED_LIST.fullmatch(text)) for text in texts]
    if printed and all(printed) and set(texts) != {"[]"}:
        raise ValueError(
            f"The texts are lists that have become strings, such as {max(texts, key=len)[:40]}. "
            "Dask does that to a column of lists. Use a bag, or first call "
            "dask.config.set({'dataframe.convert-string': False})."
        )
    return column


def persist(results: Sequence[Delayed]) -> list[Delayed]:
    with _large_graphs():
        return list(dask.persist(*results))


def compute(results: Sequence[Delayed]) -> list[Any]:
    with _large_graphs():
        return list(dask.compute(*results))


def checked(result: Any) -> Any:
    if isinstance(result, Failure):
        raise result.error
    return result


def in_partitions(
    function: Callable[[Any, int], Any], parts: Sequence[Delayed], summary: Callable[[Any], Any]
) -> tuple[list[Delayed], list[Any]]:
    """Keep ``function(part, first_row)`` on the workers, and fetch a ``summary`` of each result.

    A summary's ``len`` is its part's rows. Only errors need ``first_row``, so to save a pass it
    is 0, and a part that fails is tried again with its true one.
    """
    work, summarise = task(function), task(summary)
    results = persist([work(part, 0) for part in parts])
    summaries, first_row = compute([summarise(result) for result in results]), 0
    for part, found in zip(parts, summaries, strict=True):
        if isinstance(found, Failure):
            checked(*compute([work(part, first_row)]))
        first_row += len(checked(found))
    return results, summaries


def kept(results: Sequence[Delayed]) -> list[Delayed]:
    """Compute the results, leave them on the workers, and raise the first Failure."""
    results = persist(results)
    for outcome in compute(list(map(task(_nothing), results))):
        checked(outcome)
    return results


def _nothing(result: object) -> None:
    """``call`` passes a Failure on without it."""


def as_array(
    parts: Sequence[Delayed], lengths: Sequence[int], shape: tuple[int, ...], dtype: type
) -> da.Array:
    """One Dask array, whose rows have this ``shape``."""
    pairs = zip(parts, lengths, strict=True)
    return da.concatenate([da.from_delayed(part, (n, *shape), dtype) for part, n in pairs])


def streamed(client: Client, function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """``map`` on a cluster, for items that only this process can read. Few are held at a time."""
    with _large_graphs():
        parcel = client.compute(shared(function))
    most = 2 * sum(client.nthreads().values()) or 1
    pending: deque[Future] = deque()
    for item in items:
        with _large_graphs():
            pending.append(client.submit(_call_on, parcel, Parcel(pickle.dumps(item)), pure=False))
        if len(pending) > most:
            yield checked(pending.popleft().result())
    while pending:
        yield checked(pending.popleft().result())


def _call_on(function: Parcel, item: Parcel) -> Any:
    return call(function, item.content)


def _large_graphs() -> AbstractContextManager[Any]:
    """Dask would advise scattering a model, but scattered data dies with its worker."""
    return dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62})
