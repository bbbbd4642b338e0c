"""Solves M θ = −r for the entries of θ that are estimated."""

from typing import NoReturn

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve_triangular

from zfree.score.basis import Basis
from zfree.score.cholesky import Cholesky, SingularError
from zfree.score.model import Model
from zfree.score.sums import Sums


class Unknowns:
    """The unknowns p, with φ = Lᵀθ = liftᵀp + offset as the coefficients of the working basis.

    With no ridge they are the first entries of φ. A ridge is on θ, so then they are θ's own.
    """

    def __init__(self, model: Model, basis: Basis, ridged: bool, held_scale: float = 1.0) -> None:
        self._model, self._basis, self._ridged = model, basis, ridged
        self._known = np.ones(basis.L.shape[0])  # The base measure's coefficient is 1.
        self._known[basis.free] = 0
        self._known[list(model.held)] = np.array(list(model.held.values())) * held_scale
        self._from_known = self._known @ basis.L
        self.offset = self._from_known.copy()
        if ridged:
            self.rows = basis.free
            self._lift = basis.L[self.rows]
        else:
            self.rows = basis.sources[: basis.estimated]
            self.offset[: basis.estimated] = 0
            if len(self.rows) < len(basis.free):
                self._refuse_dependent()

    def lifted(self, array: np.ndarray) -> np.ndarray:
        """lift @ array"""
        return self._lift @ array if self._ridged else array[: len(self.rows)]

    def hessian(self, M: np.ndarray, ridge: float = 0.0) -> np.ndarray:
        hessian = self.lifted(self.lifted(M.T).T)
        return hessian + ridge * np.eye(len(hessian)) if ridge else hessian

    def gradient(self, sums: Sums) -> np.ndarray:
        """Of J, at p = 0."""
        return self.lifted(sums.r + sums.M @ self.offset if self.offset.any() else sums.r)

    def coefficients(self, p: np.ndarray) -> np.ndarray:
        if self._ridged:
            return p @ self._lift + self.offset
        return np.concatenate([p, self.offset[len(p) :]])

    def theta_change(self, change: np.ndarray) -> np.ndarray:
        """The change in θ for a change in p, or for each column of such changes."""
        theta = np.zeros((len(self._model.statistics), *change.shape[1:]))
        if self.rows and not self._ridged:
            upper = sparse.csc_array(self._basis.L[self.rows][:, : len(self.rows)].T)
            change = spsolve_triangular(upper, change, lower=False)
        theta[self.rows] = change
        return theta

    def theta(self, p: np.ndarray) -> np.ndarray:
        change = p if self._ridged else p - self._from_known[: len(p)]
        theta = self.theta_change(change) + self._known[: len(self._model.statistics)]
        if not np.isfinite(theta).all():
            raise OverflowError
        return theta

    def factor(self, M: np.ndarray, ridge: float) -> Cholesky:
        try:
            return Cholesky(self.hessian(M, ridge))
        except SingularError as error:
            refuse_singular(self._model, [self.rows[row] for row in error.rows])

    def solve(self, sums: Sums, ridge: float) -> np.ndarray:
        return self.factor(sums.M, ridge).solve(-self.gradient(sums))

    def _refuse_dependent(self) -> NoReturn:
        """Some statistic is a combination of others whatever the data."""
        row = min(set(self._basis.free) - set(self.rows))
        weights = abs(self.theta_change(self._basis.L[[row]].toarray()[0, : len(self.rows)]))
        sizes = weights * abs(self._basis.L).sum(axis=1)[: len(weights)]
        refuse_singular(self._model, [row, *np.flatnonzero(sizes > 1e-6 * sizes.max())])


class SingularMError(ValueError):
    """The data do not determine θ."""


def refuse_singular(model: Model, statistics: list[int]) -> NoReturn:
    names = [model.statistic_names[k] for k in sorted(statistics)]
    refuse_dependent(names)


def refuse_dependent(names: list[str]) -> NoReturn:
    listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
    fault = (
        f"statistic {listed} is constant"
        if len(names) == 1
        else f"statistics {listed} are constant or collinear"
    )
    raise SingularMError(
        f"M is singular: on these data the {fault}. Look for a constant or repeated column, or too "
        "few distinct rows. Otherwise drop a statistic, hold it with fixed=, or set ridge=."
    ) from None
