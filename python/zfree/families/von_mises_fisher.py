from typing import Any

import numpy as np

from zfree.domains import Domain, Sphere
from zfree.families.base import Family, Parameters


class VonMisesFisher(Family):
    """log p = κ μᵀx, on the sphere. The fit has the mean direction ``mu_``, and ``kappa_``."""

    def domain(self) -> Domain:
        return Sphere()

    def statistics(self, x: np.ndarray) -> Any:
        return x

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        kappa = np.linalg.norm(theta)
        return {"mu": theta / kappa, "kappa": kappa}

    def draw(
        self, parameters: Parameters, domain: Domain, n: int, random: np.random.Generator
    ) -> np.ndarray | None:
        if not (isinstance(domain, Sphere) and parameters["kappa"] > 0):
            return None
        from scipy.stats import vonmises_fisher

        return vonmises_fisher(parameters["mu"], parameters["kappa"]).rvs(n, random_state=random)
