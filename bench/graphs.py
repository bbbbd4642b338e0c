"""Simulated graphs, and data drawn from them."""

import numpy as np
from scipy import linalg, special


def banded(columns: int) -> np.ndarray:
    """The precision that genscore was timed on: 1, 0.4 and 0.2 on the first bands."""
    return linalg.toeplitz(np.r_[1, 0.4, 0.2, np.zeros(columns - 3)])


def precision(shape: str, columns: int, random: np.random.Generator) -> np.ndarray:
    nodes = np.arange(columns)
    if shape == "banded":
        return banded(columns)
    if shape == "chain":  # neighbours correlate at 0.99
        return linalg.toeplitz(np.r_[1 + 0.99**2, -0.99, np.zeros(columns - 2)])
    if shape == "factor":  # all columns correlate at 0.9
        return np.linalg.inv(0.1 * np.eye(columns) + 0.9)
    edges = {
        "random": lambda: random.random((columns, columns)) < 4 / columns,
        "hubs": lambda: nodes[:, None] == nodes // 25 * 25,
        "blocks": lambda: nodes[:, None] // 20 == nodes // 20,
        "cliques": lambda: (
            (nodes[:, None] // 10 == nodes // 10) & (random.random((columns, columns)) < 0.8)
        ),
    }[shape]()
    size = random.uniform(0.5, 1, edges.shape) * random.choice([-1, 1], edges.shape)
    K = np.triu(edges * (abs(size) if shape == "cliques" else size), 1)
    K += K.T
    K += (0.3 - np.linalg.eigvalsh(K)[0]) * np.eye(columns)
    return K / K[0, 0]


def gaussian(K: np.ndarray, rows: int, random: np.random.Generator) -> np.ndarray:
    noise = random.standard_normal((len(K), rows))
    return linalg.solve_triangular(linalg.cholesky(K), noise).T.copy()


def positive(K: np.ndarray, kind: str, rows: int, random: np.random.Generator) -> np.ndarray:
    """Draws on the orthant, by a Gibbs chain for each row.

    "truncated" is exp(−xᵀKx / 2), "exponential" is exp(−√xᵀK√x), and "gamma" is that times Π √x.
    In t = √x, the last two are truncated Gaussians times t and t², for which Metropolis corrects.
    """
    power = {"truncated": 0, "exponential": 1, "gamma": 2}[kind]
    K = K if kind == "truncated" else 2 * K
    T = np.ones((len(K), rows))
    for _ in range(60 if power else 20):
        for j, row in enumerate(K):
            near = np.flatnonzero(row)
            mean, deviation = T[j] - row[near] @ T[near] / row[j], row[j] ** -0.5
            tail = special.ndtr(mean / deviation) * (1 - random.random(rows))
            proposal = mean - deviation * special.ndtri(tail)
            T[j] = np.where(random.random(rows) * T[j] ** power <= proposal**power, proposal, T[j])
    return (T if kind == "truncated" else T**2).T.copy()


def lasso_alpha_max(X: np.ndarray) -> float:
    """The least alpha at which the graphical lasso gives no edge."""
    return abs(np.triu(np.cov(X.T, bias=True), 1)).max()
