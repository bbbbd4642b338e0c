"""Two one-thread Dask workers beside one process with two threads, and the cost of a round."""

import statistics
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.utils import key_split
from distributed import Client, LocalCluster, get_task_stream, wait

import zfree
from bench.harness import THREADS, Row, compare, duration
from bench.texts import reviews, write_lines
from zfree import families

LOCAL = "one process"


@contextmanager
def workers(count: int, **options: Any) -> Iterator[Client]:
    with (
        LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit=0,
            **options,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def run(data: Path) -> Iterator[Row]:
    warnings.filterwarnings("ignore", "Sending large graph|The fitted density")
    texts = reviews(data)
    with workers(THREADS) as client, tempfile.TemporaryDirectory() as folder:
        path = write_lines(Path(folder, "imdb.txt"), texts)
        bag = db.read_text(path, blocksize=path.stat().st_size // 8)
        zfree.ParagraphVectors(epochs=1).fit(db.from_sequence(texts[:50]))  # Workers import zfree.
        model = zfree.ParagraphVectors(epochs=10, min_count=5)
        for name, each, repeats in [
            ("defaults", zfree.ParagraphVectors(), 1),
            ("10 epochs", model, 3),
        ]:
            yield compare(partial(each.fit, bag), partial(_fit_file, each, path), repeats).row(
                f"IMDB from its file, {name}", LOCAL, "0.6×"
            )
        yield from _round(client, model, bag)

        for count in (100, 20_000):
            series = _held(dd.from_pandas(pd.Series(texts[:count]), npartitions=4))
            yield compare(
                partial(model.transform, series), partial(model.transform, texts[:count])
            ).row(f"Inference, {count:,} reviews", LOCAL)
        for name, estimator in [
            ("Training", zfree.ParagraphVectors(epochs=20)),
            ("CBOW", zfree.WordVectors(epochs=5)),
        ]:
            few = _held(db.from_sequence(texts[:3000], npartitions=4))
            timing = compare(partial(estimator.fit, few), partial(estimator.fit, texts[:3000]), 1)
            yield timing.row(f"{name}, 3,000 reviews, {estimator.epochs} epochs", LOCAL)
        yield from _tables()


def _fit_file(model: zfree.ParagraphVectors, path: Path) -> None:
    model.fit(zfree.Corpus.read(path))


def _round(client: Client, model: zfree.ParagraphVectors, bag: db.Bag) -> Iterator[Row]:
    """After the short first rounds, a round is an epoch."""
    sent: list[int] = []

    def count(epoch: Any) -> None:
        totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        sent.append(sum(totals.values()))

    with get_task_stream(client) as stream:
        model.fit(bag, callback=count)
    seconds = defaultdict(list)
    for task in stream.data:
        for part in task["startstops"]:
            seconds[key_split(task["key"]), part["action"]].append(part["stop"] - part["start"])
    yield Row("A round: bytes between the workers", f"{np.median(np.diff(sent)) / 1e6:.1f} MB")
    for work, name in [
        ("a worker's training on half of IMDB", ("train", "compute")),
        ("sending one change", ("plus", "transfer")),
        ("adding two changes", ("plus", "compute")),
        ("merging", ("merge", "compute")),
    ]:
        yield Row(f"A round: {work}", duration(statistics.median(seconds[name])))


def _tables() -> Iterator[Row]:
    random = np.random.default_rng(0)
    tall, wide = random.normal(size=(10_000_000, 6)), random.normal(size=(100_000, 200))
    quartic = zfree.ScoreMatching(families.Polynomial(4))
    for name, estimator, X in [
        ("Gaussian", zfree.ScoreMatching(), tall[:1000]),
        ("Gaussian", zfree.ScoreMatching(), tall),
        ("Quartic", quartic, tall[:10_000]),
        ("Quartic", quartic, tall),
        ("ScoreGraph", zfree.ScoreGraph(), wide[:1000, :20]),
        ("ScoreGraph", zfree.ScoreGraph(), wide),
        ("ScoreGraphCV", zfree.ScoreGraphCV(), wide),
    ]:
        spread = _held(da.from_array(X, (len(X) // 4, -1), name=False))
        timing = compare(partial(estimator.fit, spread), partial(estimator.fit, X))
        yield timing.row(f"{name}, {len(X):,} × {X.shape[1]}", LOCAL)


def _held(collection: Any) -> Any:
    wait(persisted := collection.persist())
    return persisted
