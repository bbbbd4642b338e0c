"""The first pass over the data: it checks every row, and finds the columns' means and spreads."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from zfree._native import score as kernels
from zfree._runtime import require_memory
from zfree.domains import Domain
from zfree.io.model_file import Storable
from zfree.score.algebra.compiler import Compiler
from zfree.score.algebra.terms import Algebra, power_of_two
from zfree.score.data import Block, Data
from zfree.score.table import column_label, require_finite

SAMPLE_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Columns(Storable):
    """Weighted statistics of the columns. They merge exactly."""

    rows: int
    weight: float
    mean: np.ndarray
    spread: np.ndarray  # the variances, or the whole covariance matrix

    @property
    def deviation(self) -> np.ndarray:
        return np.sqrt(self.spread.diagonal() if self.spread.ndim == 2 else self.spread)

    def merged(self, other: "Columns") -> "Columns":
        if not (self.weight and other.weight):
            kept = self if self.weight else other
            return Columns(self.rows + other.rows, kept.weight, kept.mean, kept.spread)
        weight = self.weight + other.weight
        own, share, gap = self.weight / weight, other.weight / weight, other.mean - self.mean
        if self.spread.ndim == other.spread.ndim == 2:
            spread = own * self.spread + share * other.spread + own * share * np.outer(gap, gap)
        else:
            spread = own * self.deviation**2 + share * other.deviation**2 + own * share * gap**2
        return Columns(self.rows + other.rows, weight, self.mean + share * gap, spread)

    def _state(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        columns = cls(**state)
        m = len(columns.mean)
        if columns.mean.shape != (m,) or columns.spread.shape not in ((m,), (m, m)):
            raise ValueError("the shapes of its columns' means and spreads disagree.")
        if not (columns.weight > 0 and np.isfinite(columns.spread).all()):
            raise ValueError("its columns' weight or spreads are out of range.")
        return columns


class Survey(NamedTuple):
    columns: Columns
    sample: np.ndarray  # some rows, the same however the data are split

    def merged(self, other: "Survey") -> "Survey":
        return Survey(self.columns.merged(other.columns), np.vstack([self.sample, other.sample]))


def survey(data: Data, domain: Domain, covariance: bool = False) -> Survey:
    if covariance:
        require_memory(
            60 * data.columns**2, f"A Gaussian in {data.columns:,} columns", "Use fewer."
        )
    chosen = np.arange(min(data.rows, SAMPLE_ROWS))
    if data.rows > SAMPLE_ROWS:
        chosen = np.sort(np.random.default_rng(0).choice(data.rows, SAMPLE_ROWS, replace=False))
    work = partial(_survey, domain=domain, chosen=chosen, m=data.columns, covariance=covariance)
    columns, sample = data.reduce(work, Survey.merged)
    if not (np.isfinite(columns.weight) and np.isfinite(columns.spread).all()):
        column = column_label(int(np.argmin(np.isfinite(columns.deviation))), data.names)
        raise ValueError(
            f"The values or weights of {column} are too large to square. Rescale them."
        )
    if domain.space.flat and (columns.deviation < 1e-153).any() and len(sample):
        widths = np.ptp(sample, axis=0)
        if (tiny := (widths > 0) & (widths < 1e-153)).any():
            column = column_label(int(np.argmax(tiny)), data.names)
            raise ValueError(f"The values of {column} are too small to square. Rescale them.")
    return Survey(columns, sample if len(sample) else columns.mean[None])


def _survey(
    blocks: Iterator[Block], domain: Domain, chosen: np.ndarray, m: int, covariance: bool
) -> Survey:
    total = Survey(Columns(0, 0.0, np.zeros(m), np.zeros(m)), np.empty((0, m)))
    about = None
    for block in blocks:
        block = block._replace(values=domain.checked(block.values, block.names, block.first_row))
        values, weights = block.counted()
        if values is not block.values:
            require_finite(block.values, block.names, block.first_row)
        start, stop = np.searchsorted(
            chosen, [block.first_row, block.first_row + len(block.values)]
        )
        picked = chosen[start:stop] - block.first_row
        if block.weights is not None:
            picked = picked[block.weights[picked] > 0]
        mean = spread = np.zeros(m)
        with np.errstate(all="ignore"):
            if len(values):
                about = about or _Moments.near(values, covariance)
                mean, spread = about(values, weights, block)
                if not about.suits(mean, spread):
                    require_finite(block.values, block.names, block.first_row)
                    about = _Moments.near(
                        values, covariance, mean if np.isfinite(mean).all() else None
                    )
                    mean, spread = about(values, weights, block)
            own = Columns(len(block.values), block.weight(), mean, spread)
            total = total.merged(Survey(own, block.values[picked]))
    return total


class _Moments:
    """Sums first and second moments about a centre, which must be near the mean for accuracy."""

    def __init__(self, centres: np.ndarray, scales: np.ndarray, covariance: bool) -> None:
        self._centres, self._scales, self._covariance = centres, scales, covariance
        m = len(centres)
        compiler = Compiler(Algebra(centres.tolist(), scales.tolist(), flat=True))
        outputs = [compiler.monomial(()), *(compiler.monomial(((m + j, 1),)) for j in range(m))]
        z = [(j, 1 + j, 1.0) for j in range(m)]
        squares = (
            [(0, 1.0, z, z)]
            if covariance
            else [(1 + j, 1.0, [], [(m + j, 1 + j, 1.0)]) for j in range(m)]
        )
        keys = bytes(16) + random.Random(0).randbytes(16 * m)
        self._length = m if covariance else 2 * m
        self._plan = kernels.MomentPlan(
            compiler.program(outputs), keys, [*squares, (0, 1.0, [], z)], self._length
        )

    @classmethod
    def near(cls, values: np.ndarray, covariance: bool, mean: np.ndarray | None = None) -> Self:
        few = np.nan_to_num(values[:: 1 + len(values) // 64].astype(float), posinf=0, neginf=0)
        centres = few[0] + (few - few[0]).mean(axis=0) if mean is None else mean
        widths = abs(few - centres).max(axis=0)
        return cls(
            centres, np.array([power_of_two(width) for width in widths.tolist()]), covariance
        )

    def __call__(
        self, values: np.ndarray, weights: np.ndarray | None, block: Block
    ) -> tuple[np.ndarray, np.ndarray]:
        m, scales = len(self._centres), self._scales
        moments, r = np.zeros(self._plan.size), np.zeros(self._length)
        M = np.zeros((m, m)) if self._covariance else None
        self._plan.add_moments(values, weights, 0.0, moments, block.threads)
        self._plan.assemble(moments / block.weight(), M, r)
        if M is None:
            spread = np.maximum(r[m:] - r[:m] ** 2, 0) * scales * scales
        else:
            spread = (M - np.outer(r, r)) * scales * scales[:, None]
            np.fill_diagonal(spread, np.maximum(spread.diagonal(), 0))
        return self._centres + scales * r[:m], spread

    def suits(self, mean: np.ndarray, spread: np.ndarray) -> bool:
        variance = spread.diagonal() if self._covariance else spread
        return bool(np.all(((mean - self._centres) ** 2 <= 16 * variance) & (variance < np.inf)))
