from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from zfree._checks import number
from zfree.domains.base import Domain
from zfree.domains.metric import Metric
from zfree.domains.real import Real
from zfree.score.algebra.formulas import Formulas
from zfree.score.algebra.lowering import lower
from zfree.score.algebra.smoothness import evaluator
from zfree.score.algebra.terms import Algebra, Terms
from zfree.score.algebra.tracing import trace
from zfree.score.settings import for_each_column
from zfree.score.table import Names, first_true, require_finite

if TYPE_CHECKING:
    from zfree.score.survey import Columns


class Region(Domain):
    """The points at which every g_k(x) is positive. The weight is Π min(g_k, cap) ** power.

    Parameters
    ----------
    function : a function of one row, written as for ``Custom``, that returns the list of g_k
    within : the domain that the region is cut from. By default it is the family's own.
    power : a number, or None to choose one that is safe for the family
    cap : a number, one for each g_k, or None for no cap

    Examples
    --------
    >>> disc = Region(lambda x: [1 - x[0] ** 2 - x[1] ** 2])
    """

    irregular = True

    def __init__(
        self,
        function: Callable[[np.ndarray], Any] | Formulas,
        within: Domain | None = None,
        power: float | None = None,
        cap: Any = None,
    ) -> None:
        self.function = function
        self.within = within
        self.power = power
        self.cap = cap

    @property
    def _outer(self) -> Domain:
        return Real() if self.within is None else self.within

    @property
    def space(self) -> Domain:
        return self._outer.space

    def _formulas(self, columns: int) -> Formulas:
        return trace(self.function, columns, "Region's function")

    def checked(self, X: np.ndarray, names: Names = None, first_row: int = 0) -> np.ndarray:
        X = self._outer.checked(X, names, first_row)
        formulas = self._formulas(X.shape[1])
        function = evaluator(formulas)
        if (values := function(X)).min() >= 0:
            return X
        require_finite(X, names, first_row)
        # A point on the edge may be outside by as much as rounding it changes g.
        slack = abs(function(X * (1 + 8 * np.finfo(X.dtype).eps)) - values)
        if (outside := ~(values >= -slack)).any():
            row, k = first_true(outside.T)
            raise ValueError(
                f"Region needs {formulas.names(names)[k]} to be 0 or more, but at row "
                f"{first_row + row} it is {values[k, row]:.4g}."
            )
        return X

    def bounds(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        return self._outer.bounds(columns)

    def nearest(self, X: np.ndarray) -> np.ndarray:
        return self._outer.nearest(X)

    def contains(self, X: np.ndarray) -> np.ndarray:
        inside = np.all(evaluator(self._formulas(X.shape[1]))(X) > 0, axis=0)
        return inside & self._outer.contains(X)

    def tangent(self, X: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return self._outer.tangent(X, vectors)

    def unfold(self, free: np.ndarray, columns: "Columns") -> tuple[np.ndarray, np.ndarray]:
        X, log_volume = self._outer.unfold(free, columns)
        return X, np.where(self.contains(X), log_volume, -np.inf)

    def traced(self, columns: int, within: Domain) -> "Region":
        if not isinstance(self.within, Domain | None):
            raise ValueError(f"within must be a domain such as Sphere(), not {self.within!r}.")
        outer = (within if self.within is None else self.within).traced(columns, within)
        return Region(self._formulas(columns), outer, self.power, self.cap)

    def resolved(self, means: np.ndarray, power: float, deviations: Any = np.inf) -> "Region":
        cap = np.inf if self.cap is None else self.cap
        caps = for_each_column(cap, "cap", len(self._formulas(len(means)))).copy()
        if (caps <= 0).any():
            raise ValueError(f"cap must be above 0, not {self.cap!r}.")
        own = number(power if self.power is None else self.power, "power", least=0)
        return Region(self.function, self._outer.resolved(means, power, deviations), own, caps)

    def own_walls(self, algebra: Algebra) -> list[Terms]:
        formulas = self._formulas(len(algebra.x))
        return [algebra.wall(g) for g in lower(formulas, algebra, expand=False)]

    def walls(self, algebra: Algebra) -> list[Terms]:
        return self._outer.walls(algebra) + self.own_walls(algebra)

    def metric(self, algebra: Algebra) -> Metric:
        assert self.power is not None
        factors = [
            algebra.power(algebra.minimum([g], float(cap)), self.power)
            for g, cap in zip(self.own_walls(algebra), self.cap, strict=True)
        ]
        return self._outer.metric(algebra).times(algebra.multiply(*factors), algebra)
