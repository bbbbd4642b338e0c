"""What a model predicts: its words and then its n-grams, which together are its targets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np

from zfree._native import embedding as kernels
from zfree.embedding.record import Record
from zfree.embedding.rows import require_array
from zfree.text.corpus import Corpus

MAX_NGRAMS = 2_000_000
_MAX_CANDIDATES = 4 * MAX_NGRAMS  # While counting, the rarest are dropped beyond this.
_TOKENS_AT_ONCE = 1 << 20

NgramCounts = tuple[np.ndarray, np.ndarray]  # Sorted keys, and their counts.
NgramCounter = Callable[["Vocabulary"], NgramCounts]  # It counts the runs of these words.


class Encoded(NamedTuple):
    """A corpus as the kernels take it."""

    tokens: np.ndarray
    offsets: np.ndarray
    word_ids: np.ndarray  # The model's id of each of the corpus's words, or −1.


class Growth(NamedTuple):
    """How a vocabulary relates to the one that it grew from."""

    old_targets: np.ndarray  # Where each old target is now.
    added_counts: np.ndarray  # How often each target is in the new text.


@dataclass(eq=False)
class Vocabulary(Record):
    words: list[str] = field(default_factory=list)
    ngram_keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # of each target

    def __post_init__(self) -> None:
        require_array(self.ngram_keys, "n-gram keys", np.uint64, len(self.ngram_keys))
        require_array(self.counts, "counts", np.int64, len(self.words) + len(self.ngram_keys))

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @property
    def n_tokens(self) -> int:
        return int(self.counts[: len(self.words)].sum())

    def encode(self, corpus: Corpus) -> Encoded:
        return Encoded(corpus.tokens, corpus.offsets, self._ids(corpus.words))

    def _ids(self, words: list[str]) -> np.ndarray:
        return np.fromiter(map(self.index.get, words, repeat(-1)), np.int32, len(words))

    def keep_chances(self, sample: float) -> np.ndarray:
        """min(1, √(T/c) + T/c) for a target of count c, with T = sample × tokens."""
        if sample == 0:
            return np.ones(len(self.counts))
        ratio = sample * self.n_tokens / np.maximum(self.counts, 1)
        return np.minimum(1, np.sqrt(ratio) + ratio)

    def grown(
        self, seen: list[str], times: np.ndarray, min_count: int, ngrams: NgramCounter | None = None
    ) -> tuple[Self, Growth]:
        """With a corpus's counts added, and its words and n-grams that reach ``min_count``."""
        ids = self._ids(seen)
        new = np.flatnonzero((ids < 0) & (times >= min_count))
        words = self.words + [seen[i] for i in new.tolist()]
        ids[new] = np.arange(len(self.words), len(words))
        word_counts = np.zeros(len(words), np.int64)
        word_counts[ids[ids >= 0]] = times[ids >= 0]

        keys, key_counts = self.ngram_keys, np.zeros(0, np.int64)
        if ngrams is not None:
            found = ngrams(Vocabulary(words, counts=word_counts))
            keys, key_counts = self._with_ngrams(*found, min_count)

        added = np.concatenate([word_counts, key_counts])
        old = np.r_[0 : len(self.words), len(words) : len(words) + len(self.ngram_keys)]
        counts = added.copy()
        counts[old] += self.counts
        return type(self)(words, keys, counts), Growth(old, added)

    def _with_ngrams(
        self, keys: np.ndarray, counts: np.ndarray, min_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The old keys, then as many new ones as fit, and the new counts of both."""
        _, in_old, in_found = np.intersect1d(self.ngram_keys, keys, True, return_indices=True)
        old_counts = np.zeros(len(self.ngram_keys), np.int64)
        old_counts[in_old] = counts[in_found]
        counts[in_found] = 0
        new = np.flatnonzero(counts >= min_count)
        new = new[np.argsort(-counts[new], kind="stable")[: MAX_NGRAMS - len(old_counts)]]
        return np.r_[self.ngram_keys, keys[new]], np.r_[old_counts, counts[new]]


def count_ngrams(texts: Encoded, order: int) -> NgramCounts:
    """In one pass and bounded memory."""
    total = np.zeros(0, np.uint64), np.zeros(0, np.int64)
    cuts = np.flatnonzero(np.diff(texts.offsets // _TOKENS_AT_ONCE)) + 1
    for first, last in zip(np.r_[0, cuts], np.r_[cuts, len(texts.offsets) - 1], strict=True):
        part = kernels.ngram_keys(texts._replace(offsets=texts.offsets[first : last + 1]), order)
        total = add_ngram_counts(total, np.unique(part, return_counts=True))
    return total


def add_ngram_counts(old: NgramCounts, new: NgramCounts) -> NgramCounts:
    (keys, counts), (new_keys, new_counts) = old, new
    places = np.searchsorted(keys, new_keys)
    seen = places < len(keys)
    seen[seen] = keys[places[seen]] == new_keys[seen]
    keys = np.insert(keys, places[~seen], new_keys[~seen])
    counts = np.insert(counts, places[~seen], 0)
    counts[places + np.cumsum(~seen) - ~seen] += new_counts  # Each insertion moves the rest along.
    floor = 0
    while len(keys) > _MAX_CANDIDATES:
        floor += 1
        keys, counts = keys[counts > floor], counts[counts > floor]
    return keys, counts
