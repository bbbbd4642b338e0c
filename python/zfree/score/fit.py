"""A fitted model. It never changes: more data make a new one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from zfree._checks import number
from zfree.families.base import Parameters
from zfree.io.model_file import Storable
from zfree.score.basis import Frame
from zfree.score.data import Data
from zfree.score.density import Density
from zfree.score.equations import Unknowns
from zfree.score.model import Model
from zfree.score.normalisable import judge
from zfree.score.sums import Accumulator, Sums
from zfree.score.survey import Columns, survey

# Beyond this, adding θᵀF's constant to the log density would round away its differences.
LARGEST_CONSTANT = 2.0**27


@dataclass(frozen=True, eq=False)
class Fit(Storable):
    accumulator: Accumulator = field(repr=False)
    columns: Columns
    sums: Sums  # in the working basis
    coefficients: np.ndarray  # of the working basis
    theta: np.ndarray
    ridge: float = 0.0
    robust: float = 0.0

    @classmethod
    def solved(cls, accumulator: Accumulator, columns: Columns, sums: Sums, ridge: float) -> Self:
        unknowns = Unknowns(accumulator.model, accumulator.basis, ridge > 0)
        p = unknowns.solve(sums, ridge)
        return cls(accumulator, columns, sums, unknowns.coefficients(p), unknowns.theta(p), ridge)

    @property
    def model(self) -> Model:
        return self.accumulator.model

    @property
    def general(self) -> "Fit":
        return self

    @property
    def objective(self) -> float:
        return self.sums.objective(self.coefficients)

    @cached_property
    def parameters(self) -> Parameters:
        with np.errstate(all="ignore"):
            return self.model.family.parameters(self.theta, self.model.columns)

    @cached_property
    def density(self) -> Density:
        basis = self.accumulator.basis
        return Density(self.model, basis.frame, self.coefficients, basis)

    @property
    def constant(self) -> float:
        """θᵀF + b − φᵀE"""
        with np.errstate(all="ignore"):
            return self._with_base(self.theta) @ self.accumulator.basis.constants

    @cached_property
    def normalisable(self) -> bool | None:
        known = None
        if self.model.as_named:
            known = self.model.family.normalisable(self.parameters, self.model.domain)
        return judge(self.density, self.model.domain, self.columns) if known is None else known

    @cached_property
    def equations(self) -> tuple[np.ndarray, np.ndarray]:
        """M and r for the user's statistics. The base measure adds to r."""
        count = len(self.theta)
        with np.errstate(all="ignore"):
            _, M, r = self.sums.mapped(self.accumulator.basis.L)
        return M[:count, :count], r[:count] + M[:count, count:].sum(axis=1)

    def _with_base(self, theta: np.ndarray) -> np.ndarray:
        return theta if self.model.base is None else np.append(theta, 1)

    def with_theta(self, theta: np.ndarray) -> "Fit":
        return replace(
            self, theta=theta, coefficients=self._with_base(theta) @ self.accumulator.basis.L
        )

    def extended(self, data: Data) -> "Fit":
        columns = self.columns.merged(survey(data, self.model.domain).columns)
        accumulator = self._accumulator_for(columns)
        sums = self._sums_for(accumulator).merged(accumulator.sums(data))
        return Fit.solved(accumulator, columns, sums, self.ridge)

    def merged(self, other: "Fit") -> "Fit":
        columns = self.columns.merged(other.columns)
        accumulator = self._accumulator_for(columns)
        sums = self._sums_for(accumulator).merged(other._sums_for(accumulator))
        return Fit.solved(accumulator, columns, sums, self.ridge)

    def _accumulator_for(self, columns: Columns) -> Accumulator:
        """This one, unless the data have moved away from its frame."""
        frame, flat = self.accumulator.basis.frame, self.model.domain.space.flat
        if not flat or frame.suits(columns) or frame == (moved := Frame.of(columns, flat)):
            return self.accumulator
        return Accumulator(self.model, moved)

    def _sums_for(self, accumulator: Accumulator) -> Sums:
        own, new = self.accumulator.basis, accumulator.basis
        return self.sums if own.frame == new.frame else self.sums.mapped(new.in_terms_of(own))

    def __reduce__(self) -> tuple[Any, ...]:
        fields = (getattr(self, name) for name in self.__dataclass_fields__)
        return Fit, tuple(fields)

    def _state(self) -> dict[str, Any]:
        basis = self.accumulator.basis
        return {
            "model": self.model,
            "columns": self.columns,
            "centres": np.array(basis.frame.centres),
            "scales": np.array(basis.frame.scales),
            "sources": basis.sources,
            "M": self.sums.M,
            "r": self.sums.r,
            "coefficients": self.coefficients,
            "theta": self.theta,
            "ridge": self.ridge,
            "robust": self.robust,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model, columns, size = state["model"], state["columns"], len(state["sources"])
        shapes = {"centres": (model.columns,), "scales": (model.columns,), "M": (size, size)}
        shapes |= {"r": (size,), "coefficients": (size,)}
        for name, shape in shapes.items():
            _require_shape(state[name], shape, name)
        _require_shape(columns.mean, (model.columns,), "means")
        _require_shape(state["theta"], (len(model.statistics),), "θ")
        frame = Frame(tuple(state["centres"].tolist()), tuple(state["scales"].tolist()))
        accumulator = Accumulator(model, frame)
        if accumulator.basis.sources != state["sources"]:
            raise ValueError("its sums disagree with its statistics.")
        sums = Sums(columns.weight, state["M"], state["r"])
        ridge, robust = (number(state[name], f"its {name}", 0) for name in ("ridge", "robust"))
        return cls(accumulator, columns, sums, state["coefficients"], state["theta"], ridge, robust)


def _require_shape(array: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    if array.shape != shape or array.dtype != float or not np.isfinite(array).all():
        raise ValueError(f"its {name} should be finite, of shape {shape}, not {array.shape}.")
