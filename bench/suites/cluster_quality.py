"""Vectors trained on several Dask workers, beside those of one process.

A score is that of LogisticRegression(C=10) on unit-length vectors from ``transform``. Test texts
stay out of the fit. Workers are threads of this process, unless one is to be killed.
"""

import os
import signal
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import dask.bag as db
import numpy as np

from bench.harness import Row
from bench.suites.cluster import LOCAL, workers
from bench.texts import Labelled, estimator, labelled, score
from zfree import Corpus
from zfree.dask import merging


def run(data: Path) -> Iterator[Row]:
    warnings.filterwarnings("ignore", "Sending large graph")
    yield from _imdb(data)
    yield from _rules(*labelled(data, "imdb", "train"))
    yield from _small(data)


def _rules(texts: list[str], labels: np.ndarray) -> Iterator[Row]:
    train, held = (Labelled(texts[at], labels[at]) for at in np.s_[:20_000, 20_000:])
    model, corpus = estimator(epochs=10, min_count=5, n_jobs=None), Corpus(train.texts)

    def described(**where: Any) -> str:
        found = score(model.fit(corpus, **where).transform, train, held)
        return f"{found:.1%}, loss {model.loss_curve_[-1]:.3f}"

    peer = f"{LOCAL} {described()}"
    with _threads(8) as client:
        for rule, damping in [("mean", 1e12), ("sum", 0), ("by curvature", merging._DAMPING)]:
            with patch.object(merging, "_DAMPING", damping):
                try:
                    found = described(client=client)
                except ValueError:
                    found = "diverges"
            yield Row(f"20,000 reviews on 8 workers, merged: {rule}", found, peer)


def _small(data: Path) -> Iterator[Row]:
    train = labelled(data, "20news_noheaders", "train", limit=3000)
    test, model = labelled(data, "20news_noheaders", "test"), estimator(n_jobs=None)
    peer = f"{LOCAL} {score(model.fit(train.texts).transform, train, test):.1%}"

    def row(how: str, texts: list[str], **options: Any) -> Row:
        model.fit(db.from_sequence(texts, npartitions=6), **options)
        found = f"{score(model.transform, train, test):.1%}"
        return Row(f"Accuracy, 3,000 posts in 6 partitions, {how}", found, peer, "", "within 2")

    with _threads(6):
        yield row("6 workers", train.texts)
        yield row("sorted by label", [train.texts[i] for i in np.argsort(train.labels)])
    with workers(3) as client:
        victim = min(client.run(os.getpid).values())

        def kill(epoch: Any) -> None:
            if epoch.number == epoch.epochs // 3:
                os.kill(victim, signal.SIGKILL)

        yield row("3 workers and one killed", train.texts, callback=kill)


def _imdb(data: Path) -> Iterator[Row]:
    model = estimator(epochs=10, min_count=5, n_jobs=None)
    texts = labelled(data, "imdb", "train", "unsup").texts
    splits = [labelled(data, "imdb", split) for split in ("train", "test")]
    peer = f"{LOCAL} {1 - score(model.fit(texts).transform, *splits):.2%}"
    for count in (2, 4, 8):
        with _threads(count):
            model.fit(db.from_sequence(texts, npartitions=8))
        error = f"{1 - score(model.transform, *splits):.2%}"
        yield Row(f"IMDB error, 10 epochs, {count} workers", error, peer, "", "within 0.7")


def _threads(count: int) -> Any:
    return workers(count, processes=False, protocol="tcp")
