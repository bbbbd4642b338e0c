"""All of IMDB for 10 epochs, beside gensim, which needs about eight minutes for it."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.harness import THREADS, Row, Timing, compare, seconds, times
from bench.texts import Gensim, accuracy, estimator, labelled, reviews, token_file
from zfree import Corpus

EPOCHS = 10


def run(data: Path) -> Iterator[Row]:
    yield from side_by_side(data, "dbow")
    yield from side_by_side(data, "dm-mean")
    yield wide(data)


def wide(data: Path) -> Row:
    corpus = Corpus(reviews(data))
    ours = estimator(vector_size=300, epochs=3, min_count=5)
    with token_file(corpus) as tokens:
        epochs = train_by_turns(ours, Gensim(ours, tokens), corpus)
    return speed("`dbow`, 300 dimensions", corpus, epochs, "15×")


def speed(name: str, corpus: Corpus, epochs: list[tuple[float, float]], target: str) -> Row:
    a, b = len(corpus.tokens) / np.median(epochs, axis=0) / 1e6
    ratio = times(statistics.median(theirs / own for own, theirs in epochs))
    return Row(f"{name}: training", f"{a:.1f} M words/s", f"gensim {b:.2f}", ratio, target)


def side_by_side(data: Path, method: str) -> Iterator[Row]:
    name, is_dbow = f"`{method}`", method == "dbow"
    parts = [labelled(data, "imdb", split) for split in ("train", "test", "unsup")]
    texts = [text for part in parts for text in part.texts]
    order = np.random.default_rng(0).permutation(len(texts))  # gensim does not shuffle.
    corpus = Corpus([texts[i] for i in order])
    ours = estimator(method, epochs=EPOCHS, infer_epochs=10, min_count=5)
    with token_file(corpus) as tokens:
        start = time.perf_counter()
        peer = Gensim(ours, tokens)
        vocabulary_seconds = time.perf_counter() - start
        epochs = train_by_turns(ours, peer, corpus)

    yield speed(name, corpus, epochs, "30×" if is_dbow else "12×")

    def error(vectors: np.ndarray, n: int) -> str:
        train, test = vectors[:n], vectors[n : 2 * n]
        return f"{1 - accuracy(train, parts[0].labels[:n], test, parts[1].labels[:n]):.2%}"

    trained = ours.documents_.matrix, peer.model.dv.vectors
    a, b = (error(vectors[np.argsort(order)], len(parts[0].texts)) for vectors in trained)
    yield Row(
        f"{name}: test error, trained vectors",
        a,
        f"gensim {b}",
        "",
        "11.2%" if is_dbow else "gensim's + 0.5",
    )

    if is_dbow:
        with tempfile.TemporaryDirectory() as folder:
            theirs = vocabulary_seconds + sum(theirs for _, theirs in epochs)
            theirs += seconds(partial(peer.model.save, f"{folder}/gensim"))
            own = whole_process(texts, Path(folder))
        yield Timing(own, theirs, theirs / own).row("Text file to saved model", "gensim", "20×")

    some = parts[0].texts[:5000] + parts[1].texts[:5000]
    yield from inference(name, ours, peer, some, "50×" if is_dbow else "")
    a, b = (
        error(vectors, 5000) for vectors in (ours.transform(some), peer.infer(Corpus(some), 10))
    )
    yield Row(f"{name}: test error, 10,000 inferred vectors", a, f"gensim {b}", "", "gensim's")


def train_by_turns(ours: Any, peer: Gensim, corpus: Corpus) -> list[tuple[float, float]]:
    """The seconds of each of our epochs, and of gensim's that follows it."""
    epochs, start = [], time.perf_counter()
    rates = np.linspace(0.025, 0.0001, ours.epochs + 1)

    def peer_epoch(epoch: Any) -> None:
        nonlocal start
        own = time.perf_counter() - start
        first, last = rates[epoch.number - 1 : epoch.number + 1]
        epochs.append((own, seconds(partial(peer.train, 1, start_alpha=first, end_alpha=last))))
        start = time.perf_counter()

    ours.fit(corpus, callback=peer_epoch)
    return epochs


def whole_process(texts: list[str], folder: Path) -> float:
    """Ours starts Python and tokenises. gensim's time leaves out both."""
    (folder / "imdb.txt").write_text("\n".join(texts), "utf-8")
    command = [
        sys.executable,
        "-m",
        "zfree",
        "train",
        folder / "imdb.txt",
        "-o",
        folder / "m.zfree",
    ]
    command += ["--epochs", str(EPOCHS), "--min-count", "5", "--threads", str(THREADS)]
    train = partial(subprocess.run, command, check=True, capture_output=True)
    return statistics.median(seconds(train) for _ in range(3))


def inference(name: str, ours: Any, peer: Gensim, texts: list[str], target: str) -> Iterator[Row]:
    """We take raw text. gensim takes token lists, and a twentieth as many."""
    lists = list(Corpus(texts[::20]))

    def on_threads() -> None:
        with ThreadPoolExecutor(THREADS) as pool:
            list(
                pool.map(
                    partial(peer.infer, passes=10), (lists[i::THREADS] for i in range(THREADS))
                )
            )

    for how, theirs, goal in [
        ("`infer_vector`", partial(peer.infer, lists, 10), target),
        (f"`infer_vector` called from {THREADS} threads", on_threads, ""),
    ]:
        timing = compare(partial(ours.transform, texts), theirs)
        own, other = len(texts) / timing.ours, len(lists) / timing.peer
        yield Row(
            f"{name}: inference, 10 passes",
            f"{own:,.0f} texts/s",
            f"{how} {other:,.0f}",
            times(20 * timing.ratio),
            goal,
        )
