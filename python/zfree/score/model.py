"""What is being fitted: a family on a domain, with every choice made and every function traced."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Self

from zfree._checks import number
from zfree.domains import Domain
from zfree.families import Custom, Family
from zfree.io.model_file import Storable
from zfree.score.algebra.formulas import Formulas
from zfree.score.algebra.tracing import trace


@dataclass(frozen=True, eq=False)
class Model(Storable):
    family: Family
    domain: Domain
    base: Formulas | None
    fixed: dict[int | str, float]  # as the user gave them
    columns: int
    names: list[str] | None

    @cached_property
    def statistics(self) -> Formulas:
        return self.family.formulas(self.columns)

    @cached_property
    def statistic_names(self) -> list[str]:
        return self.family.statistic_names(self.statistics, self.names)

    @cached_property
    def held(self) -> dict[int, float]:
        """The entries of θ that are not estimated, by position."""
        held = dict.fromkeys(self.family.redundant(self.columns, self.domain), 0.0)
        count = len(self.statistics)
        for key, value in self.fixed.items():
            if isinstance(key, Integral) and -count <= int(key) < count:
                held[int(key) % count] = value
            elif key in self.statistic_names:
                held[self.statistic_names.index(str(key))] = value
            else:
                raise ValueError(
                    f"fixed has {key!r}, which is not a position below {count} or a statistic's "
                    f"name: {', '.join(self.statistic_names[:8])}{', …' * (count > 8)}"
                )
        return dict(sorted(held.items()))

    @cached_property
    def as_named(self) -> bool:
        """Whether the base measure is the family's own, so that what the family knows holds."""
        return self.base == as_base(self.family.base_measure, self.columns)

    def on(self, domain: Domain) -> "Model":
        """The same model with the domain's weight settled. What was traced is kept."""
        model = copy.copy(self)
        vars(model)["domain"] = domain
        return model

    def difference(self, other: "Model") -> str | None:
        """Why sums made under the two cannot be added, if they cannot."""
        if self.columns != other.columns or (
            self.names and other.names and self.names != other.names
        ):
            ours, theirs = (model.names or model.columns for model in (self, other))
            return f"they have different columns: {ours} and {theirs}."
        if self.family != other.family:
            return (
                f"their families differ: {self.family!r} and {other.family!r}. Where a family is "
                "shaped by the data, share fit.family_."
            )
        if self.base != other.base or (self.fixed != other.fixed and self.held != other.held):
            return "their base measures or fixed parameters differ."
        if self.domain != other.domain:
            return (
                f"their weights differ: {self.domain!r} and {other.domain!r}. Fit one first, and "
                "give the others domain=fit.domain_."
            )
        return None

    def _state(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in self.__dataclass_fields__}
        if not type(self.family).__module__.startswith("zfree."):  # A file holds no user's class.
            state["family"] = Custom(self.statistics, self.statistic_names)
            state["fixed"] = self.held
        return state

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**state)
        if not (isinstance(model.family, Family) and isinstance(model.domain, Domain)):
            raise ValueError("it holds no family or no domain.")
        if model.names is not None and len(model.names) != model.columns:
            raise ValueError("the number of its columns and the number of their names disagree.")
        return model


def as_base(base: Any, columns: int) -> Formulas | None:
    if len(formulas := trace(base, columns, "base")) != 1:
        raise ValueError(f"base must return one value, b(x), not {len(formulas)}.")
    return None if formulas.steps == [("number", 0, 0)] else formulas


def as_fixed(fixed: Any) -> dict[int | str, float]:
    if fixed is None:
        return {}
    if not isinstance(fixed, Mapping):
        raise ValueError(
            f"fixed must be a dict from a statistic's name or position to a value, not {fixed!r}."
        )
    return {key: number(value, f"fixed[{key!r}]") for key, value in fixed.items()}
