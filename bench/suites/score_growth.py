"""How the time and memory of score matching grow: with the rows, and with the formulas."""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.harness import THREADS, Row, duration, peak_megabytes, tenfold
from bench.suites.score import fitter
from zfree import ScoreMatching, domains, families


def stream(blocks: int) -> None:
    block = np.random.default_rng(0).standard_normal((10**6, 6))
    estimator = ScoreMatching(families.Polynomial(4), n_jobs=THREADS)
    with warnings.catch_warnings(action="ignore"):
        for _ in range(blocks):
            block[:, 0] = np.roll(block[:, 0], 1)  # New rows, at less cost than drawing them.
            estimator.partial_fit(block)


def process(work: str, *arguments: str) -> Row:
    start = time.perf_counter()
    peak = peak_megabytes([sys.executable, *arguments])
    figures = f"{duration(time.perf_counter() - start)}, {peak:.0f} MB"
    return Row(work, figures, target="flat memory, linear time")


def command_rows(folder: str) -> Iterator[Row]:
    random, path = np.random.default_rng(0), f"{folder}/table.parquet"
    for rows in (10**6, 10**7):
        table = pa.table({name: random.gamma(3, 1, rows) for name in "abc"})
        pq.write_table(table, path, row_group_size=100_000, use_dictionary=False)
        work = f"zfree fit with its summary, {rows:,} rows of Parquet"
        yield process(work, "-m", "zfree", "fit", path, "--family", "gamma")


def run(data: Path) -> Iterator[Row]:
    for blocks in (1, 10, 100):
        work = f"partial_fit, degree 4 in 6 variables, {blocks * 10**6:,} rows"
        yield process(work, "-c", f"from {__name__} import stream; stream({blocks})")
    with tempfile.TemporaryDirectory() as folder:
        yield from command_rows(folder)

    X = np.random.default_rng(0).gamma(3, 1, (2 * 10**6, 3))
    fit = fitter(families.Power(0.5, 0))
    yield tenfold("fit, rows", lambda n: partial(fit, X[:n]), 200_000)
    for method in ("summary", "cross_validate", "score"):
        yield tenfold(
            f"{method}, rows", lambda n, m=method: partial(getattr(fit(X[:n]), m), X[:n]), 200_000
        )
    chains = fitter(families.Custom(families.Gamma().statistics), domains.Positive())(X[:999])
    yield tenfold("sample by Markov chains, draws", lambda n: partial(chains.sample, n), 20_000)

    def custom(function: Callable[[np.ndarray], object]) -> Callable[[], object]:
        return partial(fitter(families.Custom(function)), X[:999, :1])

    def waves(terms: int) -> Callable[[], object]:
        return custom(lambda x: sum(np.sin(x[0] / k) for k in range(1, terms)))

    def nested(depth: int) -> Callable[[], object]:
        return custom(lambda x: reduce(lambda u, _: np.sin(u), range(depth), x[0]))

    yield tenfold("fit, terms in one statistic", waves, 1000)
    yield tenfold("fit, depth of nesting", nested, 5)
