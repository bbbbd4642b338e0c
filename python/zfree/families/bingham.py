from itertools import chain
from typing import Any

import numpy as np

from zfree.domains import Domain, Sphere
from zfree.families.base import Family, Parameters, cross_terms, from_cross_terms
from zfree.families.von_mises_fisher import VonMisesFisher


class Bingham(Family):
    """Axes, on the sphere: log p = xᵀAx, where A has trace 0. The fit has ``A_``.

    θ is A's diagonal without its last entry, and then its upper triangle by columns.
    """

    def domain(self) -> Domain:
        return Sphere()

    def statistics(self, x: np.ndarray) -> Any:
        return chain(x[:-1] ** 2 - x[-1] ** 2, cross_terms(x))

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        diagonal = theta[: columns - 1]
        return {
            "A": from_cross_terms(np.append(diagonal, -diagonal.sum()), theta[columns - 1 :])[0]
        }


class FisherBingham(Bingham):
    """log p = xᵀAx + κ μᵀx on the sphere. The fit has ``A_``, ``mu_`` and ``kappa_``.

    θ is Bingham's, and then κμ.
    """

    def statistics(self, x: np.ndarray) -> Any:
        return chain(super().statistics(x), x)

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        return super().parameters(theta, columns) | VonMisesFisher().parameters(
            theta[-columns:], columns
        )
