"""Cholesky factors that refuse a singular matrix, and say which rows make it so."""

import numpy as np
from scipy import linalg

SINGULAR = 2e-15  # a reciprocal condition number that rounding alone can reach
_PANEL = 1536  # LAPACK does not hear Ctrl-C, so a large matrix goes in steps.


class SingularError(Exception):
    def __init__(self, rows: list[int]) -> None:
        self.rows = rows


class Cholesky:
    """Of a matrix scaled to a unit diagonal, so that the rows' units cannot matter."""

    def __init__(self, matrix: np.ndarray) -> None:
        diagonal = matrix.diagonal()
        if not (diagonal > 0).all():
            raise SingularError(np.flatnonzero(~(diagonal > 0)).tolist())
        self._scale = 1 / np.sqrt(diagonal)
        if not len(matrix):
            return
        scaled = self._scaled(matrix)
        norm = max(abs(scaled[:, i : i + 64]).sum(axis=0).max() for i in range(0, len(scaled), 64))
        self._lower, rank = _factor(scaled)
        if rank < len(matrix) or not linalg.lapack.dpocon(self._lower, norm, "L")[0] > SINGULAR:
            raise SingularError(_dependent_rows(self._scaled(matrix[: rank + 1, : rank + 1])))

    def _scaled(self, matrix: np.ndarray) -> np.ndarray:
        scale = self._scale[: len(matrix)]
        scaled = matrix * scale
        scaled *= scale[:, None]
        return scaled.T if scaled.flags.c_contiguous else scaled

    def solve(self, right: np.ndarray) -> np.ndarray:
        if not right.size:
            return right
        scale = self._scale if right.ndim == 1 else self._scale[:, None]
        return scale * linalg.lapack.dpotrs(self._lower, scale * right, lower=True)[0]

    def inverse(self) -> np.ndarray:
        lower = np.tril(linalg.lapack.dpotri(self._lower, lower=True)[0])
        lower *= self._scale * self._scale[:, None]
        return lower + np.tril(lower, -1).T


def _factor(matrix: np.ndarray) -> tuple[np.ndarray, int]:
    """The lower factor, in place, and how many leading rows have one."""
    size = len(matrix)
    step = size if size <= 2 * _PANEL else _PANEL // 4
    for start in range(0, size, step):
        panel = slice(start, start + step)
        if start:
            matrix[start:, panel] -= matrix[start:, :start] @ matrix[panel, :start].T
        corner, failed = linalg.lapack.dpotrf(
            matrix[panel, panel], lower=True, clean=False, overwrite_a=True
        )
        if failed:
            return matrix, start + failed - 1
        if step < size:
            matrix[panel, panel] = corner
            below = matrix[start + step :, panel]
            below[:] = linalg.blas.dtrsm(1, corner, below, side=1, lower=1, trans_a=1)
    return matrix, size


def _dependent_rows(matrix: np.ndarray) -> list[int]:
    """The rows that make up the eigenvector of the least eigenvalue, by inverse iteration."""
    vector = np.random.default_rng(0).standard_normal(len(matrix))
    factors = linalg.lu_factor(matrix + 1e-13 * np.eye(len(matrix)), check_finite=False)
    for _ in range(3):
        vector = linalg.lu_solve(factors, vector / abs(vector).max(), check_finite=False)
    return np.flatnonzero(abs(vector) > 1e-3 * abs(vector).max()).tolist()
