"""One run of SGD over a corpus, an epoch at a time."""

from dataclasses import dataclass, field

import numpy as np

from zfree._native import embedding as kernels
from zfree._runtime import Progress
from zfree.embedding.network import Network
from zfree.embedding.rows import blocks
from zfree.embedding.vocabulary import Encoded

# A corpus on disk is read in blocks of this many tokens, and this many blocks are mixed at a time.
_BLOCK_TOKENS = 1 << 14
_BLOCKS_MIXED = 1024


@dataclass(eq=False)
class Training:
    """Visit i trains row ``visit_rows[i]`` on text ``visit_texts[i]``.

    Rows count through ``documents`` and on into ``tags``; −1 trains the words alone. Every array is
    changed in place. An epoch's random numbers depend only on the seed and the epoch's number.
    """

    network: Network
    kernel: kernels.Network
    texts: Encoded
    visit_texts: np.ndarray
    visit_rows: np.ndarray
    documents: np.ndarray
    tags: np.ndarray
    epochs: int
    rates: tuple[float, float]  # The first and the last.
    seed: int
    losses: list[float] = field(default_factory=list)  # The mean of each epoch so far.

    def learned(self) -> list[np.ndarray]:
        return [*self.network.learned(), self.documents, self.tags]

    def run_epoch(self, threads: int, progress: Progress = None) -> None:
        total, predictions = self._descend(len(self.losses), threads, progress)
        self.losses.append(total / max(predictions, 1))
        if not self.losses[-1] <= 2 * self.network.chance_loss():
            raise self._diverged(f"its loss is {self.losses[-1]:.3g}, far worse than guessing")
        if len(self.losses) == self.epochs:
            self.collect()
            if not all(map(_is_tame, self.learned())):
                raise self._diverged("its weights have grown without bound")

    def collect(self) -> None:
        """Bring the arrays up to date. Only a run on a cluster lets them fall behind."""

    def rates_between(self, start: float, end: float) -> tuple[float, float]:
        """The learning rates at two moments, which are measured in epochs."""
        first, last = np.interp([start, end], [0, self.epochs], self.rates)
        return first, last

    def _descend(self, epoch: int, threads: int, progress: Progress) -> tuple[float, int]:
        """Make every visit once. Return the sum of the losses, and the number of predictions."""
        random = np.random.default_rng([self.seed, epoch + 1])
        order, rates = self._shuffled(random), self.rates_between(epoch, epoch + 1)
        return self.kernel.train(
            self.texts,
            self.visit_texts[order],
            self.visit_rows[order],
            self.documents,
            self.tags,
            *rates,
            int(random.integers(2**63)),
            threads,
            progress,
            steps_widely(self.network, self.texts, rates[0]),
        )

    def _shuffled(self, random: np.random.Generator) -> np.ndarray:
        """Blocks are dealt at random into piles, and the visits of each pile are shuffled.

        So a pile fits in memory, and still comes from all over a corpus that is sorted by label.
        """
        order = random.permutation(len(self.visit_texts))
        n_blocks = len(self.texts.tokens) // _BLOCK_TOKENS + 1
        if (piles := -(-n_blocks // _BLOCKS_MIXED)) == 1:
            return order
        pile_of_block = (random.permutation(n_blocks) % piles).astype(np.min_scalar_type(piles))
        pile = pile_of_block[self.texts.offsets[self.visit_texts] // _BLOCK_TOKENS]
        return order[np.argsort(pile[order], kind="stable")]

    def _diverged(self, sign: str) -> ValueError:
        return ValueError(
            f"Training diverged in epoch {len(self.losses)}: {sign}. "
            f"The learning rate is too high: lower learning_rate={self.rates[0]:g}."
        )


def steps_widely(network: Network, texts: Encoded, rate: float) -> bool:
    """Whether two words of a text may share their noise words, which is 1.4 times as fast.

    Each noise word then takes a step twice as long. A large corpus averages that out, but a small
    one, or a high rate, would lose accuracy.
    """
    vocabulary = network.vocabulary
    is_large = vocabulary.n_tokens >= 4_000_000 and len(vocabulary.words) >= 1000
    return is_large and len(texts.tokens) >= 32 * len(texts.offsets) and bool(rate <= 0.03)


def _is_tame(array: np.ndarray) -> bool:
    parts = (array[block] for block in blocks(len(array), array[:1].size or 1))
    return all(part.min() > -1e3 and part.max() < 1e3 for part in parts)
