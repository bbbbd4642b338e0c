from itertools import chain
from typing import Any

import numpy as np

from zfree._checks import flag, number, positive_number
from zfree.domains import Domain, Positive
from zfree.families.base import Family, Parameters, from_upper, quadratic_form


class Power(Family):
    """Yu, Drton and Shojaie's pairwise model: log p = −(xᵃ)ᵀK xᵃ / 2a + ηᵀxᵇ / b, on the orthant.

    When b is 0, the second term is ηᵀlog x. ``linear=False`` drops it. θ is K's upper triangle by
    rows, and then η. The fit has ``interaction_`` (K) and ``linear_`` (η).
    """

    def __init__(self, a: float = 1, b: float = 1, linear: bool = True) -> None:
        self.a = a
        self.b = b
        self.linear = linear

    def domain(self) -> Domain:
        return Positive()

    def statistics(self, x: np.ndarray) -> Any:
        a, b = positive_number(self.a, "a"), number(self.b, "b")
        linear = (x**b / b if b else np.log(x)) if flag(self.linear, "linear") else []
        return chain(quadratic_form(x**a, a), linear)

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        interaction, linear = from_upper(theta, columns)
        return {"interaction": interaction, "linear": linear if self.linear else np.zeros(columns)}
