from collections.abc import Callable, Sequence
from enum import Enum

import numpy as np

_Encoded = tuple[np.ndarray, np.ndarray, np.ndarray]
_Progress = Callable[[int], object] | None

ROW_MULTIPLE: int

class Context(Enum):
    document = ...
    mean = ...
    sum = ...
    concatenation = ...
    skipgram = ...

class Layer:
    @staticmethod
    def negative(
        weights: np.ndarray,
        rates: np.ndarray | None,
        noise: np.ndarray,
        negatives: int,
        cosine_scale: float,
        /,
    ) -> Layer: ...
    @staticmethod
    def hierarchical(
        weights: np.ndarray,
        rates: np.ndarray | None,
        leaf_links: np.ndarray,
        node_links: np.ndarray,
        /,
    ) -> Layer: ...
    @staticmethod
    def softmax(weights: np.ndarray, rates: np.ndarray | None, bias: np.ndarray, /) -> Layer: ...

class Network:
    def __init__(
        self,
        contexts: Sequence[Context],
        window: int,
        two_sided: bool,
        shrinks: bool,
        words: np.ndarray,
        word_rates: np.ndarray | None,
        null_word: int,
        layers: Sequence[Layer],
        keep: np.ndarray,
        ngram_order: int,
        ngram_keys: np.ndarray,
    ) -> None: ...
    def train(
        self,
        texts: _Encoded,
        visit_texts: np.ndarray,
        visit_rows: np.ndarray,
        documents: np.ndarray,
        tags: np.ndarray,
        first_rate: float,
        last_rate: float,
        seed: int,
        threads: int,
        progress: _Progress,
        wide: bool = False,
    ) -> tuple[float, int]: ...
    def infer(
        self,
        texts: _Encoded,
        vectors: np.ndarray,
        passes: int,
        first_rate: float,
        last_rate: float,
        seed: int,
        threads: int,
        progress: _Progress,
        /,
    ) -> None: ...

def has_known_word(texts: _Encoded, /) -> np.ndarray: ...
def ngram_keys(texts: _Encoded, order: int, /) -> np.ndarray: ...
def huffman_tree(counts: np.ndarray, /) -> tuple[np.ndarray, np.ndarray]: ...
def nearest(
    matrix: np.ndarray, queries: np.ndarray, k: int, threads: int, /
) -> tuple[np.ndarray, np.ndarray]: ...
