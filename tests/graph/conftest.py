import numpy as np
import pytest
from scipy import linalg


@pytest.fixture
def chain():
    """Draws Gaussian rows in which each column interacts with its neighbours alone."""

    def draw(rows=400, columns=8, seed=0):
        K = linalg.toeplitz(np.r_[1, -0.4, np.zeros(columns - 2)])
        noise = np.random.default_rng(seed).standard_normal((columns, rows))
        return linalg.solve_triangular(linalg.cholesky(K), noise).T.copy()

    return draw


@pytest.fixture
def pairs():
    return lambda graph: set(graph.edges_[["source", "target"]].tolist())
