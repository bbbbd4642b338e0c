"""Starting from word vectors that were trained elsewhere."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from zfree.embedding.network import Network
from zfree.embedding.vectors import Vectors
from zfree.text.tokenizer import fold


def as_vectors(source: Any) -> Vectors:
    if isinstance(source, Vectors):
        return source
    if isinstance(source, str | os.PathLike):
        return Vectors.read_word2vec(source)
    if isinstance(source, Mapping):
        return Vectors(list(source), list(source.values()))
    if hasattr(source, "index_to_key"):
        return Vectors(source.index_to_key, source.vectors)
    raise ValueError(
        "pretrained must be a Vectors, a word2vec file, a dict or gensim's KeyedVectors, "
        f"not {type(source).__name__}."
    )


def start_from(source: Any, network: Network, first: int, folded: bool) -> np.ndarray:
    """Copy vectors to the words from ``first`` on, and return the rows that got one.

    Where the corpus is case-``folded``, "paris" takes the vector of "Paris" if it has none itself.
    """
    vectors, size = as_vectors(source), network.design.vector_size
    if (given := vectors.matrix.shape[1]) != size:
        raise ValueError(
            f"The pretrained vectors have {given} dimensions, but vector_size is {size}. "
            f"Set vector_size={given}."
        )
    index, sources = network.vocabulary.index, {}
    for row, key in enumerate(map(str, vectors)):
        if key in index:
            sources[index[key]] = row
        elif folded and (word := index.get(fold(key))) is not None:
            sources.setdefault(word, row)
    if not sources:
        raise ValueError("The pretrained vectors have none of the corpus's words.")
    words = [word for word in sources if word >= first]
    network.words[words, :size] = vectors.matrix[[sources[word] for word in words]]
    return np.array(words, np.int64)
