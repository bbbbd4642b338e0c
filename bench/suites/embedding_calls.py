"""Calls small and large, each instruction level, growth with the input, and Ctrl-C."""

import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from bench.harness import Row, compare, duration, seconds, tenfold, times
from bench.suites.embedding_sweep import zipf
from bench.texts import Gensim, estimator, labelled, token_file
from zfree import Corpus, ScoreGraph, ScoreMatching, Vectors, _native, families


def run(data: Path) -> Iterator[Row]:
    corpus = Corpus(labelled(data, "imdb", "train").texts)
    yield from levels(data, corpus)
    yield from calls(corpus)
    yield from searches()
    yield from growth(corpus)
    yield from interrupts(corpus)


def epoch_seconds(data: str, method: str) -> float:
    marks: list[float] = []
    estimator(method, epochs=6, min_count=5).fit(
        labelled(Path(data), "imdb", "train").texts,
        callback=lambda _: marks.append(time.perf_counter()),
    )
    return np.median(np.diff(marks))


def levels(data: Path, corpus: Corpus) -> Iterator[Row]:
    script = f"import sys, {__name__} as suite; print(suite.epoch_seconds(*sys.argv[1:]))"
    with token_file(corpus) as tokens:
        for method in ("dbow", "dm-mean"):
            peer = Gensim(estimator(method, epochs=1, min_count=5), tokens)
            for level in _native.levels:
                command = [sys.executable, "-c", script, str(data), method]
                ours = float(
                    subprocess.check_output(command, env=os.environ | {"ZFREE_ISA": level})
                )
                theirs = seconds(partial(peer.train, 1))
                a, b = (len(corpus.tokens) / each / 1e6 for each in (ours, theirs))
                work = f"`{method}` at `{level}`, 25,000 reviews"
                yield Row(work, f"{a:.1f} M words/s", f"gensim {b:.2f}", times(a / b))


def calls(corpus: Corpus) -> Iterator[Row]:
    few = corpus[:3000]
    model = estimator(epochs=5, infer_epochs=10).fit(few)
    with token_file(few) as tokens:
        peer = Gensim(model, tokens).train(1)
    for length in (10, 250):
        texts = [text[:length] for text in few if len(text) >= length][:200]
        timing = compare(
            lambda texts=texts: [model.transform([text]) for text in texts],
            partial(peer.infer, texts, 10),
        )
        timing = timing._replace(ours=timing.ours / len(texts), peer=timing.peer / len(texts))
        yield timing.row(f"`transform`, one text of {length} tokens a call", "gensim")
    short = [text[:10] for text in corpus[:1000]]
    timing = compare(partial(model.transform, short * 1000), partial(peer.infer, short, 10))
    timing = timing._replace(peer=1000 * timing.peer, ratio=1000 * timing.ratio)
    yield timing.row("`transform`, a million texts of 10 tokens", "gensim")


def searches() -> Iterator[Row]:
    """NumPy is given rows of unit length. We measure their lengths in each call."""

    def plain(unit: np.ndarray, queries: np.ndarray) -> np.ndarray:
        cosines = queries @ unit.T
        best = np.argpartition(cosines, -10)[:, -10:]
        return np.take_along_axis(best, np.take_along_axis(-cosines, best, 1).argsort(), 1)

    for size in (10**3, 10**6):
        unit = np.random.default_rng(0).standard_normal((size, 100), np.float32)
        unit /= np.linalg.norm(unit, axis=1, keepdims=True)
        vectors = Vectors(range(size), unit)
        for count in (1, 100):
            queries = unit[:count]
            timing = compare(
                partial(vectors.most_similar, queries), partial(plain, unit, queries), 7
            )
            yield timing.row(f"Search among {size:,} vectors, {count} at once", "NumPy")


def growth(corpus: Corpus) -> Iterator[Row]:
    def training(texts: Corpus) -> Callable[[], object]:
        return partial(estimator(epochs=3, min_count=1).fit, texts)

    yield tenfold("Training, documents", lambda n: training(corpus[:n]), 1500)
    yield tenfold("Training, tokens in one text", lambda n: training(zipf(n, 9999, n)), 300_000)
    yield tenfold("Training, distinct words", lambda n: training(zipf(100, n, n)), 100_000)
    model = estimator(epochs=3).fit(corpus)
    yield tenfold("Inference, documents", lambda n: partial(model.transform, corpus[:n]), 2500)


def interrupts(corpus: Corpus) -> Iterator[Row]:
    def delay(action: Callable[[], object], after: float) -> float:
        threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT]).start()
        due = time.perf_counter() + after
        with suppress(KeyboardInterrupt):
            while True:
                action()
        return time.perf_counter() - due

    texts, model = list(map(" ".join, corpus)) * 4, estimator(epochs=1).fit(corpus)
    X = np.random.default_rng(0).standard_normal((20_000, 2000))
    for work, action in [
        ("`Corpus`", partial(Corpus, texts)),
        ("training", partial(estimator().fit, corpus)),
        ("`transform`", partial(model.transform, texts)),
        ("`ScoreMatching.fit`", partial(ScoreMatching(families.Polynomial(2)).fit, X[:, :110])),
        ("`ScoreGraph.path`", partial(ScoreGraph().path, X[:3000])),
    ]:
        delays = [delay(action, after) for after in (0.1, 0.25, 0.5, 0.8, 1.2)]
        figures = f"median {duration(statistics.median(delays))}, most {duration(max(delays))}"
        yield Row(f"Ctrl-C during {work}", figures, target="200 ms")
