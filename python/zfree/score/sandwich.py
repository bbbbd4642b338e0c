"""The covariance of the estimate: H⁻¹ (Σ v² ψψᵀ) H⁻ᵀ / (Σ v)², where ψ is a row's gradient of J."""

import operator
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from zfree._runtime import require_memory
from zfree.score.algebra.compiler import FLOOR, Functions
from zfree.score.data import Block, Data
from zfree.score.equations import Unknowns
from zfree.score.fit import Fit
from zfree.score.robust import Tilted, base_part
from zfree.score.survey import survey
from zfree.score.table import require_finite


class Sandwich(NamedTuple):
    root: np.ndarray  # Cov(θ) = root rootᵀ. Far from the origin, the product itself loses digits.
    optimism: float  # by how much J on the fitted rows is expected to understate J on new ones


class _Totals(NamedTuple):
    weight: float
    sum: np.ndarray
    squares: np.ndarray
    tilt: np.ndarray  # Σ v ψ Eᵀ, for a robust fit
    by_cluster: np.ndarray

    def merged(self, other: "_Totals") -> "_Totals":
        return _Totals._make(map(operator.add, self, other))


class _Residuals:
    """Sums ψ over a partition, each entry in units of H's diagonal."""

    def __init__(self, fit: Fit, clusters: np.ndarray | None, frequency: bool) -> None:
        self._fit, self._clusters, self._frequency = fit, clusters, frequency
        self.unknowns = Unknowns(fit.model, fit.accumulator.basis, fit.ridge > 0)
        self.units = self.unknowns.hessian(fit.sums.M, fit.ridge).diagonal()[:, None]
        self._tilted = fit.coefficients + fit.robust * (fit.coefficients - base_part(fit))

    @cached_property
    def _functions(self) -> Functions:
        basis = self._fit.accumulator.basis
        return Functions(basis.algebra, basis.functions[: basis.estimated], FLOOR)

    def __call__(self, blocks: Iterator[Block]) -> _Totals:
        size, weight = len(self.units), 0.0
        groups = 0 if self._clusters is None else int(self._clusters.max()) + 1
        require_memory(16 * groups * size, f"Summing {groups:,} clusters", "Use fewer statistics.")
        shapes = (size,), (size, size), (size, size * bool(self._fit.robust)), (groups, size)
        totals = _Totals(0.0, *map(np.zeros, shapes))
        step = max(2048, 2**18 // (1 + len(self._fit.coefficients)))
        for block in blocks:
            values = self._fit.model.domain.checked(block.values, block.names, block.first_row)
            require_finite(values, block.names, block.first_row)
            weight += block.weight()
            for start in range(0, len(values), step):
                self._add(block._replace(values=values).part(slice(start, start + step)), totals)
        return totals._replace(weight=weight)

    def _add(self, block: Block, totals: _Totals) -> None:
        fit, size = self._fit, len(self._fit.coefficients)
        values, weights = block.counted()
        psi = np.empty((size, len(values)))
        fit.accumulator.plan.residuals(values, self._tilted, FLOOR, psi, block.threads)
        psi = self.unknowns.lifted(psi)
        if fit.ridge:
            psi += fit.ridge * fit.theta[self.unknowns.rows, None]
        psi /= self.units
        weighted = psi if weights is None else psi * weights
        totals.sum[:] += weighted.sum(axis=1)
        totals.squares[:] += weighted @ (psi if self._frequency else weighted).T
        if fit.robust:
            totals.tilt[:] += weighted @ self._functions(values, block.threads).T
        if self._clusters is not None and len(values):
            labels = self._clusters[block.first_row : block.first_row + len(block.values)]
            labels = labels if block.weights is None else labels[block.weights > 0]
            present, local = np.unique(labels, return_inverse=True)
            members = sparse.csr_array((np.ones(len(local)), (local, np.arange(len(local)))))
            totals.by_cluster[present] += members @ weighted.T


def sandwich(fit: Fit, data: Data, clusters: Any, frequency: bool) -> Sandwich:
    if frequency and (clusters is not None or fit.robust):
        raise ValueError("frequency=True cannot be combined with clusters or a robust fit.")
    residuals = _Residuals(fit, _cluster_numbers(clusters, data.rows), frequency)
    unknowns, units = residuals.unknowns, residuals.units
    if fit.robust:
        data = Tilted(data, fit, survey(data, fit.model.domain).sample)
    totals = data.reduce(residuals, _Totals.merged)
    # At the estimate, ψ adds up to zero over the fitted rows. Over others it is noise of size 1.
    if not (
        totals.weight
        and np.all(
            abs(totals.sum) <= 0.02 * np.sqrt(totals.squares.diagonal()) + 1e-9 * totals.weight
        )
    ):
        raise ValueError(
            "summary needs the rows and the sample_weight that were fitted, but θ is not the "
            "estimate for these."
        )
    squares = totals.squares if clusters is None else totals.by_cluster.T @ totals.by_cluster
    spread = _root(squares) * units / totals.weight
    if fit.robust:
        c, M = fit.robust, fit.accumulator.sums(data).M
        slope = (1 + c) * unknowns.hessian(M) / units + c * totals.tilt / totals.weight
        return Sandwich(unknowns.theta_change(linalg.solve(slope, spread / units)), np.nan)
    root = unknowns.factor(fit.sums.M, fit.ridge).solve(spread)
    return Sandwich(unknowns.theta_change(root), float(np.sum(root * spread)))


def _cluster_numbers(clusters: Any, rows: int) -> np.ndarray | None:
    if clusters is None:
        return None
    labels = np.asarray(clusters)
    if labels.shape != (rows,):
        raise ValueError(
            f"clusters must have a label for each of the {rows} rows, not the shape {labels.shape}."
        )
    try:
        distinct, numbers = np.unique(labels, return_inverse=True)
        missing = bool((distinct != distinct).any())
    except TypeError:
        missing = True
    if missing:
        raise ValueError("clusters has a missing label, or labels of mixed types.")
    if len(distinct) < 2:
        raise ValueError("clusters must have at least 2 different labels.")
    return numbers


def _root(squares: np.ndarray) -> np.ndarray:
    """B with BBᵀ = squares, and as many columns as that has rank."""
    if not len(squares):
        return squares
    scale = np.sqrt(np.where(squares.diagonal() > 0, squares.diagonal(), 1))
    lower, order, rank, _ = linalg.lapack.dpstrf(squares / scale / scale[:, None], lower=True)
    return np.tril(lower)[np.argsort(order), :rank] * scale[:, None]
