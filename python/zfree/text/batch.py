"""Documents in the layout that the C++ encoder reads, and the way there from Python's objects."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from zfree._native import text as kernels
from zfree._optional import is_dask

BATCH_BYTES = 4 << 20

_MAX_DOCUMENTS = 1 << 16  # Very short lines would make a batch of vectors large.
_ARROW_PROTOCOL = ("__arrow_c_stream__", "__arrow_c_array__")


class Batch(NamedTuple):
    """String i is ``data[starts[i]:ends[i]]``, in UTF-8. Document d has the strings from
    ``bounds[d]`` to ``bounds[d + 1]``: its tokens, or else its one text, or none if it is empty.
    """

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    bounds: np.ndarray
    split: bool  # whether the strings are texts

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def nbytes(self) -> int:
        first, last = self.bounds.item(0), self.bounds.item(-1)
        return self.ends.item(last - 1) - self.starts.item(first) if first < last else 0

    def texts(self) -> Iterator[str]:
        data, starts, ends = self.data.data, self.starts.tolist(), self.ends.tolist()
        for first, last in zip(self.bounds[:-1].tolist(), self.bounds[1:].tolist(), strict=True):
            text = data[starts[first] : ends[first]] if first < last else b""
            yield str(text, "utf-8", "surrogatepass")


def batches_of(documents: Any, first: int = 0) -> Iterator[Batch]:
    """Read an iterable, a column or a frame, once. Errors count documents from ``first``."""
    if isinstance(documents, list):
        return packed(documents, first)
    if isinstance(documents, Batch):
        starts = range(0, documents.size, _MAX_DOCUMENTS)
        return (
            documents._replace(bounds=documents.bounds[s : s + _MAX_DOCUMENTS + 1]) for s in starts
        )
    if isinstance(documents, str | bytes | os.PathLike):
        raise ValueError(
            f"Expected several documents, but got one {type(documents).__name__}. Put one text "
            "in a list, or read a file with Corpus.read(path)."
        )
    if isinstance(documents, Mapping):
        raise ValueError("Pass a mapping as Corpus(mapping.values(), ids=mapping.keys()).")
    if isinstance(documents, set | frozenset):
        raise ValueError("A set has no order, so its documents would have no rows. Pass a list.")
    if is_dask(documents):  # A Corpus is in this process.
        return batches_of(documents.compute(), first)
    if is_frame(documents) or any(hasattr(documents, name) for name in _ARROW_PROTOCOL):
        from zfree.text.columns import column_batches

        return column_batches(documents, first)
    if isinstance(documents, np.ndarray) and documents.shape[1:] == (1,):
        return packed(documents[:, 0], first)  # scikit-learn's shape for one column
    return packed(documents, first)


def packed(documents: Iterable[Any], first: int) -> Iterator[Batch]:
    """Copy strings or token lists into batches."""
    try:
        iterator = iter(documents)
    except TypeError:
        raise ValueError(
            "Documents must be an iterable of strings or of token lists, "
            f"not {type(documents).__name__}."
        ) from None
    a_text = a_list = -1
    exhausted = False
    while not exhausted:
        data, offsets, bounds, text_at, list_at, exhausted = kernels.pack(
            iterator, first, BATCH_BYTES, _as_tokens
        )
        a_text, a_list = max(a_text, text_at), max(a_list, list_at)
        if a_text >= 0 and a_list >= 0:
            raise ValueError(
                f"Document {a_text} is a string, but document {a_list} is a list of tokens. "
                "Give all in one form."
            )
        if len(bounds) > 1:
            yield Batch(data, offsets[:-1], offsets[1:], bounds, text_at >= 0)
        first += len(bounds) - 1


def is_frame(data: Any) -> bool:
    """Whether ``data`` is a frame of pandas, Polars or Arrow."""
    return hasattr(type(data), "columns")


def is_missing(value: Any) -> bool:
    """Whether ``value`` is None, NaN or pandas' NA."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _as_tokens(document: Any, position: int) -> Iterable[Any]:
    """The tokens of a document that is no string, list or tuple."""
    if is_missing(document):
        return ()
    if isinstance(document, np.ndarray) and document.ndim == 1:
        return document.tolist()
    if isinstance(document, bytes | Mapping | Set | np.ndarray) or not isinstance(
        document, Iterable
    ):
        raise ValueError(
            f"Document {position} has the type {type(document).__name__}, "
            "but must be a string or a list of tokens."
        )
    return document
