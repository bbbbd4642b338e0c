from itertools import chain
from typing import Any

import numpy as np

from zfree.domains import Domain, Simplex
from zfree.families.base import Family, Parameters, cross_terms, from_cross_terms


class PPI(Family):
    """Scealy and Wood's polynomially tilted pairwise interaction model, on the simplex.

    log p = uᵀAu + bᵀu + Σ β_j log x_j, where u is x without its last part. θ is A's diagonal, its
    upper triangle by columns, b and β. The fit has ``A_``, ``b_`` and ``beta_``.
    """

    def domain(self) -> Domain:
        return Simplex()

    def statistics(self, x: np.ndarray) -> Any:
        u = x[:-1]
        return chain(u**2, cross_terms(u), u, np.log(x))

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        A, rest = from_cross_terms(theta[: columns - 1], theta[columns - 1 :])
        return {"A": A, "b": rest[:-columns], "beta": rest[-columns:]}
