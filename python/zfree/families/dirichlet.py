from typing import Any

import numpy as np

from zfree.domains import Domain, Simplex
from zfree.families.base import Family, Parameters


class Dirichlet(Family):
    """log p = Σ (α_j − 1) log x_j, on the simplex. The fit has ``alpha_``."""

    def domain(self) -> Domain:
        return Simplex()

    def statistics(self, x: np.ndarray) -> Any:
        return np.log(x)

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        return {"alpha": theta + 1}

    def draw(
        self, parameters: Parameters, domain: Domain, n: int, random: np.random.Generator
    ) -> np.ndarray | None:
        return random.dirichlet(parameters["alpha"], n) if isinstance(domain, Simplex) else None
