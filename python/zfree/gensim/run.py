"""One call of ``Doc2Vec.train``."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from zfree._checks import number, positive_number
from zfree._native import embedding as kernels
from zfree._runtime import Progress
from zfree.embedding.rows import blocks, zero_rows
from zfree.embedding.training import Training
from zfree.gensim import settings, tags, weights
from zfree.gensim.documents import Documents


class _Training(Training):
    def _diverged(self, sign: str) -> ValueError:
        return ValueError(str(super()._diverged(sign)).replace("learning_rate", "alpha"))


class Run:
    """Trains copies of the model's arrays, which ``publish`` writes back."""

    def __init__(self, model: Any, documents: Documents, progress: Progress) -> None:
        self.model, self.documents, self.progress = model, documents, progress
        self.seed = int.from_bytes(model.random.bytes(4))
        self.losses: list[float] = []
        self.training: Training | None = None

    def __iter__(self) -> Iterator[Any]:
        """gensim takes a run for the corpus, and hands it back for each epoch."""
        return iter(self.documents)

    def epoch(self) -> None:
        self.training = self.training or self._set_up()
        self.training.run_epoch(settings.threads(self.model), self.progress)

    def publish(self) -> None:
        """Callbacks may then change the model, so a later epoch starts from it anew."""
        assert self.training is not None
        dv, trained = self.model.dv, self.training.documents
        weights.store(self.model, self.training.network)
        dv.vectors = weights.writable(dv.vectors)
        for block in blocks(*trained.shape):
            dv.vectors[self.rows[block]] = trained[block, : dv.vector_size]
        self.training = None

    def _set_up(self) -> Training:
        model, corpus = self.model, self.documents.corpus
        rates = positive_number(model.alpha, "alpha"), number(model.min_alpha, "min_alpha")
        network = weights.network_of(model)
        design, vocabulary = network.design, network.vocabulary
        texts = vocabulary.encode(corpus)
        known = kernels.has_known_word(texts)
        if not known.any():
            raise ValueError(
                f"None of the {len(corpus):,} documents has a word of the vocabulary. An iterator "
                "that build_vocab has used up is empty: pass a list."
            )
        chances = np.append(vocabulary.keep_chances(design.sample), 0)
        self.words_kept = round(chances[texts.word_ids] @ corpus.counts)

        vectors, tag_rows = self._document_vectors(design.vector_size)
        untagged = np.flatnonzero(np.diff(self.documents.bounds) == 0)
        if design.concatenates or not design.has_words:
            untagged = untagged[:0]  # Elsewhere they still train the words.
        visit_texts = np.r_[self.documents.owners(), untagged]
        visit_rows = np.r_[tag_rows, np.full(len(untagged), -1)]
        visits = visit_texts[known[visit_texts]], visit_rows[known[visit_texts]]
        if len(visits[0]) == 0:
            raise ValueError("No document has both a tag and a known word, so none can be trained.")
        kernel = network.kernel(_word_rates(model, len(network.words)))
        schedule = model.epochs, (rates[0], float(np.clip(rates[1], 0, rates[0])))
        return _Training(
            network, kernel, texts, *visits, vectors, vectors[:0], *schedule, self.seed, self.losses
        )

    def _document_vectors(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """A copy of the rows that the tags name, and where each tag is in it."""
        dv = self.model.dv
        weights.checked(dv.vectors, "dv.vectors", len(dv), size)
        if not np.all(getattr(dv, "vectors_lockf", 1) == 1):
            raise ValueError("dv.vectors_lockf is not supported: it must be all ones.")
        rows = tags.rows_to_train(dv, self.documents, self.seed)
        self.rows, places = np.unique(rows, return_inverse=True)
        vectors = zero_rows(len(self.rows), size)
        for block in blocks(*vectors.shape):
            vectors[block, :size] = dv.vectors[self.rows[block]]
        return vectors, places


def _word_rates(model: Any, rows: int) -> np.ndarray | None:
    """``wv.vectors_lockf``: a factor on each word's learning rate, repeated if it is short."""
    factors = np.asarray(model.wv.vectors_lockf, np.float32)
    if rows == 0 or np.all(factors == 1):
        return None
    factors = np.resize(factors, len(model.wv))
    if rows > len(factors):
        factors = np.append(factors, factors[model.wv.get_index(weights.NULL_WORD)])
    return factors
