"""The weights that all texts share (W, U and b), and the two kernels that use them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from zfree._native import embedding as kernels
from zfree._runtime import Progress
from zfree.embedding.architecture import Architecture
from zfree.embedding.losses import LOSSES, OutputLayer
from zfree.embedding.record import Record
from zfree.embedding.rows import copy_rows, padded, require_array, zero_rows
from zfree.embedding.vocabulary import Encoded, Growth, Vocabulary

RowRates = tuple[np.ndarray | None, list[np.ndarray] | None]  # The arguments of Network.kernel.


@dataclass(eq=False)
class Network(Record):
    design: Architecture
    vocabulary: Vocabulary
    words: np.ndarray  # W
    layers: list[OutputLayer]

    def __post_init__(self) -> None:
        rows = self.design.word_rows(len(self.vocabulary.words))
        require_array(self.words, "word vectors", np.float32, rows, padded(self.design.vector_size))
        for layer in self.layers:
            rows = len(getattr(layer, "node_links", self.vocabulary.counts))
            require_array(
                layer.weights, "output weights", np.float32, rows, self.design.hidden_width
            )

    @classmethod
    def empty(cls, design: Architecture) -> Self:
        layers = [LOSSES[loss](zero_rows(0, design.hidden_width)) for loss in design.losses]
        return cls(design, Vocabulary(), zero_rows(design.word_rows(0), design.vector_size), layers)

    def grown(self, vocabulary: Vocabulary, growth: Growth, random: np.random.Generator) -> Self:
        """A copy with starting weights for what is new in the vocabulary."""
        design, old, new = self.design, len(self.vocabulary.words), len(vocabulary.words)
        layers = [layer.grown(design, growth, random) for layer in self.layers]
        words = copy_rows(self.words[:old], design.word_rows(new))
        design.randomise(words[old:new], random)
        words[new:] = self.words[old:]
        return type(self)(design, vocabulary, words, layers)

    def learned(self) -> list[np.ndarray]:
        """Every array that training changes."""
        return [self.words, *(array for layer in self.layers for array in layer.learned())]

    def chance_loss(self) -> float:
        targets = len(self.vocabulary.counts)
        return sum(layer.chance_loss(self.design, targets) for layer in self.layers)

    def kernel(
        self, word_rates: np.ndarray | None = None, layer_rates: list[np.ndarray] | None = None
    ) -> kernels.Network:
        """The C++ view of these arrays. A rate is a float32 factor on one row's learning rate."""
        design, vocabulary = self.design, self.vocabulary
        return kernels.Network(
            contexts=[kernels.Context.__members__[name] for name in design.contexts],
            window=design.window,
            two_sided=design.two_sided,
            shrinks=design.shrinks,
            words=self.words,
            word_rates=word_rates,
            null_word=len(vocabulary.words),
            layers=[
                layer.kernel(design, vocabulary.counts, layer_rates[i] if layer_rates else None)
                for i, layer in enumerate(self.layers)
            ],
            keep=vocabulary.keep_chances(design.sample),
            ngram_order=design.ngrams,
            ngram_keys=vocabulary.ngram_keys,
        )

    @cached_property
    def _frozen(self) -> kernels.Network:
        return self.kernel()

    def infer(
        self,
        texts: Encoded,
        start: np.ndarray,
        passes: int,
        rates: tuple[float, float],
        seed: int,
        threads: int,
        progress: Progress = None,
    ) -> np.ndarray:
        """A padded vector for each text, from ``start``. One with no known word stays there."""
        vectors = zero_rows(len(texts.offsets) - 1, self.design.vector_size)
        vectors[:] = start
        self._frozen.infer(texts, vectors, passes, *rates, seed, threads, progress)
        return vectors
