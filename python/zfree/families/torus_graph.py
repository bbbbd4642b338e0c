import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from zfree.domains import Domain, Torus
from zfree.families.base import Family, Parameters, pairs
from zfree.families.von_mises import VonMises


class TorusGraph(Family):
    """Klein and Orellana's pairwise model of angles.

    F stacks cos x_j and sin x_j, and then, over pairs j < k, cos and sin of x_j − x_k and of
    x_j + x_k. The fit has each angle's own ``mu_`` and ``kappa_``, and ``coupling_``, the length of
    each pair's four parameters. Two angles are independent given the rest when that is 0.
    """

    def domain(self) -> Domain:
        return Torus()

    def statistics(self, x: np.ndarray) -> Iterator[Any]:
        yield from VonMises().statistics(x)
        for combine in (operator.sub, operator.add):
            for wave in ("cos", "sin"):
                yield from (combine(x[j], x[k]).apply(wave) for j, k in pairs(len(x)))

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        coupling = np.zeros((columns, columns))
        coupling[np.triu_indices(columns, 1)] = np.linalg.norm(
            theta[2 * columns :].reshape(4, -1), axis=0
        )
        return VonMises().parameters(theta, columns) | {"coupling": coupling + coupling.T}

    @staticmethod
    def edge(j: int, k: int, columns: int) -> list[int]:
        """Where a pair's four parameters are in θ. ``summary.wald`` of them tests the edge."""
        every = list(pairs(columns))
        if (pair := (min(j, k), max(j, k))) not in every:
            raise ValueError(
                f"An edge joins two different columns below {columns}, not {j} and {k}."
            )
        return [2 * columns + every.index(pair) + block * len(every) for block in range(4)]
