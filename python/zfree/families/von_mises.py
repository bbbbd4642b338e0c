from typing import Any

import numpy as np

from zfree.domains import Domain, Torus
from zfree.families.base import Family, Parameters


class VonMises(Family):
    """Independent angles, with log p = κ cos(x − μ). The fit has ``mu_`` and ``kappa_``."""

    def domain(self) -> Domain:
        return Torus()

    def statistics(self, x: np.ndarray) -> Any:
        return [np.cos(x), np.sin(x)]

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        cosine, sine = theta[:columns], theta[columns : 2 * columns]
        return {"mu": np.arctan2(sine, cosine), "kappa": np.hypot(cosine, sine)}

    def draw(
        self, parameters: Parameters, domain: Domain, n: int, random: np.random.Generator
    ) -> np.ndarray | None:
        mu, kappa = parameters["mu"], parameters["kappa"]
        return random.vonmises(mu, kappa, (n, len(mu))) if isinstance(domain, Torus) else None
