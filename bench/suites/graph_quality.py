"""Which edges are found, beside scikit-learn's graphical lasso: on simulated and on real tables.

GraphicalLassoCV takes a minute on each of the two widest tables.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.covariance import GraphicalLasso, GraphicalLassoCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from bench import graphs
from bench.harness import Row
from zfree import ScoreGraph, ScoreGraphCV, families

FAMILIES = {"truncated": (1, 1), "exponential": (0.5, 0.5), "gamma": (0.5, 0)}
SHARES = np.geomspace(1, 0.03, 20)  # of the least alpha that gives no edge

Judge = Callable[[np.ndarray], str]  # of the pairs of columns, strongest first


def run(data: Path) -> Iterator[Row]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield from recovery()
        for name, X, judge in tables(data):
            yield real(name, X, judge)


def recovery() -> Iterator[Row]:
    for shape, kind, rows in product(("random", "cliques"), FAMILIES, (1000, 10_000)):
        areas = np.mean([areas_of(shape, kind, rows, seed) for seed in range(5)], axis=0)
        peer = f"GraphicalLasso {areas[1]:.3f}; on √x {areas[2]:.3f}"
        yield Row(
            f"Area under the ROC curve: {kind}, {shape}, {rows:,} rows", f"{areas[0]:.3f}", peer
        )


def areas_of(shape: str, kind: str, rows: int, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    K = graphs.precision(shape, 50, random)
    X, graph = graphs.positive(K, kind, rows, random), ScoreGraph(families.Power(*FAMILIES[kind]))
    ours = [fit.interaction_.toarray() for fit in graph.path(X, SHARES * graph.path(X, 1)[0].alpha)]
    upper = np.triu_indices_from(K, 1)
    return [
        roc_auc_score(K[upper] != 0, sum(each[upper] != 0 for each in path))
        for path in (ours, lasso_path(scale(X)), lasso_path(scale(np.sqrt(X))))
    ]


def lasso_path(X: np.ndarray) -> Iterator[np.ndarray]:
    for alpha in SHARES * graphs.lasso_alpha_max(X):
        with suppress(FloatingPointError):
            yield GraphicalLasso(alpha).fit(X).precision_


def tables(data: Path) -> Iterator[tuple[str, np.ndarray, Judge | None]]:
    sachs = pd.read_csv(data / "sachs.csv")
    network = pd.read_csv(data / "sachs_edges_bnlearn.csv").map(sachs.columns.get_loc)
    known = set(map(frozenset, network.to_numpy()))
    sectors = pd.read_csv(data / "sp500_info.csv")["sector"].to_numpy()

    def in_reference(pairs: np.ndarray) -> str:
        found = [frozenset(pair) in known for pair in pairs]
        return f"{sum(found)} of the 17 known, {sum(found[:17])} among the strongest 17"

    def within_sector(pairs: np.ndarray) -> str:
        same = np.equal(*sectors[pairs.T])
        return f"{same.mean():.0%} within a sector, {same[:1000].mean():.0%} of the strongest 1,000"

    def read(name: str) -> np.ndarray:
        return pd.read_csv(data / f"{name}.csv").to_numpy(float)

    yield "Sachs, log", np.log(sachs.to_numpy()), in_reference
    yield "Genes", read("gene_expression_60x100"), None
    yield "Gut counts, log(1 + x)", np.log1p(read("amgut_counts")), None
    yield "RNA-seq counts, log(1 + x)", np.log1p(read("tcga_brca_rnaseq")), None
    returns = np.diff(np.log(read("sp500_prices")), axis=0).clip(-0.1, 0.1)
    yield "S&P 500 log returns, clipped at ±0.1", returns, within_sector


def real(name: str, X: np.ndarray, judge: Judge | None) -> Row:
    """Both fit four rows in five. On the fifth, each column is predicted from the others."""
    held = np.arange(len(X)) % 5 == 0
    X = (X - X[~held].mean(axis=0)) / X[~held].std(axis=0)

    def described(K: np.ndarray) -> str:
        pairs = np.argwhere(np.triu(K, 1))
        strength = abs(K[*pairs.T]) / np.sqrt(K.diagonal()[pairs].prod(axis=1))
        explained = 1 - np.mean((X[held] @ K / K.diagonal()) ** 2) / np.mean(X[held] ** 2)
        text = f"{len(pairs):,} edges, R² {explained:.3f}"
        return f"{text}; {judge(pairs[np.argsort(-strength)])}" if judge else text

    fits = (ScoreGraphCV(refit=refit).fit(X[~held]) for refit in ("auto", False))
    ours = ". With refit=False, ".join(described(fit.interaction_.toarray()) for fit in fits)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            peer = described(GraphicalLassoCV().fit(X[~held]).precision_)
        except FloatingPointError:
            peer = "fails, as too ill-conditioned"
    if any("graphical_lasso: did not converge" in str(each.message) for each in caught):
        peer += " (warns that it did not converge)"
    return Row(f"{name}: {X.shape[0]:,} × {X.shape[1]}", ours, f"GraphicalLassoCV {peer}")
