from typing import Any

import numpy as np

from zfree.domains import Box, Domain
from zfree.families.base import Family, Parameters


class Beta(Family):
    """Independent columns from 0 to 1, with log p = (α − 1) log x + (β − 1) log(1 − x).

    The fit has ``alpha_`` and ``beta_``, one for each column.
    """

    def domain(self) -> Domain:
        return Box(0, 1)

    def statistics(self, x: np.ndarray) -> Any:
        return [np.log(x), np.log(1 - x)]

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        return {"alpha": theta[:columns] + 1, "beta": theta[columns:] + 1}

    def draw(
        self, parameters: Parameters, domain: Domain, n: int, random: np.random.Generator
    ) -> np.ndarray | None:
        alpha, beta = parameters["alpha"], parameters["beta"]
        whole = isinstance(domain, Box) and np.all(
            np.transpose(domain.bounds(len(alpha))) == (0, 1)
        )
        return random.beta(alpha, beta, (n, len(alpha))) if whole else None
