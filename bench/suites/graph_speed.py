"""Paths of 30 penalties, from the least alpha that gives no edge down to a tenth of it."""

import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from scipy import linalg
from sklearn.covariance import GraphicalLasso, GraphicalLassoCV
from sklearn.preprocessing import scale

from bench import graphs
from bench.harness import THREADS, Row, compare, duration, peak_megabytes, seconds, times
from zfree import ScoreGraph, ScoreGraphCV, domains, families
from zfree.graph.sums import gram_sums

Graph = partial(ScoreGraph, n_jobs=THREADS)
AsGenscore = partial(Graph, standardize=False, tol=4e-7)


def run(data: Path) -> Iterator[Row]:
    random = np.random.default_rng(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for part in (beside_genscore, shapes, other_families, growth, bounds, large):
            yield from part(random)
        yield from chosen(data)


def median(action: Callable[[], object], repeats: int) -> float:
    time.sleep(0.2)  # BLAS's threads spin for a while after their last product.
    return statistics.median(seconds(action) for _ in range(repeats))


def described(graph: ScoreGraph, X: np.ndarray) -> str:
    path = graph.path(X)
    assert max(fit.residual_ for fit in path) <= graph.tol
    return f"{X.shape[0]:,} × {X.shape[1]:,}, {len(path[-1].edges_):,} edges"


def by_turns(graph: ScoreGraph, X: np.ndarray, every: int) -> tuple[float, float]:
    """Our path, and GraphicalLasso's 30 cold fits, of which one in ``every`` is run."""

    def lasso(alpha: float) -> None:
        with suppress(FloatingPointError):  # A fit that fails counts until it does.
            GraphicalLasso(alpha).fit(X)

    ours, theirs = [], 0.0
    for alpha in graphs.lasso_alpha_max(X) * np.geomspace(1, 0.1, 30)[every // 2 :: every]:
        ours.append(median(partial(graph.path, X), 3))
        theirs += every * seconds(partial(lasso, alpha))
    return statistics.median(ours), theirs


def beside(work: str, ours: float, peer: str, theirs: float, target: str = "") -> Row:
    return Row(work, duration(ours), f"{peer} {duration(theirs)}", times(theirs / ours), target)


def beside_genscore(random: np.random.Generator) -> Iterator[Row]:
    """genscore's seconds were recorded on another machine."""
    recorded, graph = "genscore, elsewhere", AsGenscore()
    for rows, columns, genscore, every in ((1000, 200, 0.232, 1), (2000, 500, 2.819, 10)):
        X = graphs.gaussian(graphs.banded(columns), rows, random)
        ours, lasso = by_turns(graph, X, every)
        yield beside(f"Banded, {described(graph, X)}", ours, recorded, genscore, "10×")
        yield beside("The same", ours, "GraphicalLasso", lasso, "300×" if every == 1 else "")
    X = graphs.positive(graphs.banded(100), "truncated", 1000, random)
    graph = AsGenscore(families.Gaussian(), domains.Positive(power=1, cap=3))
    ours = median(partial(graph.path, X), 45)
    yield beside(f"Banded, truncated, {described(graph, X)}", ours, recorded, 0.43, "10×")


def shapes(random: np.random.Generator) -> Iterator[Row]:
    for shape in ("random", "hubs", "blocks", "chain", "factor"):
        X = scale(graphs.gaussian(graphs.precision(shape, 200, random), 1000, random))
        ours, lasso = by_turns(Graph(), X, 10)
        yield beside(f"{shape.title()}, {described(Graph(), X)}", ours, "GraphicalLasso", lasso)


def other_families(random: np.random.Generator) -> Iterator[Row]:
    X = graphs.gaussian(graphs.banded(100), 1000, random)
    for family, rows in (
        (families.Power(0.5, 0), graphs.positive(graphs.banded(100), "gamma", 1000, random)),
        (families.Aitchison(), np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)),
        (families.TorusGraph(), X[:, :50] % (2 * np.pi)),
    ):
        ours = median(partial(Graph(family).path, rows), 3)
        yield Row(f"{family!r}, {described(Graph(family), rows)}", duration(ours))


def growth(random: np.random.Generator) -> Iterator[Row]:
    """One fit, as the rows and then the pairs of columns grow tenfold."""
    for rows, columns in ((10**5, 30), (10**6, 30), (2000, 316), (2000, 1000)):
        X = banded_rows(rows, columns, random)
        ours, numpy = (median(partial(each, X), 3) for each in (Graph(alpha=0.15).fit, inverse))
        yield beside(f"One fit, {rows:,} × {columns:,}", ours, "NumPy's inverse covariance", numpy)


def inverse(X: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.cov(np.asarray_chkfinite(X).T))


def bounds(random: np.random.Generator) -> Iterator[Row]:
    """The kernel that forms each node's Gram matrix, beside BLAS doing as many multiply-adds."""
    X, products = random.random((1000, 100)), random.random((1000, 100 * 101 // 2))
    ours = median(partial(gram_sums, X, X, THREADS, True), 9)
    blas = median(lambda: X.T @ products, 9)
    yield beside("100 weighted Gram matrices, 1,000 × 100", ours, "one product in BLAS", blas)


def chosen(data: Path) -> Iterator[Row]:
    for name, change in (("sachs", np.log), ("gene_expression_60x100", np.asarray)):
        X = scale(change(np.genfromtxt(data / f"{name}.csv", delimiter=",", skip_header=1)))
        fits = ScoreGraphCV(n_jobs=THREADS).fit, GraphicalLassoCV().fit
        timing = compare(*(partial(fit, X) for fit in fits), 3 if name == "sachs" else 1)
        yield timing.row(f"ScoreGraphCV, {name}", "GraphicalLassoCV")


def banded_rows(rows: int, columns: int, random: np.random.Generator) -> np.ndarray:
    """As ``graphs.gaussian(graphs.banded(columns), …)``, with no dense matrix."""
    factor = linalg.cholesky_banded(np.repeat([[0.2], [0.4], [1]], columns, axis=1))
    return linalg.solve_banded((0, 2), factor, random.standard_normal((rows, columns)).T).T


def large(_random: np.random.Generator) -> Iterator[Row]:
    took, edges = large_path()
    peak = peak_megabytes([sys.executable, "-c", f"import {__name__} as suite; suite.large_path()"])
    work = f"Banded, 2,000 × 5,000, {edges:,} edges"
    yield Row(work, f"{duration(took)}, {peak:.0f} MB", target="30 s, 2 GB")


def large_path() -> tuple[float, int]:
    X, start = banded_rows(2000, 5000, np.random.default_rng(0)), time.perf_counter()
    path = Graph().path(X, np.geomspace(0.4, 0.076, 30))
    return time.perf_counter() - start, len(path[-1].edges_)
