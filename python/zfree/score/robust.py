"""Windham's robust fit: rows are weighted by exp(c θᵀF), and the resulting bias is undone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from zfree.score.data import Block, Data, T
from zfree.score.density import Density
from zfree.score.equations import SingularMError, Unknowns
from zfree.score.fit import Fit

_MOST_ROUNDS = 300
_TOLERANCE = 1e-10


class Tilted(Data):
    """The same rows, with each weight multiplied by exp(c θᵀF(x)), up to a common factor."""

    def __init__(self, data: Data, fit: Fit, sample: np.ndarray) -> None:
        self.rows, self.columns, self.names, self._data = data.rows, data.columns, data.names, data
        basis = fit.accumulator.basis
        density = Density(
            fit.model, basis.frame, fit.robust * (fit.coefficients - base_part(fit)), basis
        )
        self._tilt = partial(_tilt, density=density, shift=np.median(density.log_density(sample)))

    def reduce(self, work: Callable[[Iterator[Block]], T], merge: Callable[[T, T], T]) -> T:
        return self._data.reduce(partial(_on_tilted, work, self._tilt), merge)


def base_part(fit: Fit) -> np.ndarray:
    """The base measure, in the working basis."""
    return fit.accumulator.basis.L[len(fit.theta) :].sum(axis=0)


def _on_tilted(
    work: Callable[[Iterator[Block]], T], tilt: Callable[[Block], Block], blocks: Iterator[Block]
) -> T:
    return work(map(tilt, blocks))


def _tilt(block: Block, density: Density, shift: float) -> Block:
    values = density.domain.checked(block.values, block.names, block.first_row)
    with np.errstate(all="ignore"):
        weights = np.exp(density.log_density(values, block.threads) - shift)
        if block.weights is not None:
            weights = np.where(block.weights > 0, weights * block.weights, 0)
    if not (finite := np.isfinite(weights)).all():
        raise ValueError(
            f"The robust fit gives row {block.first_row + int(np.argmin(finite))} an infinite "
            "weight, as the fitted density is unbounded there. Set robust=0, or drop that row."
        )
    return block._replace(values=values, weights=weights)


def windham(fit: Fit, data: Data, sample: np.ndarray, c: float) -> Fit:
    """Weighted so, the rows follow the family at (1 + c) θ. Iterate to the fixed point."""
    accumulator, base = fit.accumulator, base_part(fit)
    unknowns = Unknowns(fit.model, accumulator.basis, ridged=False, held_scale=1 + c)
    fit = replace(fit, robust=c)
    for _ in range(_MOST_ROUNDS):
        try:
            p = unknowns.solve(accumulator.sums(Tilted(data, fit, sample)), 0.0)
        except SingularMError:
            break
        coefficients = base + (unknowns.coefficients(p) - base) / (1 + c)
        step, M = coefficients - fit.coefficients, fit.sums.M
        fit = replace(fit, coefficients=coefficients, theta=unknowns.theta(p) / (1 + c))
        if step @ M @ step <= _TOLERANCE**2 * (coefficients @ M @ coefficients):
            return fit
    raise ValueError(f"The robust fit did not settle with robust={c:g}. Try a smaller value.")
