"""``infer_vector``, with the kernels' copy of the weights kept from call to call."""

import warnings
from collections.abc import Iterable
from itertools import repeat
from operator import attrgetter, is_
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from zfree.embedding.rows import padded
from zfree.embedding.vocabulary import Encoded
from zfree.gensim import weights

_STARTS = 4096
_settings_and_arrays = attrgetter(
    *("sg", "dm_concat", "cbow_mean", "hs", "negative", "ns_exponent", "window", "shrink_windows"),
    *("sample", "seed", "train_count", "wv.vectors", "wv.index_to_key"),
)


class Inference:
    def __init__(self, model: Any) -> None:
        self._network = weights.network_of(model)
        self._sources, self._probe = _sources(model), _probe(model)
        self._size = size = model.vector_size
        self._seed = int(model.seed or 0)
        # Each text starts at its own window of these, so that its vector always has a direction.
        self._starts = np.random.default_rng(self._seed).uniform(-1, 1, _STARTS + size) / 100 / size

    def is_current(self, model: Any) -> bool:
        return all(map(is_, self._sources, _sources(model))) and self._probe == _probe(model)

    def vector(
        self, model: Any, words: Iterable[str], rates: tuple[float, float], passes: int
    ) -> np.ndarray:
        network, size, words = self._network, self._size, list(words)
        ids = np.fromiter(map(model.wv.key_to_index.get, words, repeat(-1)), np.int32, len(words))
        ids = ids[ids >= 0]
        if len(ids) == 0:
            warnings.warn(
                "A text is empty or has no known word. Its vector is zeros.", stacklevel=3
            )
            return np.zeros(size, np.float32)
        if model.dm:  # Users edit word vectors in place, and only these rows matter.
            network.words[ids, :size] = model.wv.vectors[ids]
        chosen = (
            xxh3_64_intdigest(ids.data) if model.hashfxn is hash else model.hashfxn(" ".join(words))
        )
        start = np.zeros(padded(size), np.float32)
        start[:size] = self._starts[chosen % _STARTS :][:size]
        text = Encoded(np.arange(len(ids), dtype=np.uint32), np.array([0, len(ids)]), ids)
        vector = network.infer(text, start, passes, rates, self._seed, threads=1)[0, :size].copy()
        if not abs(vector).max() < 1e3:
            raise ValueError(f"Inference diverged. Lower alpha={rates[0]:g}.")
        return vector


def _output_weights(model: Any) -> list[np.ndarray]:
    return [vars(model)[name] for name in ("syn1", "syn1neg") if name in vars(model)]


def _sources(model: Any) -> list[Any]:
    return [*_settings_and_arrays(model), *_output_weights(model)]


def _probe(model: Any) -> list[bytes]:
    """Enough of the output weights to tell that they were overwritten in place."""
    return [matrix[:1].tobytes() for matrix in _output_weights(model)]
