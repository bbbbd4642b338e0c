"""Training and inference beside gensim, away from the settings that anything was tuned on."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.harness import Row, Timing, compare, times
from bench.suites.embedding_modes import MODES
from bench.texts import Gensim, estimator, labelled, token_file
from zfree import Corpus

TOKENS = 600_000


def run(data: Path) -> Iterator[Row]:
    news = Corpus(labelled(data, "20news_noheaders", limit=2000).texts)
    for size in (16, 50, 128, 300, 1000):
        yield from cell(f"{size} dimensions", news, vector_size=size)
    yield from cell("1 thread", news, n_jobs=1)
    for name, settings in MODES.items():
        yield from cell(name, news, **settings)
    yield from cell("CBOW", news, method="cbow")
    yield from cell("Skip-gram", news, method="skipgram")
    for length in (5, 50, 5000):
        yield from cell(f"Texts of {length:,} tokens", zipf(length, 30_000))
    yield from cell("1,000 words", zipf(100, 1000))
    yield from cell("1,000,000 words", zipf(100, 10**6, 2_500_000), min_count=1)


def zipf(length: int, words: int, tokens: int = TOKENS) -> Corpus:
    """Every word once, and the rest by Zipf's law."""
    random = np.random.default_rng(0)
    ids = np.r_[:words, (words ** random.random(tokens - words)).astype(int) - 1]
    return Corpus(random.permutation(ids).astype(str).reshape(-1, length).tolist())


def cell(name: str, corpus: Corpus, **settings: Any) -> Iterator[Row]:
    """Ten of our epochs, set-up included, against ten times one of gensim's, set-up left out."""
    ours = estimator(**{"epochs": 10} | settings)
    with token_file(corpus) as tokens:
        peer = Gensim(ours, tokens)
        training = compare(partial(ours.fit, corpus), partial(peer.train, 1))
    speeds = [
        f"{n * len(corpus.tokens) / s / 1e6:.3g}"
        for n, s in ((10, training.ours), (1, training.peer))
    ]
    yield Row(
        f"{name}: training",
        f"{speeds[0]} M words/s",
        f"gensim {speeds[1]}",
        times(10 * training.ratio),
        "5×",
    )
    if hasattr(ours, "transform"):
        ours.set_params(infer_epochs=10)
        many = list(corpus[: len(corpus) * 100_000 // len(corpus.tokens)])
        few = many[::20]
        share = sum(map(len, many)) / sum(map(len, few))
        timing = compare(partial(ours.transform, many), partial(peer.infer, few, 10))
        scaled = Timing(
            timing.ours / len(many), timing.peer * share / len(many), timing.ratio * share
        )
        yield scaled.row(f"{name}: inference, a text", "gensim", "5×")
