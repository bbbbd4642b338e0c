from typing import TYPE_CHECKING

import numpy as np

from zfree._checks import one_of
from zfree.domains.base import Domain
from zfree.domains.metric import Metric
from zfree.score.algebra.terms import Algebra, Terms, combination, constant, product, scaled
from zfree.score.settings import for_each_column
from zfree.score.table import Names, first_true, place, require_finite

if TYPE_CHECKING:
    from zfree.score.survey import Columns

ROUNDING = 0.0301  # Two decimals in six parts stay within it.
WEIGHTS = ("log-ratio", "last-part", "min", "product")
_RADIAL = -1


class Simplex(Domain):
    """Proportions: rows with no value below 0 that add up to 1. Rows within 3% are rescaled.

    Parameters
    ----------
    weight : {"log-ratio", "last-part", "min", "product"}
        "log-ratio" is plain score matching in centred log-ratios. Rows may hold many zeros.
        "last-part" is the same in log(x_j / x_last), and so depends on which column is last.
        "min" and "product" are Scealy and Wood's estimators: A = w (diag(x) − xxᵀ), where w is the
        least part, or the parts' product.
    cap : a number, or None for no cap
        The largest value of w, for "min" and "product". It is the square of their a_c.
    """

    redundant_power = 1

    def __init__(self, weight: str = "log-ratio", cap: float | None = None) -> None:
        self.weight = weight
        self.cap = cap

    @property
    def flat(self) -> bool:
        return False

    def checked(self, X: np.ndarray, names: Names = None, first_row: int = 0) -> np.ndarray:
        if X.shape[1] < 2:
            raise ValueError(
                "Simplex needs 2 or more columns, but X has 1 feature(s). "
                "For one proportion, use Beta."
            )
        if X.min() < 0:
            row, column = first_true(X < 0)
            raise ValueError(
                f"Simplex needs no value below 0, but {place(first_row + row, column, names)} is "
                f"{X[row, column]}."
            )
        totals = np.einsum("ij->i", X, dtype=float)
        if max(totals.max() - 1, 1 - totals.min()) < 1e-14:
            return X
        if not (near := abs(totals - 1) <= ROUNDING).all():
            require_finite(X, names, first_row)
            row = int(np.argmin(near))
            raise ValueError(
                f"Simplex needs rows that add up to 1, but row {first_row + row} adds up to "
                f"{totals[row]:.4g}. Divide them by their sums: X / X.sum(axis=1, keepdims=True)."
            )
        return X / totals[:, None]

    def bounds(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(columns), np.ones(columns)

    def nearest(self, X: np.ndarray) -> np.ndarray:
        return abs(X) / abs(X).sum(axis=1, keepdims=True)

    def tangent(self, X: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return vectors - vectors.mean(axis=1, keepdims=True)

    def unfold(self, free: np.ndarray, columns: "Columns") -> tuple[np.ndarray, np.ndarray]:
        # A common shift of the coordinates moves no part, so it is given a normal density.
        X = self.nearest(columns.mean * np.exp(free))
        return X, np.log(X).sum(axis=1) - free.sum(axis=1) ** 2 / (8 * free.shape[1])

    def walls(self, algebra: Algebra) -> list[Terms]:
        return [algebra.wall(x) for x in algebra.x]

    def metric(self, algebra: Algebra) -> Metric:
        x = self.walls(algebra)
        if one_of(self.weight, "weight", WEIGHTS) in ("log-ratio", "last-part"):
            if self.cap is not None:
                raise ValueError(f"The weight {self.weight!r} has no cap; 'min' and 'product' do.")
            return _log_ratio(algebra, len(x) - (self.weight == "last-part"))
        cap = np.inf if self.cap is None else float(for_each_column(self.cap, "cap", 1)[0])
        if cap <= 0:
            raise ValueError(f"cap must be above 0, not {self.cap!r}.")
        # With C = diag(x) − xxᵀ: div(C∇F) = Σ (x_j ∂²_j F + ∂_j F) − D_x D_x F + (1 − m) D_x F
        unweighted = Metric(
            [(constant(-1), _RADIAL, _RADIAL), *((part, j, j) for j, part in enumerate(x))],
            {_RADIAL: constant(1 - len(x))} | {j: constant(1) for j in range(len(x))},
            (dict(enumerate(x)),),
        )
        parts = x if self.weight == "min" else [algebra.multiply(*x)]
        return unweighted.times(algebra.minimum(parts, cap), algebra)


def _log_ratio(algebra: Algebra, free: int) -> Metric:
    """A = Σ c_j c_jᵀ over the first ``free`` parts, where c_j = x_j (e_j − x) moves log x_j alone.

    With s = Σ x_j² e_j and q = Σ x_j², that is diag(x²) − (s xᵀ + x sᵀ) + q x xᵀ.
    """
    m, x, along_s = len(algebra.x), algebra.x[:free], -2
    squares = {j: product(part, part) for j, part in enumerate(x)}
    q = combination((1, square) for square in squares.values())
    return Metric(
        [
            (q, _RADIAL, _RADIAL),
            (constant(-2), along_s, _RADIAL),
            *((squares[j], j, j) for j in squares),
        ],
        {_RADIAL: combination([(m + 1, q), *((-2, part) for part in x)])}
        | {j: product(part, scaled(part, -m, 2)) for j, part in enumerate(x)},
        (squares, dict(enumerate(algebra.x))),
    )
