"""A fitted density at a block of a user's rows. These run on a cluster's workers too."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from zfree.domains import Domain
from zfree.score.data import Block
from zfree.score.fit import LARGEST_CONSTANT
from zfree.score.gaussian import AnyFit
from zfree.score.table import require_finite


class AtRows(NamedTuple):
    density: Any
    domain: Domain
    constant: float

    @classmethod
    def of(cls, fit: AnyFit) -> "AtRows":
        constant = fit.constant
        return cls(
            fit.density, fit.model.domain, constant if abs(constant) < LARGEST_CONSTANT else 0
        )

    def _checked(self, block: Block) -> np.ndarray:
        require_finite(block.values, block.names, block.first_row)
        return self.domain.checked(block.values, block.names, block.first_row)

    def log_density(self, block: Block) -> np.ndarray:
        values = self.density.log_density(self._checked(block), block.threads)
        return _defined(values, block, "log density") + self.constant

    def gradient(self, block: Block) -> np.ndarray:
        X = self._checked(block)
        with np.errstate(invalid="ignore"):
            gradient = self.domain.tangent(X, self.density.gradient(X, block.threads))
        return _defined(gradient, block, "gradient")

    def scores(self, block: Block) -> np.ndarray:
        scores = self.density.scores(self._checked(block), block.threads)
        scores[np.isinf(scores)] = np.nan
        if block.weights is not None:
            scores[block.weights == 0] = 0
        return _defined(scores, block, "score")

    def score_sums(self, blocks: Iterator[Block], minus: "AtRows | None" = None) -> np.ndarray:
        """Σv, Σvs, and the sums of v², v²s and v²s² that give the mean's standard error."""
        sums = np.zeros(5)
        for block in blocks:
            s = self.scores(block)
            if minus is None:
                sums[:2] += (
                    block.weight(),
                    s.sum() if block.weights is None else np.sum(s * block.weights),
                )
            else:
                v = np.ones(len(s)) if block.weights is None else block.weights
                weighted = v * (s - minus.scores(block))
                sums += v.sum(), weighted.sum(), v @ v, v @ weighted, weighted @ weighted
        return sums


def _defined(values: np.ndarray, block: Block, what: str) -> np.ndarray:
    if (undefined := np.isnan(values)).any():
        row = int(np.argwhere(undefined)[0, 0])
        raise ValueError(
            f"The {what} has no value at row {block.first_row + row} of X, which is "
            f"{np.array2string(block.values[row], threshold=8)}: it is on an edge, or too far out."
        )
    return values
