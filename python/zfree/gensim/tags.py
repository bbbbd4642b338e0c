"""The rows of ``model.dv``.

As in gensim, an integer tag is its own row, so the first rows run from 0 to the largest integer.
Every other tag is a name: it is in ``key_to_index``, and its row comes after those.
"""

import logging
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from zfree._runtime import require_memory
from zfree.gensim.documents import Documents

logger = logging.getLogger(__name__)

_BYTES_OF_A_KEY = 40


def register(dv: KeyedVectors, documents: Documents, seed: int, keep_old: bool) -> None:
    """Give each tag a row, and add its documents to a name's ``doc_count`` and ``word_count``."""
    names, numbered = _sort_out(documents, dv.key_to_index if keep_old else {})
    if keep_old:
        names, numbered = dv.key_to_index | names, max(numbered, _numbered_rows(dv))
    _lay_out(dv, numbered, list(names), seed, len(documents.tags))
    if names:
        rows, lengths = _rows(dv, documents.tags), np.diff(documents.corpus.offsets)
        for name, amounts in (("doc_count", None), ("word_count", lengths[documents.owners()])):
            counts = np.bincount(rows, amounts, len(dv)).astype(np.int64)
            counts[:numbered] = 0
            dv.expandos[name] = counts + (dv.expandos.get(name, 0) if keep_old else 0)


def rows_to_train(dv: KeyedVectors, documents: Documents, seed: int) -> np.ndarray:
    """The row of each tag. One that is new gets a new row."""
    names, numbered = _sort_out(documents, dv.key_to_index)
    # Where all tags are names, integers count through them: line i of a file is the i-th name.
    if numbered > (_numbered_rows(dv) or len(dv)) or not names.keys() <= dv.key_to_index.keys():
        register(dv, documents, seed, keep_old=True)
    return _rows(dv, documents.tags)


def _numbered_rows(dv: KeyedVectors) -> int:
    return len(dv) - len(dv.key_to_index)


def _sort_out(documents: Documents, known: dict[Any, int]) -> tuple[dict[Any, None], int]:
    """The distinct names in order, and how many rows the integers need."""
    if isinstance(documents.tags, range) and not known:
        return {}, len(documents.tags)
    names: dict[Any, None] = {}
    numbered = 0
    for place, tag in enumerate(documents.tags):
        if isinstance(tag, int | np.integer) and tag >= 0 and tag not in known:
            numbered = max(numbered, int(tag) + 1)
        elif isinstance(tag, Hashable) and tag is not None and tag == tag:
            names[tag] = None
        else:
            raise ValueError(
                f"Document {documents.owners()[place]} has the tag {tag!r:.80}, "
                "but a tag must be a string or an integer."
            )
    return names, numbered


def _rows(dv: KeyedVectors, tags: Sequence[Any]) -> np.ndarray:
    return np.fromiter(map(dv.key_to_index.get, tags, tags), np.int64, len(tags))


def _lay_out(dv: KeyedVectors, numbered: int, names: list[Any], seed: int, given: int) -> None:
    """A tag that had a row keeps its vector. Nothing is changed in place: models share keys."""
    if numbered > _numbered_rows(dv) + 2 * given:
        advice = "An integer tag is a row number. Pass database keys as strings: str(key)."
        size = (numbered + len(names)) * (4 * dv.vector_size + _BYTES_OF_A_KEY)
        require_memory(size, f"The tag {numbered - 1}", advice)
        logger.warning("Most rows up to the tag %d have no document. %s", numbered - 1, advice)
    index = dict(zip(names, range(numbered, numbered + len(names)), strict=True))
    kept = np.arange(min(numbered, _numbered_rows(dv), len(dv.vectors)))
    moves = [(row, index[name]) for name, row in dv.key_to_index.items() if name in index]
    before, after = np.c_[[kept, kept], np.array(moves, np.int64).reshape(-1, 2).T]

    vectors, attributes = dv.vectors, dv.expandos
    dv.index_to_key, dv.key_to_index = [*range(numbered), *names], index
    dv.vectors, dv.expandos = vectors[:0], {}
    dv.resize_vectors(seed=seed + len(vectors) + 1)  # Not the seed that the words start from.
    dv.vectors[after] = vectors[before]
    for name, values in attributes.items():
        dv.expandos[name] = np.zeros(len(dv), values.dtype)
        dv.expandos[name][after] = values[before]
