from itertools import chain
from typing import Any

import numpy as np

from zfree._checks import flag
from zfree.domains import Box, Domain, Positive, Real
from zfree.families.base import Family, Parameters, from_upper, pairs, quadratic_form


class Gaussian(Family):
    """log p = −½ xᵀKx + ηᵀx. θ is K's upper triangle by rows, and then η.

    The fit has ``precision_`` (K), ``covariance_`` and ``mean_``. On ℝᵐ they are the
    maximum-likelihood estimates. On any other domain they are those before truncation.
    ``zero_mean=True`` drops η.
    """

    def __init__(self, zero_mean: bool = False) -> None:
        self.zero_mean = zero_mean

    def statistics(self, x: np.ndarray) -> Any:
        return chain(quadratic_form(x), [] if flag(self.zero_mean, "zero_mean") else x)

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        precision, linear = from_upper(theta, columns)
        scale = np.sqrt(abs(precision.diagonal()))
        scale = np.outer(*[np.where(scale > 0, scale, 1)] * 2)
        try:
            covariance = np.linalg.inv(precision / scale) / scale
        except np.linalg.LinAlgError:
            covariance = np.full_like(precision, np.nan)
        covariance = (covariance + covariance.T) / 2
        mean = np.zeros(columns) if self.zero_mean else covariance @ linear
        return {"mean": mean, "covariance": covariance, "precision": precision}

    def redundant(self, columns: int, domain: Domain) -> list[int]:
        power = domain.space.redundant_power
        monomials = [
            *pairs(columns, diagonal=True),
            *((j,) for j in range(columns) if not self.zero_mean),
        ]
        if self.zero_mean and power == 1:  # With no linear terms, (Σx)² = 1 is the only constraint.
            power = 2
        return [k for k, factors in enumerate(monomials) if factors.count(columns - 1) >= power]

    def draw(
        self, parameters: Parameters, domain: Domain, n: int, random: np.random.Generator
    ) -> np.ndarray | None:
        mean, covariance = parameters["mean"], parameters["covariance"]
        if isinstance(domain, Real):
            return mean + random.standard_normal((n, len(mean))) @ np.linalg.cholesky(covariance).T
        if not (isinstance(domain, Box) and len(mean) == 1 and covariance[0, 0] > 0):
            return None
        from scipy.stats import truncnorm

        deviation = np.sqrt(covariance[0])
        low, high = ((bound - mean) / deviation for bound in domain.bounds(1))
        return truncnorm.rvs(low, high, mean, deviation, (n, 1), random_state=random)


class TruncatedGaussian(Gaussian):
    """A Gaussian seen only on the positive orthant, or on the part that ``domain=`` gives."""

    def domain(self) -> Domain:
        return Positive()
