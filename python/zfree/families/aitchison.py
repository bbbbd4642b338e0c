from itertools import chain
from typing import Any

import numpy as np

from zfree.domains import Domain, Simplex
from zfree.families.base import Family, Parameters, pairs


class Aitchison(Family):
    """log p = −½ log(x)ᵀK log(x) + ηᵀlog x on the simplex, where each row of K adds up to 0.

    θ is K's upper triangle by rows, without the diagonal, and then η. The fit has ``interaction_``
    (K) and ``linear_`` (η). The data may hold no zeros.
    """

    def domain(self) -> Domain:
        return Simplex()

    def statistics(self, x: np.ndarray) -> Any:
        logs = np.log(x)
        return chain(((logs[j] - logs[k]) ** 2 / 2 for j, k in pairs(len(x))), logs)

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        K = np.zeros((columns, columns))
        K[np.triu_indices(columns, 1)] = theta[:-columns]
        K += K.T
        return {"interaction": K - np.diag(K.sum(axis=1)), "linear": theta[-columns:]}

    def normalisable(self, parameters: Parameters, domain: Domain) -> bool | None:
        least = np.linalg.eigvalsh(parameters["interaction"][1:, 1:])[0]
        return bool(least > 0) if least and isinstance(domain, Simplex) else None
