"""What every domain provides. The defaults are those of ℝᵐ."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from zfree.domains.metric import Metric, euclidean
from zfree.score.algebra.terms import Algebra, Terms
from zfree.score.settings import Settings
from zfree.score.table import Names

if TYPE_CHECKING:
    from zfree.score.survey import Columns


class Domain(Settings):
    """A set that data lie in, with the weight A(x) that makes score matching valid on it."""

    periodic: ClassVar[bool] = False  # Statistics must have the period 2π.
    irregular: ClassVar[bool] = False  # Its bounds say too little about its shape.
    # A power of the last column that the others determine, as x² on the sphere.
    redundant_power: ClassVar[float] = np.inf

    @property
    def space(self) -> "Domain":
        """The domain that this one is a part of, or itself."""
        return self

    @property
    def flat(self) -> bool:
        """Whether columns are free to shift, and so are centred for accuracy."""
        return True

    # Points

    def checked(self, X: np.ndarray, names: Names = None, first_row: int = 0) -> np.ndarray:
        """``X`` with its rounding undone, or an error that names a point outside the domain.

        NaN passes: it is reported by ``require_finite``.
        """
        return X

    def bounds(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        """An open box that holds the domain's interior."""
        return np.full(columns, -np.inf), np.full(columns, np.inf)

    def nearest(self, X: np.ndarray) -> np.ndarray:
        """Any points, moved onto the surface that the domain lies in."""
        return X

    def contains(self, X: np.ndarray) -> np.ndarray:
        """Which points of that surface are strictly inside."""
        low, high = self.bounds(X.shape[1])
        return np.all((low < X) & (high > X), axis=1)

    def tangent(self, X: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The part of each vector that lies along that surface."""
        return vectors

    def unfold(self, free: np.ndarray, columns: "Columns") -> tuple[np.ndarray, np.ndarray | float]:
        """Points for a Markov chain's free coordinates, with the log of the volume that each has.

        Free coordinates that are normal with a deviation of 2 should cover the data.
        """
        return columns.mean + columns.deviation * free, 0.0

    # The weight

    def traced(self, columns: int, within: "Domain") -> "Domain":
        """The domain with no Python function in it. ``within`` is the family's own domain."""
        return self

    def resolved(self, means: np.ndarray, power: float, deviations: Any = np.inf) -> "Domain":
        """The domain with its weight settled, given facts of the columns and a default power."""
        return self

    def walls(self, algebra: Algebra) -> list[Terms]:
        """Distances that are positive inside and zero on an edge."""
        return []

    def metric(self, algebra: Algebra) -> Metric:
        return euclidean(len(algebra.x))
