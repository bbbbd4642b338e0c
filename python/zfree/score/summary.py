"""Estimates with their standard errors, intervals and tests."""

from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from zfree.score.fit import Fit
from zfree.score.normalisable import VERDICTS
from zfree.score.sandwich import Sandwich

_MOST_LINES = 60


class WaldTest(NamedTuple):
    statistic: float
    df: int
    p_value: float


class Estimates:
    """A table of estimates.

    Attributes
    ----------
    names, estimates, standard_errors, covariance
    z, p_values : the Wald test of each estimate against zero. They are NaN for a held one.
    """

    def __init__(self, names: list[str], estimates: np.ndarray, root: np.ndarray) -> None:
        self.names, self.estimates, self._root = names, estimates, root
        self.standard_errors = _lengths(root)
        self.z = estimates / np.where(self.standard_errors > 0, self.standard_errors, np.nan)
        self.p_values = 2 * special.ndtr(-abs(self.z))

    @cached_property
    def covariance(self) -> np.ndarray:
        return self._root @ self._root.T

    def conf_int(self, level: float = 0.95) -> np.ndarray:
        """An interval for each estimate: one row each, with its lower and upper ends."""
        if not 0.5 <= level < 1:
            raise ValueError(
                f"level is the intervals' coverage, from 0.5 to below 1, not {level!r}."
            )
        half = special.ndtri((1 + level) / 2) * self.standard_errors
        return np.column_stack([self.estimates - half, self.estimates + half])

    def wald(self, hypothesis: Any = None, value: Any = 0.0) -> WaldTest:
        """Test that some estimates all equal ``value``.

        ``hypothesis`` is a name, a position, or a list of these; a matrix R of floats, to test
        R θ = value; or None, for every estimate that is not held.
        """
        R = self._restrictions(hypothesis)
        if np.ndim(value) and np.shape(value) != (len(R),):
            raise ValueError(
                f"value must be one number or {len(R)}, not of shape {np.shape(value)}."
            )
        root = R @ self._root
        if (lengths := _lengths(root)).all() and len(R):
            gaps = (R @ self.estimates - value) / lengths
            solution, _, rank, _ = np.linalg.lstsq(root / lengths[:, None], gaps, rcond=1e-13)
            if rank == len(R):
                statistic = float(solution @ solution)
                return WaldTest(statistic, len(R), float(special.chdtrc(len(R), statistic)))
        raise ValueError(
            f"These {len(R)} restrictions cannot be tested together: one is held fixed or follows "
            "from the others, or there are too few rows or clusters."
        )

    def _restrictions(self, hypothesis: Any) -> np.ndarray:
        count = len(self.names)
        if hypothesis is None:
            hypothesis = self.standard_errors > 0
        array = np.atleast_1d(hypothesis)
        if array.ndim == 2 or array.dtype.kind == "f":
            if array.shape[-1] != count:
                raise ValueError(f"R must have {count} columns, but its shape is {array.shape}.")
            return np.atleast_2d(array).astype(float)
        keys = (
            np.flatnonzero(array)
            if array.dtype == bool
            else np.atleast_1d(np.array(hypothesis, object))
        )
        R = np.zeros((len(keys), count))
        for row, key in enumerate(keys):
            if not (-count <= int(key) < count if isinstance(key, Integral) else key in self.names):
                raise ValueError(
                    f"No estimate is {key!r}. The first are: {', '.join(self.names[:8])}"
                )
            R[row, key if isinstance(key, Integral) else self.names.index(str(key))] = 1
        return R

    def to_dict(self) -> dict[str, np.ndarray]:
        """The table's columns, with 95% intervals."""
        low, high = self.conf_int().T
        return {
            "estimate": self.estimates,
            "standard_error": self.standard_errors,
            "z": self.z,
            "p_value": self.p_values,
            "low": low,
            "high": high,
        }

    def to_frame(self) -> Any:
        """The table as a pandas DataFrame, indexed by name."""
        import pandas as pd

        return pd.DataFrame(self.to_dict(), index=self.names)

    def table(self, most_lines: float = np.inf) -> str:
        shown = int(min(len(self.names), most_lines))
        width = max(map(len, self.names[:shown]), default=0)
        headings = ("estimate", "std. error", "z", "p", "[0.025", "0.975]")
        lines = [" " * width + "".join(f"{heading:>13}" for heading in headings)]
        for name, *row in zip(self.names[:shown], *self.to_dict().values(), strict=False):
            cells = [
                format(v, spec)
                for v, spec in zip(row, (".6g", ".4g", ".3g", ".2g", ".5g", ".5g"), strict=True)
            ]
            lines.append(
                f"{name:<{width}}"
                + "".join(f" {cell:>12}" for cell in (cells if row[1] else [cells[0], "held"]))
            )
        if shown < len(self.names):
            lines.append(f"… and {len(self.names) - shown:,} more, which to_frame() has")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.table(_MOST_LINES)


class Summary(Estimates):
    """The table of θ, by the sandwich formula.

    Attributes
    ----------
    parameters : the same kind of table for the family's usual parameters, by the delta method
    information_criterion : J + tr(M⁻¹Σ)/n, an estimate of J on new rows. Lower is better.
    """

    def __init__(self, fit: Fit, sandwich: Sandwich) -> None:
        super().__init__(list(fit.model.statistic_names), fit.theta, sandwich.root)
        self._fit = fit
        self.objective = fit.objective
        self.information_criterion = fit.objective + sandwich.optimism

    @cached_property
    def parameters(self) -> Estimates:
        model = self._fit.model
        names, flatten = _flattener(self._fit.parameters, model.names or range(model.columns))

        def at(theta: np.ndarray) -> np.ndarray:
            return flatten(model.family.parameters(theta, model.columns))

        def slope(step: np.ndarray) -> np.ndarray:
            up, down = at(self.estimates + step) - middle, middle - at(self.estimates - step)
            # An angle can jump by 2π on one side.
            smaller = np.where(abs(up) < abs(down), up, down)
            return np.where(abs(up + down) > 100 * abs(smaller), smaller, (up + down) / 2)

        share = 1e-3  # of a standard error
        with np.errstate(all="ignore"):
            middle = at(self.estimates)
            slopes = [slope(share * column) for column in self._root.T if names]
        root = np.reshape(slopes, (len(slopes), len(names))).T / share
        return Estimates(names, flatten(self._fit.parameters), root)

    def table(self, most_lines: float = np.inf) -> str:
        fit = self._fit
        facts = [f"{fit.columns.rows:,} rows", f"J = {self.objective:.6g}"]
        if not fit.robust:
            facts.append(f"information criterion = {self.information_criterion:.6g}")
        facts += [
            f"{name} = {value:.3g}"
            for name, value in (("ridge", fit.ridge), ("robust", fit.robust))
            if value
        ]
        title = f"{type(fit.model.family).__name__} on {type(fit.model.domain).__name__}"
        parts = [
            f"{title}: {', '.join(facts)}\nCan be normalised: {VERDICTS[fit.normalisable]}",
            super().table(most_lines),
        ]
        if self.parameters.names:
            parts.append(self.parameters.table(most_lines))
        return "\n\n".join(parts)


def _lengths(rows: np.ndarray) -> np.ndarray:
    """Of each row, though its squares would overflow."""
    largest = abs(rows).max(axis=1, initial=0)
    return largest * np.linalg.norm(rows / np.where(largest > 0, largest, 1)[:, None], axis=1)


def _flattener(
    parameters: dict[str, Any], labels: Sequence[Any]
) -> tuple[list[str], Callable[[dict[str, Any]], np.ndarray]]:
    """Names for the parameters' entries, and a function that lists them: a symmetric one's once."""
    names, entries = [], {}
    for name, value in parameters.items():
        value = np.asarray(value)
        mirrored = value.ndim == 2 and np.array_equal(value, value.T)
        own = labels if max(value.shape, default=0) <= len(labels) else range(max(value.shape))
        entries[name] = np.flatnonzero(
            np.triu(np.ones(value.shape)) if mirrored else np.ones(value.shape)
        )
        for entry in entries[name]:
            inside = ", ".join(str(own[int(i)]) for i in np.unravel_index(entry, value.shape))
            names.append(f"{name}[{inside}]" if value.size > 1 else name)
    return names, lambda values: np.concatenate(
        [[], *(np.take(values[name], entries[name]) for name in entries)]
    )
