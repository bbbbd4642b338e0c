from typing import TYPE_CHECKING

import numpy as np

from zfree.domains.base import Domain
from zfree.domains.metric import Metric, euclidean
from zfree.score.algebra.terms import Algebra, constant
from zfree.score.table import Names, require_finite

if TYPE_CHECKING:
    from zfree.score.survey import Columns

ROUNDING = 0.01  # Two decimals in three columns stay within it.


class Sphere(Domain):
    """Directions: rows of length 1. Rows within 1% of that are rescaled. A = I − xxᵀ."""

    redundant_power = 2

    @property
    def flat(self) -> bool:
        return False

    def checked(self, X: np.ndarray, names: Names = None, first_row: int = 0) -> np.ndarray:
        if X.shape[1] < 2:
            raise ValueError(
                "Sphere needs 2 or more columns, but X has 1 feature(s). For angles, use Torus."
            )
        squares = np.einsum("ij,ij->i", X, X, dtype=float)
        if max(squares.max() - 1, 1 - squares.min()) < 1e-14:
            return X
        lengths = np.sqrt(squares)
        if not (near := abs(lengths - 1) <= ROUNDING).all():
            require_finite(X, names, first_row)
            row = int(np.argmin(near))
            raise ValueError(
                f"Sphere needs rows of length 1, but row {first_row + row} has length "
                f"{lengths[row]:.4g}. Scale them with sklearn.preprocessing.normalize."
            )
        return X / lengths[:, None]

    def bounds(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        beyond = np.full(columns, np.nextafter(1, 2))
        return -beyond, beyond

    def nearest(self, X: np.ndarray) -> np.ndarray:
        return X / np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]

    def tangent(self, X: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return vectors - X * np.einsum("ij,ij->i", X, vectors)[:, None]

    def unfold(self, free: np.ndarray, columns: "Columns") -> tuple[np.ndarray, np.ndarray]:
        return self.nearest(free), -np.einsum("ij,ij->i", free, free) / 8

    def metric(self, algebra: Algebra) -> Metric:
        # Δ_S F = ΔF − D_x D_x F − (m − 2) D_x F
        m, radial = len(algebra.x), -1
        squares = [(constant(-1), radial, radial), *euclidean(m).squares]
        return Metric(squares, {radial: constant(2 - m)}, (dict(enumerate(algebra.x)),))
