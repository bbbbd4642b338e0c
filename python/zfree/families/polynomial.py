from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from zfree._checks import whole_number
from zfree.domains import Domain
from zfree.families.base import Family


class Polynomial(Family):
    """Every monomial of degree 1 to ``degree``, in the order of scikit-learn's PolynomialFeatures.

    On the sphere and the simplex, monomials that the others determine are held at zero.
    """

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def _monomials(self, columns: int) -> Iterator[tuple[int, ...]]:
        degree = whole_number(self.degree, "degree", least=1, most=63)
        for order in range(1, degree + 1):
            yield from combinations_with_replacement(range(columns), order)

    def statistics(self, x: np.ndarray) -> Iterator[Any]:
        known: dict[tuple[int, ...], Any] = {}
        for factors in self._monomials(len(x)):
            start = factors.index(factors[-1])
            if start:
                known[factors] = known[factors[:start]] * known[factors[start:]]
            else:
                known[factors] = x[factors[0]] ** len(factors)
            yield known[factors]

    def redundant(self, columns: int, domain: Domain) -> list[int]:
        power = domain.space.redundant_power
        return [
            k
            for k, factors in enumerate(self._monomials(columns))
            if factors.count(columns - 1) >= power
        ]
