from typing import Any

import numpy as np

from zfree.domains import Domain, Positive
from zfree.families.base import Family, Parameters


class Gamma(Family):
    """Independent columns, with log p = (shape − 1) log x − rate × x.

    The fit has ``shape_``, ``rate_`` and ``scale_``, one for each column.
    """

    def domain(self) -> Domain:
        return Positive()

    def statistics(self, x: np.ndarray) -> Any:
        return [np.log(x), -x]

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        rate = theta[columns:]
        return {"shape": theta[:columns] + 1, "rate": rate, "scale": 1 / rate}

    def draw(
        self, parameters: Parameters, domain: Domain, n: int, random: np.random.Generator
    ) -> np.ndarray | None:
        shape, scale = parameters["shape"], parameters["scale"]
        return random.gamma(shape, scale, (n, len(shape))) if isinstance(domain, Positive) else None
