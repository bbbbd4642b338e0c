"""Word vectors from a file, beside fastText with no subwords."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import fasttext

from bench.harness import THREADS, Row, Timing
from bench.suites.embedding_modes import word_scores
from bench.texts import estimator, labelled, token_file
from zfree import Corpus, Vectors

EPOCHS = 3


def run(data: Path) -> Iterator[Row]:
    with token_file(Corpus(labelled(data, "imdb", "train").texts)) as tokens:
        for method in ("cbow", "skipgram"):
            start = time.perf_counter()
            model = estimator(method, epochs=EPOCHS, min_count=5)
            model.fit(Corpus.read(tokens, tokenizer=str.split))
            ours = time.perf_counter() - start
            # In a process that has trained other models, fastText stops with "Encountered NaN".
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                peer, vectors = pool.submit(by_fasttext, method, tokens).result()
            work = f"`{method}`, 25,000 reviews, {EPOCHS} epochs"
            yield Timing(ours, peer, peer / ours).row(work, "fastText")
            yield from word_scores(f"`{method}`", model.words_, "fastText", vectors)


def by_fasttext(method: str, tokens: str) -> tuple[float, Vectors]:
    start = time.perf_counter()
    model = fasttext.train_unsupervised(
        tokens, model=method, epoch=EPOCHS, maxn=0, t=1e-3, lr=0.025, thread=THREADS, verbose=0
    )
    return time.perf_counter() - start, Vectors(model.words, model.get_input_matrix())
