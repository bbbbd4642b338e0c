"""The first pass over the rows: it checks them, and finds each column's centre and scale.

``score.survey`` compiles a program for that, which on a wide table takes as long as a whole path.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from zfree.domains import Domain
from zfree.graph.passes import BLOCK_ROWS
from zfree.graph.sums import column_sums, cross
from zfree.score.data import Block
from zfree.score.table import Names, column_label, require_finite

_PROBES = 4
_SAMPLE_ROWS = 512
_SAME = 1e-7  # Columns that differ by less, in standard deviations, are copies.


@cache
def _probes() -> np.ndarray:
    """A column of ones, and fixed random ones whose products with a column are its fingerprint."""
    probes = np.random.default_rng(0).standard_normal((2 * BLOCK_ROWS, 1 + _PROBES))
    probes[:, 0] = 1
    return probes


@dataclass
class Columns:
    count: int
    mean: np.ndarray
    squares: np.ndarray  # Σ (x − mean)²
    prints: np.ndarray  # Σ probe · (x − mean)
    probe_sums: np.ndarray
    sample: np.ndarray  # rows at even steps, for the warnings about ties and edges

    @classmethod
    def of(cls, block: Block, domain: Domain, rows: int) -> "Columns":
        first_row, step = block.first_row, -(-rows // _SAMPLE_ROWS)
        X = domain.checked(block.values, block.names, first_row)
        # With the same probes in each block, columns whose blocks are swapped would look alike.
        probes = _probes()[first_row % (BLOCK_ROWS - 3) :][: len(X)]
        with np.errstate(all="ignore"):
            shifted = X - X[0]  # exactly zero in a constant column
            sums = cross(probes, shifted, 1)
            shift = sums[0] / len(X)
            squares = np.einsum("ij,ij->j", shifted, shifted) - sums[0] * shift
            probe_sums = column_sums(probes)[1:, None]
            prints = sums[1:] - probe_sums * shift
        if not np.isfinite(squares).all():
            require_finite(X, block.names, first_row)
        return cls(len(X), X[0] + shift, squares, prints, probe_sums, X[-first_row % step :: step])

    def __add__(self, other: "Columns") -> "Columns":
        count = self.count + other.count
        with np.errstate(all="ignore"):
            gap = other.mean - self.mean
            up, down = gap * (other.count / count), gap * (self.count / count)
            return Columns(
                count,
                self.mean + up,
                self.squares + other.squares + up * gap * self.count,
                self.prints + other.prints - self.probe_sums * up + other.probe_sums * down,
                self.probe_sums + other.probe_sums,
                np.vstack([self.sample, other.sample]),
            )

    @property
    def deviation(self) -> np.ndarray:
        return np.sqrt(self.squares / self.count)

    def require_variation(self, names: Names) -> None:
        if not (finite := np.isfinite(self.squares)).all():
            raise ValueError(
                f"The squares of {column_label(int(np.argmin(finite)), names)} overflow. "
                "Give it in larger units."
            )
        flat = (self.squares <= self.count * 1e-306) | (self.deviation <= 4e-16 * abs(self.mean))
        if flat.any():
            raise ValueError(
                f"X's {column_label(int(np.argmax(flat)), names)} is constant, or too small to "
                "square. Drop it, or give it in smaller units."
            )

    def require_distinct(self, names: Names) -> None:
        """Refuse a column that repeats another, even in other units: their edge is infinite."""
        prints = self.prints / np.sqrt(self.squares)
        prints *= np.where(prints[0] < 0, -1, 1)
        order = np.argsort(prints[0], kind="stable")
        same = abs(np.diff(prints[:, order])).max(axis=0) < _SAME
        if same.any():
            first, second = sorted(order[np.argmax(same) :][:2].tolist())
            raise ValueError(
                f"X's {column_label(second, names)} duplicates {column_label(first, names)}, "
                "perhaps in other units. Drop one of them."
            )
