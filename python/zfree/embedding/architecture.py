from dataclasses import dataclass

import numpy as np

from zfree.embedding.record import Record
from zfree.embedding.rows import blocks, padded


@dataclass
class Architecture(Record):
    """The settings that are fixed once a network has weights."""

    contexts: tuple[str, ...]  # Names of kernels.Context. Each takes its turn at every position.
    losses: tuple[str, ...]  # Keys of losses.LOSSES. A step descends on their sum.
    has_documents: bool
    vector_size: int
    window: int
    sample: float
    negative: int
    two_sided: bool = True
    shrinks: bool = True  # Each position draws its radius from 1 … window.
    ngrams: int = 1
    cosine: float = 0.0  # The scale of the cosine; zero for the dot product.
    noise_power: float = 0.75

    @property
    def has_words(self) -> bool:
        return self.contexts != ("document",)

    @property
    def concatenates(self) -> bool:
        return "concatenation" in self.contexts

    @property
    def hidden_width(self) -> int:
        """The floats in a hidden vector, and so in a row of the output weights."""
        slots = self.has_documents + self.window * (1 + self.two_sided) if self.concatenates else 1
        return slots * padded(self.vector_size)

    def randomise(self, rows: np.ndarray, random: np.random.Generator) -> None:
        """Give padded rows their starting values: uniform on ±1/size, as in word2vec.

        A cosine's steps go as 1/length², so there rows start at length 1, which suits the same
        learning rate as the dot product.
        """
        size = self.vector_size
        limit = (3 / size) ** 0.5 if self.cosine else 1 / size
        for block in blocks(len(rows), size):
            values = random.random((block.stop - block.start, size), np.float32)
            values -= 0.5
            np.multiply(values, 2 * limit, out=rows[block, :size])

    def word_rows(self, n_words: int) -> int:
        """The rows of W. A concatenation's null word has the last."""
        return n_words + self.concatenates if self.has_words else 0
