"""How the workers' changes to a shared matrix become one.

Each of n workers starts a round from the same matrix. Where the loss is flat, as for a rare word,
one process would have made all of their changes in turn, so they should be added. Where it is
steep, each worker has gone all the way to the same minimum, so they should be averaged. One row can
be steep along one direction and flat along the next.

The curvature need not be computed: for a likelihood it equals the variance of the gradient, so the
changes themselves show it. For rows that are used about equally often,

    V = mean of Σ_workers ΔᵀΔ / learning rate,    change = (Σ_workers Δ) (1/n + (1 − 1/n)(I + cV)⁻¹)

which is the sum where V is small and the mean where it is large. An overshoot raises V, and so
damps the next round.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

_DAMPING = 0.3  # c
_SAMPLED_ROWS = 512
_MOST_COLUMNS = 512  # Wider rows are cut, as V costs the square of the width.


class Tier(NamedTuple):
    """Rows of one matrix that are used about equally often."""

    matrix: int
    rows: slice | np.ndarray
    columns: slice
    sample: np.ndarray  # V is estimated from these rows,
    scales: np.ndarray  # each times this.


class Change(NamedTuple):
    """Sums over some workers."""

    matrices: list[np.ndarray]
    variances: list[np.ndarray]  # V, for each tier.
    loss: np.ndarray  # Its sum, and the number of predictions.

    def plus(self, other: "Change") -> "Change":
        return Change(
            list(map(np.add, self.matrices, other.matrices)),
            list(map(np.add, self.variances, other.variances)),
            self.loss + other.loss,
        )


def tiers_of(matrix: int, width: int, uses: np.ndarray, rates: np.ndarray) -> list[Tier]:
    """``rates`` are the factors on each row's learning rate. Use doubles from tier to tier."""
    levels = np.where(rates > 0, np.frexp(uses * rates**2)[1], np.nan)
    cuts = np.linspace(0, width, -(-width // _MOST_COLUMNS) + 1).astype(int)
    tiers = []
    for level in np.unique(levels[rates > 0]):
        rows = np.flatnonzero(levels == level)
        sample = rows[:: -(-len(rows) // _SAMPLED_ROWS)]
        # The V of a whole row is at most that of its parts, times their number.
        scales = np.sqrt((len(cuts) - 1) / (len(sample) * rates[sample, None]), dtype=np.float32)
        span = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        tiers += [Tier(matrix, span, slice(*ends), sample, scales) for ends in pairwise(cuts)]
    return tiers


def variances(changes: list[np.ndarray], tiers: list[Tier], rate: float) -> list[np.ndarray]:
    """One worker's share of each tier's V."""
    samples = (_rows(changes[t.matrix])[t.sample, t.columns] * t.scales for t in tiers)
    return [sample.T @ sample / np.float32(rate) for sample in samples]


def merged(
    weights: list[np.ndarray], total: Change, tiers: list[Tier], workers: int
) -> list[np.ndarray]:
    """The weights after a round. Rows in no tier are frozen."""
    result = [np.array(matrix) for matrix in weights]
    for tier, variance in zip(tiers, total.variances, strict=True):
        identity, place = np.eye(len(variance)), (tier.rows, tier.columns)
        kept = np.linalg.inv(identity + _DAMPING * variance)
        gain = (identity / workers + (1 - 1 / workers) * kept).astype(np.float32)
        _rows(result[tier.matrix])[place] += _rows(total.matrices[tier.matrix])[place] @ gain
    return result


def _rows(array: np.ndarray) -> np.ndarray:
    """A bias is a matrix of one column."""
    return array if array.ndim == 2 else array[:, None]
