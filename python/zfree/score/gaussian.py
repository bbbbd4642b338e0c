"""The Gaussian on ℝᵐ, whose estimate is the sample mean and covariance.

Solving for its m(m + 3)/2 parameters would cost m⁶, where this costs m³. Whatever needs M itself
takes the general path, on a few points that have the same mean and covariance.
"""

from functools import cached_property
from typing import Any, Self

import numpy as np

from zfree._checks import flag
from zfree.domains import Domain, Real
from zfree.families import Family, Gaussian, TruncatedGaussian
from zfree.io.model_file import Storable
from zfree.score.basis import Frame
from zfree.score.cholesky import Cholesky, SingularError
from zfree.score.data import ArrayData, Data
from zfree.score.equations import refuse_dependent
from zfree.score.fit import Fit
from zfree.score.model import Model
from zfree.score.sums import Accumulator
from zfree.score.survey import Columns, survey


def has_closed_form(family: Family, domain: Domain) -> bool:
    return type(family) in (Gaussian, TruncatedGaussian) and domain == Real()


class GaussianDensity:
    def __init__(self, mean: np.ndarray, precision: np.ndarray) -> None:
        self._mean, self._precision = mean, precision

    def log_density(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        gaps = X - self._mean
        return -np.einsum("ij,ij->i", gaps @ self._precision, gaps) / 2

    def gradient(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return (self._mean - X) @ self._precision

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        gradient = self.gradient(X)
        return np.trace(self._precision) - np.einsum("ij,ij->i", gradient, gradient) / 2


class GaussianFit(Storable):
    """It has the interface of ``Fit``."""

    ridge = robust = 0.0
    normalisable = True

    def __init__(self, model: Model, columns: Columns) -> None:
        self.model, self.columns = model, columns
        m, mean, covariance = model.columns, columns.mean, columns.spread
        assert isinstance(model.family, Gaussian)
        if flag(model.family.zero_mean, "zero_mean"):
            mean, covariance = np.zeros(m), covariance + np.outer(mean, mean)
        try:
            with np.errstate(all="ignore"):
                precision = Cholesky(covariance).inverse()
        except SingularError as error:
            names = model.names or [f"x{j}" for j in range(m)]
            refuse_dependent([names[j] for j in error.rows])
        if not np.isfinite(precision).all():
            raise OverflowError
        linear = [] if model.family.zero_mean else precision @ mean
        self.theta = np.concatenate([precision[np.triu_indices(m)], linear])
        self.parameters = {"mean": mean, "covariance": covariance, "precision": precision}
        self.density = GaussianDensity(mean, precision)
        self.objective = float(-np.trace(precision) / 2)
        self.constant = float(mean @ precision @ mean / 2)

    @cached_property
    def general(self) -> Fit:
        columns, m = self.columns, self.model.columns
        accumulator = Accumulator(self.model, Frame.of(columns, flat=True))
        deviation = np.where(columns.deviation > 0, columns.deviation, 1)
        values, vectors = np.linalg.eigh(columns.spread / deviation / deviation[:, None])
        steps = (vectors * np.sqrt(m * values.clip(0))).T * deviation
        sums = accumulator.sums(ArrayData(columns.mean + np.vstack([steps, -steps]), None, 1))
        return Fit.solved(accumulator, columns, sums._replace(weight=columns.weight), 0.0)

    def extended(self, data: Data) -> "GaussianFit":
        more = survey(data, self.model.domain, covariance=True).columns
        return GaussianFit(self.model, self.columns.merged(more))

    def __reduce__(self) -> tuple[Any, ...]:
        return GaussianFit, (self.model, self.columns)

    def _state(self) -> dict[str, Any]:
        return {"model": self.model, "columns": self.columns}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model, columns = state["model"], state["columns"]
        if columns.spread.shape != (model.columns,) * 2 or not has_closed_form(
            model.family, model.domain
        ):
            raise ValueError("the shape of its covariance disagrees with its columns.")
        return cls(model, columns)


AnyFit = Fit | GaussianFit


def merged(ours: AnyFit, theirs: AnyFit) -> AnyFit:
    if isinstance(ours, GaussianFit) and isinstance(theirs, GaussianFit):
        return GaussianFit(ours.model, ours.columns.merged(theirs.columns))
    return ours.general.merged(theirs.general)
