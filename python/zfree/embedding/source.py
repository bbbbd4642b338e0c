"""All that a fit asks of its documents. zfree.dask answers the same from a cluster."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xxhash

from zfree._native import embedding as kernels
from zfree.embedding.network import Network, RowRates
from zfree.embedding.rows import blocks
from zfree.embedding.training import Training
from zfree.embedding.vocabulary import Encoded, NgramCounts, Vocabulary, count_ngrams
from zfree.text.corpus import Corpus
from zfree.text.tokenizer import Tokenizer

PASSAGE_TOKENS = 200_000

_PASSAGE = 100
_PIECE = 1000


class Outline(NamedTuple):
    """The texts, without most of their tokens."""

    offsets: np.ndarray
    known: np.ndarray  # Whether each has a known word.
    passages: Encoded  # One long text, taken from all over them.

    @classmethod
    def of(cls, texts: Encoded, seed: Any, tokens: int = PASSAGE_TOKENS) -> "Outline":
        random, total = np.random.default_rng(seed), len(texts.tokens)
        count = min(total, tokens) // _PASSAGE + 1 if total else 0
        starts = random.integers(max(total, 1), size=(count, 1))
        taken = np.asarray(texts.tokens.take((starts + np.arange(_PASSAGE)).ravel(), mode="wrap"))
        passages = Encoded(taken, np.array([0, len(taken)]), texts.word_ids)
        return cls(texts.offsets, kernels.has_known_word(texts), passages)


class Source:
    """A corpus in this process, in memory or mapped."""

    documents: Any
    words: list[str]
    counts: np.ndarray
    tokenizer: Tokenizer
    ids: Sequence[Any]
    default_ids = True
    tags: list[tuple[Any, ...]] | None = None

    def __init__(self, corpus: Corpus) -> None:
        self.documents = corpus
        self.words, self.counts, self.tokenizer = corpus.words, corpus.counts, corpus.tokenizer
        self.ids, self.default_ids, self.tags = corpus.ids, corpus.default_ids, corpus.tags

    def __len__(self) -> int:
        return len(self.ids)

    def fingerprint(self) -> str:
        return fingerprint(self.documents)

    def count_ngrams(self, vocabulary: Vocabulary, order: int) -> NgramCounts:
        return count_ngrams(vocabulary.encode(self.documents), order)

    def encode(self, network: Network, seed: int) -> Outline:
        """Prepare the texts for ``training``."""
        self._texts = encoded(self.documents, network.vocabulary, network.design.has_documents)
        return Outline.of(self._texts, seed)

    def training(self, network: Network, row_rates: RowRates, *fields: Any) -> Training:
        """``fields`` are those of a Training that follow its texts."""
        return Training(network, network.kernel(*row_rates), self._texts, *fields)


def encoded(corpus: Corpus, vocabulary: Vocabulary, has_documents: bool) -> Encoded:
    """Without document vectors, long texts are cut, so that threads and workers can share them."""
    texts = vocabulary.encode(corpus)
    if has_documents:
        return texts
    cuts = np.arange(0, len(texts.tokens), _PIECE)
    in_long_text = np.diff(texts.offsets)[texts.offsets.searchsorted(cuts, "right") - 1] > _PIECE
    return texts._replace(offsets=np.union1d(texts.offsets, cuts[in_long_text]))


def fingerprint(corpus: Corpus) -> str:
    digest = xxhash.xxh3_128("\n".join(corpus.words).encode(errors="surrogatepass"))
    for array in (corpus.tokens, corpus.offsets):
        for block in blocks(len(array), 1):
            digest.update(array[block].data)
    return digest.hexdigest()
