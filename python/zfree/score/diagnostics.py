"""Warnings about data on which score matching would be wrong without a sign."""

import sys
import warnings

import numpy as np

from zfree.domains import Box, Domain, Real, Region
from zfree.score.table import Names, column_label, first_true


class ScoreMatchingWarning(UserWarning):
    """The fit was made, but there is a reason not to trust it."""


def warn(message: str) -> None:
    """Warn at the line of the user's program that called zfree."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("zfree."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScoreMatchingWarning, stacklevel=level)


def warn_about_power(domain: Domain, order: float) -> None:
    """``order`` is the c with which the statistics grow as tᶜ at an edge."""
    if not isinstance(domain, Box | Region) or domain.power is None:
        return
    # Only a logarithm or a negative power lets the density itself be unbounded at the edge.
    if domain.power < 2 - order if order <= 0 else domain.power <= 1 - order:
        warn(
            f"power={domain.power:g} can bias the estimate, however many rows there are. "
            f"For these statistics, {2 - order:g} or more is safe."
        )


def warn_about_data(sample: np.ndarray, domain: Domain, names: Names, modes: bool = False) -> None:
    """At most one warning. ``sample`` is some rows; ``modes``, that the fit may have several."""
    if len(sample) < 30:
        return
    ordered = np.sort(sample[:: 1 + min(3, sample.size // 500_000)].T, axis=1)
    gap = _gap(ordered, names) if modes else None
    if message := _ties(ordered, names, modes) or _edge(ordered, domain, names) or gap:
        warn(message)


def _ties(ordered: np.ndarray, names: Names, modes: bool) -> str | None:
    n = ordered.shape[1]
    fresh = ordered[:, 1:] != ordered[:, :-1]
    for column in np.flatnonzero(fresh.sum(axis=1) < 0.96 * n).tolist():
        values, counts = np.unique(ordered[column], return_counts=True)
        label, top = column_label(column, names), int(np.argmax(counts))
        # The chance that two rows tie, apart from the commonest value, is 0.3 for a normal
        # rounded to its standard deviation.
        others = np.delete(counts, top)
        ties = counts @ (counts - 1) / (n * (n - 1))
        if counts[top] >= max(10, 0.05 * n, 8 * others.max(initial=0)) and len(values) > 10:
            return (
                f"About {counts[top] / n:.0%} of {label} is exactly {values[top]:g}. A point mass "
                "is discrete, and biases the fit of a density: model those rows apart."
            )
        most = 0.125 if (values % 1).any() else 0.02 if modes else 0.05
        if ties > most and (others > 1).any():
            return (
                f"The values of {label} are discrete or coarsely rounded: {n:,} rows have "
                f"{len(values)} distinct ones. Score matching assumes a density, and a flexible "
                "family will fit the ties. Spread each value evenly over its rounding interval."
            )
    return None


def _edge(ordered: np.ndarray, domain: Domain, names: Names) -> str | None:
    """A tail thins out: its last k values span several times as much as any k before them."""
    m, n = ordered.shape
    if n < 200 or not isinstance(domain, Real | Box):
        return None
    k, (low, high) = max(20, n // 20), domain.bounds(m)
    for side, values, wall in (("lower", ordered, low), ("upper", ordered[:, ::-1], high)):
        spans = abs(np.diff(values[:, : 4 * k + 1 : k]))
        cut = (spans[:, 0] < 1.7 * spans[:, 1:].min(axis=1)) & np.isinf(wall)
        if cut.sum() > m / 100:  # Among hundreds of columns, one looks cut by chance.
            column = int(np.argmax(cut))
            return (
                f"The values of {column_label(column, names)} pile up at their {side} edge, near "
                f"{values[column, 0]:.4g}, but the domain has no edge there. If they are bounded, "
                "the fit is biased: pass domain=domains.Positive() or domains.Box(low, high)."
            )
    return None


def _gap(ordered: np.ndarray, names: Names) -> str | None:
    """An empty stretch that is wider than the k values on either side of it."""
    k = max(10, ordered.shape[1] // 50)
    spans = ordered[:, k:] - ordered[:, :-k]
    gaps = np.diff(ordered)[:, k:-k]
    wide = gaps > np.maximum(spans[:, : -k - 1], spans[:, k + 1 :])
    wide &= gaps > np.ptp(ordered[:, k:-k], axis=1, keepdims=True) / 10
    if not wide.any():
        return None
    column, row = first_true(wide)
    return (
        f"The values of {column_label(column, names)} have a gap from "
        f"{ordered[column, k + row]:.4g} to {ordered[column, k + row + 1]:.4g}. Score matching "
        "finds the shape on each side, but not the mass of each: fit the groups apart."
    )
