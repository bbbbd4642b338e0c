"""pandas, Polars and Arrow columns and frames. Arrow's buffers are read where they lie."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from zfree.io.header import find_column, text_column
from zfree.text.batch import BATCH_BYTES, Batch, is_frame, packed
from zfree.text.keys import as_list

_SAMPLE_ROWS = 100


def frame_columns(frame: Any, text: Any, *others: Any) -> list[Any]:
    """A frame's text column, and then the column for each other name, or None for None."""
    if not hasattr(frame, "shape"):
        raise ValueError(f"A {type(frame).__name__} holds no rows yet. Collect it first.")
    in_arrow = isinstance(frame, pa.Table | pa.RecordBatch)
    names = [str(name) for name in (frame.column_names if in_arrow else frame.columns)]

    def column(index: int) -> Any:
        return frame.iloc[:, index] if _is_pandas(frame) else frame[names[index]]

    def sample(index: int) -> list[Any]:
        return as_list(column(index)[:_SAMPLE_ROWS])

    found = {name: find_column(names, name, "The frame") for name in others if name is not None}
    texts = column(text_column(names, sample, text, list(found.values()), "The frame"))
    return [texts, *(None if name is None else column(found[name]) for name in others)]


def column_batches(column: Any, first: int) -> Iterator[Batch]:
    if is_frame(column):
        (column,) = frame_columns(column, None)
    if _is_pandas(column):
        if getattr(column.dtype, "storage", None) != "pyarrow":
            yield from packed(column, first)
            return
        column = pa.array(column.array)
    chunks = [column] if isinstance(column, pa.Array) else pa.chunked_array(column).chunks
    for chunk in chunks:
        step = max(1, BATCH_BYTES * len(chunk) // (chunk.nbytes + 16 * len(chunk) + 1))
        for start in range(0, len(chunk), step):
            yield _batch(chunk.slice(start, step))


def _is_pandas(data: Any) -> bool:
    return hasattr(type(data), "iloc")


def _batch(array: pa.Array) -> Batch:
    if pa.types.is_map(array.type) or not hasattr(array.type, "value_field"):
        return Batch(*_strings(array), np.arange(len(array) + 1), split=True)
    tokens = array.flatten()
    if tokens.null_count:
        raise ValueError("A token list holds a null, but tokens must be strings.")
    bounds = np.zeros(len(array) + 1, np.int64)
    np.cumsum(np.from_dlpack(array.value_lengths().fill_null(0)), out=bounds[1:])
    return Batch(*_strings(tokens), bounds, split=False)


def _strings(array: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bytes of an array of strings, and where each starts and ends. A null is empty."""
    if array.null_count == len(array):
        zeros = np.zeros(len(array), np.int64)
        return np.empty(0, np.uint8), zeros, zeros
    if pa.types.is_dictionary(array.type):
        array = array.dictionary.cast(pa.large_string()).take(array.indices)
    if array.type == pa.string_view():
        array = array.cast(pa.large_string())
    if array.type not in (pa.string(), pa.large_string()):
        raise ValueError(f"The texts must be strings or lists of strings, not {array.type}.")
    if array.null_count:
        array = array.fill_null("")
    _, offsets, data = array.buffers()
    width = np.int32 if array.type == pa.string() else np.int64
    offsets = np.frombuffer(offsets, width)[array.offset :][: len(array) + 1].astype(np.int64)
    return np.frombuffer(data or b"", np.uint8), offsets[:-1], offsets[1:]
