from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy import sparse

from zfree.io.model_file import Storable


@dataclass
class Solution(Storable):
    """The minimum at one alpha, in the coordinates that the model is fitted in."""

    pairs: np.ndarray  # the two nodes of each edge, the lower first
    values: np.ndarray  # each edge's cell of K, flattened
    diagonal: np.ndarray
    linear: np.ndarray  # η: a row for each node
    alpha: float
    ridge: float
    refit: bool
    objective: float  # J, with the penalty and the ridge
    residual: float
    steps: int

    def matrix(self) -> sparse.csr_array:
        """K, with a row and a column for each feature."""
        width = self.linear.shape[1]
        rows = self.pairs[:, :1] * width + np.arange(width).repeat(width)
        columns = self.pairs[:, 1:] * width + np.tile(np.arange(width), width)
        diagonal = self.diagonal.repeat(width)
        return symmetric(rows.ravel(), columns.ravel(), self.values.ravel(), diagonal)

    def _state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        self = cls(**state)
        (nodes, width), edges = self.linear.shape, len(self.pairs)
        shapes = self.pairs.shape, self.values.shape, self.diagonal.shape
        if shapes != ((edges, 2), (edges, width**2), (nodes,)) or self.pairs.dtype.kind != "i":
            raise ValueError("the shapes of the graph's arrays disagree.")
        first, second = self.pairs.T
        if not ((first >= 0) & (first < second) & (second < nodes)).all():
            raise ValueError("an edge joins columns that the graph does not have.")
        return self


def symmetric(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, diagonal: np.ndarray
) -> sparse.csr_array:
    """The matrix with these entries above its diagonal. It stores no zero of the diagonal."""
    loops = np.flatnonzero(diagonal).astype(rows.dtype)
    places = np.concatenate([rows, columns, loops]), np.concatenate([columns, rows, loops])
    entries = np.concatenate([values, values, diagonal[loops]])
    return sparse.csr_array((entries, places), shape=(len(diagonal), len(diagonal)))
