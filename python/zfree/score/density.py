"""A fitted log density, compiled: its value, its gradient and its score at any rows."""

from functools import cached_property
from typing import Any

import numpy as np

from zfree.domains import Domain, Real
from zfree.score.algebra.compiler import FLOOR, Functions
from zfree.score.algebra.terms import Terms, combination
from zfree.score.basis import Basis, Frame
from zfree.score.derivatives import Derivatives
from zfree.score.model import Model


class Density:
    """ℓ(x) = φᵀE(x), for coefficients φ of the working basis. Rows must have been checked."""

    def __init__(
        self, model: Model, frame: Frame, coefficients: np.ndarray, basis: Basis | None = None
    ) -> None:
        self._model, self._coefficients, self.domain = model, coefficients, model.domain
        self.basis = basis or Basis(model, frame)
        self.terms: Terms = combination(
            zip(coefficients.tolist(), self.basis.functions, strict=True)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Density, (self._model, self.basis.frame, self._coefficients)

    def log_density(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        values = self._value(X, threads)[0]
        if (undefined := np.isnan(values)).any():  # 0 × ∞ on an edge, as in x log x
            values[undefined] = Functions(self.basis.algebra, [self.terms], FLOOR)(X[undefined])[0]
        return values

    def gradient(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self._gradient(X, threads).T

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        """Minus Hyvärinen's score of each row: −(½ ∇ℓᵀA∇ℓ + div(A∇ℓ)). NaN where it is infinite."""
        return -self._hyvarinen(X, threads)[0]

    @cached_property
    def _value(self) -> Functions:
        return Functions(self.basis.algebra, [self.terms])

    @cached_property
    def _gradient(self) -> Functions:
        algebra = self.basis.algebra.fork()
        gradient = algebra.gradient(self.terms)
        return Functions(algebra, [gradient.get(j, {}) for j in range(len(algebra.x))])

    @cached_property
    def _hyvarinen(self) -> Functions:
        algebra = self.basis.algebra.fork()
        metric = scoring_domain(self.domain).metric(algebra)
        return Functions(algebra, [Derivatives(algebra, metric, [self.terms]).hyvarinen()], FLOOR)


def scoring_domain(domain: Domain) -> Domain:
    """On ℝᵐ scores take no weight, so that those of all fits compare."""
    return Real() if isinstance(domain, Real) else domain
